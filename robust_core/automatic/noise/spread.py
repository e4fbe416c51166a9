"""A noise SD that varies by row, with the fitted level or with one feature."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc

from robust_core.arrays import Array
from robust_core.automatic.trust import Judgement

# The chances of finding an uneven spread where there is none: steady in the level, and any other.
LEVEL_ALARM = 0.01
OTHER_ALARM = 0.003
# In χ²: what a feature must explain beyond the level, which is the usual cause, and what shows
# that the spread does not rise or fall steadily.
FEATURE_EVIDENCE = 4
BEND_EVIDENCE = 6
MIN_ROWS = 25
MAX_KNOTS = 9
STEADY_KNOTS, BENDING_KNOTS = 1 / 4, 2 / 3  # times the square root of the rows
MIN_HEIGHT = 1e-4  # of the overall SD, for a group of rows with no noise at all
STEPS = 12


class Dependence(NamedTuple):
    """What the spread depends on (None: the fitted level), and whether it bends."""

    column: int | None
    bends: bool


@dataclass(frozen=True, eq=False)
class Spread:
    """The relative noise SD, piecewise linear in the fitted level or in the feature `column`."""

    column: int | None
    knots: Array
    heights: Array

    def __call__(self, X: Array, fitted: Array) -> Array:
        return np.interp(_driver(self.column, X, fitted), self.knots, self.heights)

    @property
    def verb(self) -> str:
        ends = self.heights[-1] / self.heights[0]
        if max(ends, 1 / ends) ** 2 < self.heights.max() / self.heights.min():
            return "varies"
        return "grows" if ends > 1 else "shrinks"

    @classmethod
    def fit(cls, found: Dependence, X: Array, fitted: Array, judgement: Judgement) -> Self:
        """By maximum likelihood on the trusted rows, scaled so that the mean precision is 1."""
        trusted, fit = judgement.trusted & ~judgement.unchecked, judgement.fit
        driver = _driver(found.column, X, fitted)[trusted]
        count = np.sqrt(len(driver)) * (BENDING_KNOTS if found.bends else STEADY_KNOTS)
        knots = np.unique(np.quantile(driver, np.linspace(0, 1, int(np.clip(count, 2, MAX_KNOTS)))))
        # The noise's expected square: a row that fits itself cannot claim to have none.
        squares = (fit.residuals**2 + fit.variance * judgement.scale**2)[trusted]
        heights = _likeliest_heights(knots, driver, squares)
        precision = np.mean(np.interp(driver, knots, heights) ** -2.0)
        return cls(found.column, knots, heights * np.sqrt(precision))


def uneven_along(X: Array, fitted: Array, studentised: Array) -> Dependence | None:
    """What the size of these residuals depends on, by score tests on ranks; None if on nothing."""
    if len(fitted) < MIN_ROWS:
        return None
    size = _unit(np.abs(studentised)) * np.sqrt(len(fitted))
    trends, bends = np.array([_chi_squares(driver, size) for driver in (fitted, *X.T)]).T
    totals = trends + bends
    any_other = chdtrc(2, totals.max()) < OTHER_ALARM / len(totals)
    if not (any_other or chdtrc(1, trends[0]) < LEVEL_ALARM):
        return None
    best = int(totals.argmax()) if totals.max() > totals[0] + FEATURE_EVIDENCE else 0
    return Dependence(best - 1 if best else None, bends[best] > BEND_EVIDENCE)


def _chi_squares(driver: Array, size: Array) -> tuple[float, float]:
    """For a trend of `size` along the ranks of `driver`, and for a bend beyond that trend."""
    order = np.argsort(driver)
    ordered, size = driver[order], size[order]
    trend = _unit(1.0 * ordered.searchsorted(ordered) + ordered.searchsorted(ordered, "right"))
    square = trend * trend
    bend = _unit(square - trend * (square @ trend))
    return float(trend @ size) ** 2, float(bend @ size) ** 2


def _likeliest_heights(knots: Array, driver: Array, squares: Array) -> Array:
    """A multiplicative iteration on the likelihood equations, which keeps the heights positive."""
    left, onward = np.divmod(np.interp(driver, knots, np.arange(len(knots))), 1)
    left = left.astype(np.intp)

    def by_knot(values: Array) -> Array:
        totals = np.bincount(left, values * (1 - onward), len(knots) + 1)
        return (totals + np.bincount(left + 1, values * onward, len(knots) + 1))[:-1] + 1e-300

    squares = squares / squares.mean()
    heights = np.ones(len(knots) + 1)
    for _ in range(STEPS):
        spread = heights[left] * (1 - onward) + heights[left + 1] * onward
        heights[:-1] *= np.sqrt(by_knot(squares / spread**3) / by_knot(1 / spread))
        heights = np.maximum(heights, MIN_HEIGHT)
    return heights[:-1]


def _driver(column: int | None, X: Array, fitted: Array) -> Array:
    return fitted if column is None else X[:, column]


def _unit(values: Array) -> Array:
    """Centred and of length 1, or zero if only rounding error varies."""
    centred = values - values.sum() / len(values)
    length = np.sqrt(centred @ centred)
    return centred / (length if length > 1e-9 else np.inf)
