"""The part of the model that is never penalised: a constant, slopes and small categories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.ridge import gram
from robust_core.automatic.terms import Slope, Term

_MIN_EIGENVALUE = 1e-12  # relative to the largest: below it, a direction is rounding error


@dataclass(frozen=True, eq=False)
class Line:
    """A constant and the principal components of some terms' columns, each of unit variance.

    Collinear columns share their effect evenly, and a constant column has none.

    Attributes:
        widths: The number of columns of each of the `terms`.
        matrix, offset: The affine map from those columns to the basis.
    """

    terms: tuple[Term, ...]
    widths: tuple[int, ...]
    matrix: Array
    offset: Array

    @classmethod
    def fit(cls, terms: Sequence[Term], X: Array) -> tuple[Self, Array]:
        """The line, and its terms' columns at the rows X."""
        Z, widths = _side_by_side(terms, X)
        lengths = np.einsum("ij,ij->i", Z, Z)
        shares = 1 / np.maximum(lengths, 2 * Z.shape[1] + 1e-9)  # tames far rows
        shares /= shares.sum()
        centre = shares @ Z
        values, vectors = np.linalg.eigh(gram(Z, shares) - np.outer(centre, centre))
        real = values > _MIN_EIGENVALUE * values.max(initial=1e-3)
        whitening = vectors[:, real] / np.sqrt(values[real])
        matrix = np.column_stack([np.zeros(len(centre)), whitening])
        return cls(tuple(terms), widths, matrix, np.r_[1.0, -centre @ whitening]), Z

    @classmethod
    def constant(cls) -> Self:
        return cls((), (), np.zeros((0, 1)), np.ones(1))

    def __call__(self, X: Array) -> Array:
        return self.whitened(_side_by_side(self.terms, X)[0])

    def whitened(self, Z: Array) -> Array:
        basis = (self.matrix.T @ Z.T).T  # column by column in memory, as the fits read it
        basis += self.offset
        return basis

    @property
    def size(self) -> int:
        return len(self.offset)

    def parts(self, coef: Array) -> Iterator[tuple[Term, Array]]:
        """Each term with its own coefficients, given those of the basis."""
        return zip(self.terms, np.split(self.matrix @ coef, np.cumsum(self.widths)), strict=False)

    @cached_property
    def to_data_units(self) -> Array:
        """The matrix that turns coefficients on the basis into the intercept and the slopes."""
        centre, spread = self._units
        slopes = self.matrix / spread[:, None]
        return np.vstack([self.offset - centre @ slopes, slopes])

    @property
    def identified(self) -> Mask:
        """For the intercept and each slope, whether the data fix its value."""
        if self.size > len(self.matrix):
            return np.ones(self.size, bool)
        directions = self.matrix[:, 1:] / np.linalg.norm(self.matrix[:, 1:], axis=0)
        # The intercept is the fit at X = 0, so what matters is the way there from the centre.
        origin = self.offset[1:] @ np.linalg.pinv(self.matrix[:, 1:]) - np.divide(*self._units)
        terms = np.vstack([origin, np.eye(len(origin))])
        missed = np.abs(terms - terms @ directions @ directions.T).max(axis=1, initial=0)
        return missed <= 1e-6 * np.abs(terms).max(axis=1, initial=1)

    @property
    def _units(self) -> tuple[Array, Array]:
        centre, spread = np.zeros(len(self.matrix)), np.ones(len(self.matrix))
        for term, end in zip(self.terms, np.cumsum(self.widths), strict=True):
            if isinstance(term, Slope):
                centre[end - 1] = term.standardiser.centre.item()
                spread[end - 1] = term.standardiser.spread.item()
        return centre, spread


def _side_by_side(terms: Sequence[Term], X: Array) -> tuple[Array, tuple[int, ...]]:
    blocks = [term(X).T for term in terms]
    return np.vstack([np.empty((0, len(X))), *blocks]).T, tuple(map(len, blocks))
