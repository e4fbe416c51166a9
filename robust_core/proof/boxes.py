"""Branching on the coefficients: a region is a box of θ. Fast while there are few of them."""

import itertools

import numpy as np

from robust_core.arrays import Array
from robust_core.objective.problem import Problem
from robust_core.proof.frontier import Bounded
from robust_core.proof.minorants import hinge_below, parabola_below

_BATCH_CELLS = 16_000  # boxes × rows; the working arrays then stay in the processor's cache
_MAX_PRODUCTS = 2**23  # rows × pairs of coefficients held in memory
_MAX_COEFFICIENTS = 100
_CORNER_AXES = 9  # the corners are enumerated along this many of the stiffest axes
_WORST_CORNER = 1.3  # how much more the residuals move at the worst corner than at a typical one
_EPSILON = np.finfo(float).eps


class Boxes:
    """On a box, each row's loss lies above a parabola; their sum is a quadratic in θ.

    The axes are the principal axes of the trusted rows, along which that quadratic nearly
    separates. They are a rotation, so the penalty keeps its form.
    """

    def __init__(self, problem: Problem, theta: Array, enough: float) -> None:
        self._problem = problem
        self._axes = _principal_axes(problem, theta)
        self._y = problem.y / problem.scale
        self._X = problem.features @ self._axes / problem.scale
        self._sizes, self._squares = np.abs(self._X), self._X**2
        rows, coefficients = self._X.shape
        self._pairs = np.triu_indices(coefficients, 1)
        self._products = 2 * self._X[:, self._pairs[0]] * self._X[:, self._pairs[1]]
        self._corners, self._loose = _corner_table(coefficients)

        penalty = _penalty_reaching(problem, enough)
        radius = np.sqrt(2 * penalty / problem.lam)
        self.root = np.outer([-radius, radius], np.ones(coefficients))
        self.outside = problem.total(np.full(rows, penalty))
        self.batch = max(1, _BATCH_CELLS // (rows + coefficients**2))
        self._lengths = np.linalg.norm(self._X, axis=1)

    @staticmethod
    def suit(problem: Problem) -> bool:
        rows, coefficients = problem.features.shape
        pairs = coefficients * (coefficients + 1) // 2
        return coefficients <= _MAX_COEFFICIENTS and rows * pairs <= _MAX_PRODUCTS

    def bound(self, regions: Array) -> Bounded:
        problem, half_lam = self._problem, self._problem.lam / 2
        base, weights = problem.loss.base, problem.weights
        centre, half = regions.mean(axis=1), (regions[:, 1] - regions[:, 0]) / 2
        least, middle, most = (
            half_lam * (point**2).sum(axis=1, keepdims=True)
            for point in (np.maximum(abs(centre) - half, 0), centre, abs(centre) + half)
        )

        residual = self._y - centre @ self._X.T
        size = np.abs(residual)
        reach = half @ self._sizes.T + 1e-7 * size + 1e-100
        variance = _WORST_CORNER * half**2 @ self._squares.T + 1e-14 * reach**2
        low, high = base(np.maximum(size - reach, 0)) + least, base(size + reach) + most
        hinge = hinge_below(problem, low, high)
        pull = weights * hinge.slope
        parabola = parabola_below(base, hinge.knee - least + 1e-100, size, reach, variance)

        # Rows that never reach their knee feel the whole penalty; the others, its least value.
        penalised = (pull * (hinge.knee >= high)).sum(axis=1, keepdims=True)
        constant = hinge.intercept @ weights + (pull * (parabola.value + least)).sum(axis=1)
        constant += (penalised * (middle - least))[:, 0]
        slope, curvature = pull * parabola.slope, pull * parabola.curvature
        linear = 2 * half_lam * penalised * centre - np.copysign(1, residual) * slope @ self._X
        lower = constant + self._least_change(
            linear * half,
            (curvature @ self._squares + half_lam * penalised) * half**2,
            curvature @ self._products * half[:, self._pairs[0]] * half[:, self._pairs[1]],
        )
        lower -= self._rounding(np.abs(slope) + np.abs(curvature) * reach, most)

        # Halve the axis that does most to keep the rows' losses undecided.
        doubt = pull * (hinge.knee - low) / (variance + (most - least))
        axis = np.argmax(
            (doubt @ self._squares * half + half_lam * doubt.sum(axis=1)[:, None] * (abs(centre) + half)) * half, axis=1
        )
        best = np.argmin(hinge(base(size) + middle) @ weights)
        return Bounded(lower, axis, centre[np.arange(len(axis)), axis], self._axes @ centre[best])

    def _least_change(self, linear: Array, square: Array, cross: Array) -> Array:
        """A lower bound on a quadratic without constant term, over the cube [−1, 1]ᵖ.

        Along an axis where it is convex a tangent takes its place. What remains is concave or
        straight along every axis, and so is least at a corner.
        """
        convex = np.maximum(square, 0)
        touch = np.clip(-linear / (2 * convex + 1e-300), -1, 1)
        terms = np.hstack([linear + 2 * convex * touch, cross])
        diagonal = (square - convex * (1 + touch**2)).sum(axis=1)
        enumerated = (terms[:, ~self._loose] @ self._corners).min(axis=1)
        return diagonal + enumerated - np.abs(terms[:, self._loose]).sum(axis=1)

    def _rounding(self, steepness: Array, penalty: Array) -> Array:
        """What the rounding of residuals, each a difference of large numbers, can add to a bound."""
        radius = np.sqrt(2 * penalty[:, 0] / self._problem.lam)
        magnitude = steepness @ np.abs(self._y) + steepness @ self._lengths * radius
        return 8 * len(self._axes) * _EPSILON * magnitude


def _principal_axes(problem: Problem, theta: Array) -> Array:
    """As columns, stiffest first."""
    trusted = problem.features * np.sqrt(problem.weights * problem.eta(theta))[:, None]
    return np.linalg.eigh(trusted.T @ trusted).eigenvectors[:, ::-1]


def _penalty_reaching(problem: Problem, enough: float) -> float:
    """A value of (λ/2)‖θ‖² that alone lifts the objective to `enough`, were every residual 0."""
    share = enough / problem.weights.sum()
    if problem.loss.trimmed:
        kept = problem.keep / len(problem.y)
        return max(0.0, (share - (1 - kept)) / kept)
    ladder = share * 1.05 ** np.arange(1_000)  # g(t) ≤ t, so nothing below `share` will do
    return float(ladder[:-1][problem.loss.g(ladder[:-1]) >= share].min(initial=ladder[-1]))


def _corner_table(coefficients: int) -> tuple[Array, Array]:
    """The sign of each linear and cross term at each corner, and the terms left out of that."""
    first, second = np.triu_indices(coefficients, 1)
    signs = np.array(list(itertools.product([-1.0, 1.0], repeat=min(coefficients, _CORNER_AXES))))
    inner = second < _CORNER_AXES
    table = np.hstack([signs, signs[:, first[inner]] * signs[:, second[inner]]]).T
    return table, np.concatenate([np.arange(coefficients) >= _CORNER_AXES, ~inner])
