"""Tells a response that is rounded, so that many rows tie, from one that follows a line exactly."""

import numpy as np

from robust_core.arrays import Array

PRECISION = 1e-8  # of the response's spread: a smaller residual is arithmetic, not noise
COMMON = 0.1  # the share of rows that must be one step off before such a step counts as noise
STEP_TO_SD = 0.4  # puts a row that is one step off at 2.5 SDs, where it is never an outlier


def resolution(y: Array, residuals: Array) -> float:
    """The smallest noise SD that the standardised response `y` can show.

    On a scale of 1 to 5, over half the rows can lie exactly on a level line. That is no exact
    fit if many of the others are off by no more than the usual step between two values.
    """
    values, counts = np.unique(y, return_counts=True)
    distance = np.abs(residuals)
    exact = distance <= 100 * PRECISION
    if len(values) < 2 or (len(values) > len(y) / 2 and exact.mean() < 0.5):
        return PRECISION
    steps = np.repeat(np.diff(values), np.minimum(counts[1:], counts[:-1]))
    near = ~exact & (distance <= 1.001 * np.sort(steps)[(len(steps) - 1) // 2])
    if np.count_nonzero(near) <= max(COMMON * len(y), 2):
        return PRECISION
    return STEP_TO_SD * float(distance[near].max())
