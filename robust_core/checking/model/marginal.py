"""The distribution of one column, whatever the others hold."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from robust_core.arrays import Array, Indices, Mask, centre_and_spread
from robust_core.automatic.sample import even_ranks
from robust_core.automatic.transforms import Log, Transform, has_logarithm
from robust_core.checking.model.digits import Digits, Steps
from robust_core.checking.model.mixture import mixture_shares

_SAMPLE_ROWS = 1_000
_BINS_PER_UNIT, _REACH = 32, 12
_BINS = 1_024  # with room beyond the reach, since the convolution wraps around
_PRIOR_REPEATS, _COMMON = 0.3, 8.0
_RESOLUTION = 0.003  # of the spread. A repeated value is no likelier for having more digits.
_WILD_SPREADS = 3.0  # a cell that is simply wrong is Cauchy, this many times as wide as its column
# Each kernel's width, its power (1 is Laplace's, 2 is Gauss's) and its prior weight in rows.
_WIDTHS, _POWERS, _PRIOR_KERNELS = np.array(
    [(0.06, 1, 0.3), (0.16, 1, 1), (0.4, 2, 1), (0.4, 1, 0.5)]
).T
_OFFSETS = np.abs(np.fft.fftfreq(_BINS, _BINS_PER_UNIT / _BINS))
_SHAPES = np.exp(-((_OFFSETS / _WIDTHS[:, None]) ** _POWERS[:, None]))
_PEAKS = _BINS_PER_UNIT / _SHAPES.sum(axis=1, keepdims=True)
_KERNELS = np.fft.rfft(_SHAPES * _PEAKS)


class Axis(NamedTuple):
    """A scale, and the column's median and spread on it."""

    transform: Transform
    centre: float
    spread: float

    @classmethod
    def fit(cls, transform: Transform, values: Array) -> Self:
        centre, spread = centre_and_spread(transform(values))
        return cls(transform, centre, spread or 1.0)

    def __call__(self, values: Array) -> Array:
        return ((self.transform(values) - self.centre) / self.spread).clip(-1e30, 1e30)

    def inverse(self, standard: Array) -> Array:
        return self.transform.inverse(self.centre + self.spread * standard)

    def slope(self, values: Array) -> Array:
        return np.exp(self.transform.log_slope(values)) / self.spread


class Placed(NamedTuple):
    """Values, with all that a marginal needs of them whatever the rows' weights.

    Attributes:
        width: The range of amounts that each stands for, but no less than the resolution.
        fine: The share of that range which its digits stand for.
        discount: On being right, for extra decimals or a minus sign.
        wild: The chance of the value in a cell that is wrong in no particular way.
        bins, stretch: For each axis, its place in the kernel estimates, and the derivative there.
        rank, seen: Its place among the column's distinct values, and whether it is one of them.
    """

    values: Array
    width: Array
    fine: Array
    discount: Array
    wild: Array
    bins: Indices
    stretch: Array
    rank: Indices
    seen: Mask

    def take(self, at: Indices) -> "Placed":
        return Placed._make(each.take(at, axis=-1) for each in self)


class Chances(NamedTuple):
    """The probability of each of some values, and the range of amounts that has that much."""

    mass: Array
    width: Array


