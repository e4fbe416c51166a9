"""Outliers that follow a plane of their own, as when two populations share a table.

Where the planes cross, such rows are off by every amount down to nothing. They would pass for a
long tail of the noise, and those near the crossing would tilt the fit.
"""

import numpy as np
from scipy.special import expit, fdtrc

from robust_core.automatic.ridge import Ridge
from robust_core.automatic.trust import Judgement, Rows

MAX_UNEXPLAINED = 0.15  # the share of the outliers' variance that their own plane may leave
ALARM = 1e-4  # the chance that unrelated outliers fit a plane that well
STEPS = 3


def apart_from_second_plane(rows: Rows, judgement: Judgement) -> Judgement | None:
    """The fit with rows weighted by their chance of being on the first plane, if there are two."""
    rejected = ~(judgement.trusted | judgement.remote)
    count, terms = np.count_nonzero(rejected), rows.design.shape[1]
    if terms < 2 or count < 2 * terms + 2:
        return None
    offsets = judgement.fit.residuals[rejected]
    second = Ridge.fit(rows.design[rejected], offsets, np.ones(count), rows.penalty)
    left, total = second.residuals @ second.residuals, count * offsets.var()
    variance = max(left / (count - terms), float(judgement.scale) ** 2)
    ratio = (total - left) / (terms - 1) / variance
    if left >= MAX_UNEXPLAINED * total or fdtrc(terms - 1, count - terms, ratio) > ALARM:
        return None
    trusted = judgement.trusted
    from_second = (judgement.fit.residuals - rows.design @ second.coef) ** 2 / variance
    for _ in range(STEPS):
        share, first_variance = judgement.eta.mean(), judgement.scale**2
        from_first = judgement.fit.residuals**2 / first_variance
        prior = np.log(share / (1 - share)) + np.log(variance / first_variance) / 2
        chance = expit(prior + (from_second - from_first) / 2)
        judgement = rows.judge(np.maximum(trusted * chance, rows.kept))
    return judgement
