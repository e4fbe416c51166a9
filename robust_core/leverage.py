"""Kernel leverage: the hat matrix's diagonal in feature space (Hwang et al., 2015)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, gen_batches

from robust_core.arrays import Array
from robust_core.errors import InputError, checking_input
from robust_core.kernels import FeatureMap, GramFunction, Kernel

EXACT_ROWS = 2_000  # up to here every row is a landmark
WORK_ALLOWED = 1e10  # rows × landmarks², which leaves about 300 landmarks to 100,000 rows
ROUNDING = 1e-9  # a relative difference below this is not real
COMPANY_DECAY = 10  # a row that the landmarks miss by a tenth has a third of the usual company
BLOCK_ROWS = 4_096


def kernel_leverage(
    X: ArrayLike,
    kernel: str | GramFunction = "linear",
    gamma: float | None = None,
    reg: float = 0.0,
    center: bool = False,
    *,
    degree: int = 3,
    max_rank: int | None = None,
) -> Array:
    """Each row's leverage hᵢ = [K (K + reg·I)⁻¹]ᵢᵢ, between 0 and 1, on X as given.

    Parameters
    ----------
    kernel, gamma, degree
        A name in `KERNELS` or a function of two matrices, and its settings as in scikit-learn.
    reg
        The paper's γ. At 0 this is the plain leverage, the diagonal of the projection on K's
        range, which is 1 for every row when K has full rank.
    center
        Centre the rows in feature space first. (n − 1)·hᵢ is then a squared Mahalanobis distance.
    max_rank
        The most landmark rows to use. The default is exact up to 2,000 rows.

    Examples
    --------
    >>> kernel_leverage([[0.0], [1.0], [2.0], [9.0]], center=True).round(2)
    array([0.18, 0.08, 0.02, 0.72])
    """
    with checking_input():
        rows = check_array(X, dtype=np.float64, input_name="X")
    return FeatureSpace.fit(Kernel(kernel, gamma, degree), rows, center, max_rank).leverage(reg)


def affordable_rank(rows: int) -> int:
    return min(EXACT_ROWS, int(np.sqrt(WORK_ALLOWED / rows)))


@dataclass(frozen=True)
class Remainder:
    """The part of each row that low-rank features miss: all of it, far from every landmark.

    Dropping it would give the most remote rows the least leverage. It counts instead as one more
    direction, which is the row's own if the row is isolated, and shared if it has company.
    """

    squared_length: Array
    company: Array  # about how many other rows share the direction

    @classmethod
    def of(cls, kernel: Kernel, X: Array, features: Array, rows_per_landmark: float) -> Self:
        blocks = np.array_split(X, len(X) // 64 + 1)  # small, as only their diagonals are wanted
        whole = np.concatenate([np.diag(kernel(block, block)) for block in blocks])
        missed = 1 - _squared_lengths(features) / np.maximum(whole, np.finfo(float).tiny)
        missed[missed < ROUNDING] = 0
        return cls(missed * whole, (rows_per_landmark - 1) * (1 - missed) ** COMPANY_DECAY)

    def odds(self, reg: float) -> Array:
        """Its part of each row's h / (1 − h)."""
        return self.squared_length / (reg + self.company * self.squared_length)


@dataclass(frozen=True)
class FeatureSpace:
    """A table's rows in a kernel's feature space, from which every kind of leverage follows."""

    rows: Array
    feature_map: FeatureMap
    centred: bool
    origin: Array
    features: Array  # measured from the origin
    rows_per_landmark: float
    remainder: Remainder

    @classmethod
    def fit(cls, kernel: Kernel, X: Array, center: bool, max_rank: int | None = None) -> Self:
        rank = max_rank or affordable_rank(len(X))
        feature_map = FeatureMap.fit(kernel, X, rank)
        features, crowd = feature_map.transform(X), max(len(X) / rank, 1)
        if feature_map.exact:
            remainder = Remainder(np.zeros(len(X)), np.zeros(len(X)))
        else:
            remainder = Remainder.of(kernel, X, features, crowd)
        origin = features.mean(axis=0) * center
        return cls(X, feature_map, center, origin, features - origin, crowd, remainder)

    @property
    def has_plain(self) -> bool:
        """Whether the kernel's rank is known, which the plain leverage needs."""
        return self.feature_map.kernel.local or not self.remainder.squared_length.any()

    def leverage(self, reg: float) -> Array:
        """The hat diagonal of the fitted rows: plain at `reg` = 0, otherwise regularised."""
        if not 0 <= reg < np.inf:
            raise InputError(f"The leverage's reg must be zero or a positive number, not {reg}.")
        if reg == 0:
            return self._plain_leverage()
        shares = 1 / (1 + self.remainder.odds(reg))  # of each row, left to the features
        distances = _squared_lengths(self.features @ self._whitener(reg, shares))
        return np.minimum(1 - shares + shares**2 * distances, 1)

    def odds_of_new(self, X: Array, reg: float) -> Array:
        """h / (1 − h) for the regularised leverage of each row of X, were it alone added."""
        features = self.feature_map.transform(X)
        remainder = Remainder.of(self.feature_map.kernel, X, features, self.rows_per_landmark)
        whitener = self._whitener(reg, 1 / (1 + self.remainder.odds(reg)))
        return remainder.odds(reg) + _squared_lengths((features - self.origin) @ whitener)

    def spectrum(self) -> Array:
        """The kernel matrix's eigenvalues, largest first, down to those lost in rounding."""
        values = np.linalg.eigvalsh(self.features.T @ self.features)[::-1]
        return values[values > np.finfo(float).eps * len(values) * values[0]]

    def _plain_leverage(self) -> Array:
        if self.feature_map.kernel.local:
            # A local kernel has full rank, however few eigenvalues survive rounding.
            _, group, copies = np.unique(self.rows, axis=0, return_inverse=True, return_counts=True)
            return 1 / copies[group] - self.centred / len(self.rows)
        if not self.has_plain:
            raise InputError(
                "This kernel's rank is too high for plain leverage on so many rows. "
                "Use the regularised leverage."
            )
        whitener = self._whitener(0, np.ones(len(self.rows)))
        return np.minimum(_squared_lengths(self.features @ whitener), 1)

    def _whitener(self, reg: float, shares: Array) -> Array:
        """W with WWᵀ = (Φᵀ diag(shares) Φ + reg·I)⁺, without that ill-conditioned product."""
        count, width = self.features.shape
        triangle = np.sqrt(reg) * np.eye(width)
        for rows in gen_batches(count, BLOCK_ROWS):
            block = self.features[rows] * np.sqrt(shares[rows, None])
            triangle = np.linalg.qr(np.vstack([block, triangle]), mode="r")
        # Columns of equal length keep their units out of the rank. The origin is counted so
        # that the rounding error left by centring a constant column is not taken for a direction.
        lengths = np.hypot(np.linalg.norm(triangle, axis=0), self.origin * np.sqrt(count))
        lengths[lengths == 0] = 1
        _, values, directions = np.linalg.svd(triangle / lengths)
        real = values > np.finfo(float).eps * max(count, width)
        return directions[real].T / values[real] / lengths[:, None]


def _squared_lengths(vectors: Array) -> Array:
    return np.einsum("ij,ij->i", vectors, vectors)
