"""A noise SD that varies by row, with the fitted level or with one feature."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc

from robust_core.arrays import Array
from robust_core.automatic.trust import Judgement

# The chances of finding an uneven spread where there is none: along the level, and along any feature.
LEVEL_ALARM = 0.01
FEATURE_ALARM = 0.003
MIN_ROWS = 25
MIN_RATIO = 1.5  # a spread that varies less than this over most rows is not worth a word
MAX_KNOTS = 9
STEPS = 12


@dataclass(frozen=True, eq=False)
class Spread:
    """The relative noise SD, piecewise linear in the fitted level or in the feature `column`."""

    column: int | None
    knots: Array
    heights: Array

    def __call__(self, X: Array, fitted: Array) -> Array:
        return np.interp(_driver(self.column, X, fitted), self.knots, self.heights)

    @classmethod
    def fit(
        cls, column: int | None, bends: bool, X: Array, fitted: Array, judgement: Judgement
    ) -> Self:
        """By maximum likelihood on the trusted rows. A spread that `bends` gets more knots."""
        trusted, fit = judgement.trusted, judgement.fit
        driver = _driver(column, X, fitted)[trusted]
        # What the noise's square is expected to be; a row that fits itself cannot claim no noise.
        squares = (fit.residuals**2 + fit.variance * judgement.scale**2)[trusted]
        count = np.sqrt(len(driver)) / (1.5 if bends else 4)
        knots = np.unique(np.quantile(driver, np.linspace(0, 1, int(np.clip(count, 2, MAX_KNOTS)))))
        place = np.interp(driver, knots, np.arange(len(knots)))
        left = np.minimum(place.astype(np.intp), max(len(knots) - 2, 0))
        right_share = place - left

        def by_knot(values: Array) -> Array:
            totals = np.bincount(left, values * (1 - right_share), len(knots) + 1)
            return (totals + np.bincount(left + 1, values * right_share, len(knots) + 1))[:-1]

        heights = np.sqrt(by_knot(squares) / by_knot(np.ones(len(driver))))
        for _ in range(STEPS):
            spread = np.interp(driver, knots, heights)
            heights *= np.sqrt(by_knot(squares / spread**3) / by_knot(1 / spread))
        spread = np.interp(driver, knots, heights)
        return cls(column, knots, heights * np.sqrt(np.mean(spread**-2.0)))


def uneven_along(X: Array, fitted: Array, studentised: Array) -> tuple[int | None, bool] | None:
    """What the size of these residuals depends on, and whether it bends; None if on nothing."""
    if len(fitted) < MIN_ROWS:
        return None
    size = _unit(np.abs(studentised))
    drivers = np.vstack([fitted, X.T])
    trend = _unit(np.array([_ranks(driver) for driver in drivers]))
    square = trend**2
    bend = _unit(square - trend * (square * trend).sum(axis=1, keepdims=True))
    slopes, curvatures = len(size) * (trend @ size) ** 2, len(size) * (bend @ size) ** 2
    surprise = chdtrc(2, slopes + curvatures) * len(drivers) / FEATURE_ALARM
    plain = chdtrc(1, slopes[0]) / LEVEL_ALARM
    best = int(np.argmax(slopes + curvatures))
    if plain < 1 and slopes[0] + 6 >= slopes[best] + curvatures[best]:
        return None, False
    if min(surprise[best], plain) >= 1:
        return None
    if slopes[0] + curvatures[0] + 2 >= slopes[best] + curvatures[best]:
        best = 0
    return (best - 1 if best else None), bool(curvatures[best] > 6)


def _driver(column: int | None, X: Array, fitted: Array) -> Array:
    return fitted if column is None else X[:, column]


def _ranks(values: Array) -> Array:
    """Twice the ranks; ties share their mean."""
    ordered = np.sort(values)
    return 1.0 * ordered.searchsorted(values) + ordered.searchsorted(values, "right")


def _unit(values: Array) -> Array:
    """Centred and of length 1 along the last axis; zero where only rounding error varies."""
    centred = values - values.mean(axis=-1, keepdims=True)
    length = np.sqrt(np.einsum("...i,...i->...", centred, centred))[..., None]
    return centred / np.where(length > 1e-12 * np.abs(values[..., :1]), length, np.inf)
