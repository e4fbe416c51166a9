"""What the search for a line and the search for a curve both hand over.

Either model is a weighted ridge regression on some basis. Once a search has chosen the basis, the
penalty and the rows to trust, the rest is shared: the final weights, the noise and how its spread
varies by row, the flags and the intervals.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from robust_core.arrays import Array, Mask

if TYPE_CHECKING:
    from robust_core.objective.problem import Problem


@dataclass(frozen=True, eq=False)
class AutomaticFit(ABC):
    """The model y = design @ coef + noise, to be fitted on the trusted rows.

    Given row weights w, the coefficients minimise Σ wᵢ rᵢ² + Σ penaltyⱼ coefⱼ². A row of weight w
    counts as having noise variance σ² / w, which is how a spread that varies by row enters.
    """

    design: Array
    """The basis at the training rows, shape (n, m). It includes the constant."""
    penalty: Array
    """Noise variance over the prior variance of each coefficient, shape (m,); 0 leaves it free."""
    trusted: Mask
    """The rows that the search found to follow the model."""
    contested: Mask | bool = field(default=False, kw_only=True)
    """The rows on which another account of the table, about as likely, disagrees."""
    tuning_cost: ClassVar[float] = 1.0
    """The factor by which tuning on these same rows raises the variance of the fit."""

    @abstractmethod
    def basis(self, X: Array) -> Array:
        """The basis at new rows, given in the data's units."""

    def unexplained_variance(self, X: Array) -> Array:
        """Prior variance of f(X) that the basis cannot express, over the noise variance."""
        return np.zeros(len(X))

    @property
    def beyond(self) -> Array | float:
        """`unexplained_variance` at the training rows."""
        return 0.0

    @property
    def barred(self) -> Mask | bool:
        """Rows whose features are too absurd for the model to judge: outliers in any case."""
        return False

    @property
    def conclusive(self) -> bool:
        """Whether the search has weighed every row, so that `trusted` needs no more settling."""
        return False

    def cautious(self, variance: Array) -> Array:
        """The variance to allow for when judging a row, given that of the fit to the others."""
        return variance

    @property
    @abstractmethod
    def resolution(self) -> float:
        """The smallest noise SD to judge rows by: positive, and in the response's units."""

    def retuned(self, weights: Array) -> Self:
        """The model tuned again for row weights that follow an uneven spread (0: not trusted)."""
        return self

    @abstractmethod
    def objective(self) -> tuple[Problem | None, Array]:
        """The problem that the search minimised, if it was one, and its minimiser as found."""

    @abstractmethod
    def restarted(self, theta: Array) -> Self:
        """The model that follows from another minimiser of the search's problem."""
