"""Least squares on a design, as the fit to compare with."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.diagnosis.design import Design, Numbers

_RANK_TOLERANCE = 1e-13  # on the normal equations, of columns scaled to equal length


@dataclass(frozen=True, eq=False)
class Line:
    """An intercept, and one slope for each column of the design's `X`."""

    design: Design
    intercept: float
    slopes: Array

    @classmethod
    def least_squares(cls, design: Design, rows: Mask | slice = slice(None)) -> Self:
        X, y = design.X.to_numpy()[rows], design.y.to_numpy()[rows]
        centre = X.mean(axis=0)
        Z = X - centre
        sizes = np.abs(Z).max(axis=0, initial=0)
        sizes[sizes == 0] = 1
        Z /= sizes
        slopes = np.linalg.lstsq(Z.T @ Z, (y - y.mean()) @ Z, _RANK_TOLERANCE)[0] / sizes
        return cls(design, float(y.mean() - centre @ slopes), slopes)

    @property
    def coefficients(self) -> Array:
        return np.append(self.intercept, self.slopes)

    def predict(self, numbers: Numbers) -> Array:
        return self.intercept + self.design.expand(numbers).to_numpy() @ self.slopes
