"""Kernel leverage: the hat matrix's diagonal in feature space (Hwang et al., 2015)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr
from sklearn.utils import check_array

from robust_core.arrays import Array
from robust_core.kernels import FeatureMap, GramFunction, Kernel

EXACT_ROWS = 2_000  # up to here every row is a landmark
WORK_ALLOWED = 1e10  # rows × landmarks², which leaves about 300 landmarks to 100,000 rows
ROUNDING = 1e-9  # a relative difference below this is not real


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
    rows = check_array(X, dtype=np.float64, input_name="X")
    return FeatureSpace.fit(Kernel(kernel, gamma, degree), rows, center, max_rank).leverage(reg)


@dataclass(frozen=True)
class FeatureSpace:
    """A table's rows in a kernel's feature space, from which every kind of leverage follows.

    Low-rank features miss a part of each row, and all of a row that is far from every landmark.
    That part counts as a direction of the row's own, so remote rows keep their high leverage.
    """

    rows: Array
    feature_map: FeatureMap
    centred: bool
    origin: Array
    features: Array  # measured from the origin
    missed: Array  # the squared length of each row's own direction

    @classmethod
    def fit(cls, kernel: Kernel, X: Array, center: bool, max_rank: int | None = None) -> Self:
        rank = max_rank or min(EXACT_ROWS, int(np.sqrt(WORK_ALLOWED / len(X))))
        feature_map = FeatureMap.fit(kernel, X, rank)
        features = feature_map.transform(X)
        missed = np.zeros(len(X)) if feature_map.exact else _missed(kernel, X, features)
        origin = features.mean(axis=0) * center
        return cls(X, feature_map, center, origin, features - origin, missed)

    @property
    def full_rank(self) -> bool:
        """Whether distinct rows always have independent features, as under a local kernel."""
        return self.feature_map.kernel.local

    @property
    def has_plain(self) -> bool:
        """Whether the kernel's rank is known, which the plain leverage needs."""
        return self.full_rank or not self.missed.any()

    def leverage(self, reg: float) -> Array:
        """The hat diagonal of the fitted rows: plain at `reg` = 0, otherwise regularised."""
        if not 0 <= reg < np.inf:
            raise ValueError(f"The leverage's reg must be zero or a positive number, not {reg}.")
        if reg == 0:
            return self._plain_leverage()
        shared = reg / (reg + self.missed)
        explained = shared * _squared_lengths(self.features @ self._whitener(reg))
        return np.clip(1 - shared + shared * explained, 0, 1)

    def odds_of_new(self, X: Array, reg: float) -> Array:
        """h / (1 − h) for the regularised leverage of each row of X, were it alone added."""
        features = self.feature_map.transform(X)
        own = _missed(self.feature_map.kernel, X, features) / reg
        return own + _squared_lengths((features - self.origin) @ self._whitener(reg))

    def spectrum(self) -> Array:
        """The kernel matrix's eigenvalues, largest first, down to those lost in rounding."""
        values = np.linalg.eigvalsh(self.features.T @ self.features)[::-1]
        return values[values > np.finfo(float).eps * len(values) * values[0]]

    def _plain_leverage(self) -> Array:
        if self.full_rank:
            # Exact, where a count of the eigenvalues that survive rounding would be arbitrary.
            _, group, copies = np.unique(self.rows, axis=0, return_inverse=True, return_counts=True)
            return 1 / copies[group] - self.centred / len(self.rows)
        if not self.has_plain:
            raise ValueError(
                "This kernel's rank is too high for plain leverage on so many rows. "
                "Use the regularised leverage."
            )
        return np.minimum(_squared_lengths(self.features @ self._whitener(0)), 1)

    def _whitener(self, reg: float) -> Array:
        """W with WWᵀ = (ΦᵀΦ + reg·I)⁺, found without forming that ill-conditioned product."""
        features = self.features
        if self.missed.any():
            features = features * np.sqrt(reg / (reg + self.missed))[:, None]
        _, triangle = qr(features, mode="raw", check_finite=False)
        stacked = np.vstack([triangle, np.sqrt(reg) * np.eye(features.shape[1])])
        # Columns of equal length keep their units out of the rank. The origin is counted so
        # that the rounding error left by centring a constant column is not taken for a direction.
        lengths = np.hypot(np.linalg.norm(stacked, axis=0), self.origin * np.sqrt(len(features)))
        lengths[lengths == 0] = 1
        _, values, directions = np.linalg.svd(stacked / lengths, full_matrices=False)
        real = values > np.finfo(float).eps * max(features.shape)
        return directions[real].T / values[real] / lengths[:, None]


def _squared_lengths(vectors: Array) -> Array:
    return np.einsum("ij,ij->i", vectors, vectors)


def _missed(kernel: Kernel, X: Array, features: Array) -> Array:
    """How far each row's ‖φ‖² falls short of k(x, x)."""
    blocks = np.array_split(X, len(X) // 64 + 1)  # small, as only their diagonals are wanted
    whole = np.concatenate([np.diag(kernel(block, block)) for block in blocks])
    missed = whole - _squared_lengths(features)
    return np.where(missed > ROUNDING * whole, missed, 0.0)
