"""The noise of a fit: Student's t, with a scale and a tail of its own on each side."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaln

from robust_core.arrays import Array

_BINS_PER_UNIT, _BINS = 16, 200
_SIZES = np.sinh(np.arange(_BINS) / _BINS_PER_UNIT)
_FREEDOMS, _SCALES = (
    each.reshape(-1, 1)
    for each in np.meshgrid([1.5, 2, 3, 4, 6, 10, 20, 50], np.geomspace(0.25, 2.5, 28))
)
_USUAL_FREEDOM, _FREEDOM_SD, _SCALE_SD = 10.0, 0.7, 0.5  # of the priors, on a log scale
_GROSS_SHARE, _GROSS_SCALE = 0.003, 10.0


def _student(sizes: Array, freedom: Array | float, scale: Array | float) -> Array:
    tail = -(freedom + 1) / 2 * np.log1p((sizes / scale) ** 2 / freedom)
    return np.exp(tail - betaln(0.5, freedom / 2)) / np.sqrt(freedom) / scale


_DENSITIES = _student(_SIZES, _FREEDOMS, _SCALES)
_LOG_LIKELIHOODS = np.log(_DENSITIES + _GROSS_SHARE * _student(_SIZES, 1.0, _GROSS_SCALE)).T
_LOG_PRIOR = -0.5 * np.ravel(
    (np.log(_FREEDOMS / _USUAL_FREEDOM) / _FREEDOM_SD) ** 2 + (np.log(_SCALES) / _SCALE_SD) ** 2
)


@dataclass(frozen=True, eq=False)
class Noise:
    """Its log density on each side at some sizes, averaged over the shapes that fit."""

    table: Array

    @classmethod
    def fit(cls, residuals: Array, weights: Array) -> Self:
        """To residuals of a size near 1, among which a few gross errors may be left."""
        bins = np.rint(_position(residuals)).astype(np.intp) + _BINS * (residuals > 0)
        counts = np.bincount(bins, weights, 2 * _BINS).reshape(2, -1)
        log_posterior = counts @ _LOG_LIKELIHOODS + _LOG_PRIOR
        posterior = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
        return cls(np.log(posterior @ _DENSITIES / posterior.sum(axis=1, keepdims=True)).ravel())

    def density(self, residuals: Array) -> Array:
        position = _position(residuals)
        below = position.astype(np.intp)
        at = below + _BINS * (residuals > 0)
        return np.exp(self.table[at] + (position - below) * (self.table[at + 1] - self.table[at]))

    def quantiles(self, shares: Array) -> Array:
        below, above = np.exp(self.table).reshape(2, -1)
        sizes, density = np.r_[-_SIZES[::-1], _SIZES], np.r_[below[::-1], above]
        total = np.r_[0, np.cumsum(np.diff(sizes) * (density[1:] + density[:-1]))]
        return np.interp(shares * total[-1], total, sizes)


def _position(residuals: Array) -> Array:
    return np.minimum(np.arcsinh(np.abs(residuals)) * _BINS_PER_UNIT, _BINS - 2)
