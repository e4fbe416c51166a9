"""A primal-dual interior-point method for the relaxation: about ten steps, whatever the rows."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf

from robust_core.arrays import Array
from robust_core.objective.convex import step_to_boundary
from robust_core.objective.problem import Problem
from robust_core.relaxation.certificate import Relaxation, lower_bound
from robust_core.relaxation.newton import System, choose_system
from robust_core.relaxation.saddle import Point, Saddle, eigenvalues, second_moment

TOLERANCE = 1e-6  # of the duality gap, relative to R1
_NEGLIGIBLE = 1e-11  # a duality gap per unit of weight that is lost in rounding
_MAX_STEPS = 100
_TO_BOUNDARY = 0.99
_LEAST_CENTRING = 1e-3
# Sizing the work by a nominal speed, and not by the clock, keeps results reproducible.
_FLOPS_PER_STEP_AND_SECOND = 3e9


class _Direction(NamedTuple):
    nu: Array
    slack: Array
    prices: Array
    S: Array
    Z: Array
    S_ratio: Array  # dS S⁻¹


def relax_by_dual(problem: Problem, seconds: float, tick: Callable[[], None]) -> Relaxation:
    """The relaxation's solution, or the best valid bound that `seconds` allow."""
    deadline = time.monotonic() + seconds
    rows, features = int(np.count_nonzero(problem.weights)), problem.features.shape[1]
    system, rank = choose_system(rows, features, _FLOPS_PER_STEP_AND_SECOND * seconds)
    # On extreme data a step may overflow. That only ends the search: every point gives a bound.
    with np.errstate(all="ignore"):
        point = best = _start(Saddle.of(problem, rank))
        path, ceiling = [point.theta], np.inf
        for _ in range(_MAX_STEPS):
            tick()
            began = time.monotonic()
            try:
                point = _advance(point, system(point))
            except np.linalg.LinAlgError:
                break
            if not np.isfinite(gap := point.duality_gap()):
                break
            path.append(point.theta)
            if gap <= _tolerance(point.bound) / 2:
                best, ceiling = point, point.bound + gap
                break
            if point.bound > best.bound or len(path) == 2:
                best = point
            if 2 * time.monotonic() - began > deadline:
                break
    nu, b = _multipliers(best)
    r1 = lower_bound(problem, nu, b)
    per_weight = r1 / problem.weights.sum()
    eta = np.where(best.saddle.used, best.saddle.on_all_rows(best.eta), problem.eta(best.theta))
    converged = bool(ceiling - per_weight <= _tolerance(per_weight))
    return Relaxation(best.theta, eta.clip(0, 1), r1, np.array(path), nu, b, converged)


def _tolerance(bound: float) -> float:
    return TOLERANCE * abs(bound) + _NEGLIGIBLE


def _start(saddle: Saddle) -> Point:
    """A centred point with ν = 0, whose duality gap is about the objective's size at θ = 0."""
    problem = saddle.problem
    rows, rank = saddle.leading.shape
    eta = problem.keep / len(problem.y) if problem.loss.trimmed else 0.5
    limit = problem.loss.base.lipschitz
    slack = np.outer([eta, 1 - eta] + [limit, limit] * (limit < np.inf), np.ones(rows))
    at_zero = problem.value(np.zeros(saddle.features.shape[1])) / problem.weights.sum()
    mu = max(at_zero, _NEGLIGIBLE) / 4
    return Point(
        saddle, np.zeros(rows), slack, mu / slack, (1 - eta) / rank * np.eye(rank), mu / (1 - eta)
    )


def _advance(point: Point, system: System) -> Point:
    """One predictor-corrector step (Mehrotra, 1992)."""
    guess = _direction(point, system, np.zeros_like(point.slack), None)
    step = _step_length(point, guess)
    left = point.gap_with(
        point.slack + step * guess.slack,
        point.prices + step * guess.prices,
        point.S + step * guess.S,
        point.Z + step * guess.Z,
    )
    centring = min(max((left / point.complementarity) ** 3, _LEAST_CENTRING), 1.0)
    # The matrix constraint counts as much as one bound on every row. Counted as one row, as in a
    # plain barrier, it would be run into at once, and large problems would stall.
    mu = centring * point.complementarity / (len(point.slack) + 1)
    prices = (mu - guess.slack * guess.prices) / point.slack
    Z = mu / len(point.Z) * system.S_inverse - _symmetric(guess.Z @ guess.S_ratio)
    move = _direction(point, system, prices, Z)
    step = _TO_BOUNDARY * _step_length(point, move)
    # S is quadratic in ν. Letting τ absorb the error of its linearisation keeps steps long.
    return Point(
        point.saddle,
        point.nu + step * move.nu,
        point.slack + step * move.slack,
        point.prices + step * move.prices,
        point.Z + step * move.Z,
        margin=eigenvalues(point.S + step * move.S)[0],
    )


def _direction(point: Point, system: System, prices: Array, Z: Array | None) -> _Direction:
    """The Newton direction whose multipliers aim at `prices` and `Z` (None for zero)."""
    saddle, problem = point.saddle, point.saddle.problem
    leading_Z = np.zeros_like(saddle.leading) if Z is None else saddle.leading @ Z
    Z = np.zeros_like(point.Z) if Z is None else Z
    border = [1 - point.purity - Z.trace(), 0.0, 0.0]
    if problem.loss.trimmed:
        border.append(problem.keep / len(problem.y) - point.s)
    move = system.solve(
        prices[0] - prices[1] - saddle.penalty.slope(point.eta) - point.terms,
        -point.nu_gradient(prices, leading_Z),
        np.array(border),
    )
    d_slack = np.array([move.eta, -move.eta, -move.nu, move.nu][: len(prices)])
    d_covariance = 2 * _symmetric((saddle.leading.T * (saddle.weights * move.nu)) @ point.centred)
    d_S = move.tau * np.eye(len(Z)) - d_covariance
    S_ratio = d_S @ system.S_inverse
    d_prices = prices - point.prices - point.stiffness * d_slack
    return _Direction(
        move.nu, d_slack, d_prices, d_S, Z - point.Z - _symmetric(point.Z @ S_ratio), S_ratio
    )


def _symmetric(matrix: Array) -> Array:
    return (matrix + matrix.T) / 2


def _step_length(point: Point, move: _Direction) -> float:
    """About the longest step that stays interior. A Cholesky trial costs far less than a spectrum."""
    step = min(
        step_to_boundary(point.slack, move.slack), step_to_boundary(point.prices, move.prices)
    )
    cut = 0.03
    for matrix, change in (point.S, move.S), (point.Z, move.Z):
        while step > _NEGLIGIBLE and dpotrf(matrix + step * change, clean=False)[1]:
            step, cut = step * (1 - cut), min(2 * cut, 0.3)
    return step


def _multipliers(point: Point) -> tuple[Array, Array]:
    """The ν and b of the certificate. τ rises if components left out of the constraint need it."""
    saddle, b = point.saddle, point.b
    if saddle.leading is not saddle.features:
        A = point.nu[:, None] * saddle.features
        needed = eigenvalues(second_moment(A - saddle.weights @ A, saddle.weights))[-1]
        b = b + max(needed - point.tau, 0) * point.tau_slope
    limit = saddle.problem.loss.base.lipschitz
    return saddle.on_all_rows(point.nu.clip(-limit, limit)), saddle.on_all_rows(b)
