"""What a right cell looks like, learnt from the trusted rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logsumexp, ndtri

from robust_core.arrays import Array, Indices, Mask, robust_spread
from robust_core.columns.encodings import Number

_MOST_DECIMALS = 6  # a column with more was computed, not typed
_ON_GRID = 0.95  # the share of cells that a number of decimals must account for
_KNOTS = 64
_NARROWEST_KERNEL = 0.15  # keeps the tails heavy however many rows there are
_WRONG_SIGN = 0.1  # the discount on a negative value in a column that has none
_WILD_SPREADS = 3.0  # a cell that is simply wrong is Cauchy, this many times as wide as its column
_BEYOND_RANGE = 1.5  # on the squashed scale: a repair further out than this is not tried
_LEAST_SHRINKAGE = 0.02
_MOST_EVIDENCE = 6.0  # in log likelihood: all that the other columns may say for or against a value


@dataclass(frozen=True, eq=False)
class Profile:
    """One numeric column: its density, its range and the decimals it is written to.

    The density is a kernel estimate on asinh((value − median) / spread). That scale is linear
    among the rows and logarithmic beyond, so a value far outside is unlikely but not impossible.
    """

    encoding: Number
    values: Array  # sorted
    decimals: int | None
    centre: float
    spread: float
    bandwidth: float
    knots: Array
    log_densities: Array

    @classmethod
    def fit(cls, encoding: Number, values: Array) -> Self:
        values = np.sort(values)
        scaled = encoding.to_scale(values)
        centre = float(np.median(scaled))
        spread = float(robust_spread(scaled)) or abs(centre) * 1e-3 or 1.0
        squashed = np.arcsinh((scaled - centre) / spread)
        bandwidth = max(0.7 * len(values) ** -0.2, _NARROWEST_KERNEL)
        knots = np.linspace(squashed[0], squashed[-1], _KNOTS)
        kernels = logsumexp(-np.abs(knots[:, None] - squashed) / bandwidth, axis=1)
        densities = kernels - np.log(2 * bandwidth * len(values))
        usual = int(np.quantile(_decimals(values), _ON_GRID, method="lower"))
        decimals = usual if usual <= _MOST_DECIMALS else None
        return cls(encoding, values, decimals, centre, spread, bandwidth, knots, densities)

    def log_density(self, values: Array) -> Array:
        """Of a right cell, in the column's own units."""
        standard = self.standardised(values)
        squashed = np.arcsinh(standard)
        density = np.interp(squashed, self.knots, self.log_densities)
        density -= self._beyond(squashed) / self.bandwidth + np.log(np.hypot(1, standard))
        return density + self.log_stretch(values) + self._log_sign(values)

    def log_wild_density(self, values: Array) -> Array:
        """Of a cell that is wrong in no particular way."""
        density = log_cauchy(self.standardised(values), _WILD_SPREADS)
        return density + self.log_stretch(values) + self._log_sign(values)

    def log_favour(self, values: Array) -> Array:
        """How much more often than most a value recurs, as a cap or a list price does."""
        after, before = (np.searchsorted(self.values, values, side) for side in ("right", "left"))
        usual = np.median(np.unique(self.values, return_counts=True)[1])
        return np.log(np.maximum((after - before) / (usual + 1), 1))

    def standardised(self, values: Array) -> Array:
        return (self.encoding.to_scale(values) - self.centre) / self.spread

    def log_stretch(self, values: Array) -> Array:
        """What turns a log density of `standardised` values into one of the values."""
        return self.encoding.log_slope(values) - np.log(self.spread)

    def within_reach(self, values: Array) -> Mask:
        return self._beyond(np.arcsinh(self.standardised(values))) < _BEYOND_RANGE

    def outside_range(self, values: Array) -> Mask:
        return (values < self.values[0]) | (values > self.values[-1])

    def rounded(self, values: Array) -> Array:
        return values if self.decimals is None else values.round(self.decimals)

    def extra_decimals(self, values: Array) -> Indices:
        """How many more decimals than the column's each value is written to."""
        if self.decimals is None:
            return np.zeros(len(values), dtype=np.intp)
        return np.maximum(_decimals(values) - self.decimals, 0)

    def normal_scores(self, values: Array) -> Array:
        sides = (np.searchsorted(self.values, values, side) for side in ("left", "right"))
        return ndtri((sum(sides) + 1) / (2 * len(self.values) + 2))

    def _log_sign(self, values: Array) -> Array:
        return np.log(_WRONG_SIGN) * ((values < 0) & (self.values[0] >= 0))

    def _beyond(self, squashed: Array) -> Array:
        return np.abs(squashed - squashed.clip(self.knots[0], self.knots[-1]))


class Dependence:
    """How the numeric features go together, as a Gaussian copula, seen from some suspect rows.

    A weight may be ordinary in its column, and yet be unlikely beside that row's height.
    """

    def __init__(self, profiles: Mapping[str, Profile], trusted: Array, suspects: Array) -> None:
        self._profiles = profiles
        self._place = {name: place for place, name in enumerate(profiles)}
        usual, self._scores = self._normal_scores(trusted), self._normal_scores(suspects)
        rows, columns = usual.shape
        usual /= np.maximum(np.linalg.norm(usual, axis=0), 1)
        shrinkage = max(columns / (rows + columns), _LEAST_SHRINKAGE)
        correlation = (1 - shrinkage) * usual.T @ usual
        np.fill_diagonal(correlation, 1)
        self._form = np.linalg.inv(correlation) - np.eye(columns)
        self._pull = self._scores @ self._form

    def log_gain(self, rows: Indices, changes: Mapping[str, Array]) -> Array:
        """How much better these suspects' features go together after the changes."""
        steps = {
            place: self._profiles[name].normal_scores(values) - self._scores[rows, place]
            for name, values in changes.items()
            if (place := self._place.get(name)) is not None
        }
        gain = np.zeros(len(rows))
        for place, step in steps.items():
            crossed = sum(self._form[place, other] * steps[other] for other in steps)
            gain -= step * (self._pull[rows, place] + crossed / 2)
        return gain.clip(-_MOST_EVIDENCE, _MOST_EVIDENCE)

    def _normal_scores(self, values: Array) -> Array:
        scores = np.empty_like(values)
        for place, profile in enumerate(self._profiles.values()):
            scores[:, place] = profile.normal_scores(values[:, place])
        return scores


def log_cauchy(values: Array, width: Array | float) -> Array:
    return np.log(width / np.pi) - 2 * np.log(np.hypot(values, width))


def _decimals(values: Array) -> Indices:
    """The decimals that each value needs, counted to a few past the most that a column has."""
    tried = np.array([values.round(decimals) for decimals in range(_MOST_DECIMALS + 4)])
    return np.sum(np.abs(tried - values) > 1e-14 * np.abs(values), axis=0)
