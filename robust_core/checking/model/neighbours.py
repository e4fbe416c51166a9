"""The rows above and below as predictors, so that series and panels need not be declared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import median_filter

from robust_core.arrays import Array, median
from robust_core.automatic.terms import Term

LEADING_ROWS = 4_096  # in which the lags are sought
_LONGEST_SEASON = 400
_TELLING_LAG = 3.5  # standard errors of a correlation
_FEWEST_ROWS = 12
_JUMP = 5.0  # times the usual gap
_SPIKE = 3.0  # times the size that one step in ten reaches


@dataclass(frozen=True, eq=False)
class Neighbours(Term):
    """The mean of a column's own values, `lag` rows up and down. The last of X is the position."""

    series: Array
    lag: int

    def __call__(self, X: Array) -> Array:
        return np.add(*self._sides(X))[:, None] / 2

    def gap(self, X: Array) -> Array:
        """Where the two disagree, as at the end of a subject, they say little."""
        return np.abs(np.subtract(*self._sides(X)))

    def unknown(self, X: Array) -> Array:
        """The variance that is added at a jump, and at either end for having to extrapolate."""
        ends = (X[:, -1] < self.lag) | (X[:, -1] >= len(self.series) - self.lag)
        roughness, usual_gap = self._sizes
        return ends * roughness + np.maximum(self.gap(X) - _JUMP * usual_gap, 0) ** 2 / 4

    def _sides(self, X: Array) -> tuple[Array, Array]:
        at, lag, series = X[:, -1].astype(np.intp), self.lag, self.series
        sides = series.take(at - lag, mode="clip"), series.take(at + lag, mode="clip")
        for side, ends, step in ((0, at < lag, lag), (1, at >= len(series) - lag, -lag)):
            sides[side][ends] = 3 * series[at[ends] + step] - 2 * series[at[ends] + 2 * step]
        return sides

    @cached_property
    def _sizes(self) -> tuple[float, float]:
        series, lag = self.series[:LEADING_ROWS], self.lag
        before, after = series[: -2 * lag], series[2 * lag :]
        bends = before - 2 * series[lag:-lag] + after
        return (2 * median(np.abs(bends))) ** 2, median(np.abs(after - before))


def telling_lags(scores: Array) -> list[int]:
    """The lags at which a series of normal scores resembles itself: the next rows, and a season."""
    if len(scores) < _FEWEST_ROWS:
        return []
    scores = np.nan_to_num(scores)
    limit = _TELLING_LAG / np.sqrt(len(scores))
    plain, steps = _autocorrelations(scores), _autocorrelations(np.diff(scores))
    lags = {1, 2, 3} if abs(plain[1]) > min(limit, 0.5) else set()
    longest = min(len(scores) // 3 - 1, _LONGEST_SEASON)
    seasonal = (steps if plain[1] > 0.5 else plain)[2 : longest + 1]
    if seasonal.max() > limit + 0.1:
        season = 2 + int(np.argmax(seasonal > 0.95 * seasonal.max()))
        lags |= {1, season - 1, season, season + 1}
    return sorted(lags)


def despiked(series: Array) -> Array:
    """With blanks and lone spikes bridged, so that a wrong cell does not accuse its neighbours."""
    known = np.flatnonzero(~np.isnan(series))
    values = series[known]
    around = median_filter(values, 5, mode="mirror")
    steps = np.abs(np.diff(values[:LEADING_ROWS]))
    sound = np.abs(values - around) <= _SPIKE * np.quantile(steps, 0.9)
    return np.interp(np.arange(len(series)), known[sound], values[sound])


def _autocorrelations(series: Array) -> Array:
    size = 2 ** int(np.ceil(np.log2(len(series) + _LONGEST_SEASON)))
    products = np.fft.irfft(np.abs(np.fft.rfft(series - series.mean(), size)) ** 2)
    return products / (products[0] or 1)
