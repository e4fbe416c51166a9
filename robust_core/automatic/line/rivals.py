"""From the search's plane to the rows to trust, by way of its closest rivals.

The tightest half of the rows is the right start for a contaminated table, but in a small clean
one it can be a fluke that the other rows never join. So several starts are settled side by side,
and the likeliest account of the whole table wins.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from robust_core.arrays import Array, Mask
from robust_core.automatic.strays import labelling, stray_log_likelihood
from robust_core.automatic.trust import Judgement, Rows

ROUNDS = 7
MIN_TRUSTED_SHARE = 0.4  # of the weight: a little under half, as the weights are only rough
# In log-likelihood: what an account that trusts fewer rows must gain, at all and for each row.
# The second keeps a line that merely fits badly from rejecting a third of the table.
BENEFIT_OF_DOUBT = 1.5
STRAY_COST = 0.1
CLOSE = 0.5  # a rival this near to the chosen account casts doubt on the rows that it rejects


class Account(NamedTuple):
    """The rows to trust, those that a close rival rejects, and the residuals from their fit."""

    trusted: Mask
    contested: Mask
    residuals: Array


def likeliest_account(rows: Rows, starts: Mask, weights: Array) -> Account:
    """Settle each of `starts`, and choose among the results.

    `weights` are the search's, so that a clump has no more say here than it had there.
    """
    settled = rows.settle(starts[_distinct(starts)], ROUNDS)
    distinct = _distinct(settled.trusted)
    trusted, scores = settled.trusted[distinct], np.zeros(1)
    if len(distinct) > 1:
        scores = np.array([_log_likelihood(rows, settled, index, weights) for index in distinct])
    plausible = scores >= scores.max() - BENEFIT_OF_DOUBT
    chosen = np.lexsort([scores, trusted.sum(axis=1), plausible])[-1]
    contested = ~trusted[scores >= scores[chosen] - CLOSE].all(axis=0)
    return Account(trusted[chosen], contested, settled.fit.residuals[distinct[chosen]])


def _log_likelihood(rows: Rows, settled: Judgement, index: int, weights: Array) -> float:
    """Of Gaussian noise with an unknown plane and SD on the trusted rows, and strays elsewhere."""
    trusted, residuals = settled.trusted[index], settled.fit.residuals[index]
    inside, outside = weights * trusted, weights[~trusted]
    dof = inside @ settled.fit.slack[index]
    if dof < 0.5 or inside.sum() < MIN_TRUSTED_SHARE * weights.sum():
        return -np.inf
    sd = max(np.sqrt(inside @ residuals**2 / dof), rows.resolution)
    noise = gammaln(dof / 2) - dof / 2 * np.log(np.pi * dof * sd**2)
    strays = stray_log_likelihood(residuals[~trusted] / sd, outside, weights.sum())[-1]
    strays -= outside.sum() * (np.log(sd) + STRAY_COST)
    return float(noise + strays + _placement(weights, ~trusted, settled.remote[index]))


def _placement(weights: Array, outliers: Mask, remote: Mask) -> float:
    """What is gained by giving remote rows their own rate of outliers: much, for a far group."""
    apart = sum(labelling(weights @ (outliers & own), weights @ own) for own in (remote, ~remote))
    return float(apart - labelling(weights @ outliers, weights.sum()))


def _distinct(masks: Mask) -> list[int]:
    return list({mask.tobytes(): index for index, mask in enumerate(masks)}.values())
