"""Branching on the coefficients: a region is a box of θ. Fast while there are few of them."""

import itertools
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array, Indices, Mask
from robust_core.objective.problem import Problem
from robust_core.proof.frontier import Bounded
from robust_core.proof.minorants import TINY, Hinge, hinge_below, parabola_below

_MAX_COEFFICIENTS = 100
_MAX_PRODUCTS = 2**22  # rows × pairs of coefficients, which are held in memory
_BATCH_CELLS = 16_000  # boxes × rows; the working arrays then stay in the processor's cache
_CORNER_AXES = 9  # corners are enumerated along this many of the stiffest axes
_WORST_CORNER = 1.3  # the residuals' mean square move at the worst corner, over a typical one's
_LEAST_ALIGNMENT = 0.3  # 1 where the axes are exactly principal
_LEAST_REACH = 1e-7  # relative; a narrower range of residuals is widened, to keep its digits
_ROUNDING = 8 * np.finfo(float).eps  # relative, for each coefficient in a residual


class _Ranges(NamedTuple):
    """What a batch of boxes allows. Each array has a line for every box."""

    centre: Array
    half: Array  # the half-widths
    residual: Array  # at the centre
    reach: Array  # how far each residual can move from there
    variance: Array  # and the mean square of its move, towards the corner that matters
    least: Array  # the penalty (λ/2)‖θ‖²: at its least, at the centre, and at its most
    middle: Array
    most: Array


