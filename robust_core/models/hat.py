"""Leverage as a fitted model has it, intercept included, and our map from it to a row weight."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from robust_core.arrays import Array, Indices, Mask, Standardiser
from robust_core.kernels import pick_landmarks
from robust_core.leverage import ROUNDING, FeatureSpace, affordable_rank
from robust_core.models.basis import FEWEST_LANDMARKS, Recipe

HIGH_ODDS = 3.0  # times the median odds, after the custom of three times the mean leverage
COMPONENT_ROWS = 200


def high_leverage(leverage: Array) -> float:
    """The leverage past which a row loses weight; 1 if leverage tells no row from another."""
    typical = float(np.median(leverage))
    if not 0 < typical < 1 - ROUNDING:
        return 1.0
    return HIGH_ODDS * typical / (1 - typical + HIGH_ODDS * typical)


def leverage_weights(leverage: Array) -> Array:
    """Row weights for a GM-estimator: 1 for ordinary rows, falling to 0 as h nears 1.

    The odds h / (1 − h) are a row's squared distance from the other rows, so unlike h they keep
    growing as it moves away. Past the cutoff the weight is the square of the ratio of odds.
    """
    cutoff = high_leverage(leverage)
    high = leverage[leverage > cutoff]
    weights = np.ones(len(leverage))
    weights[leverage > cutoff] = (cutoff / (1 - cutoff or 1) * (1 - high) / high) ** 2
    return weights


@dataclass(frozen=True)
class Hat:
    """The hat matrix of a recipe's kernel and columns. An intercept adds 1/n to every row."""

    columns: Standardiser
    space: FeatureSpace

    @classmethod
    def fit(cls, recipe: Recipe, X: Array, among: Mask | Indices | None = None) -> Self:
        """The columns are scaled on all of X; leverage is measured against the rows `among`."""
        columns = recipe.columns(X)
        rows = columns.transform(X if among is None else X[among])
        rank = affordable_rank(len(rows))
        if recipe.max_rank:
            rank = min(rank, max(recipe.max_rank, FEWEST_LANDMARKS))
        return cls(columns, FeatureSpace.fit(recipe.kernel, rows, recipe.fit_intercept, rank))

    @property
    def intercept_share(self) -> float:
        return self.space.centred / len(self.space.rows)

    def diagonal(self, reg: float) -> Array:
        return np.minimum(self.space.leverage(reg) + self.intercept_share, 1)

    def of_new(self, X: Array, reg: float) -> Array:
        """The regularised leverage that each row of X would have, were it alone added."""
        odds = self.space.odds_of_new(self.columns.transform(X), reg) + self.intercept_share
        return odds / (1 + odds)


def leverage_against(recipe: Recipe, X: Array, trusted: Mask, reg: float) -> Array:
    """Each row's leverage among the trusted rows alone, so that a far group cannot mask itself."""
    hat = Hat.fit(recipe, X, among=trusted)
    leverage = np.empty(len(X))
    leverage[trusted], leverage[~trusted] = hat.diagonal(reg), hat.of_new(X[~trusted], reg)
    return leverage


@dataclass(frozen=True)
class Components:
    """Leverage as a sum over the kernel's principal components, on a sample of a long table."""

    rows: Indices  # those of the table that were used
    shares: Array  # uᵢⱼ², for all n components; each row and each column sums to 1
    eigenvalues: Array
    intercept_share: float

    @classmethod
    def fit(cls, recipe: Recipe, X: Array, distinct: bool = False) -> Self:
        """With `distinct`, rows of equal inputs count once: a repeat adds nothing to the rank."""
        rows = pick_landmarks(recipe.columns(X).transform(X), COMPONENT_ROWS)
        if distinct:
            rows = rows[np.unique(X[rows], axis=0, return_index=True)[1]]
        hat = Hat.fit(recipe, X, among=rows)
        vectors, lengths, _ = np.linalg.svd(hat.space.features)
        eigenvalues = np.pad(lengths**2, (0, len(vectors) - len(lengths)))
        return cls(rows, vectors**2, eigenvalues, hat.intercept_share)

    def by_reg(self, regs: Array) -> Array:
        """The regularised leverage of each row (down) at each `reg` (across)."""
        kept = self.eigenvalues[:, None] / (self.eigenvalues[:, None] + regs)
        return self.shares @ kept + self.intercept_share

    def by_rank(self) -> Array:
        """The plain leverage of each row (down) under the first 1, 2, … n components (across)."""
        return self.shares.cumsum(axis=1)
