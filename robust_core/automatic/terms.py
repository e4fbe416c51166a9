"""The terms of the model. Each turns some columns into a block of the design matrix."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from robust_core.arrays import Array, Indices, Standardiser
from robust_core.automatic.transforms import Transform
from robust_core.automatic.units import standardised

_RANK_KNOTS = 7
_HARMONICS = 6
_STEP_ROWS = 10  # on each side: fewer that jump are outliers


@dataclass(frozen=True, eq=False)
class Term(ABC):
    """A block whose coefficients share one Gaussian prior, so that one penalty controls it."""

    columns: tuple[int, ...]
    prior_sd: float | None = field(default=None, kw_only=True)
    """On the scale of the standardised response; None has it estimated from the rows."""

    @abstractmethod
    def __call__(self, X: Array) -> Array:
        """The block at these rows, of shape (rows, coefficients)."""

    def effect(self, X: Array, coef: Array) -> Array:
        """What the term adds to the fit."""
        return self(X) @ coef

    @property
    def bends(self) -> bool:
        """Whether it is a curve along any of its columns."""
        return False

    @property
    def price(self) -> float:
        """The log-likelihood that it has to gain, for being tuned on the rows that judge it."""
        return 1.0

    def omitted(self, block: Array) -> Array | float:
        """The share of the prior variance at each row that the block cannot express."""
        return 0.0

    def values(self, X: Array) -> Array:
        """Of the term's first column."""
        return X[:, self.columns[0]]


@dataclass(frozen=True, eq=False)
class Slope(Term):
    """A straight line in one column, on the scale `transform`."""

    transform: Transform
    standardiser: Standardiser

    @classmethod
    def fit(cls, X: Array, column: int, transform: Transform) -> Self:
        return cls((column,), transform, Standardiser.fit(transform(X[:, column, None])))

    def __call__(self, X: Array) -> Array:
        return standardised(self.standardiser, self.transform(self.values(X)[:, None]))


@dataclass(frozen=True, eq=False)
class Levels(Term):
    """An indicator for each of some levels of a category."""

    codes: Array

    def __call__(self, X: Array) -> Array:
        return (self.values(X)[:, None] == self.codes).astype(float)

    def effect(self, X: Array, coef: Array) -> Array:
        return np.append(coef[: len(self.codes)], 0)[self.places(X)]

    @property
    def price(self) -> float:
        return 0.0

    def places(self, X: Array) -> Indices:
        """Each row's place among the rising `codes`, or their number if its level is not there."""
        places = np.searchsorted(self.codes, self.values(X))
        return np.where(
            np.append(self.codes, np.nan)[places] == self.values(X), places, len(self.codes)
        )


@dataclass(frozen=True, eq=False)
class Smooth(Term):
    """A smooth function of a column's rank, in which no wild value has leverage.

    It is a cosine series whose prior falls with the square of the frequency, as a cubic spline's.
    """

    knots: Array
    ranks: Array
    size: int

    @classmethod
    def fit(cls, X: Array, column: int, size: int) -> Self:
        values = X[:, column]
        knots, which = np.unique(
            np.quantile(values, np.linspace(0, 1, _RANK_KNOTS)), return_inverse=True
        )
        ranks = np.bincount(which, np.arange(_RANK_KNOTS)) / np.bincount(which)
        ranks = (ranks - ranks[0]) / (np.ptp(ranks) or 1)
        return cls((column,), knots, ranks, min(size, len(np.unique(values)) - 1))

    @property
    def bends(self) -> bool:
        return True

    def __call__(self, X: Array) -> Array:
        rank = np.interp(self.values(X), self.knots, self.ranks)
        cosines = np.polynomial.chebyshev.chebvander(np.cos(np.pi * rank), self.size)
        return cosines[:, 1:] / np.arange(1, self.size + 1) ** 2


@dataclass(frozen=True, eq=False)
class Step(Term):
    """A line that jumps where its column passes a threshold, as a tariff does."""

    slope: Slope
    threshold: float

    @classmethod
    def fit(cls, X: Array, slope: Slope, residuals: Array, weights: Array) -> Self:
        """With the jump where it explains most of these residuals."""
        values, which = np.unique(slope.values(X), return_inverse=True)
        root = np.sqrt(weights)
        line = np.linalg.qr(np.column_stack([root, root * slope(X)[:, 0]]))[0].T
        rest = root * residuals - (line @ (root * residuals)) @ line
        pull, below, *shared = (np.bincount(which, root * v).cumsum() for v in (rest, root, *line))
        gains = pull**2 / (below - np.square(shared).sum(axis=0) + 1e-3 * below[-1])
        rows = np.bincount(which, weights > 0).cumsum()
        at = np.argmax(gains * (np.minimum(rows, rows[-1] - rows) >= _STEP_ROWS))
        return cls(slope.columns, slope, float(values[at : at + 2].mean()))

    @property
    def bends(self) -> bool:
        return True

    @property
    def price(self) -> float:
        return 4.0  # as every threshold is tried

    def __call__(self, X: Array) -> Array:
        return np.column_stack([self.slope(X), self.values(X) > self.threshold])


@dataclass(frozen=True, eq=False)
class Season(Term):
    """A pattern that repeats along one column."""

    period: float

    @property
    def price(self) -> float:
        return 3.0  # as several periods are tried

    def __call__(self, X: Array) -> Array:
        order = np.arange(1, _HARMONICS + 1)
        angles = 2 * np.pi * (self.values(X)[:, None] / self.period % 1) * order
        return np.hstack([np.cos(angles) / order, np.sin(angles) / order])


@dataclass(frozen=True, eq=False)
class Product(Term):
    """An interaction: each column of one term times each column of another."""

    factors: tuple[Term, Term]

    @classmethod
    def of(cls, first: Term, second: Term) -> Self:
        return cls(first.columns + second.columns, (first, second))

    @property
    def bends(self) -> bool:
        return any(factor.bends for factor in self.factors)

    @property
    def price(self) -> float:
        return max(1, *(factor.price for factor in self.factors))

    def __call__(self, X: Array) -> Array:
        first, second = (factor(X) for factor in self.factors)
        return (first[:, :, None] * second[:, None, :]).reshape(
            len(X), first.shape[1] * second.shape[1]
        )