class Boxes:
    """On a box, each row's loss lies above a parabola; their sum is a quadratic in θ.

    The boxes follow the principal axes of the trusted rows, along which that quadratic nearly
    separates. Those axes are a rotation, so the penalty keeps its form.
    """

    def __init__(self, problem: Problem, theta: Array, enough: float) -> None:
        rows, coefficients = problem.features.shape
        self._problem = problem
        self.axes = np.linalg.eigh(_stiffness(problem, theta)).eigenvectors[:, ::-1]
        self._X, self._y = problem.features @ self.axes / problem.scale, problem.y / problem.scale
        self._sizes, self._squares = np.abs(self._X), self._X**2
        self._lengths = np.sqrt(self._squares.sum(axis=1))
        self._first, self._second = np.triu_indices(coefficients, 1)
        self._products = 2 * self._X[:, self._first] * self._X[:, self._second]
        self._corners, self._enumerated = _corner_table(coefficients)

        penalty = _penalty_reaching(problem, enough)
        self.root = np.outer([-1, 1], np.full(coefficients, np.sqrt(2 * penalty / problem.lam)))
        self.outside = problem.total(np.full(rows, penalty))
        self.batch = max(1, _BATCH_CELLS // (rows + coefficients**2))

    @staticmethod
    def suit(problem: Problem) -> bool:
        rows, coefficients = problem.features.shape
        pairs = coefficients * (coefficients + 1) // 2
        return coefficients <= _MAX_COEFFICIENTS and rows * pairs <= _MAX_PRODUCTS

    def follow(self, theta: Array) -> bool:
        """Whether the axes run along the valley at `theta`.

        A fit through a remote row lies in a narrow valley, which slanted boxes cover only in
        vast numbers.
        """
        stiffness = self.axes.T @ _stiffness(self._problem, theta) @ self.axes
        spread = np.sqrt(np.abs(stiffness.diagonal())) + TINY
        return np.linalg.eigvalsh(stiffness / np.outer(spread, spread))[0] > _LEAST_ALIGNMENT

    def bound(self, regions: Array) -> Bounded:
        base, box = self._problem.loss.base, self._ranges(regions)
        size = np.abs(box.residual)
        low = base(np.maximum(size - box.reach, 0)) + box.least
        high = base(size + box.reach) + box.most
        hinge = hinge_below(self._problem, low, high)
        rise = self._problem.weights * hinge.slope * (hinge.knee - low)
        below_knee = high <= hinge.knee
        lower = self._lower(box, hinge, below_knee, _likely_variance(box, rise * ~below_knee))
        axis = self._most_undecided_axis(box, rise)
        best = np.argmin(hinge(base(size) + box.middle) @ self._problem.weights)
        cut = box.centre[np.arange(len(axis)), axis]
        return Bounded(lower, axis, cut, self.axes @ box.centre[best], low[lower.argmin()])

    def _ranges(self, regions: Array) -> _Ranges:
        centre, half = regions.mean(axis=1), (regions[:, 1] - regions[:, 0]) / 2
        residual = self._y - centre @ self._X.T
        reach = half @ self._sizes.T + _LEAST_REACH * np.abs(residual) + TINY
        variance = _WORST_CORNER * half**2 @ self._squares.T + (_LEAST_REACH * reach) ** 2
        penalties = (
            self._problem.lam / 2 * (point**2).sum(axis=1, keepdims=True)
            for point in (np.maximum(abs(centre) - half, 0), centre, abs(centre) + half)
        )
        return _Ranges(centre, half, residual, reach, variance, *penalties)

    def _lower(self, box: _Ranges, hinge: Hinge, below_knee: Mask, variance: Array) -> Array:
        """Sum the rows' parabolas, and bound that quadratic over the box."""
        problem, half = self._problem, box.half
        pull = problem.weights * hinge.slope
        cap = hinge.knee - box.least + TINY
        value, slope, curvature = (
            pull * part
            for part in parabola_below(
                problem.loss.base, cap, np.abs(box.residual), box.reach, variance
            )
        )
        # Rows that stay below their knee feel the whole penalty; the others, its least value.
        penalised = (pull * below_knee).sum(axis=1, keepdims=True)
        penalty = penalised * (box.middle - box.least) + pull.sum(axis=1, keepdims=True) * box.least
        ridge = problem.lam / 2 * penalised
        change = self._least_change(
            linear=(2 * ridge * box.centre - np.copysign(1, box.residual) * slope @ self._X) * half,
            square=(ridge + curvature @ self._squares) * half**2,
            cross=curvature @ self._products * half[:, self._first] * half[:, self._second],
        )
        at_centre = hinge.intercept @ problem.weights + value.sum(axis=1) + penalty[:, 0]
        return at_centre + change - self._rounding(box, abs(slope) + abs(curvature) * box.reach)

    def _least_change(self, linear: Array, square: Array, cross: Array) -> Array:
        """A lower bound on a quadratic without a constant term, over the cube [−1, 1]ᵖ.

        Along an axis where it is convex, a tangent takes its place. What remains is concave or
        straight along every axis, and so is least at a corner.
        """
        convex = np.maximum(square, 0)
        touch = np.clip(-linear / (2 * convex + TINY), -1, 1)
        diagonal = (square - convex * (1 + touch**2)).sum(axis=1)
        terms = np.hstack([linear + 2 * convex * touch, cross])
        worst_corner = (terms[:, self._enumerated] @ self._corners).min(axis=1)
        return diagonal + worst_corner - np.abs(terms[:, ~self._enumerated]).sum(axis=1)

    def _rounding(self, box: _Ranges, steepness: Array) -> Array:
        """What rounding in the residuals, each a difference of large numbers, adds at most."""
        radius = np.sqrt(2 * box.most[:, 0] / self._problem.lam)
        magnitude = steepness @ np.abs(self._y) + steepness @ self._lengths * radius
        return _ROUNDING * len(self.axes) * magnitude

    def _most_undecided_axis(self, box: _Ranges, rise: Array) -> Indices:
        """Share out the `rise` of each row's loss over the box among the axes that cause it."""
        blame = rise / (box.variance + (box.most - box.least) + TINY)
        by_residual = blame @ self._squares * box.half
        by_penalty = self._problem.lam / 2 * (abs(box.centre) + box.half)
        return np.argmax((by_residual + blame.sum(axis=1)[:, None] * by_penalty) * box.half, axis=1)


def _likely_variance(box: _Ranges, stakes: Array) -> Array:
    """A row with more at stake than all the others draws the worst corner to its own extreme."""
    squares = stakes**2
    share = squares / (squares.sum(axis=1, keepdims=True) + TINY)
    return box.variance + share * (box.reach**2 - box.variance)


def _stiffness(problem: Problem, theta: Array) -> Array:
    """The curvature of a least-squares fit to the rows that `theta` trusts."""
    trust = problem.weights * problem.eta(theta)
    trusted = problem.features * (np.sqrt(trust) / problem.scale)[:, None]
    return trusted.T @ trusted + problem.lam / 2 * trust.sum() * np.eye(len(theta))


def _penalty_reaching(problem: Problem, enough: float) -> float:
    """A value of (λ/2)‖θ‖² that alone lifts the objective to `enough`, were every residual 0."""
    if problem.loss.trimmed:
        return enough / problem.kept_weight
    share = enough / problem.weights.sum()
    ladder = share * 1.05 ** np.arange(1_000)  # g(t) ≤ t, so nothing below `share` will do
    return float(ladder[problem.loss.g(ladder) >= share].min(initial=ladder[-1]))


def _corner_table(coefficients: int) -> tuple[Array, Mask]:
    """The sign at each corner of the linear and cross terms that are enumerated, and which are."""
    first, second = np.triu_indices(coefficients, 1)
    signs = np.array(list(itertools.product([-1.0, 1.0], repeat=min(coefficients, _CORNER_AXES))))
    inner = second < _CORNER_AXES
    table = np.hstack([signs, signs[:, first[inner]] * signs[:, second[inner]]]).T
    return table, np.concatenate([np.arange(coefficients) < _CORNER_AXES, inner])
