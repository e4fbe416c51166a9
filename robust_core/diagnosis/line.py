"""A straight-line fit on a design, and least squares as the fit to compare with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Mask
from robust_core.diagnosis.design import Design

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
        sizes = np.abs(Z).max(axis=0)
        sizes[sizes == 0] = 1
        Z /= sizes
        slopes = np.linalg.lstsq(Z.T @ Z, (y - y.mean()) @ Z, _RANK_TOLERANCE)[0] / sizes
        return cls(design, float(y.mean() - centre @ slopes), slopes)

    @property
    def coefficients(self) -> Array:
        return np.append(self.intercept, self.slopes)

    def predict(self, X: pd.DataFrame) -> Array:
        return self.intercept + X.to_numpy() @ self.slopes

    def effect(self, feature: str, numbers: Array) -> Array:
        """What these values of one feature add to the fit."""
        return self.design.encodings[feature].effect(numbers, self._slopes_of[feature])

    @cached_property
    def _slopes_of(self) -> dict[str, Array]:
        terms = self.design.terms
        ends = np.cumsum([len(names) for names in terms.values()])
        return dict(zip(terms, np.split(self.slopes, ends[:-1]), strict=True))
