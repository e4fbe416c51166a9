"""The scales on which a column can be modelled: as given, logarithmic, or as log odds."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from robust_core.arrays import Array

_SKEWED = 2.0  # one tail is this many times as long as the other, from the median
_ROUNDING = 1e-9
_LARGEST_LOG = 230.0  # of 1e100, whose square still fits a float


@dataclass(frozen=True)
class Transform:
    """The identity."""

    def __call__(self, values: Array) -> Array:
        return values

    def inverse(self, scaled: Array) -> Array:
        return scaled

    def log_slope(self, values: Array) -> Array:
        """The logarithm of the derivative, which converts densities between the two scales."""
        return np.zeros(np.shape(values))


@dataclass(frozen=True)
class Log(Transform):
    """The logarithm, continued below `floor` by its tangent, so that 0 and −999 can be judged."""

    floor: float

    @classmethod
    def fit(cls, values: Array) -> Self:
        return cls(float(values.min(where=values > 0, initial=np.finfo(float).max)) / 2)

    def __call__(self, values: Array) -> Array:
        below = np.minimum(values - self.floor, 0) / self.floor
        return np.log(np.maximum(values, self.floor)) + below

    def inverse(self, scaled: Array) -> Array:
        return np.exp(np.clip(scaled, -_LARGEST_LOG, _LARGEST_LOG))

    def log_slope(self, values: Array) -> Array:
        return -np.log(np.maximum(values, self.floor))


@dataclass(frozen=True)
class Logit(Transform):
    """The log odds of a share, continued past 0 and 1 as `Log` is."""

    log: Log

    @classmethod
    def fit(cls, values: Array) -> Self:
        return cls(Log.fit(np.minimum(values, 1 - values)))

    def __call__(self, values: Array) -> Array:
        return self.log(values) - self.log(1 - values)

    def inverse(self, scaled: Array) -> Array:
        return expit(scaled)

    def log_slope(self, values: Array) -> Array:
        return np.logaddexp(self.log.log_slope(values), self.log.log_slope(1 - values))


@dataclass(frozen=True)
class Unskewed(Transform):
    """A log of the distance from just beyond a skewed column's short end: it needs no true zero."""

    origin: float
    direction: float
    log: Log

    @classmethod
    def fit(cls, values: Array) -> Transform:
        """The identity, unless one tail is far longer than the other."""
        low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
        short, long = sorted([middle - low, high - middle])
        if not _ROUNDING * long < short < long / _SKEWED:
            return Transform()
        direction = 1.0 if high - middle == long else -1.0
        towards_end = direction * (middle - values)
        reach = towards_end[towards_end <= 2 * short].max(initial=short)  # any further out is wild
        # A lognormal's extremes lie about the same factor below and above its median.
        offset = reach * max((short / long) ** 2, 1e-4)
        return cls(middle - direction * (reach + offset), direction, Log(offset / 2))

    def __call__(self, values: Array) -> Array:
        return self.direction * self.log(self.direction * (values - self.origin))


def has_logarithm(values: Array) -> bool:
    """Whether the values are positive, but for some zeros and a few that may be wrong."""
    return bool(np.mean(values > 0) >= 0.7 and np.mean(values < 0) <= 0.05)


def is_skewed(values: Array) -> bool:
    """Whether the values have a logarithm, and a long upper tail."""
    low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
    return has_logarithm(values) and bool(high - middle > _SKEWED * (middle - low) > 0)


def spans_magnitudes(values: Array) -> bool:
    """Whether even the middle half of the positive values span a factor of ten, as doses do."""
    low, high = np.quantile(values[values > 0], [0.25, 0.75])
    return bool(high >= 10 * low)
