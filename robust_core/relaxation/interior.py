"""A primal-dual interior-point method for the relaxation: about ten steps, whatever the rows."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf

from robust_core.arrays import Array
from robust_core.objective.convex import step_to_boundary
from robust_core.objective.problem import Problem
from robust_core.objective.threads import one_thread
from robust_core.relaxation.certificate import NEGLIGIBLE, Relaxation
from robust_core.relaxation.clock import Clock
from robust_core.relaxation.newton import choose_system
from robust_core.relaxation.newton.system import System
from robust_core.relaxation.saddle import Point, Saddle, eigenvalues, symmetric

_TOLERANCE = 1e-6  # of the duality gap, relative to the bound
_MAX_STEPS = 100
_TO_BOUNDARY = 0.99
_LEAST_CENTRING = 1e-3
# A dozen steps at 30 GFLOP/s. Sizing the work by a nominal speed keeps results reproducible.
_STEP_FLOPS_PER_SECOND = 2.5e9


class _Direction(NamedTuple):
    nu: Array
    slack: Array
    prices: Array
    S: Array
    Z: Array


@one_thread()
def relax_by_dual(problem: Problem, clock: Clock) -> Relaxation:
    """The relaxation's solution, or the best valid bound that the clock allows."""
    rows, features = int(np.count_nonzero(problem.weights)), problem.features.shape[1]
    flops = _STEP_FLOPS_PER_SECOND * min(clock.seconds, clock.effort)
    system, rank = choose_system(rows, features, flops)
    # On extreme data a step may overflow. That only ends the search: every point gives a bound.
    with np.errstate(all="ignore"):
        saddle = Saddle.of(problem, rank)
        point, path = _follow_path(saddle, system, clock)
        ceiling = (point.bound + point.duality_gap) * problem.weights.sum()
        whole = _solved(point) and rank == features
        nu, b = (point.nu, point.b) if whole else point.mended()
    eta, nu, b = map(saddle.on_all_rows, (point.eta, nu, b))
    return Relaxation.of(problem, eta, nu, b, ceiling, path)


def _follow_path(saddle: Saddle, system: type[System], clock: Clock) -> tuple[Point, list[Array]]:
    """The point that came closest to the saddle, and the θ from which each step began."""
    point = best = _start(saddle)
    path: list[Array] = []
    for step in clock.laps(_MAX_STEPS):
        path.append(point.theta)
        try:
            point = _advance(point, system(point))
        except np.linalg.LinAlgError:
            break
        if not np.isfinite(point.duality_gap):
            break
        if step == 0 or point.duality_gap < best.duality_gap:  # the start, ν = 0, proves nothing
            best = point
        if _solved(point):
            break
    return best, path


def _solved(point: Point) -> bool:
    return point.duality_gap <= _TOLERANCE * abs(point.bound) + NEGLIGIBLE / 2


def _start(saddle: Saddle) -> Point:
    """A point with ν = 0, where each slack times its price is the same, and not too small."""
    problem = saddle.problem
    rows, rank = saddle.leading.shape
    eta = problem.keep / len(problem.y) if problem.loss.trimmed else 0.5
    limit = problem.loss.base.lipschitz
    slack = np.outer([eta, 1 - eta] + [limit, limit] * (limit < np.inf), np.ones(rows))
    at_zero = problem.value(np.zeros(saddle.features.shape[1])) / problem.weights.sum()
    mu = max(at_zero, 1.0) / 4
    Z = (1 - eta) / rank * np.eye(rank)
    return Point(saddle, np.zeros(rows), slack, mu / slack, Z, margin=mu / (1 - eta))


def _advance(point: Point, system: System) -> Point:
    """One step of Mehrotra's predictor-corrector method."""
    guess = _direction(point, system, np.zeros_like(point.slack), np.zeros_like(point.Z))
    step = _step_length(point, guess)
    left = point.gap_with(
        point.slack + step * guess.slack,
        point.prices + step * guess.prices,
        point.S + step * guess.S,
        point.Z + step * guess.Z,
    )
    centring = min(max((left / point.complementarity) ** 3, _LEAST_CENTRING), 1.0)
    # The matrix constraint weighs as much as a bound on every row together. In a plain barrier it
    # weighs as much as a few rows, so large problems run into it at once and stall.
    mu = centring * point.complementarity / (len(point.slack) + 1)
    prices = (mu - guess.slack * guess.prices) / point.slack
    Z = mu / len(point.Z) * system.S_inverse - symmetric(guess.Z @ guess.S @ system.S_inverse)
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


def _direction(point: Point, system: System, prices: Array, Z: Array) -> _Direction:
    """The Newton direction in which the multipliers aim at `prices` and `Z`."""
    saddle, problem = point.saddle, point.saddle.problem
    for_border = [1 - point.purity - Z.trace(), 0.0, 0.0]
    if problem.loss.trimmed:
        for_border.append(problem.keep / len(problem.y) - point.s)
    move = system.solve(
        prices[0] - prices[1] - saddle.penalty.slope(point.eta) - point.terms,
        -point.nu_gradient(prices, saddle.leading @ Z),
        np.array(for_border),
    )
    d_slack = np.array([move.eta, -move.eta, -move.nu, move.nu][: len(prices)])
    d_prices = prices - point.prices - point.stiffness * d_slack
    return _Direction(move.nu, d_slack, d_prices, move.S, Z - point.Z + move.Z)


def _step_length(point: Point, move: _Direction) -> float:
    """About the longest step that stays interior, by Cholesky trials: a spectrum costs far more."""
    step = min(
        step_to_boundary(point.slack, move.slack), step_to_boundary(point.prices, move.prices)
    )
    cut = 0.03  # small at first, since near the optimum a nearly full step is the right one
    for matrix, change in (point.S, move.S), (point.Z, move.Z):
        while step > NEGLIGIBLE and dpotrf(matrix + step * change, clean=False)[1]:
            step, cut = step * (1 - cut), min(2 * cut, 0.3)
    return step
