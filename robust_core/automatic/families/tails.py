"""The tails of the noise: Gaussian, heavy or skewed, with outliers on top of any of them."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr, ndtri

from robust_core.arrays import Array, Indices
from robust_core.automatic.outliers import FIRST_EDGE, largest_as_outliers
from robust_core.automatic.sample import even_ranks

# (tail, skew) of the shapes that are tried. A tail of 0.8 is like Student's t with 3 degrees of
# freedom and 1.7 like Cauchy noise; a skew of 2.5 is nearly lognormal, with the tail as its SD.
_SYMMETRIC = [(tail, 0.0) for tail in (0.01, 0.3, 0.45, 0.6, 0.8, 1.05, 1.35, 1.7)]
_LEANING = [(tail, 1.0) for tail in (0.4, 0.6, 0.8, 1.1)]
_LEANING += [(tail, 2.5) for tail in (0.2, 0.35, 0.5, 0.65, 0.8, 1.0)]
_TAILS, _SKEWS = np.array(_SYMMETRIC + _LEANING + [(tail, -skew) for tail, skew in _LEANING]).T

TAILS_PRICE = 3.0  # the log-likelihood by which a shape must beat the Gaussian
_HINT = 1.0
_EXTRA_PRICE = 2.0  # for skew, and for a group of outliers too, whose edge looks like a tail
_GROUP_SHARE = 0.03  # of the rows: fewer outliers than this may be the tail's own extremes
_MIN_ROWS = 30  # fewer cannot tell a heavy tail from a few outliers
_MAX_ROWS = 1000  # evenly ranked residuals stand in for the rest
_SHOULDER = (2.8, 6.0)  # in SDs: where heavy tails put rows, and neither noise nor blunders do
_MATCHED = np.linspace(0.04, 0.96, 15)  # the quantiles that fix a shape's centre and width


@dataclass(frozen=True, eq=False)
class Tails:
    """Johnson's (1949) S_U distribution: centre + width · sinh(tail · u + skew), u Gaussian.

    Attributes:
        reach: The size from which residuals are a group of outliers, apart from the tail.
        observed: The residuals that it was fitted to, without the outliers.
        clear: Whether it beats the Gaussian by its price, and is not merely likelier.
    """

    tail: float
    skew: float
    centre: float
    width: float
    reach: float
    observed: Array = field(repr=False)
    clear: bool = True

    @property
    def in_words(self) -> str:
        if not self.skew:
            return "heavy-tailed"
        return f"skewed, with a long tail of {'high' if self.skew > 0 else 'low'} values"

    def quantile(self, score: Array) -> Array:
        """The studentised residual that is as rare as the Gaussian `score`."""
        return self.centre + self.width * np.sinh(np.clip(self.tail * score + self.skew, -50, 50))

    def log_density(self, studentised: Array) -> Array:
        return _log_density(studentised, self.tail, self.skew, self.centre, self.width)

    def weights(self, studentised: Array) -> Array:
        """The maximum-likelihood weights under heavy tails, at most 1.

        Skewed noise gets equal ones: down-weighting one side would pull the fit off the mean.
        """
        if self.skew:
            return np.ones(len(studentised))
        size = np.maximum(np.abs(studentised) / self.width, 1e-6)
        root = np.hypot(1, size)
        return (np.arcsinh(size) / size + self.tail**2 / root) / (root * (1 + self.tail**2))


def fit_tails(studentised: Array, found_before: bool) -> Tails | None:
    """The likeliest shape, or None if Gaussian noise and outliers explain these residuals.

    Each shape may call any number of the largest residuals outliers, so real blunders do not pass
    for a heavy tail. A shape that was `found_before` is always tested again.
    """
    if len(studentised) < _MIN_ROWS or not (found_before or _worth_testing(studentised)):
        return None
    values = np.sort(studentised)[even_ranks(len(studentised), _MAX_ROWS)]
    by_size = values[np.argsort(-np.abs(values))]
    suspects = by_size[: min(np.count_nonzero(np.abs(values) > FIRST_EDGE), len(values) // 2)]
    outliers = largest_as_outliers(suspects, np.ones(len(suspects)), len(values))
    below = np.concatenate([[0], np.cumsum(suspects < 0)])

    dropped = np.full(len(_TAILS), np.count_nonzero(np.abs(suspects) > 2 * _SHOULDER[1]))
    for _ in range(2):  # fit each shape to what it keeps, then let it choose again
        shapes = np.array([_TAILS, _SKEWS, *_matched(values, below[dropped], dropped)])
        scores = with_outliers(_log_density(by_size, *shapes[..., None]), outliers)
        dropped = scores.argmax(axis=1)
    likelihoods = scores.max(axis=1) - _EXTRA_PRICE * (_SKEWS != 0)
    best = likelihoods.argmax()
    last = dropped[best]
    grouped = last >= max(_GROUP_SHARE * len(values), 3)
    gaussian = max(likelihoods[0], with_outliers(gaussian_log_density(by_size), outliers).max())
    gain = (likelihoods[best] - gaussian) * len(studentised) / len(values)
    gain -= _EXTRA_PRICE * (grouped > found_before)
    if gain <= _HINT:
        return None
    reach = np.abs(by_size[last - 1 : last + 1]).mean() if grouped else np.inf
    tail, skew, centre, width = shapes[:, best]
    return Tails(tail, skew, centre, width, reach, by_size[last:], bool(gain > TAILS_PRICE))


def with_outliers(log_density: Array, outliers: Array) -> Array:
    """Entry k: the log-likelihood if the first k rows are `outliers` and the rest are noise."""
    rest = np.cumsum(log_density[..., ::-1], axis=-1)[..., ::-1]
    return rest[..., : len(outliers)] + outliers


def gaussian_log_density(values: Array) -> Array:
    return -(values**2 + np.log(2 * np.pi)) / 2


def _worth_testing(studentised: Array) -> bool:
    """A quick look: are there extra rows in the shoulders, or does the bulk lean to one side?"""
    size = np.abs(studentised)
    shoulders = np.count_nonzero((size > _SHOULDER[0]) & (size < _SHOULDER[1]))
    expected = 2 * ndtr(-_SHOULDER[0]) * len(size)
    bulk = studentised[size < _SHOULDER[1]]
    lean = (bulk * bulk - 3) @ bulk / np.sqrt(6 * len(bulk) + 1)
    return bool(shoulders > expected + 2 * np.sqrt(expected) or abs(lean) > 2)


def _matched(ordered: Array, low: Indices, dropped: Indices) -> tuple[Array, Array]:
    """Each shape's centre and width, from the quantiles left by its outliers, `low` of them low."""
    ranks = low[:, None] + _MATCHED * (len(ordered) - dropped)[:, None] - 0.5
    found = np.interp(ranks, np.arange(len(ordered)), ordered)
    scores = ndtri(_MATCHED)
    angles = _TAILS[:, None] * scores + _SKEWS[:, None]
    shares = np.exp(-(scores**2)) / np.cosh(angles) ** 2 / (_MATCHED * (1 - _MATCHED))  # precisions
    shares /= shares.sum(axis=1, keepdims=True)
    expected = np.sinh(angles)
    mean = (shares * expected).sum(axis=1)
    contrast = shares * (expected - mean[:, None])
    widths = np.maximum((contrast * found).sum(axis=1) / (contrast * expected).sum(axis=1), 1e-3)
    return (shares * found).sum(axis=1) - widths * mean, widths


def _log_density(values: Array, *shape: Array | float) -> Array:
    tail, skew, centre, width = shape
    scaled = (values - centre) / width
    stretch = np.log1p(scaled**2) / 2 + np.log(width * tail)
    return gaussian_log_density((np.arcsinh(scaled) - skew) / tail) - stretch
