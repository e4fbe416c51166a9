"""Kernels, and the finite features Φ with K = ΦΦᵀ through which every fit uses them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.distance import cdist

from robust_core.arrays import Array, Indices
from robust_core.errors import InputError

GramFunction = Callable[[Array, Array], Array]


class KernelSpec(NamedTuple):
    label: str
    gram: Callable[[Array, Array, float, int], Array]  # of X, Z, gamma and degree
    local: bool  # falls off with distance, at a rate that gamma sets


def _linear(X: Array, Z: Array, gamma: float, degree: int) -> Array:
    return X @ Z.T


def _poly(X: Array, Z: Array, gamma: float, degree: int) -> Array:
    return (gamma * X @ Z.T + 1) ** degree


def _rbf(X: Array, Z: Array, gamma: float, degree: int) -> Array:
    return np.exp(-gamma * cdist(X, Z, "sqeuclidean"))


def _laplacian(X: Array, Z: Array, gamma: float, degree: int) -> Array:
    return np.exp(-gamma * cdist(X, Z, "cityblock"))


def _matern(X: Array, Z: Array, gamma: float, degree: int) -> Array:
    """Smoothness 3/2, with the length scale 1/√(2γ) that the same gamma gives the RBF kernel."""
    distance = np.sqrt(6 * gamma) * cdist(X, Z)
    return (1 + distance) * np.exp(-distance)


KERNELS = {
    "linear": KernelSpec("Linear", _linear, local=False),
    "poly": KernelSpec("Polynomial", _poly, local=False),
    "rbf": KernelSpec("Gaussian (RBF)", _rbf, local=True),
    "laplacian": KernelSpec("Laplacian", _laplacian, local=True),
    "matern": KernelSpec("Matérn", _matern, local=True),
}


@dataclass(frozen=True)
class Kernel:
    """A kernel with its settings; calling it on two matrices gives their Gram matrix.

    `kind` is a name in `KERNELS`, or a function of two matrices as in scikit-learn's `SVR`.
    As there, `gamma=None` means 1 / number of features.
    """

    kind: str | GramFunction = "linear"
    gamma: float | None = None
    degree: int = 3

    def __post_init__(self) -> None:
        if not callable(self.kind) and self.kind not in KERNELS:
            raise InputError(
                f"Unknown kernel {self.kind!r}. Choose {', '.join(KERNELS)} or a function."
            )
        if self.gamma is not None and not 0 < self.gamma < np.inf:
            raise InputError(f"The kernel's gamma must be a positive number, not {self.gamma}.")
        if self.degree < 1 or self.degree % 1:
            raise InputError(f"The degree must be a whole number from 1 up, not {self.degree}.")

    @property
    def local(self) -> bool:
        return not callable(self.kind) and KERNELS[self.kind].local

    def __call__(self, X: Array, Z: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            if callable(self.kind):
                gram = np.asarray(self.kind(X, Z), dtype=float)
            else:
                gram = KERNELS[self.kind].gram(X, Z, self.gamma or 1 / X.shape[1], self.degree)
        if gram.shape != (len(X), len(Z)):
            raise InputError(
                "A kernel function must take two matrices and return one value per pair of "
                f"rows: expected shape {(len(X), len(Z))}, got {gram.shape}."
            )
        if not np.isfinite(gram).all():
            raise InputError("The kernel's values are too large to compute with, or not numbers.")
        return gram


@dataclass(frozen=True)
class FeatureMap:
    """Rows to features whose inner products are the kernel.

    The linear kernel's features are the columns themselves. Other kernels are expanded on
    landmark rows (Nyström's method), which is `exact` on the fitted rows when all are landmarks.
    """

    kernel: Kernel
    landmarks: Array | None
    projection: Array | None
    exact: bool

    @classmethod
    def fit(cls, kernel: Kernel, X: Array, max_rank: int = 1_000) -> Self:
        if kernel.kind == "linear":
            return cls(kernel, None, None, exact=True)
        distinct = np.unique(X, axis=0) if len(X) <= max_rank else X[pick_landmarks(X, max_rank)]
        gram = kernel(distinct, distinct)
        # Scaling to a unit diagonal stops one remote row from swamping a polynomial's spectrum.
        norms = np.sqrt(np.maximum(np.diag(gram), np.finfo(float).tiny))
        values, vectors = np.linalg.eigh(gram / np.outer(norms, norms))
        real = values > np.finfo(float).eps * len(values) * values[-1]
        projection = (vectors[:, real] / np.sqrt(values[real]))[:, ::-1] / norms[:, None]
        return cls(kernel, distinct, projection, exact=len(X) <= max_rank)

    def transform(self, X: Array) -> Array:
        if self.landmarks is None or self.projection is None:
            return X
        blocks = np.array_split(X, len(X) // _BLOCK_ROWS + 1)
        return np.vstack([self.kernel(rows, self.landmarks) @ self.projection for rows in blocks])


_BLOCK_ROWS = 4_096  # the Gram matrix of a large table is never held whole


def pick_landmarks(X: Array, count: int) -> Indices:
    """`count` rows that represent X, whatever the order of its rows and columns.

    They are evenly spaced in order of distance from the centre. Remote rows thus get their
    share of landmarks and no more, where a farthest-point rule would hand them all over.
    """
    order = np.argsort(np.linalg.norm(X - np.median(X, axis=0), axis=1))
    count = min(count, len(X))
    return order[((np.arange(count) + 0.5) * len(X) / count).astype(int)]
