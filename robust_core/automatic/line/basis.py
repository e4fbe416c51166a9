"""The features in coordinates that suit the search: centred, uncorrelated and of full rank."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask, Standardiser
from robust_core.automatic.ridge import gram
from robust_core.automatic.units import standardised

MIN_EIGENVALUE = 1e-12  # relative to the largest: below it, a direction is rounding error


@dataclass(frozen=True, eq=False)
class LineBasis:
    """A constant, and the principal components of the standardised features.

    Collinear columns share their effect evenly, and a constant column has none.
    """

    standardiser: Standardiser
    matrix: Array
    """Maps standardised features to the basis, apart from `offset`."""
    offset: Array

    @classmethod
    def fit(cls, standardiser: Standardiser, Z: Array) -> Self:
        """`Z` is the features after `standardiser`."""
        shares = 1 / np.maximum(np.einsum("ij,ij->i", Z, Z), 2 * Z.shape[1])  # far rows are tamed
        shares /= shares.sum()
        centre = shares @ Z
        values, vectors = np.linalg.eigh(gram(Z, shares) - np.outer(centre, centre))
        real = values > MIN_EIGENVALUE * max(values[-1], 1e-3)
        whitening = vectors[:, real] / np.sqrt(values[real])
        matrix = np.column_stack([np.zeros(len(centre)), whitening])
        return cls(standardiser, matrix, np.concatenate([[1.0], -centre @ whitening]))

    def __call__(self, X: Array) -> Array:
        return self.of_standardised(standardised(self.standardiser, X))

    def of_standardised(self, Z: Array) -> Array:
        design = (self.matrix.T @ Z.T).T  # column by column in memory, as the fits read it
        design += self.offset
        return design

    @property
    def to_data_units(self) -> Array:
        """The matrix that turns coefficients on the basis into the intercept and the slopes."""
        slopes = self.matrix / self.standardiser.spread[:, None]
        return np.vstack([self.offset - self.standardiser.centre @ slopes, slopes])

    @property
    def identified(self) -> Mask:
        """For the intercept and each slope, whether the data fix its value."""
        directions = self.matrix[:, 1:] / np.linalg.norm(self.matrix[:, 1:], axis=0)
        # The intercept is the fit at X = 0, so what matters is the way there from the centre.
        origin = self.offset[1:] @ np.linalg.pinv(self.matrix[:, 1:])
        origin -= self.standardiser.centre / self.standardiser.spread
        terms = np.vstack([origin, np.eye(len(origin))])
        missed = terms - terms @ directions @ directions.T
        return np.abs(missed).max(axis=1) <= 1e-6 * np.maximum(np.abs(terms).max(axis=1), 1)