@dataclass(frozen=True, eq=False)
class Marginal:
    """A mixture of the values seen so far, and kernel estimates of several widths on each axis.

    The kernels lie on asinh of the standardised value. That scale is linear among the rows and
    logarithmic beyond, so the tails are as heavy as the widest kernel that the column needs.

    Attributes:
        distinct: The column's values in rising order, each once.
        counts, weights: How many rows hold each, and how many of those are thought right.
    """

    axes: tuple[Axis, ...]
    digits: Steps
    distinct: Array
    counts: Indices
    weights: Array
    _placed: Placed | None = None

    @classmethod
    def fit(cls, values: Array, dates: bool = False) -> Self:
        distinct, counts = np.unique(values, return_counts=True)
        sample = distinct[_evenly(counts)]
        axes = [Axis.fit(Transform(), sample)]
        if dates:
            digits = Steps(float(np.diff(distinct).min(initial=1)))
        else:
            digits = Digits.fit(sample, axes[0].spread)
        if not dates and has_logarithm(sample):
            positive = sample[sample > 0]
            # Zeros sit just below the small values; without them the logarithm goes on far below.
            zeros = len(sample) - len(positive) > max(2, 0.01 * len(sample))
            floor = positive[len(positive) // 100] / (2 if zeros else 1_000)
            axes.append(Axis.fit(Log(float(floor)), sample))
        return cls(tuple(axes), digits, distinct, counts, counts.astype(float))

    def trusting(self, shares: Array) -> Self:
        """With this share of each distinct value's rows thought right."""
        return replace(self, weights=self.counts * shares.clip(1e-9, 1), _placed=self.placed)

    @cached_property
    def placed(self) -> Placed:
        """The distinct values."""
        return self._placed or self.place(self.distinct)

    @cached_property
    def trusted(self) -> Indices:
        """Which of the distinct values are thought right."""
        shares = self.weights / self.counts
        return np.flatnonzero(shares >= shares.max() / 2)

    @property
    def span(self) -> Array:
        """The least and the greatest of those."""
        return self.distinct[self.trusted[[0, -1]]]

    def place(self, values: Array) -> Placed:
        standard = np.array([axis(values) for axis in self.axes])
        slope = np.array([axis.slope(values) for axis in self.axes])
        squashed = np.arcsinh(standard).clip(-_REACH, _REACH)
        bins = np.rint((squashed + _REACH) * _BINS_PER_UNIT).astype(np.intp)
        stretch = slope / np.sqrt(1 + standard**2)
        exact, discount = self.digits.widths(values)
        width = np.maximum(exact, _RESOLUTION / stretch.max(axis=0))
        cauchy = (slope * _WILD_SPREADS / np.pi / (_WILD_SPREADS**2 + standard**2)).mean(axis=0)
        wild = np.minimum(cauchy * width * np.sqrt(discount), 0.1)
        dust = 1e-13 * np.abs(values)
        rank = np.searchsorted(self.distinct[:-1], values - dust)
        seen = np.abs(self.distinct[rank] - values) <= dust
        return Placed(values, width, exact / width, discount, wild, bins, stretch, rank, seen)

    def chances(self, placed: Placed, held_out: bool = False) -> Chances:
        """Values that are `held_out` are of rows that it was fitted to, and do not count."""
        repeated, tables, peaks = self._mixed
        own = (self.weights / self.counts)[placed.rank] if held_out else 0.0
        density = np.take_along_axis(tables, placed.bins, 1) - own * peaks
        density = (np.maximum(density, 1e-12) * placed.stretch).sum(axis=0)
        repeats = np.maximum(self.weights[placed.rank] * placed.seen - own, 0)
        mass = density * placed.width * placed.discount + repeated * repeats
        # A value that many rows hold, such as a floor, is as likely as it is frequent.
        mass += np.maximum(repeats - mass, 0) * repeats**2 / (repeats**2 + _COMMON**2)
        return Chances(mass / (self.weights.sum() + 1e-3 - own), mass / density * (1 - repeated))

    def quantiles(self, shares: Array) -> Array:
        below = self.weights.cumsum()
        return self.distinct[np.searchsorted(below, shares * below[-1])]

    @cached_property
    def _mixed(self) -> tuple[float, Array, Array]:
        """The share of repeats; and for each axis, its mixed kernel sums and one row's peak."""
        binned = np.array([np.bincount(bins, self.weights, _BINS) for bins in self.placed.bins])
        sums = np.fft.irfft(np.fft.rfft(binned)[:, None] * _KERNELS)
        at = _evenly(self.counts)
        placed, own = self.placed.take(at), (self.weights / self.counts)[at]
        kernels = np.take_along_axis(sums, placed.bins[:, None], 2) - own * _PEAKS
        spans = (placed.stretch * placed.width)[:, None]
        # A kernel that is narrower than the steps between values would sum to more than 1 on them.
        sums_to = np.sqrt(1 + (_PEAKS * spans) ** 2) @ own / own.sum()
        kernels = kernels.clip(1e-12) * spans * placed.discount / sums_to[..., None]
        likelihoods = np.vstack([*kernels, (self.weights[at] - own).clip(0)])
        axes = len(self.axes)
        prior = np.append(np.tile(_PRIOR_KERNELS, axes) / axes, _PRIOR_REPEATS)
        shares = mixture_shares(likelihoods, own, prior)
        of_kernels = (shares[:-1].reshape(axes, -1) / sums_to)[..., None]
        return shares[-1], (of_kernels * sums).sum(axis=1), (of_kernels * _PEAKS).sum(axis=1)


def _evenly(counts: Indices) -> Indices:
    """The distinct values of rows at even ranks."""
    ends = counts.cumsum()
    return np.searchsorted(ends, even_ranks(int(ends[-1]), _SAMPLE_ROWS), "right")
