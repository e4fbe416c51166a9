"""How well "these rows are outliers" explains some residuals, as a log-likelihood.

Outliers need a distribution before two accounts of a table can be compared. They are taken to be,
with equal chance, scattered over signs and orders of magnitude or shifted together.
"""

import numpy as np
from scipy.special import gammaln

from robust_core.arrays import Array

FIRST_EDGE = 3.0  # in noise SDs: where the first bin of sizes begins; anything nearer joins it
BIN_RATIO = 1.5  # between the ends of a bin
BIN_PRIOR = 0.1  # pseudo-rows in each bin
TOTAL_PRIOR = 1.6  # and in all: errors are expected to span about eight bins on each side
GROUP_SD = 1.15  # of a shifted group's residuals: the noise, and a little error of the fit
SHIFT_RANGE = 6  # the logarithm of a shift is expected within a range of 3, on either side


def stray_log_likelihood(residuals: Array, weights: Array, total_weight: float) -> Array:
    """Entry k: the log-likelihood that the first k of these rows are the table's outliers.

    `residuals` are in noise SDs. The value includes the cost of singling those rows out from
    among all `total_weight`.
    """
    count = np.cumsum(weights)
    sizes = np.logaddexp(scattered(residuals, weights), shifted(residuals, weights)) - np.log(2)
    values = sizes + labelling(count, total_weight)
    return np.concatenate([[0], values - labelling(0, total_weight)])


def labelling(outliers: Array | float, total: Array | float) -> Array:
    """The log-probability of one choice of `outliers` among `total` rows, at an unknown rate."""
    others = np.maximum(total - outliers, 0)
    return gammaln(outliers + 1) + gammaln(others + 1) - gammaln(total + 2)


def scattered(residuals: Array, weights: Array) -> Array:
    """A histogram over sign and size with a Dirichlet prior, which learns from the outliers."""
    steps = np.log(np.maximum(np.abs(residuals) / FIRST_EDGE, 1)) // np.log(BIN_RATIO)
    widths = FIRST_EDGE * (BIN_RATIO - 1) * BIN_RATIO**steps
    alike = _earlier_weight(2 * steps + (residuals > 0), weights) + BIN_PRIOR
    each = gammaln(alike + weights) - gammaln(alike) - weights * np.log(widths)
    return np.cumsum(each) + gammaln(TOTAL_PRIOR) - gammaln(np.cumsum(weights) + TOTAL_PRIOR)


def shifted(residuals: Array, weights: Array) -> Array:
    """A copy of the noise around one unknown shift."""
    count = np.cumsum(weights) + 1e-300
    shift = np.cumsum(weights * residuals) / count
    scatter = np.maximum(np.cumsum(weights * residuals**2) - count * shift**2, 0)
    first = np.minimum(count, 1)  # one row's worth of weight goes to finding the shift
    around = scatter / GROUP_SD**2 + (count - first) * np.log(2 * np.pi * GROUP_SD**2)
    finding = first * np.log(SHIFT_RANGE * np.maximum(np.abs(shift), FIRST_EDGE))
    return -(around + np.log(np.maximum(count, 1))) / 2 - finding


def _earlier_weight(bins: Array, weights: Array) -> Array:
    """For each row, the weight of the rows before it in the same bin."""
    order = np.argsort(bins, kind="stable")
    grouped = bins[order]
    before = np.cumsum(weights[order]) - weights[order]
    earlier = np.empty(len(bins))
    earlier[order] = before - before[np.searchsorted(grouped, grouped)]
    return earlier
