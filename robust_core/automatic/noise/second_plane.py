"""Outliers that follow a plane of their own, as when two populations share a table.

Where the planes cross, such rows are off by every amount down to nothing. They would pass for a
long tail of the noise, and those near the crossing would tilt the fit.
"""

import numpy as np
from scipy.special import expit, fdtrc

from robust_core.arrays import Array, median
from robust_core.automatic.ridge import Ridge, quadratic_form
from robust_core.automatic.trust import Judgement, Rows

MIN_SHARE = 0.05  # of the rows
MAX_UNEXPLAINED = 0.15  # the share of the outliers' variance that their own plane may leave
ALARM = 1e-4  # the chance that unrelated outliers fit a plane that well
# A plane also passes through any few clumps, but then it is this many times less certain at the
# trusted rows than at its own.
MAX_EXTRAPOLATION = 4
STEPS = 3


def apart_from_second_plane(rows: Rows, judgement: Judgement) -> Judgement | None:
    """The fit with rows weighted by their chance of being on the first plane, if there are two."""
    second = _second_plane(rows, judgement)
    if second is None:
        return None
    (residuals, variance), trusted, ordinary = second, judgement.trusted, ~judgement.remote
    for _ in range(STEPS):
        share, first_variance = judgement.eta[ordinary].mean(), judgement.scale**2
        prior = np.log(share / (1 - share)) + np.log(variance / first_variance) / 2
        evidence = (residuals**2 / variance - judgement.fit.residuals**2 / first_variance) / 2
        judgement = rows.judge(np.maximum(trusted * expit(prior + evidence), rows.kept))
    return judgement


def _second_plane(rows: Rows, first: Judgement) -> tuple[Array, float] | None:
    """Every row's residual from the plane of the rejected rows, and the variance around it."""
    rejected = ~(first.trusted | first.remote)
    count, terms = np.count_nonzero(rejected), rows.design.shape[1]
    if terms < 2 or count < max(2 * terms + 2, MIN_SHARE * len(rejected)):
        return None
    offsets = first.fit.residuals[rejected]
    second = Ridge.fit(rows.design[rejected], offsets, np.ones(count), rows.penalty)
    left, total = second.residuals @ second.residuals, count * offsets.var()
    variance = max(left / (count - terms), float(first.scale) ** 2)
    ratio = (total - left) / (terms - 1) / variance
    if left >= MAX_UNEXPLAINED * total or fdtrc(terms - 1, count - terms, ratio) > ALARM:
        return None
    elsewhere = median(quadratic_form(rows.design, second.covariance)[first.trusted])
    if elsewhere > MAX_EXTRAPOLATION * median(second.variance):
        return None
    return first.fit.residuals - rows.design @ second.coef, variance
