"""How wide a fit's noise is in each row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from robust_core.arrays import MAD_TO_SD, Array, median
from robust_core.automatic.terms import Term
from robust_core.checking.model.neighbours import Neighbours
from robust_core.checking.model.predictors import Rows

_SMALLEST_MISS = 3e-3  # of the column's spread: any less is rounding elsewhere in the table
_PENALTY = 8.0  # in rows
_FREEDOM = 4.0
_INFORMATION = 2 * _FREEDOM / (_FREEDOM + 3)  # Fisher's, on the log scale of Student's t


@dataclass(frozen=True, eq=False)
class Spread:
    """The log SD is quadratic in the fitted level, and linear in the `terms` and in a log gap.

    Attributes:
        level: The centre and the spread of the fitted levels.
        neighbours, usual_gap: Those that the fit leans on most, and how far they usually differ.
    """

    level: tuple[float, float]
    neighbours: Neighbours | None
    usual_gap: float
    terms: Sequence[Term]
    coef: Array = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def fit(
        cls,
        rows: Rows,
        fitted: Array,
        misses: Array,
        weights: Array,
        neighbours: Neighbours | None,
        terms: Sequence[Term],
    ) -> Self:
        """By least squares on the log misses, and then two steps of Fisher's scoring."""
        centre = median(fitted)
        level = centre, MAD_TO_SD * median(np.abs(fitted - centre)) + 0.1
        gap = median(neighbours.gap(rows.X)) + 0.01 if neighbours else 0
        spread, sizes, weights = cls(level, neighbours, gap, terms), np.abs(misses), weights + 1e-9
        features = spread._features(rows, fitted)
        usual = median(sizes[weights > weights.max() / 2]) + _SMALLEST_MISS
        weighted, penalty = (
            features.T * weights,
            np.diag([1e-9] + [_PENALTY] * (len(features.T) - 1)),
        )
        covariance = np.linalg.inv(weighted @ features + penalty)
        coef = covariance @ (weighted @ np.log(np.minimum(sizes + 0.1 * usual, 30 * usual)))
        coef[0] += 0.3  # the mean log miss falls short of the log scale
        for _ in range(2):
            squares = (sizes * np.exp(-features @ coef)) ** 2
            scores = (_FREEDOM + 1) * squares / (_FREEDOM + squares) - 1
            coef += covariance @ (weighted @ scores - penalty @ coef) / _INFORMATION
        return replace(spread, coef=coef)

    def variances(self, rows: Rows, fitted: Array) -> Array:
        return np.exp(2 * self._features(rows, fitted) @ self.coef) + _SMALLEST_MISS**2

    def _features(self, rows: Rows, fitted: Array) -> Array:
        level = np.arcsinh((fitted - self.level[0]) / self.level[1]).clip(-3, 3)
        features = [np.ones(len(fitted)), level, np.minimum(level**2, 4) / 2]
        if self.neighbours:
            features.append(np.log(0.3 + self.neighbours.gap(rows.X) / self.usual_gap).clip(max=5))
        return np.array([*features, *(rows.block(term)[:, 0] for term in self.terms)]).T
