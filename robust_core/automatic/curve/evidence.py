"""Length scales and ridge ratio by marginal likelihood (Rasmussen and Williams, 2006, ch. 5)."""

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.optimize import minimize

from robust_core.arrays import Array
from robust_core.automatic.curve.basis import Basis, Smoothness, similarity
from robust_core.automatic.curve.points import Points

LENGTH_RANGE = (0.005, 1e3)  # in robust SDs; the longest switches a column off
RIDGE_RANGE = (1e-9, 1e3)  # from noise-free data to pure noise
MAX_EVALUATIONS = 40
SETTLED = 1e-4  # per row: a gain in deviance, or a slope, that no longer moves the curve
ROUGH = 3e-3  # with too few features, the deviance jumps by as much when the landmarks change


def best_smoothness(points: Points, start: Smoothness) -> Smoothness:
    """The maximum of the marginal likelihood that lies uphill from `start`."""
    points = points.distinct()  # copies agree perfectly, which would pass for an absence of noise
    bounds = np.log([LENGTH_RANGE] * points.Z.shape[1] + [RIDGE_RANGE])
    origin = np.log(np.r_[start.lengths, start.ridge]).clip(*bounds.T)

    def at(logs: Array) -> Smoothness:
        return Smoothness(np.exp(logs[:-1]), float(np.exp(logs[-1])), start.warp)

    first = deviance(points, at(origin))
    # The optimiser's first step is the slope itself: this unit keeps that step short.
    unit = max(float(np.linalg.norm(first[1])), 1.0)

    def cost(logs: Array) -> tuple[float, Array]:
        value, slope = first if (logs == origin).all() else deviance(points, at(logs))
        return (value - first[0]) / unit, slope / unit

    truncated = len(points) > points.max_rank and points.basis(start).rank == points.max_rank
    small = (ROUGH if truncated else SETTLED) * len(points) / unit
    limits = {"maxfun": MAX_EVALUATIONS, "maxls": 4, "gtol": small, "ftol": small}
    found = minimize(cost, origin, jac=True, method="L-BFGS-B", bounds=bounds, options=limits)
    return at(found.x)


def deviance(points: Points, smoothness: Smoothness) -> tuple[float, Array]:
    """−2 log restricted likelihood at the best noise variance, and its slope in the logarithms."""
    basis, ridge, weights = points.basis(smoothness), smoothness.ridge, points.weights
    design = basis.design(points.Z)
    rooted = design * np.sqrt(weights)[:, None]  # a symmetric product takes half the work
    factor = np.linalg.cholesky(rooted.T @ rooted + np.diag(basis.penalty))
    inverse = cho_solve((factor, True), np.eye(len(factor)), check_finite=False)
    coef = cho_solve((factor, True), (weights * points.y) @ design, check_finite=False)
    residuals, theta = points.y - design @ coef, coef[1:]

    freedom = max(weights.sum() - 1, 1)
    misfit = weights @ residuals**2 + ridge * theta @ theta
    variance = max(misfit / freedom, points.precision**2)
    value = freedom * np.log(2 * np.pi * variance) + misfit / variance
    value += 2 * np.log(np.diag(factor)).sum() - basis.rank * np.log(ridge)

    # The slope with respect to the kernel matrix, times the features on one side and on both.
    pull = theta / variance
    one_side = np.c_[design, -residuals] * weights[:, None], np.vstack([inverse[:, 1:], pull])
    both_sides = np.eye(basis.rank) - ridge * (inverse[1:, 1:] + np.outer(theta, pull))
    by_length = _length_slopes(basis, points.Z, one_side, both_sides)
    return value, np.r_[by_length, -np.trace(both_sides)]


def _length_slopes(
    basis: Basis, Z: Array, one_side: tuple[Array, Array], both_sides: Array
) -> Array:
    """The chain rule through the rows' and the landmarks' similarity to the landmarks.

    `one_side` comes as two factors, so that only the small one has to be solved for.
    """

    def on_landmarks(slope: Array) -> Array:
        return solve_triangular(basis.factor, slope.T, lower=True, trans="T", check_finite=False).T

    def stretch(points: Array, slope: Array) -> Array:
        """Σ slope · similarity · (point − landmark)², for each column."""
        pairs = slope * similarity(points, basis.landmarks)
        cross = (points * (pairs @ basis.landmarks)).sum(axis=0)
        return pairs.sum(axis=1) @ points**2 + pairs.sum(axis=0) @ basis.landmarks**2 - 2 * cross

    of_rows = stretch(basis.smoothness.scaled(Z), one_side[0] @ on_landmarks(one_side[1]))
    return 2 * of_rows - stretch(basis.landmarks, on_landmarks(on_landmarks(both_sides).T))
