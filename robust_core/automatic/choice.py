"""Line or curve: the line, unless a curve predicts the rows that the line trusts clearly better.

A comparison on all the rows would reward a curve for bending towards the outliers.
"""

import numpy as np
from scipy.spatial.distance import cdist

from robust_core.arrays import MAD_TO_SD, Array, Indices
from robust_core.automatic.bends import may_bend
from robust_core.automatic.curve import CurveFit, fit_curve
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.ridge import MIN_SLACK, Ridge
from robust_core.automatic.sample import sample_rows
from robust_core.automatic.scale import TINY

DECIDING_ROWS = 1_000
FOLD_ROWS = 3
CLEARLY = 2.0  # standard errors of the mean gain
LOSS_BEND = 2.4  # noise SDs; Cauchy's loss then gives up only 5% on Gaussian noise


def line_or_curve(X: Array, y: Array, weights: Array, line: AutomaticFit) -> AutomaticFit:
    """The `line` that was fitted to these rows, or a curve if they call for one."""
    rows = sample_rows(X, y, DECIDING_ROWS)
    inputs, response, counts = X[rows], y[rows] - np.median(y[rows]), weights[rows]
    design, trusted = line.design[rows], line.trusted[rows]
    straight = Ridge.fit(design, response, counts * trusted)
    residuals = straight.residuals[trusted]
    if residuals.std() <= line.resolution or not may_bend(
        inputs[trusted], design[trusted], residuals
    ):
        return line

    curve = fit_curve(inputs, y[rows], counts)
    bent = Ridge.fit(curve.design, response, counts * curve.trusted, curve.penalty)
    folds = _folds(curve)[trusted]
    errors = held_out_errors(design, straight, folds), held_out_errors(curve.design, bent, folds)
    if advantage(*errors, counts[trusted]) < CLEARLY:
        return line
    return curve if len(rows) == len(y) else fit_curve(X, y, weights)


def held_out_errors(design: Array, fit: Ridge, folds: Indices) -> Array:
    """For each fold, the error at its first row when the fit is made without all of its rows."""
    left_out = design[folds]
    hat = (design @ fit.covariance)[folds] @ left_out.swapaxes(1, 2) * fit.weights[folds][:, None]
    slack = (1 + MIN_SLACK) * np.eye(folds.shape[1]) - hat
    return np.linalg.solve(slack, fit.residuals[folds][..., None])[:, 0, 0]


def advantage(line_errors: Array, curve_errors: Array, weights: Array) -> float:
    """The paired t statistic of the curve's gain, under a loss that no few rows can dominate."""
    sizes = np.abs([line_errors, curve_errors])
    bend = LOSS_BEND * MAD_TO_SD * np.median(sizes, axis=1).min() + TINY
    line_loss, curve_loss = np.log(np.hypot(bend, sizes))
    gains = line_loss - curve_loss
    scatter = np.linalg.norm(weights * (gains - np.average(gains, weights=weights)))
    return float(weights @ gains / (scatter + TINY))


def _folds(curve: CurveFit) -> Indices:
    """Each row, and its nearest neighbours.

    Neighbours often err together, as repeated records or successive years do. Leaving them out
    too denies the curve credit for following their noise.
    """
    table = curve.table
    scaled = curve.smoothness.scaled(table.points.Z)
    distance = cdist(scaled, scaled, "sqeuclidean").astype(np.float32)
    np.fill_diagonal(distance, -1)
    nearest = np.argsort(distance, axis=1, kind="stable")[:, :FOLD_ROWS]
    return table.unsorted(table.order[nearest])
