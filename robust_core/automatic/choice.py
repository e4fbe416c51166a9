"""Line or curve: the line, unless a curve predicts the rows that the line trusts clearly better.

A comparison on all the rows would reward a curve for bending towards the outliers. But a small
table has too few rows to hold some out, and its line may have rejected half of a plain bend. There
a curve also wins by being far likelier, outliers and all.
"""

import numpy as np

from robust_core.arrays import MAD_TO_SD, Array, Indices, Mask
from robust_core.automatic.bends import main_group, straightness, with_gradual
from robust_core.automatic.curve.candidate import Candidate
from robust_core.automatic.curve.model import extend, search_sample
from robust_core.automatic.curve.odds import log_odds
from robust_core.automatic.curve.points import Points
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
SMALL_TABLE = 80  # rows
# The log odds that a curve needs: the price of tuning each length scale, and a gain on each row
# as from a fifth less noise, which a slight bend or noise that neighbours share seldom gives.
ODDS_PER_COLUMN, ODDS_PER_ROW = 1.5, 0.2


@one_thread()
def line_or_curve(X: Array, y: Array, weights: Array, line: AutomaticFit) -> AutomaticFit:
    """The `line` that was fitted to these rows, or a curve if they call for one."""
    table = Table.of(X, y, weights)
    points = table.points.sample(DECIDING_ROWS)
    design, trusted = line.design[points.rows], line.trusted[points.rows]
    straight = Ridge.fit(design, points.y, points.weights * trusted)
    compared = with_gradual(points.Z, straight.residuals, trusted)
    small, faint = len(points) <= SMALL_TABLE, max(PLAIN_PATTERN, FAINT_PATTERN_ROWS / len(points))

    def pattern(rows: Mask | slice) -> float:
        return straightness(points.Z[rows], design[rows], points.y[rows])

    p_value = min(map(pattern, [trusted] if (compared == trusted).all() else [trusted, compared]))
    if p_value > faint and not (small and pattern(slice(None)) <= PLAIN_PATTERN):
        return line

    curve = search_sample(table)
    if small or (compared != trusted).any():
        plausible = trusted | curve.trusts(points)
        near = main_group(curve.smoothness.scaled(points.Z), trusted, plausible)
        price = ODDS_PER_COLUMN * X.shape[1] + ODDS_PER_ROW * len(points)
        if small and log_odds(curve, design, trusted, near) >= price:
            return extend(table, curve)
        compared &= near | trusted
    sizes = _error_sizes(points, compared, (design, straight), curve)
    needed = CLEARLY if p_value <= PLAIN_PATTERN else BEYOND_DOUBT
    wins = p_value <= faint and _advantage(sizes, points.weights[compared]) >= needed
    return extend(table, curve) if wins else line


def _error_sizes(
    points: Points, compared: Mask, line: tuple[Array, Ridge], found: Candidate
) -> Array:
    """The line's and the curve's held-out errors at the compared rows, shape (2, rows).

    Neighbours often err together, as repeated records or successive years do. Leaving them out
    with each row denies the curve credit for following their noise.
    """
    smoothness = found.smoothness._replace(ridge=max(found.smoothness.ridge, MIN_RIDGE))
    curve = Candidate.of(points, smoothness, found.trusts(points))
    nearest = neighbours(smoothness.scaled(points.Z), compared, FOLD_NEIGHBOURS)
    folds = np.column_stack([np.flatnonzero(compared), nearest])
    fits = line, (curve.basis.design(points.Z), curve.judgement.fit)
    return np.abs([held_out_errors(*fit, folds) for fit in fits]).clip(found.points.resolution)


def held_out_errors(design: Array, fit: Ridge, folds: Indices) -> Array:
    """For each fold, the error at its first row when the fit is made without all of its rows."""
    covariances = (design @ fit.covariance)[folds] @ design[folds].swapaxes(1, 2)
    slack = (1 + MIN_SLACK) * np.eye(folds.shape[1]) - covariances * fit.weights[folds][:, None]
    return np.linalg.solve(slack, fit.residuals[folds][..., None])[:, 0, 0].astype(float)


def _advantage(sizes: Array, weights: Array) -> float:
    """The paired t statistic of the curve's gain.

    The loss is bounded, so no few rows decide, and a row that both miss counts for neither.
    """
    bend = LOSS_BEND * MAD_TO_SD * np.median(sizes, axis=1).min()
    line_loss, curve_loss = 1 - np.exp(-((sizes / bend) ** 2))
    gains = line_loss - curve_loss
    scatter = np.linalg.norm(weights * (gains - np.average(gains, weights=weights)))
    return float(weights @ gains / (scatter + TINY))
