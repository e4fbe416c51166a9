"""Which rows are inliers, given their studentised residuals. A batch of fits has a leading axis."""

import numpy as np
from scipy.special import stdtrit

from robust_core.arrays import Array, Mask

FIRST_ALARM = 0.04  # the chance of setting aside any row of a clean Gaussian table
SUSPECT_LEVEL = 0.01  # a row that is already set aside counts as an outlier below this p-value
EVEN_ODDS_LEVEL = 0.03  # the test's level among peers of which half are outliers
REMOTE_CEILING = 0.2  # the highest level for remote rows
SPARED_ROWS = 1.5  # and for the others: the level that costs this many good rows,
LARGE_TABLE_CEILING = 0.003  # or 3 SDs; trimming more from one side would bias the fit
NEAR = 7  # SDs; outliers further off say nothing about a row at the edge of the noise
REMOTE_FACTOR = 3  # times the average leverage
WORST_SHARE = 0.6  # a round drops only inliers that are this share as far off as the worst
MIN_SHARE = 1 / 3  # of the rows: no round drops any if that would leave fewer


def cutoff(level: Array | float, dof: Array | float) -> Array:
    """The size that a clean row's studentised residual exceeds with probability `level`."""
    return -stdtrit(np.maximum(dof - 1, 1), level / 2)


def leverage_cutoff(eta: Array, leverage: Array) -> Array:
    """The hat value above which a row is remote: three times the `eta`-weighted mean, as odds."""
    mean = (eta * leverage).sum(axis=-1) / np.maximum(eta.sum(axis=-1), 1)
    return REMOTE_FACTOR * mean / (1 + (REMOTE_FACTOR - 1) * mean)


def next_inliers(
    studentised: Array,
    inliers: Mask,
    remote: Mask,
    dof: Array | float,
    forced_inliers: Mask | bool = False,
) -> Mask:
    """The inliers of the next round, from a fit to `inliers` with `dof` residual dimensions.

    Rows that pass their test are admitted. Of the inliers that fail, only the worst are dropped,
    since they drag the fit away from their good neighbours. `forced_inliers` always stay.
    """
    excess = np.abs(studentised) / _limits(studentised, inliers, remote, np.asarray(dof)[..., None])
    worst = np.where(inliers > forced_inliers, excess, 0).max(axis=-1, keepdims=True)
    following = (excess <= 1) | (inliers & (excess < WORST_SHARE * worst)) | forced_inliers
    return following | (inliers & (following.mean(axis=-1, keepdims=True) < MIN_SHARE))


def _limits(studentised: Array, inliers: Mask, remote: Mask, dof: Array) -> Array:
    """Each row's cutoff: Bonferroni's, or lower by the odds that one of its peers is an outlier.

    The remote rows are one set of peers, and the others above and below the fit are two more. So a
    remote row among wild ones must agree closely, and a shifted group cannot creep in row by row.
    """
    size, above, rows = np.abs(studentised), studentised > 0, studentised.shape[-1]
    off = size > np.where(inliers, cutoff(FIRST_ALARM / rows, dof), cutoff(SUSPECT_LEVEL, dof))
    counted = off & (size < NEAR)
    peers = np.array([remote, above & ~remote, ~(above | remote)])
    odds = (peers & counted).sum(axis=-1) / ((peers & ~off).sum(axis=-1) + 1)
    levels = np.minimum(EVEN_ODDS_LEVEL * odds, REMOTE_CEILING)
    levels[1:] = np.minimum(levels[1:], max(SPARED_ROWS / rows, LARGE_TABLE_CEILING))
    far, high, low = cutoff(np.maximum(levels, FIRST_ALARM / rows)[..., None], dof)
    return np.where(remote, far, np.where(above, high, low))
