"""From a table's columns to the features Φ of the objective, intercept included."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from robust_core.arrays import Array, Standardiser, weighted_median
from robust_core.errors import InputError
from robust_core.kernels import FeatureMap, Kernel

EXACT_ROWS = 1_000  # up to here a kernel is kept whole, unless a rank is asked for
LARGE_TABLE_RANK = 100
FEWEST_LANDMARKS = 300  # the leading directions of many landmarks beat all those of a few
FEWEST_NEIGHBOURS = 0.5  # a landmark's similarities to the others, summed


@dataclass(frozen=True)
class Recipe:
    """How to build a basis. The fields are the estimators' parameters of the same names."""

    kernel: Kernel
    standardise: bool = True
    fit_intercept: bool = True
    max_rank: int | None = None

    def __post_init__(self) -> None:
        if self.max_rank is not None and self.max_rank < 1:
            raise InputError(f"max_rank must be at least 1, not {self.max_rank}.")

    def with_gamma(self, gamma: float) -> Self:
        return replace(self, kernel=replace(self.kernel, gamma=gamma))

    def columns(self, X: Array) -> Standardiser:
        """The shift and stretch of each column. A line is moved only if it has an intercept."""
        robust = Standardiser.fit(X)
        centred = self.fit_intercept if self.kernel.kind == "linear" else self.standardise
        return Standardiser(
            robust.centre if centred else np.zeros(X.shape[1]),
            robust.spread if self.standardise else np.ones(X.shape[1]),
        )

    def feature_map(self, X: Array) -> FeatureMap:
        rank = self.max_rank or (EXACT_ROWS if len(X) <= EXACT_ROWS else LARGE_TABLE_RANK)
        whole = FeatureMap.fit(self.kernel, X, max(rank, FEWEST_LANDMARKS))
        if whole.landmarks is None or whole.projection is None or whole.projection.shape[1] <= rank:
            return whole
        if self.kernel.local:
            # An isolated landmark would spend one of the few directions on itself alone.
            neighbours = self.kernel(whole.landmarks, whole.landmarks).sum(axis=1) - 1
            accompanied = neighbours >= min(np.median(neighbours), FEWEST_NEIGHBOURS)
            if not accompanied.all():
                whole = FeatureMap.fit(self.kernel, whole.landmarks[accompanied], len(neighbours))
        return replace(whole, projection=np.asarray(whole.projection)[:, :rank], exact=False)


@dataclass(frozen=True)
class Basis:
    """The model f(x) = offset + features(x) @ θ.

    The papers have no intercept. Ours is the response's median plus a constant feature, as long
    as a typical row's other features: a longer one is penalised less, but loosens the bound R1.
    """

    columns: Standardiser
    feature_map: FeatureMap
    constant: float  # 0 without an intercept
    offset: float

    @classmethod
    def fit(cls, recipe: Recipe, X: Array, y: Array, weights: Array) -> Self:
        used = X[weights > 0]
        columns = recipe.columns(used)
        used = columns.transform(used)
        feature_map = recipe.feature_map(used)
        if not recipe.fit_intercept:
            return cls(columns, feature_map, constant=0.0, offset=0.0)
        lengths = np.linalg.norm(feature_map.transform(used), axis=1)
        constant = np.median(lengths[lengths > 0]) if lengths.any() else 1.0
        return cls(columns, feature_map, float(constant), weighted_median(y, weights))

    def features(self, X: Array) -> Array:
        features = self.feature_map.transform(self.columns.transform(X))
        if not self.constant:
            return features
        return np.column_stack([features, np.full(len(X), self.constant)])

    def predict(self, X: Array, theta: Array) -> Array:
        return self.offset + self.features(X) @ theta

    def line(self, theta: Array) -> tuple[Array, float]:
        """A linear kernel's slopes and intercept, in the data's units."""
        slopes = theta[: len(self.columns.spread)] / self.columns.spread
        return slopes, float(self.offset + self.constant * theta[-1] - slopes @ self.columns.centre)
