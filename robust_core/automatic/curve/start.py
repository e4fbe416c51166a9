"""Robust curves of a given smoothness, from which the search takes its first trusted rows."""

from dataclasses import replace

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.curve.basis import Smoothness
from robust_core.automatic.curve.points import Points
from robust_core.automatic.ridge import Ridge
from robust_core.automatic.scale import closeness, rescaled, s_scale

LONGEST = 2.0  # of the first length scales, in robust SDs per column
LENGTH_STEP = 2.2
MAX_TRIALS = 7
ROWS_PER_LENGTH = 2  # at the shortest
EVEN_WIDTH = 2.7  # of evenly spread rows, in robust SDs
FIRST_RIDGE = 0.03  # a curve that varies about six times as much as the noise
MAX_RANK = 100  # a start has only to tell the outliers from the rest
QUANTILE_STEPS = 5
BISQUARE_STEPS = 4
BISQUARE_WIDENING = 1.4  # the S-estimator's own reach would cut off the curve's peaks
CORE_CUT = 2.5  # SDs
CORE_VARIANCE = 0.9113  # of a standard Gaussian cut there


def first_trials(points: Points) -> list[Smoothness]:
    """One length for all columns: at least two, from nearly straight to what the rows resolve."""
    rows, columns = points.Z.shape
    lengths = LONGEST * np.sqrt(columns) / LENGTH_STEP ** np.arange(MAX_TRIALS)
    shortest = min(EVEN_WIDTH * (ROWS_PER_LENGTH / rows) ** (1 / columns), lengths[1])
    return [
        Smoothness(np.full(columns, each), FIRST_RIDGE) for each in lengths[lengths >= shortest]
    ]


def start_residuals(points: Points, smoothness: Smoothness, levels: list[float]) -> Array:
    """Leave-one-out residuals of one curve for each quantile level, shape (levels, rows).

    A quantile curve is convex, so it needs no start; Tukey's weights then free it of the
    outliers. Where these all lie on one side they can be the majority over a short stretch,
    which the median follows and the quartile on the other side does not.
    """
    votes = points.votes
    basis = replace(points, max_rank=MAX_RANK).basis(smoothness)
    design, penalty = basis.design(points.Z), basis.penalty

    def refit(weights: Array) -> Array:
        return Ridge.fit(design, points.y, votes * weights, penalty).loo_residuals

    level = np.array(levels)[:, None]
    residuals = np.tile(points.y, (len(levels), 1))
    for _ in range(QUANTILE_STEPS):
        size = np.abs(residuals)
        corner = np.median(size, axis=1, keepdims=True).clip(points.resolution) / 2
        tilt = 2 * np.where(residuals > 0, level, 1 - level)
        residuals = refit(tilt / np.maximum(1, size / corner))
    scale = s_scale(residuals, votes)
    for _ in range(BISQUARE_STEPS):
        reach = BISQUARE_WIDENING * np.maximum(scale, points.resolution)
        residuals = refit(closeness(residuals**2, reach) ** 2)
        scale = rescaled(residuals**2, votes / votes.sum(), scale)
    return residuals


def core(residuals: Array, resolution: float) -> Mask:
    """The smallest majority of rows that holds all those within 2.5 of its own SDs.

    Growing from the inside stops at the first gap. Shrinking from the outside would keep a
    large group of outliers, which inflates the SD enough to cover itself.
    """
    size = np.sort(np.abs(residuals))
    counts = np.arange(1, len(size) + 1)
    reach = CORE_CUT * np.sqrt(np.cumsum(size**2) / counts / CORE_VARIANCE).clip(resolution)
    closed = (np.r_[size[1:], np.inf] > reach) & (counts > len(size) / 2)
    return np.abs(residuals) <= size[closed.argmax()]
