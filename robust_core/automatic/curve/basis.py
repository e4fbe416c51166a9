"""The RBF kernel with one length scale per column, as a short list of features."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from robust_core.arrays import Array
from robust_core.automatic.curve.warp import Warp

_UNRELATED = 12.0  # length scales; beyond, the kernel would underflow, which slows all arithmetic
_NEGLIGIBLE = 0.3  # prior variance left out, summed over the rows, in units of the noise variance
_ROUNDING = 1e-13  # a smaller pivot is rounding error
_TIE_BREAK = 1e-3  # favours earlier rows, so that rounding never decides between equal pivots
_BLOCK_ROWS = 4_096  # the kernel's values for a large table are never held whole


class Smoothness(NamedTuple):
    lengths: Array
    """Of each standardised column: the distance over which the curve can change."""
    ridge: float
    """The noise variance over the prior variance of the curve."""
    warp: Warp | None = None

    def scaled(self, Z: Array) -> Array:
        """The rows in units of the length scales."""
        return (self.warp(Z) if self.warp else Z) / self.lengths


@dataclass(frozen=True, eq=False)
class Basis:
    """Features whose inner products are the kernel (Nyström's method).

    Unlike a `FeatureMap` it picks only as many landmarks as the fit can tell apart from the
    noise: a few dozen for a smooth curve, however many rows there are.
    """

    smoothness: Smoothness
    landmarks: Array  # in units of the length scales
    factor: Array  # the lower Cholesky factor of the landmarks' Gram matrix

    @classmethod
    def fit(cls, Z: Array, smoothness: Smoothness, rows: float, max_rank: int) -> Self:
        """A pivoted Cholesky factorisation: each landmark is the row of Z least well expressed.

        That rule would hand the landmarks to outliers, so Z must hold trusted rows only. It
        may be a sample of them: `rows` is their number.
        """
        points = smoothness.scaled(Z)
        tolerance = max(_NEGLIGIBLE * smoothness.ridge / rows, _ROUNDING)
        priority = np.linspace(1, 1 - _TIE_BREAK, len(Z))
        features = np.empty((min(max_rank, len(Z)), len(Z)))
        unexplained = np.ones(len(Z))
        chosen: list[int] = []
        for rank, feature in enumerate(features):
            row = int((unexplained * priority).argmax())
            if chosen and unexplained[row] <= tolerance:
                break
            feature[:] = similarity(points[row : row + 1], points)[0]
            feature -= features[:rank, row] @ features[:rank]
            feature /= np.sqrt(unexplained[row])
            unexplained -= feature**2
            chosen.append(row)
        return cls(smoothness, points[chosen], np.tril(features[: len(chosen), chosen].T))

    @property
    def rank(self) -> int:
        return len(self.landmarks)

    def design(self, Z: Array) -> Array:
        """A constant, then the features."""
        design = np.ones((len(Z), 1 + self.rank))
        for rows in blocks(len(Z)):
            design[rows, 1:] = solve_triangular(
                self.factor,
                similarity(self.smoothness.scaled(Z[rows]), self.landmarks).T,
                lower=True,
                check_finite=False,
            ).T
        return design

    @property
    def penalty(self) -> Array:
        """The ridge penalty on each column of the design; the constant is free."""
        return np.r_[0.0, np.full(self.rank, self.smoothness.ridge)]

    def unexplained(self, design: Array) -> Array:
        """The prior variance that the features miss at each row, over the noise variance."""
        features = design[:, 1:]
        return np.maximum(1 - np.einsum("ij,ij->i", features, features), 0) / self.smoothness.ridge


def similarity(points: Array, others: Array) -> Array:
    """The RBF kernel, between rows that are in units of the length scales."""
    values = np.minimum(cdist(points, others, "sqeuclidean"), _UNRELATED**2)
    values *= -0.5
    return np.exp(values, out=values)


def blocks(rows: int) -> list[slice]:
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS)]
