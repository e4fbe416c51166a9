"""Line or curve: the line, unless a curve predicts the rows that the line trusts clearly better.

A comparison on all the rows would reward a curve for bending towards the outliers.
"""

import numpy as np

from robust_core.arrays import MAD_TO_SD, Array
from robust_core.automatic.bends import may_bend
from robust_core.automatic.curve import fit_curve
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.ridge import Ridge
from robust_core.automatic.sample import sample_rows
from robust_core.automatic.scale import TINY

DECIDING_ROWS = 1_000
CLEARLY = 2.0  # standard errors of the mean gain
LOSS_BEND = 2.4  # noise SDs; Cauchy's loss then loses only 5% on Gaussian noise


def line_or_curve(X: Array, y: Array, weights: Array, line: AutomaticFit) -> AutomaticFit:
    """The `line` that was fitted to these rows, or a curve if they call for one."""
    rows = sample_rows(X, y, DECIDING_ROWS)
    trusted, response = line.trusted[rows], y[rows] - np.median(y[rows])
    straight = Ridge.fit(line.design[rows], response, weights[rows] * trusted)
    noise = np.sqrt(np.average(straight.residuals**2, weights=straight.weights))
    if noise <= line.resolution or not may_bend(
        X[rows][trusted], line.design[rows][trusted], straight.residuals[trusted]
    ):
        return line
    curve = fit_curve(X[rows], y[rows], weights[rows])
    bent = Ridge.fit(curve.design, response, weights[rows] * curve.trusted, curve.penalty)
    if (
        advantage(
            straight.loo_residuals[trusted], bent.loo_residuals[trusted], weights[rows][trusted]
        )
        < CLEARLY
    ):
        return line
    return curve if len(rows) == len(y) else fit_curve(X, y, weights)


def advantage(line_errors: Array, curve_errors: Array, weights: Array) -> float:
    """The paired t statistic of the curve's gain, under a loss that no few rows can dominate."""
    sizes = np.abs([line_errors, curve_errors])
    bend = LOSS_BEND * MAD_TO_SD * np.median(sizes, axis=1).min() + TINY
    line_loss, curve_loss = np.log(np.hypot(bend, sizes))
    gains = line_loss - curve_loss
    mean = np.average(gains, weights=weights)
    return float(weights @ gains / (np.linalg.norm(weights * (gains - mean)) + TINY))


def prefers_curve(X: Array, y: Array, line: AutomaticFit) -> bool:
    return line_or_curve(X, y, np.ones(len(y)), line) is not line
