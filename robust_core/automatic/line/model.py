"""The automatic straight-line fit: the search's inliers, on a whitened basis."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from robust_core.arrays import Array, Standardiser
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.line.basis import LineBasis
from robust_core.automatic.search import LineSearch, search_line
from robust_core.automatic.units import standardised
from robust_core.errors import InputError
from robust_core.objective.problem import Problem

SPARE_ROWS = 2  # beyond the coefficients: one row to judge, and one to measure the noise


@dataclass(frozen=True, eq=False)
class LineFit(AutomaticFit):
    """A plane, and the search of the standardised response behind it."""

    features: LineBasis
    response: Standardiser
    search: LineSearch

    def basis(self, X: Array) -> Array:
        return self.features(X)

    @property
    def resolution(self) -> float:
        return self.search.resolution * self.response.spread.item()

    @property
    def conclusive(self) -> bool:
        return self.search.conclusive

    def objective(self) -> tuple[Problem, Array]:
        return self.search.objective()

    def restarted(self, theta: Array) -> Self:
        search = self.search.restarted(theta)
        return replace(self, trusted=search.inliers, contested=search.contested, search=search)


def fit_line(X: Array, y: Array, weights: Array) -> LineFit:
    """Find the rows that follow one plane. `weights` are positive and at most 1."""
    inputs, response = Standardiser.fit(X), Standardiser.fit(y[:, None])
    Z, y = standardised(inputs, X), standardised(response, y)
    features = LineBasis.fit(inputs, Z)
    design = features.of_standardised(Z)
    count, terms = design.shape
    if count < terms + SPARE_ROWS:
        raise InputError(
            f"Too few rows to tell an outlier: {count} sample(s) for {X.shape[1]} feature(s). "
            "Add rows or leave out features."
        )
    search, penalty = search_line(design, Z, y, weights), np.zeros(terms)
    return LineFit(
        design, penalty, search.inliers, features, response, search, contested=search.contested
    )
