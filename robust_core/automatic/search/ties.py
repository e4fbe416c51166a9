"""Ties that can mislead the search: levels of a feature, coarse scales and floors."""

import numpy as np

from robust_core.arrays import Array, median

PRECISION = 1e-8  # of the response's spread: a smaller residual is arithmetic, not noise
LEVEL_SHARE = 0.05  # of the rows must share a feature's value for it to be a level
MAX_WIDENING = 30  # a level can be a placeholder, which has to stay remote
ROUNDED_SHARE = 0.1  # of the rows must be one step off before such a step counts as noise
BOUNDED_SHARE = 0.25  # and this share must be on one side of a level line
STEP_TO_SD = 0.4  # puts a row that is one step off at 2.5 SDs, where it is never an outlier


def level_spreads(Z: Array) -> Array:
    """1 for each standardised feature, or more for one whose rows mostly sit on a few levels.

    The MAD of such a column can be the gap to a few stray values, making whole levels look remote.
    """
    ordered, run = np.sort(Z, axis=0), max(int(LEVEL_SHARE * len(Z)), 2)
    spreads = np.ones(Z.shape[1])
    on_level = ordered[run:] == ordered[:-run]
    for column in np.flatnonzero(on_level.mean(axis=0) > 0.25):
        spreads[column] = np.ptp(ordered[run:, column][on_level[:, column]]) / 2
    return np.clip(spreads, 1, MAX_WIDENING)


def resolution(y: Array, residuals: Array) -> float:
    """The smallest noise SD that the standardised response `y` can show.

    Half the rows can lie exactly on a line without the others being wrong. That happens on a
    coarse scale, such as ratings, where many others are off by the same amounts, no more than the
    usual step between two values; and at a floor or ceiling, such as sales of zero.
    """
    distance = np.abs(residuals)
    off = distance > 100 * PRECISION
    if not 0 < off.mean() < 2 / 3:
        return PRECISION
    values, counts = np.unique(y, return_counts=True)
    steps = np.sort(np.repeat(np.diff(values), np.minimum(counts[1:], counts[:-1])))
    near = off & (distance <= 1.001 * steps[(len(steps) - 1) // 2])
    if near.sum() > max(ROUNDED_SHARE * len(y), 2) and _repeat(distance[near]):
        return STEP_TO_SD * median(distance[near])
    at_bound = (y[~off] == values[0]).all() or (y[~off] == values[-1]).all()
    if at_bound and off.sum() > max(BOUNDED_SHARE * len(y), 2):
        return STEP_TO_SD * float(np.quantile(distance[off], 0.75))
    return PRECISION


def _repeat(distances: Array) -> bool:
    """Whether these take only a few values, as rounding errors do and mistakes do not."""
    return 2 * len(np.unique(np.round(distances / distances.max(), 3))) <= len(distances)
