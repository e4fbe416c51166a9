"""The noise of a fit: Student's t, with a scale and a tail of its own on each side."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaln

from robust_core.arrays import Array

_BINS_PER_UNIT, _BINS = 16, 200
_SIZES = np.sinh(np.arange(_BINS) / _BINS_PER_UNIT)
_TAILS, _WIDTHS = np.meshgrid([1.5, 2, 3, 4, 6, 10, 20, 50], np.geomspace(0.25, 2.5, 28))
_FREEDOMS, _SCALES = _TAILS.reshape(-1, 1), _WIDTHS.reshape(-1, 1)
_USUAL_FREEDOM, _FREEDOM_SD, _SCALE_SD = 10.0, 0.7, 0.5  # of the priors, on a log scale
# The shares of gross errors that are tried, each with its prior. Many are believed only beside a
# light tail: where the noise trails off gradually, its far values are its own.
_GROSS_SHARES, _GROSS_PRIORS = np.array([(0.003, 1), (0.03, 0.1), (0.1, 0.03), (0.25, 0.01)]).T
_GROSS_SCALE, _LIGHT = 10.0, 10


def _student(sizes: Array, freedom: Array | float, scale: Array | float) -> Array:
    tail = -(freedom + 1) / 2 * np.log1p((sizes / scale) ** 2 / freedom)
    return np.exp(tail - betaln(0.5, freedom / 2)) / np.sqrt(freedom) / scale


_DENSITIES = _student(_SIZES, _FREEDOMS, _SCALES)
_SHARE, _SHAPE = np.nonzero((_FREEDOMS.T >= _LIGHT) | (_GROSS_PRIORS[:, None] == 1))
_GROSS = _GROSS_SHARES[_SHARE]
_LOG_LIKELIHOODS = np.log(
    (1 - _GROSS) * _DENSITIES[_SHAPE].T + np.outer(_student(_SIZES, 1.0, _GROSS_SCALE), _GROSS)
)
_LOG_PRIOR = (
    np.log(_GROSS_PRIORS[_SHARE])
    - 0.5
    * np.ravel(
        (np.log(_FREEDOMS / _USUAL_FREEDOM) / _FREEDOM_SD) ** 2 + (np.log(_SCALES) / _SCALE_SD) ** 2
    )[_SHAPE]
)
_DENSITIES = _DENSITIES[_SHAPE]


@dataclass(frozen=True, eq=False)
class Noise:
    """Its log density on each side at some sizes, averaged over the shapes that fit.

    `gross` is the share of the residuals that are not noise at all.
    """

    table: Array
    gross: float

    @classmethod
    def fit(cls, residuals: Array, weights: Array, exact: bool = False) -> Self:
        """To residuals of a size near 1, among which gross errors may be left.

        Where most rows are fitted `exact`ly, the rest follow another rule, as under a cap or in a
        censored time. That is no sign of many errors.
        """
        bins = np.rint(_position(residuals)).astype(np.intp) + _BINS * (residuals > 0)
        counts = np.bincount(bins, weights, 2 * _BINS).reshape(2, -1)
        log_posterior = counts @ _LOG_LIKELIHOODS + _LOG_PRIOR
        log_posterior[:, exact & (_SHARE > 0)] = -np.inf
        posterior = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
        posterior /= posterior.sum(axis=1, keepdims=True)
        sides = counts.sum(axis=1) / (counts.sum() or 1)
        return cls(np.log(posterior @ _DENSITIES).ravel(), float(sides @ posterior @ _GROSS))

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
