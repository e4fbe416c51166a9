"""The outlier model: a distribution for outliers, so that partitions of a table can be compared.

Outliers are scattered over signs and orders of magnitude, or share an offset, or form clumps that
share an offset and a place. Residuals are in noise SDs, and all results are log-likelihoods.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import gammaln

from robust_core.arrays import Array, Mask
from robust_core.automatic.sample import evenly_along

FIRST_EDGE = 3.0  # noise SDs: the least size of an outlier, and the reach of a clump's residuals
BIN_RATIO = 1.5  # between the ends of a bin of sizes
BIN_PRIOR, BINS = 0.1, 16  # pseudo-rows in each bin, and the bins that errors are expected to span
SHIFT_RANGE = 6  # the logarithm of an offset is expected within a range of 3, on either side
SD_RANGE = 16  # and that of a group's own variance within this range
MIN_GROUP = 3  # rows
MAX_CLUMPS = 4
CENTRES_TRIED = 40


def outlier_log_likelihood(
    design: Array, y: Array, residuals: Array, weights: Array, outliers: Mask, leverage: Array
) -> float:
    """Of which rows are the `outliers`, and of their responses, with the best number of clumps.

    `y` and `residuals` are in noise SDs, and `design` is whitened. The rate of outliers may change
    beyond some `leverage`, of which only the order matters.
    """
    best, clumps = -np.inf, 0.0
    for _ in range(MAX_CLUMPS + 1):
        anywhere = _labelling(weights @ outliers, weights.sum())
        rest = np.logaddexp(anywhere, _best_boundary(leverage, outliers, weights)[1] - 1)
        if outliers.any():
            apart = _scattered(residuals[outliers], weights[outliers])[-1]
            together = _grouped(y[outliers], residuals[outliers], weights[outliers])
            rest += np.logaddexp(apart, together) - np.log(2)
        best = max(best, float(clumps + rest))
        if np.count_nonzero(outliers) < MIN_GROUP:
            break
        members, place = _densest_clump(design, residuals, weights, outliers)
        if np.count_nonzero(members) < 2:
            break
        clumps += place + _grouped(y[members], residuals[members], weights[members])
        weights, outliers = weights * ~members, outliers & ~members
    return float(best)


def largest_as_outliers(residuals: Array, weights: Array, total_weight: float) -> Array:
    """Entry k: that the first k of these rows, among all `total_weight`, are the outliers.

    Pass the largest residuals first. The outliers are scattered or share an offset; entry 0 is 0.
    """
    sizes = np.logaddexp(_scattered(residuals, weights), _shifted(residuals, weights)) - np.log(2)
    which = _labelling(np.cumsum(weights), total_weight) - _labelling(0, total_weight)
    return np.concatenate([[0], sizes + which])


def unknown_sd(squares: float, dof: float) -> float:
    """Of Gaussian residuals with this sum of squares, integrated over the log of their variance."""
    return float(gammaln(dof / 2) - dof / 2 * np.log(np.pi * squares))


def _labelling(outliers: Array | float, total: Array | float) -> Array:
    """Of one choice of `outliers` among `total` rows, at a rate with a uniform prior."""
    return gammaln(outliers + 1) + gammaln(np.maximum(total - outliers, 0) + 1) - gammaln(total + 2)


def _offset_prior(offset: Array) -> Array:
    return -np.log(SHIFT_RANGE * np.maximum(np.abs(offset), FIRST_EDGE))


def _scattered(residuals: Array, weights: Array) -> Array:
    """Of each prefix, under a histogram over sign and size with a Dirichlet prior."""
    steps = np.log(np.maximum(np.abs(residuals) / FIRST_EDGE, 1)) // np.log(BIN_RATIO)
    widths = FIRST_EDGE * (BIN_RATIO - 1) * BIN_RATIO**steps
    bins = 2 * steps + (residuals > 0)
    order = np.argsort(bins, kind="stable")
    before, earlier = np.cumsum(weights[order]) - weights[order], np.empty(len(bins))
    earlier[order] = before - before[np.searchsorted(bins[order], bins[order])] + BIN_PRIOR
    each = gammaln(earlier + weights) - gammaln(earlier) - weights * np.log(widths)
    prior = BINS * BIN_PRIOR
    return np.cumsum(each) + gammaln(prior) - gammaln(np.cumsum(weights) + prior)


def _shifted(residuals: Array, weights: Array) -> Array:
    """Of each prefix, as a copy of the noise around one unknown offset."""
    count = np.cumsum(weights) + 1e-300
    offset = np.cumsum(weights * residuals) / count
    squares = np.maximum(np.cumsum(weights * residuals**2) - count * offset**2, 0)
    first = np.minimum(count, 1)  # one row's worth of weight goes to finding the offset
    around = squares + (count - first) * np.log(2 * np.pi) + np.log(np.maximum(count, 1))
    return first * _offset_prior(offset) - around / 2


def _grouped(y: Array, residuals: Array, weights: Array) -> float:
    """Of one group: shifted noise, or with an SD of its own around an offset or a response."""
    shifted, count = float(_shifted(residuals, weights)[-1]), weights.sum()
    distinct = 1 + np.count_nonzero(np.diff(np.sort(residuals)) > 1e-6)
    if min(count, distinct) < MIN_GROUP:  # repeated rows are no evidence of a small SD
        return shifted
    offset, level = weights @ residuals / count, weights @ y / count
    squares = min(weights @ (residuals - offset) ** 2, weights @ (y - level) ** 2)
    own = unknown_sd(max(squares, count * np.exp(-SD_RANGE / 2)), count - 1) - np.log(SD_RANGE)
    return float(np.logaddexp(shifted, own + _offset_prior(offset) - np.log(count) / 2))


def _densest_clump(
    design: Array, residuals: Array, weights: Array, outliers: Mask
) -> tuple[Mask, float]:
    """The outliers that share a residual and a ball of features, and the log-prior of that set."""
    points, offsets = design[outliers], residuals[outliers]
    tried = evenly_along(offsets, CENTRES_TRIED)
    alike = np.exp(-(((offsets[tried, None] - offsets) / FIRST_EDGE) ** 2))
    alike *= weights[outliers] / (1 + cdist(points[tried], points, "sqeuclidean"))
    densest = alike.sum(axis=1).argmax()
    centre = alike[densest] @ points / alike[densest].sum()
    near = outliers & (np.abs(residuals - offsets[tried[densest]]) < FIRST_EDGE)
    ball, _ = _best_boundary(((design - centre) ** 2).sum(axis=1), near, weights)
    which = _labelling(weights @ (near & ball), weights @ ball)
    return near & ball, float(which - np.log(weights.sum()) - 1)


def _best_boundary(distance: Array, marked: Mask, weights: Array) -> tuple[Mask, float]:
    """The rows within the `distance` that best separates the `marked` rows from the others.

    Also gives the log-probability of the marks, if each side has its own rate of them.
    """
    order = np.argsort(distance)
    ordered = distance[order]
    within, hits = np.cumsum(weights[order]), np.cumsum((weights * marked)[order])
    scores = _labelling(hits, within) + _labelling(hits[-1] - hits, within[-1] - within)
    scores[:-1][ordered[1:] <= ordered[:-1] * (1 + 1e-9)] = -np.inf  # ties stay together
    best = scores.argmax()
    return distance <= ordered[best], float(scores[best])
