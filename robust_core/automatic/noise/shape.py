"""The shape of the noise: Gaussian, heavy-tailed or skewed, with outliers on top of any of them."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr, ndtri

from robust_core.arrays import Array
from robust_core.automatic.sample import evenly_along
from robust_core.automatic.strays import FIRST_EDGE, stray_log_likelihood

# (tail, skew) of the shapes that are tried. A tail of 0.8 is like Student's t with 3 degrees of
# freedom and 1.7 like Cauchy noise; a skew of 2.5 is nearly lognormal, with the tail as its SD.
_SYMMETRIC = [(tail, 0.0) for tail in (0.3, 0.45, 0.6, 0.8, 1.05, 1.35, 1.7)]
_LEANING = [(tail, 1.0) for tail in (0.4, 0.6, 0.8, 1.1)]
_LEANING += [(tail, 2.5) for tail in (0.2, 0.35, 0.5, 0.65, 0.8, 1.0)]
TAILS, SKEWS = np.array(_SYMMETRIC + _LEANING + [(tail, -skew) for tail, skew in _LEANING]).T

EVIDENCE = 3.0  # the log-likelihood by which a shape must beat the Gaussian
EVIDENCE_BESIDE_GROUP = 5.0  # or if it needs a group of outliers too, whose edge looks like a tail
SKEW_EVIDENCE = 2.0  # by which a skewed shape must beat the symmetric ones
GROUP_SHARE = 0.03  # of the rows: fewer outliers than this may be the tail's own extremes
MIN_ROWS = 30  # fewer cannot tell a heavy tail from a few outliers
MAX_ROWS = 3000  # evenly ranked residuals stand in for the rest
SHOULDER = (2.8, 6.0)  # in SDs: where heavy tails put rows, and neither noise nor blunders do
MAX_ANGLE = 50  # its sinh is beyond any noise, and still far from overflow
MATCHED = np.linspace(0.04, 0.96, 15)  # the quantiles that fix a shape's centre and width


@dataclass(frozen=True, eq=False)
class Shape:
    """Johnson's (1949) S_U distribution: centre + width · sinh(tail · u + skew), u Gaussian."""

    tail: float
    skew: float
    centre: float
    width: float
    reach: float
    """The size from which residuals are a group of outliers, apart from the tail."""
    observed: Array = field(repr=False)
    """The residuals that it was fitted to, without the outliers."""

    @property
    def in_words(self) -> str:
        if not self.skew:
            return "heavy-tailed"
        return f"skewed, with a long tail of {'high' if self.skew > 0 else 'low'} values"

    def quantile(self, score: Array) -> Array:
        """The studentised residual that is as rare as the Gaussian `score`."""
        angle = np.clip(self.tail * score + self.skew, -MAX_ANGLE, MAX_ANGLE)
        return self.centre + self.width * np.sinh(angle)

    def weights(self, studentised: Array) -> Array:
        """The maximum-likelihood weights under heavy tails.

        Skewed noise gets equal ones: down-weighting one side would pull the fit off the mean.
        """
        if self.skew:
            return np.ones(len(studentised))
        size = np.maximum(np.abs(studentised) / self.width, 1e-6)
        root = np.hypot(1, size)
        return (np.arcsinh(size) / size + self.tail**2 / root) / (root * (1 + self.tail**2))


def unusual_shape(studentised: Array) -> Shape | None:
    """The shape of these residuals, or None if Gaussian noise and outliers explain them."""
    if not _worth_testing(studentised):
        return None
    shape, evidence = best_shape(studentised)
    needed = EVIDENCE if shape.reach == np.inf else EVIDENCE_BESIDE_GROUP
    return shape if evidence > needed else None


def _worth_testing(studentised: Array) -> bool:
    """A quick look: are there extra rows in the shoulders, or does the bulk lean to one side?"""
    if len(studentised) < MIN_ROWS:
        return False
    size = np.abs(studentised)
    shoulders = np.count_nonzero((size > SHOULDER[0]) & (size < SHOULDER[1]))
    expected = 2 * ndtr(-SHOULDER[0]) * len(size)
    bulk = studentised[size < SHOULDER[1]]
    squares = bulk * bulk
    lean = (squares - 3) @ bulk / np.sqrt(6 * len(bulk) + 1)
    return bool(shoulders > expected + 2 * np.sqrt(expected) or abs(lean) > 2)


def best_shape(studentised: Array) -> tuple[Shape, float]:
    """The likeliest shape, and its log-likelihood over that of standard Gaussian noise.

    Each shape is free to call any number of the largest residuals outliers, so real blunders
    do not pass for a heavy tail.
    """
    values = np.sort(studentised[evenly_along(studentised, MAX_ROWS)])
    by_size = values[np.argsort(-np.abs(values))]
    suspects = by_size[: min(np.count_nonzero(np.abs(values) > FIRST_EDGE), len(values) // 2)]
    strays = stray_log_likelihood(suspects, np.ones(len(suspects)), len(values))
    below = np.concatenate([[0], np.cumsum(suspects < 0)])

    dropped = np.full(len(TAILS), np.count_nonzero(np.abs(suspects) > 2 * SHOULDER[1]))
    for _ in range(2):  # fit each shape to what it keeps, then let it choose again
        centres, widths = _matched(values, below[dropped], dropped - below[dropped])
        scores = _with_strays(_log_density(by_size, centres, widths), strays)
        dropped = scores.argmax(axis=1)
    likelihoods = scores.max(axis=1) - SKEW_EVIDENCE * (SKEWS != 0)
    best = likelihoods.argmax()
    last = dropped[best]
    grouped = last >= max(GROUP_SHARE * len(values), 3)
    reach = np.abs(by_size[last - 1 : last + 1]).mean() if grouped else np.inf
    gaussian = _with_strays(-(by_size[None] ** 2) / 2, strays).max()
    shape = Shape(TAILS[best], SKEWS[best], centres[best], widths[best], reach, by_size[last:])
    return shape, float(likelihoods[best] - gaussian)


def _matched(ordered: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Each shape's centre and width, from the quantiles left by its `low` and `high` outliers."""
    ranks = low[:, None] + MATCHED * (len(ordered) - low - high)[:, None] - 0.5
    found = np.interp(ranks, np.arange(len(ordered)), ordered)
    scores = ndtri(MATCHED)
    angles = TAILS[:, None] * scores + SKEWS[:, None]
    shares = np.exp(-(scores**2)) / np.cosh(angles) ** 2 / (MATCHED * (1 - MATCHED))  # precisions
    shares /= shares.sum(axis=1, keepdims=True)
    expected = np.sinh(angles)
    mean = (shares * expected).sum(axis=1)
    contrast = shares * (expected - mean[:, None])
    widths = np.maximum((contrast * found).sum(axis=1) / (contrast * expected).sum(axis=1), 1e-3)
    return (shares * found).sum(axis=1) - widths * mean, widths


def _log_density(values: Array, centres: Array, widths: Array) -> Array:
    """One row per shape, without the Gaussian's constant."""
    scaled = (values - centres[:, None]) / widths[:, None]
    scores = (np.arcsinh(scaled) - SKEWS[:, None]) / TAILS[:, None]
    return -(scores**2 + np.log1p(scaled**2)) / 2 - np.log(widths * TAILS)[:, None]


def _with_strays(log_density: Array, strays: Array) -> Array:
    """Column k: the log-likelihood if the k largest residuals are outliers and the rest noise."""
    rest = np.cumsum(log_density[:, ::-1] - np.log(2 * np.pi) / 2, axis=1)[:, ::-1]
    return rest[:, : len(strays)] + strays
