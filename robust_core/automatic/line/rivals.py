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
BENEFIT_OF_DOUBT = 1.5
STRAY_COST = 0.1
CLOSE = 0.5


def likeliest_account(rows: Rows, starts: Mask, weights: Array) -> tuple[Mask, Mask]:
    """Settle each of `starts`; returns the rows to trust, and those that a close rival rejects.

    `weights` are the search's, so that a clump has no more say here than it had there.
    """
    settled = rows.settle(starts[_distinct(starts)], ROUNDS)
    distinct = _distinct(settled.trusted)
    trusted = settled.trusted[distinct]
    if len(distinct) == 1:
        return trusted[0], ~trusted[0]
    scores = np.array([_log_likelihood(rows, settled, index, weights) for index in distinct])
    plausible = scores >= scores.max() - BENEFIT_OF_DOUBT
    chosen = np.lexsort([scores, trusted.sum(axis=1), plausible])[-1]
    return trusted[chosen], ~trusted[scores >= scores[chosen] - CLOSE].all(axis=0)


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
    return float(noise + strays[-1] - outside.sum() * (np.log(variance) / 2 + STRAY_COST))


def _labels(weights, trusted):
    good = weights @ trusted
    return gammaln(good + 1) + gammaln(weights.sum() - good + 1) - gammaln(weights.sum() + 2)


def _distinct(masks: Mask) -> list[int]:
    return list({mask.tobytes(): index for index, mask in enumerate(masks)}.values())
