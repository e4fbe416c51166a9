"""From the search's plane to the rows to trust, by way of its closest rivals.

The tightest half of the rows is the right start for a contaminated table, but in a small clean
one it can be a fluke that the other rows never join. So several starts are settled side by side,
and the likeliest account of the whole table wins.
"""

import numpy as np
from scipy.special import gammaln

from robust_core.arrays import Array, Mask
from robust_core.automatic.strays import stray_log_likelihood
from robust_core.automatic.trust import Judgement, Rows

ROUNDS = 7
# An account that trusts fewer rows has to be this much likelier, in logarithm.
BENEFIT_OF_DOUBT = 2.0


def likeliest_trusted(rows: Rows, starts: Mask, weights: Array) -> Mask:
    """Settle each of `starts`, and choose among the results; `weights` are the search's."""
    settled = rows.settle(starts[_distinct(starts)], ROUNDS)
    distinct = _distinct(settled.trusted)
    trusted = settled.trusted[distinct]
    if len(distinct) == 1:
        return trusted[0]
    scores = np.array([_log_likelihood(rows, settled, index, weights) for index in distinct])
    plausible = scores >= scores.max() - BENEFIT_OF_DOUBT
    return trusted[np.lexsort([scores, trusted.sum(axis=1), plausible])[-1]]


def _log_likelihood(rows: Rows, settled: Judgement, index: int, weights: Array) -> float:
    """Of Gaussian noise on the trusted rows, with the plane and SD unknown, and strays elsewhere."""
    trusted, residuals = settled.trusted[index], settled.fit.residuals[index]
    inside, outside = weights * trusted, weights[~trusted]
    dof = inside @ settled.fit.slack[index]
    if dof < 0.5 or inside.sum() < 0.4 * weights.sum():
        return -np.inf
    variance = max(inside @ residuals**2 / dof, rows.resolution**2)
    noise = gammaln(dof / 2) - dof / 2 * np.log(np.pi * dof * variance)
    strays = stray_log_likelihood(residuals[~trusted] / np.sqrt(variance), outside, weights.sum())
    remote = settled.remote[index]
    strays += (
        _labels(weights[remote], trusted[remote])
        + _labels(weights[~remote], trusted[~remote])
        - _labels(weights, trusted)
    )
    return float(noise + strays[-1] - outside.sum() / 2 * np.log(variance))


def _labels(weights, trusted):
    good = weights @ trusted
    return gammaln(good + 1) + gammaln(weights.sum() - good + 1) - gammaln(weights.sum() + 2)


def _distinct(masks: Mask) -> list[int]:
    return list({mask.tobytes(): index for index, mask in enumerate(masks)}.values())
