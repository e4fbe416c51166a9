"""Line or curve: the line, unless a curve predicts the rows that the line trusts clearly better.

A comparison on all the rows would reward a curve for bending towards the outliers.
"""

import numpy as np

from robust_core.arrays import MAD_TO_SD, Array, Indices, Mask
from robust_core.automatic.bends import straightness
from robust_core.automatic.curve.candidate import Candidate
from robust_core.automatic.curve.model import extend, search_sample
from robust_core.automatic.curve.table import Table
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.neighbours import neighbours
from robust_core.automatic.ridge import MIN_SLACK, Ridge
from robust_core.automatic.scale import TINY
from robust_core.objective.threads import one_thread

DECIDING_ROWS = 1_500
PLAIN_PATTERN = 0.003  # a p-value for the line's residuals
FAINT_PATTERN_ROWS = 4  # over the rows: in a small table a real bend can be this faint
# Standard errors of the mean gain, with and without a plain pattern. Where the line is right, the
# curve's gain is negative on average.
CLEARLY, BEYOND_DOUBT = 1.5, 3.0
LOSS_BEND = 3.0  # noise SDs; Leclerc's loss then gives up only 5% on Gaussian noise
MIN_RIDGE = 1e-5  # a curve that interpolates has held-out errors of 0 / 0
FOLD_NEIGHBOURS = 2
PATH_NEIGHBOURS = 12
PATH_REACH = 4.0  # times the distance from the centre that holds nine in ten trusted rows
STEP = 2.0  # from one row to the next, a departure from the line that grows faster is a jump,
NOISE_REACH = 2.0  # counting a row nearer than this many SDs as being this far off,
SLOPE = 1.5  # unless a quarter of the row's neighbours are this many times farther off still


@one_thread()
def line_or_curve(X: Array, y: Array, weights: Array, line: AutomaticFit) -> AutomaticFit:
    """The `line` that was fitted to these rows, or a curve if they call for one."""
    table = Table.of(X, y, weights)
    points = table.points.sample(DECIDING_ROWS)
    design, trusted = line.design[points.rows], line.trusted[points.rows]
    straight = Ridge.fit(design, points.y, points.weights * trusted)
    compared = _with_gradual(points.Z, straight.residuals, trusted)
    screened = [trusted] if (compared == trusted).all() else [trusted, compared]
    p_value = min(straightness(points.Z[rows], design[rows], points.y[rows]) for rows in screened)
    if p_value > max(PLAIN_PATTERN, FAINT_PATTERN_ROWS / len(points)):
        return line

    found = search_sample(table)
    smoothness = found.smoothness._replace(ridge=max(found.smoothness.ridge, MIN_RIDGE))
    curve = Candidate.of(points, smoothness, found.trusts(points))
    # Neighbours often err together, as repeated records or successive years do. Leaving them out
    # with each row denies the curve credit for following their noise.
    nearest = neighbours(smoothness.scaled(points.Z), compared, FOLD_NEIGHBOURS)
    folds = np.column_stack([np.flatnonzero(compared), nearest])
    line_errors = held_out_errors(design, straight, folds)
    curve_errors = held_out_errors(curve.basis.design(points.Z), curve.judgement.fit, folds)
    errors = np.abs([line_errors, curve_errors]).clip(found.points.resolution)
    needed = CLEARLY if p_value <= PLAIN_PATTERN else BEYOND_DOUBT
    return extend(table, found) if advantage(errors, points.weights[compared]) >= needed else line


def held_out_errors(design: Array, fit: Ridge, folds: Indices) -> Array:
    """For each fold, the error at its first row when the fit is made without all of its rows."""
    covariances = (design @ fit.covariance)[folds] @ design[folds].swapaxes(1, 2)
    slack = (1 + MIN_SLACK) * np.eye(folds.shape[1]) - covariances * fit.weights[folds][:, None]
    return np.linalg.solve(slack, fit.residuals[folds][..., None])[:, 0, 0]


def advantage(sizes: Array, weights: Array) -> float:
    """The paired t statistic of the curve's gain, from the sizes of the line's and its errors.

    The loss is bounded, so no few rows decide, and a row that both miss counts for neither.
    """
    bend = LOSS_BEND * MAD_TO_SD * np.median(sizes, axis=1).min()
    line_loss, curve_loss = 1 - np.exp(-((sizes / bend) ** 2))
    gains = line_loss - curve_loss
    scatter = np.linalg.norm(weights * (gains - np.average(gains, weights=weights)))
    return float(weights @ gains / (scatter + TINY))


def _with_gradual(Z: Array, residuals: Array, trusted: Mask) -> Mask:
    """The trusted rows, and those that a path of neighbours leads to with no jump.

    A line can fit one arm of a bend perfectly and reject the other. That arm leaves the line
    little by little, where a group of outliers lies across a gap.
    """
    distance = np.linalg.norm(Z, axis=1)
    others = ~trusted & (distance <= PATH_REACH * np.quantile(distance[trusted], 0.9))
    near = neighbours(Z, others, PATH_NEIGHBOURS)
    own, side = np.abs(residuals[others, None]), np.sign(residuals[others, None])
    theirs = side * residuals[near]
    small_step = own <= STEP * np.maximum(theirs, NOISE_REACH * residuals[trusted].std())
    on_a_slope = np.quantile(theirs, 0.75, axis=1, keepdims=True) >= SLOPE * own
    reached = trusted.copy()
    for _ in range(len(near)):
        following = (reached[near] & (small_step | on_a_slope)).any(axis=1)
        if (following == reached[others]).all():
            break
        reached[others] = following
    return reached
