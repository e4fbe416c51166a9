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
# The rest are log-likelihoods. An account that trusts fewer rows must gain something for each, so
# that a line which merely fits badly does not reject a third of the table.
STRAY_COST = 0.1
TIE = 0.5  # accounts this close are equally likely, and the one that trusts most rows is taken
FIRM = 2.0  # accounts this close to the best leave the rows that they disagree on in doubt


class Account(NamedTuple):
    """The rows to trust, those on which a close rival disagrees, and the fit's residuals."""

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
    tied, close = scores >= scores.max() - TIE, scores >= scores.max() - FIRM
    chosen = np.lexsort([scores, trusted.sum(axis=1), tied])[-1]
    contested = trusted[close].any(axis=0) & ~trusted[close].all(axis=0)
    return Account(trusted[chosen], contested, settled.fit.residuals[distinct[chosen]])


def _log_likelihood(rows: Rows, settled: Judgement, index: int, weights: Array) -> float:
    """Of Gaussian noise with an unknown plane and SD on the trusted rows, and strays elsewhere."""
    trusted, residuals = settled.trusted[index], settled.fit.residuals[index]
    inside, outside = weights * trusted, weights[~trusted]
    dof = inside @ settled.fit.slack[index]
    sd = max(np.sqrt(inside @ residuals**2 / max(dof, 0.5)), rows.resolution)
    # An exact fit is likelier than anything else, so it needs a true majority.
    needed = 0.5 if sd == rows.resolution else MIN_TRUSTED_SHARE
    share = min(np.average(trusted, weights=each) for each in (weights, rows.weights))
    if dof < 0.5 or share <= needed:
        return -np.inf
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
