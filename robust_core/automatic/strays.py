"""How well "these rows are outliers" explains some residuals, as a log-likelihood.

Outliers need a distribution before two accounts of a table can be compared. Theirs is a histogram
over sign and order of magnitude with a Dirichlet prior. It learns from the outliers themselves,
so a group that is off by about the same amount is far likelier than as many unrelated errors.
"""

import numpy as np
from scipy.special import gammaln

from robust_core.arrays import Array

BIN_RATIO = 1.5  # between the ends of a bin: about the width of a group that is 6 SDs off
FIRST_EDGE = 3.0  # in noise SDs; everything nearer shares the first bin
GROUP_SD = 1.15
GROUP_RANGE = 3
BIN_PRIOR = 0.1  # pseudo-rows in each bin
TOTAL_PRIOR = 1.6  # and in all: errors are expected to span about eight bins on each side


def stray_log_likelihood(residuals: Array, weights: Array, total_weight: float) -> Array:
    """Entry k: the log-likelihood that the first k of these rows are the table's outliers.

    `residuals` are in noise SDs. The value includes the cost of singling those rows out from
    among all `total_weight`, with the share of outliers unknown.
    """
    steps = np.log(np.maximum(np.abs(residuals) / FIRST_EDGE, 1)) // np.log(BIN_RATIO)
    widths = FIRST_EDGE * (BIN_RATIO - 1) * BIN_RATIO**steps
    alike = _earlier_weight(2 * steps + (residuals > 0), weights)
    each = gammaln(alike + weights + BIN_PRIOR) - gammaln(alike + BIN_PRIOR)
    each -= weights * np.log(widths)
    count = np.concatenate([[0], np.cumsum(weights)])
    sizes = np.concatenate([[0], np.cumsum(each)]) - gammaln(count + TOTAL_PRIOR)
    shift = np.cumsum(weights * residuals)
    rows = count[1:] + 1e-12
    scatter = np.cumsum(weights * residuals**2) - shift**2 / rows
    group = (
        -np.maximum(scatter, 0) / (2 * GROUP_SD**2)
        - np.maximum(rows - 1, 0) * np.log(2 * np.pi * GROUP_SD**2) / 2
    )
    group -= np.log(np.maximum(rows, 1)) / 2 + np.minimum(rows, 1) * np.log(
        2 * GROUP_RANGE * np.maximum(np.abs(shift) / rows, FIRST_EDGE)
    )
    sizes += gammaln(TOTAL_PRIOR)
    sizes[1:] = np.logaddexp(sizes[1:], group) - np.log(2)
    labels = gammaln(count + 1) + gammaln(np.maximum(total_weight - count, 0) + 1)
    return sizes + labels - gammaln(total_weight + 1)


def _earlier_weight(bins: Array, weights: Array) -> Array:
    """For each row, the weight of the rows before it in the same bin."""
    order = np.argsort(bins, kind="stable")
    grouped = bins[order]
    before = np.cumsum(weights[order]) - weights[order]
    earlier = np.empty(len(bins))
    earlier[order] = before - before[np.searchsorted(grouped, grouped)]
    return earlier
