"""The kernel term: a Gaussian process with an RBF kernel, as a short list of features."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from robust_core.arrays import Array, Indices
from robust_core.automatic.ridge import regularised
from robust_core.automatic.terms import Term

_UNRELATED = 12.0  # length scales; beyond, the kernel would underflow, which slows all arithmetic
_NEGLIGIBLE = 0.3  # prior variance left out, summed over the rows, in units of the noise variance
_POOL_ROWS = 3_000  # the most rows that compete to be landmarks
_BLOCK_ROWS = 4_096  # the kernel's values for a large table are never held whole
_LENGTHS, _PENALTIES = (0.005, 1e3), (1e-9, 1e3)  # the longest length switches a column off
_STEPS = 40
_SETTLED = 1e-4  # per row: a gain in deviance, or a slope, that no longer moves the curve
_ROUGH = 3e-3  # with too few features, the deviance jumps by as much when the landmarks change


class Smoothness(NamedTuple):
    """What there is to tune in a kernel.

    Attributes:
        inputs: The terms in whose columns it measures distances.
        lengths: For each of those columns, the distance over which the function can change.
        penalty: The noise variance over the prior variance of the function.
    """

    inputs: tuple[Term, ...]
    lengths: Array
    penalty: float

    def coordinates(self, X: Array) -> Array:
        return np.hstack([term(X) for term in self.inputs])

    def kernel(self, X: Array, rank: int) -> "Kernel":
        """With landmarks among the rows X, which must be inliers: far rows are chosen first."""
        Z = self.coordinates(X)
        landmarks = _landmarks(Z[_outwards(Z)] / self.lengths, self.penalty, rank)
        return Kernel(tuple(term.columns[0] for term in self.inputs), self, *landmarks)

    def tuned(
        self, X: Array, y: Array, weights: Array, least_sd: float, rank: int, steps: int = _STEPS
    ) -> tuple["Smoothness", float]:
        """The maximum of the marginal likelihood that lies uphill, and its `deviance`."""
        # Copies of a row agree perfectly, which would pass for an absence of noise.
        rows = np.unique(np.column_stack([X, y]), axis=0, return_index=True)[1]
        rows = rows[_outwards(self.coordinates(X[rows]))]
        fixed = self.coordinates(X[rows]), y[rows], weights[rows], least_sd, rank
        bounds = np.log([_LENGTHS] * len(self.lengths) + [_PENALTIES])
        origin = np.log(np.r_[self.lengths, self.penalty]).clip(*bounds.T)
        first = deviance(origin, *fixed)
        if not steps:
            return self, first[0]
        # The optimiser's first step is the slope itself: this unit keeps that step short.
        unit = max(float(np.linalg.norm(first[1])), 1.0)

        def cost(logs: Array) -> tuple[float, Array]:
            value, slope = first if (logs == origin).all() else deviance(logs, *fixed)
            return (value - first[0]) / unit, slope / unit

        truncated = len(_landmarks(fixed[0] / self.lengths, self.penalty, rank)[0]) == rank
        small = (_ROUGH if truncated else _SETTLED) * len(rows) / unit
        limits = {"maxfun": steps, "maxls": 4, "gtol": small, "ftol": small}
        found = minimize(cost, origin, jac=True, bounds=bounds, options=limits)
        *lengths, penalty = np.exp(found.x)
        return Smoothness(self.inputs, np.array(lengths), penalty), first[0] + unit * found.fun


@dataclass(frozen=True, eq=False)
class Kernel(Term):
    """Features whose inner products are the kernel (Nyström's method).

    Attributes:
        landmarks: Rows, in units of the lengths.
        factor: The lower Cholesky factor of the landmarks' Gram matrix.
    """

    smoothness: Smoothness
    landmarks: Array
    factor: Array

    def __call__(self, X: Array) -> Array:
        points = self.smoothness.coordinates(X) / self.smoothness.lengths
        parts = np.split(points, range(_BLOCK_ROWS, len(X), _BLOCK_ROWS))
        return np.vstack([_features(part, self.landmarks, self.factor) for part in parts])

    @property
    def price(self) -> float:
        return (1 + len(self.columns)) / 2

    def omitted(self, block: Array) -> Array:
        return np.maximum(1 - np.einsum("ij,ij->i", block, block), 0)


def deviance(
    logs: Array, Z: Array, y: Array, weights: Array, least_sd: float, rank: int
) -> tuple[float, Array]:
    """−2 log restricted likelihood of a constant and the kernel, and its slope.

    `logs` holds the logarithms of the lengths and of the penalty. The noise SD is the likeliest
    that is at least `least_sd` (Rasmussen and Williams, 2006, ch. 5).
    """
    points, penalty = Z / np.exp(logs[:-1]), np.exp(logs[-1])
    landmarks, root = _landmarks(points, penalty, rank)
    design = np.column_stack([np.ones(len(y)), _features(points, landmarks, root)])
    rooted = design * np.sqrt(weights)[:, None]  # a symmetric product takes half the work
    factor = np.linalg.cholesky(regularised(rooted.T @ rooted, np.r_[0, [penalty] * len(root)]))
    inverse = cho_solve((factor, True), np.eye(len(factor)), check_finite=False)
    coef = cho_solve((factor, True), (weights * y) @ design, check_finite=False)
    residuals, theta = y - design @ coef, coef[1:]

    freedom = max(len(y) - 1, 1)
    misfit = weights @ residuals**2 + penalty * theta @ theta
    variance = max(misfit / freedom, least_sd**2)
    value = freedom * np.log(variance) + misfit / variance
    value += 2 * np.log(np.diag(factor)).sum() - len(root) * np.log(penalty)

    def on_landmarks(slope: Array) -> Array:
        return solve_triangular(root, slope.T, lower=True, trans="T", check_finite=False).T

    def stretch(rows: Array, slope: Array) -> Array:
        """Σ slope · similarity · (row − landmark)², for each column."""
        pairs = slope * _similarity(rows, landmarks)
        cross = (rows * (pairs @ landmarks)).sum(axis=0)
        return pairs.sum(axis=1) @ rows**2 + pairs.sum(axis=0) @ landmarks**2 - 2 * cross

    # The slope with respect to the kernel matrix, times the features on one side and on both.
    pull = theta / variance
    one_side = on_landmarks(np.vstack([inverse[:, 1:], pull]))
    both_sides = np.eye(len(root)) - penalty * (inverse[1:, 1:] + np.outer(theta, pull))
    by_length = 2 * stretch(points, np.c_[design, -residuals] * weights[:, None] @ one_side)
    by_length -= stretch(landmarks, on_landmarks(on_landmarks(both_sides).T))
    return value, np.r_[by_length, -np.trace(both_sides)]


def _landmarks(points: Array, penalty: float, rank: int) -> tuple[Array, Array]:
    """A pivoted Cholesky factorisation, until what it leaves out is small beside the noise."""
    tolerance = max(_NEGLIGIBLE * penalty / len(points), 1e-13)
    if len(points) > _POOL_ROWS:  # thinned most at the centre, where rows are alike
        from_end = np.linspace(1, 0, _POOL_ROWS) ** 2 * (len(points) - 1)
        points = points[np.unique(len(points) - 1 - from_end.astype(np.intp))]
    priority = np.linspace(1, 0.999, len(points))  # so that rounding never decides between pivots
    features, unexplained = np.empty((min(rank, len(points)), len(points))), np.ones(len(points))
    chosen: list[int] = []
    for done, feature in enumerate(features):
        row = int((unexplained * priority).argmax())
        if chosen and unexplained[row] <= tolerance:
            break
        feature[:] = _similarity(points[row : row + 1], points)[0]
        feature -= features[:done, row] @ features[:done]
        feature /= np.sqrt(unexplained[row])
        unexplained -= feature**2
        chosen.append(row)
    return points[chosen], np.tril(features[: len(chosen), chosen].T)


def _outwards(Z: Array) -> Indices:
    """An order of the rows that depends on nothing but their values."""
    return np.argsort(np.einsum("ij,ij->i", Z, Z), kind="stable")


def _features(points: Array, landmarks: Array, factor: Array) -> Array:
    similarity = _similarity(points, landmarks).T
    return solve_triangular(factor, similarity, lower=True, check_finite=False).T


def _similarity(points: Array, others: Array) -> Array:
    values = np.minimum(cdist(points, others, "sqeuclidean"), _UNRELATED**2)
    values *= -0.5
    return np.exp(values, out=values)
