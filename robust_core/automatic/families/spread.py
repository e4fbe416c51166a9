"""A noise SD that varies by row, with the fitted level or with some features."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtrc

from robust_core.arrays import Array
from robust_core.automatic.data import RESPONSE, Data

# The chances of finding an uneven spread where there is none: steady in the level, and any other.
_LEVEL_ALARM, _OTHER_ALARM = 0.01, 0.006
_MIN_ROWS, _FEWEST_ROWS, _FARTHEST = 25, 15, 3.0
_MOST_DRIVERS = 3
_MOST_KNOTS = 9
_MOST_LEVELS = 30  # of a category; the rest share the last one's spread
_STEP_SD, _BEND_SD = 1.0, 0.4  # a priori, of the log SD from knot to knot, and of its change
_SIZE_VARIANCE = np.pi / 2 - 1  # of a Gaussian residual's size, over its squared mean
_WIDEST = 2.5  # below the median log SD: rows without noise must not take all the weight
_STEPS = 6


class Factor(NamedTuple):
    """The log SD, piecewise linear in one column or, for `RESPONSE`, in the fitted level."""

    column: int
    knots: Array
    heights: Array

    @property
    def verb(self) -> str:
        rise = self.heights[-1] - self.heights[0]
        if 2 * abs(rise) < np.ptp(self.heights):
            return "varies"
        return "grows" if rise > 0 else "shrinks"


@dataclass(frozen=True, eq=False)
class Spread:
    """The relative noise SD, a product of factors that is 1 for a row of average precision."""

    factors: tuple[Factor, ...] = ()
    shift: float = 0.0
    least: float = 0.0
    edf: float = 1.0

    def __call__(self, X: Array, level: Array) -> Array | float:
        parts = (np.interp(_driver(f.column, X, level), f.knots, f.heights) for f in self.factors)
        return np.exp(np.maximum(sum(parts, self.shift), self.least))

    def refitted(self, data: Data, level: Array, sizes: Array) -> Self:
        """To residuals of these `sizes`, with one more factor if they call for one."""
        if len(data) < _MIN_ROWS or not sizes.any():
            return type(self)()
        columns = [factor.column for factor in self.factors]
        if len(columns) < _MOST_DRIVERS:
            columns += _next_driver(data, level, sizes / self(data.X, level), columns)
        if not columns:
            return self
        knots, blocks, priors = zip(*(_block(data, level, c) for c in columns), strict=True)
        heights, edf = _log_sizes(np.hstack(blocks), block_diag(*priors), sizes / sizes.mean())
        parts = np.split(heights, np.cumsum([len(each) for each in knots])[:-1])
        logs = np.array([block @ part for block, part in zip(blocks, parts, strict=True)])
        # What looked like spread around an earlier fit may have been its misfit.
        real = logs.var(axis=1) * len(data) / _SIZE_VARIANCE > edf / len(columns) + 3
        factors = tuple(compress(map(Factor, columns, knots, parts), real))
        total = logs[real].sum(axis=0)
        least = max(total.min(), np.median(total) - _WIDEST)
        shift = np.log(np.mean(np.exp(-2 * total.clip(least)))) / 2
        return type(self)(factors, shift, least + shift, max(edf * real.mean(), 1))


def _next_driver(data: Data, level: Array, sizes: Array, taken: Sequence[int]) -> list[int]:
    """The column, if any, on which the residuals' size clearly depends, by score tests."""
    sizes = _unit(np.minimum(sizes, 4 * sizes.mean())) * np.sqrt(len(sizes))
    trends = _unit(_ranks(np.vstack([level, data.X.T[data.numeric]])))
    squares = trends * trends
    bends = _unit(squares - trends * (squares * trends).sum(axis=1, keepdims=True))
    # A few rows that are off, and alone in having some value, are outliers and not a wide spread.
    trends, bends = np.clip([trends, bends], -(most := _FARTHEST / np.sqrt(len(sizes))), most)
    steady = (trends @ sizes) ** 2
    chances = list(chdtrc(2, steady + (bends @ sizes) ** 2))
    for column in data.structure.categories:
        codes = data.X[:, column].clip(0, _MOST_LEVELS - 1).astype(np.intp)
        counts, sums = np.bincount(codes), np.bincount(codes, sizes)
        chances.append(chdtrc(np.count_nonzero(counts), sums @ (sums / counts.clip(_FEWEST_ROWS))))
    excess = np.array(chances) * len(chances) / _OTHER_ALARM
    excess[0] = min(excess[0], chdtrc(1, steady[0]) / _LEVEL_ALARM)
    columns = [RESPONSE, *data.numeric, *data.structure.categories]
    excess[[column in taken for column in columns]] = np.inf
    return [columns[excess.argmin()]] if excess.min() < 1 else []


def _block(data: Data, level: Array, column: int) -> tuple[Array, Array, Array]:
    """A factor's knots, each row's share in them, and the prior precision of their heights."""
    driver = _driver(column, data.X, level)
    if column in data.structure.categories:
        knots = np.arange(min(driver.max() + 1, _MOST_LEVELS))
        prior = np.eye(len(knots)) / _BEND_SD**2
    else:
        count = min(int(np.sqrt(len(driver)) * 2 / 3), _MOST_KNOTS)
        knots = np.unique(np.quantile(driver, np.linspace(0, 1, count)))
        steps, bends = (np.diff(np.eye(len(knots)), order, axis=0) for order in (1, 2))
        prior = steps.T @ steps / _STEP_SD**2 + bends.T @ bends / _BEND_SD**2
    places = np.interp(driver, knots, np.arange(len(knots)))
    return knots, np.maximum(1 - np.abs(places[:, None] - np.arange(len(knots))), 0), prior


def _log_sizes(design: Array, prior: Array, sizes: Array) -> tuple[Array, float]:
    """A penalised gamma regression by Fisher scoring, and its effective number of coefficients."""
    information = design.T @ design / _SIZE_VARIANCE
    covariance = np.linalg.inv(information + prior + 1e-6 * np.eye(len(prior)))
    heights = np.zeros(len(prior))
    for _ in range(_STEPS):
        excess = np.minimum(sizes * np.exp(-design @ heights), 4) - 1
        heights += covariance @ (excess @ design / _SIZE_VARIANCE - prior @ heights)
    return heights, float(np.sum(covariance * information))


def _driver(column: int, X: Array, level: Array) -> Array:
    return level if column == RESPONSE else X[:, column]


def _ranks(values: Array) -> Array:
    """Along each row, with ties sharing their mean."""
    order, ranks = np.argsort(values), np.empty(values.shape)
    ordered = np.take_along_axis(values, order, axis=1)
    np.put_along_axis(ranks, order, np.arange(values.shape[1]), axis=1)
    for row in np.flatnonzero((ordered[:, 1:] == ordered[:, :-1]).any(axis=1)):
        ends = (ordered[row].searchsorted(ordered[row], side) for side in ("left", "right"))
        ranks[row, order[row]] = np.add(*ends) / 2
    return ranks


def _unit(values: Array) -> Array:
    """Centred and of length 1 along the last axis, or zero if only rounding error varies."""
    centred = values - values.mean(axis=-1, keepdims=True)
    length = np.sqrt((centred * centred).sum(axis=-1, keepdims=True))
    return centred / np.where(length > 1e-9 * np.abs(values).max(), length, np.inf)
