"""Weighted ridge regression and its leave-one-out residuals, for one set of weights or many."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from robust_core.arrays import Array

BLOCK_CELLS = 12_000  # rows are handled in blocks that stay in the processor's cache
WIDE = 24  # columns
ROWS_PER_COLUMN = 4  # at least, so that a wide design keeps the speed of matrix products
# Added to the normal equations, so that a direction no weighted row reaches (a category whose
# rows are all set aside) gets the coefficient 0 and a huge variance, rather than an error.
JITTER = 1e-13
# 1 − leverage is rounding error below this: such a row is fitted exactly, whatever its value.
MAX_PULL = 1e8  # the most that weight × ‖row‖² may be, beside the shortest row's
MIN_SLACK = 1e-7


@dataclass(frozen=True, eq=False)
class Ridge:
    """The minimiser of Σ wᵢ rᵢ² + Σ penaltyⱼ coefⱼ². Variances are in units of the noise's.

    Weights of shape (k, n) give k fits at once, and every field gains that leading axis.
    """

    weights: Array
    coef: Array
    covariance: Array
    residuals: Array
    variance: Array
    """Of the fitted value at each row."""

    @classmethod
    def fit(cls, design: Array, y: Array, weights: Array, penalty: Array | float = 0.0) -> Self:
        covariance = inverse(gram(design, weights), penalty)
        coef = np.zeros(covariance.shape[:-1])
        residuals = y
        for _ in range(2):  # the second pass removes the rounding error of the explicit inverse
            gradient = (weights * residuals) @ design - penalty * coef
            coef = coef + (covariance @ gradient[..., None])[..., 0]
            residuals = y - coef @ design.T
        return cls(weights, coef, covariance, residuals, quadratic_form(design, covariance))

    @property
    def slack(self) -> Array:
        """1 − the hat diagonal: the share of its own error that a row's residual shows."""
        return np.maximum(1 - self.weights * self.variance, MIN_SLACK)

    @property
    def loo_residuals(self) -> Array:
        """Each row's residual from the fit to the other rows."""
        return self.residuals / self.slack

    @property
    def loo_variance(self) -> Array:
        """The variance, at each row, of the fit to the other rows."""
        return self.variance / self.slack


def steadied(design: Array, weights: Array) -> Array:
    """The weights, but less for a row so far out that it would ruin the normal equations."""
    lengths = np.einsum("ij,ij->i", design, design)
    return weights / np.maximum(1, lengths / (MAX_PULL * (lengths.min() + 1)))


def gram(design: Array, weights: Array) -> Array:
    """Σ wᵢ xᵢ xᵢᵀ."""
    if weights.ndim == 1 and design.shape[1] > WIDE:  # a symmetric product takes half the work
        parts = (design[rows] * np.sqrt(weights[rows, None]) for rows in _blocks(design, weights))
        return sum((part.T @ part for part in parts), np.zeros((design.shape[1],) * 2))
    total = np.zeros((*weights.shape[:-1], design.shape[1], design.shape[1]))
    for rows in _blocks(design, weights):
        total += (design[rows].T * weights[..., None, rows]) @ design[rows]
    return total


def quadratic_form(design: Array, matrix: Array) -> Array:
    """xᵢᵀ M xᵢ for each row, where M is positive semi-definite."""
    values = np.empty((*matrix.shape[:-2], len(design)))
    for rows in _blocks(design, values):
        columns = design[rows].T
        values[..., rows] = np.einsum("...ji,ji->...i", matrix @ columns, columns)
    return np.maximum(values, 0, out=values)


def regularised(grams: Array, penalty: Array | float = 0.0) -> Array:
    """Adds the penalty and the jitter to the diagonal, in place."""
    diagonal = np.einsum("...ii->...i", grams)
    diagonal += penalty + JITTER * (diagonal + diagonal.min(axis=-1, keepdims=True) + 1)
    return grams


def inverse(grams: Array, penalty: Array | float = 0.0) -> Array:
    """Of the `regularised` matrices."""
    grams = regularised(grams, penalty)
    if grams.ndim == 2 and len(grams) > WIDE:  # Cholesky's factor takes a third of the work
        factor, failed = dpotrf(grams)
        if not failed:
            upper = dpotri(factor)[0]
            return upper + np.triu(upper, 1).T
    return np.asarray(np.linalg.inv(grams), float)


def _blocks(design: Array, per_row: Array) -> Iterator[slice]:
    fits, columns = math.prod(per_row.shape[:-1]), design.shape[1]
    size = max(BLOCK_CELLS // (fits * columns or 1), ROWS_PER_COLUMN * columns)
    return (slice(start, start + size) for start in range(0, len(design), size))
