"""What the model is given: the rows, and what is known or asked about their columns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from robust_core.arrays import Array, Indices, Mask, Standardiser
from robust_core.automatic.row_weights import crowding, extreme_features, outlyingness
from robust_core.automatic.sample import GOLDEN, sample_rows
from robust_core.automatic.transforms import Unskewed
from robust_core.automatic.units import standardised

RESPONSE = -1  # stands for the response among column numbers

_SERIES_ROWS, _SKEW_ROWS = 50, 5_000
_SAMPLED_LEVELS, _FEW_VALUES = 50, 4
_FEW_COPIES, _COPIES_PER_REPLICATE, _FEWEST_RECORDS = 0.05, 10, 30
_GAP, _NEAR = 1.6, 2.0  # the ratio of the distances on its two sides, and the least robust SDs
_CLUMP_ZOOM = 4  # a curve can follow a far narrower clump than a line can
_CROWDED = 2.0  # good rows crowd together too, but seldom with this many times the usual neighbours


@dataclass(frozen=True)
class Structure:
    """The columns' roles, by number, and the choices made for the model. None leaves one to it.

    Attributes:
        family: A name in `FAMILIES`.
        log: The columns on a log scale, with `RESPONSE` for the response.
        categories: Columns of level codes, from 0 for the base level; −1 is no level.
        groups: Those of the categories whose levels are random effects.
        dates: Columns that count days.
        exposure: The column to which the mean of a count is proportional.
        interactions: Pairs of columns.
        seasons, spread: Whether to look for seasons, and for an uneven spread.
    """

    family: str | None = "continuous"
    log: tuple[int, ...] | None = ()
    categories: tuple[int, ...] = ()
    groups: tuple[int, ...] = ()
    dates: tuple[int, ...] = ()
    exposure: int | None = None
    interactions: tuple[tuple[int, int], ...] | None = None
    seasons: bool = True
    spread: bool = True


@dataclass(frozen=True, eq=False)
class Data:
    """Rows in the data's own units.

    Attributes:
        weights: How much each row counts, up to 1 for a whole observation.
        forced: The rows that are inliers whatever their residuals.
        imputed: For each cell that was blank and is filled in, the share of its column's variance
            that is still unknown, and 0 elsewhere. None if there are no such cells.
        levels: The number of each category's levels.
        times: The dates, and then the columns that rise from row to row as a clock does.
    """

    X: Array
    y: Array
    weights: Array
    forced: Mask
    structure: Structure
    imputed: Array | None
    levels: dict[int, int]
    times: tuple[int, ...]

    @classmethod
    def of(
        cls,
        X: Array,
        y: Array,
        weights: Array,
        forced: Mask,
        structure: Structure,
        imputed: Array | None = None,
    ) -> Self:
        """Of a whole table, which shows more of its columns than any sample of it will."""
        levels = {column: int(X[:, column].max()) + 1 for column in structure.categories}
        others = set(range(X.shape[1])) - {*levels, structure.exposure}
        series = (column for column in sorted(others) if _is_series(X[:_SERIES_ROWS, column]))
        times = tuple(dict.fromkeys([*structure.dates, *series]))
        return cls(X, y, weights, forced, structure, imputed, levels, times)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Mask | Indices) -> Self:
        imputed = None if self.imputed is None else self.imputed[rows]
        X, y, weights, forced = self.X[rows], self.y[rows], self.weights[rows], self.forced[rows]
        return replace(self, X=X, y=y, weights=weights, forced=forced, imputed=imputed)

    def sample(self, size: int) -> Self:
        """About this many rows. A group of many levels is sampled level by level."""
        if len(self) <= size:
            return self
        codes = max((self.X[:, c] for c in self.structure.groups), key=np.max, default=None)
        if codes is not None and codes.max() * size / len(self) >= _SAMPLED_LEVELS:
            shares = np.bincount(codes.astype(np.intp))[codes.astype(np.intp)] / len(self)
            chosen = (codes * GOLDEN % 1 < size / len(self)) & (shares < 1 / _SAMPLED_LEVELS)
            if chosen.sum() > size / 2:
                return self[np.flatnonzero(chosen)[: 2 * size]]
        return self[sample_rows(self.X, self.y, size)]

    def without_copies(self) -> Self:
        """Each repeated record once, as its copies would predict it perfectly.

        Where rows of the same features often differ in their response, to agree is no sign of one.
        """
        if len(np.unique(self.y)) >= (1 - _FEW_COPIES) * len(self):
            return self
        records = np.column_stack([self.X, self.y])
        _, rows, counts = np.unique(records, axis=0, return_index=True, return_counts=True)
        repeated = np.count_nonzero(counts > 1)
        if repeated <= _FEW_COPIES * len(rows) or len(rows) < _FEWEST_RECORDS:
            return self
        replicates = len(rows) - len(np.unique(self.X, axis=0))
        return self if repeated < _COPIES_PER_REPLICATE * replicates else self[np.sort(rows)]

    @cached_property
    def features(self) -> list[int]:
        return [column for column in range(self.X.shape[1]) if column != self.structure.exposure]

    @cached_property
    def numeric(self) -> list[int]:
        return [column for column in self.features if column not in self.structure.categories]

    @cached_property
    def few_valued(self) -> dict[int, Array]:
        """The values of each feature that has only a few, as small categories and switches do."""
        some = self.X[:: 1 + len(self) // _SKEW_ROWS]
        values = {column: np.unique(some[:, column]) for column in self.features}
        return {column: each for column, each in values.items() if len(each) <= _FEW_VALUES}

    @cached_property
    def Z(self) -> Array:
        """The numeric features, standardised, and with any skew taken out."""
        X, step = self.X[:, self.numeric], 1 + len(self) // _SKEW_ROWS
        for column in X.T:
            column[:] = Unskewed.fit(column[::step])(column)
        return robustly_standardised(X)

    @cached_property
    def distance(self) -> Array:
        """Of each row's numeric features from their medians, in robust SDs."""
        return np.linalg.norm(robustly_standardised(self.X[:, self.numeric]), axis=1)

    @cached_property
    def extreme(self) -> Mask:
        """The rows with a feature as far out as a placeholder or a wrong unit is."""
        return extreme_features(self.distance[:, None])

    @cached_property
    def remoteness(self) -> Array:
        """The squared robust distance of each row's features, on which the bulk ends at 1."""
        return outlyingness(self.Z)

    @cached_property
    def remoteness_as_given(self) -> Array:
        """The same with any skew left in, where a far clump cannot pass for a long tail."""
        return outlyingness(robustly_standardised(self.X[:, self.numeric]))

    @cached_property
    def detached(self) -> Mask:
        """The rows beyond the widest gap in their distances from the centre, if it is wide."""
        distance = self.distance
        outer = np.sort(distance)[len(self) // 2 :].clip(_NEAR * np.sqrt(len(self.numeric)) or 1)
        gaps = np.append(outer[1:] / outer[:-1], 1)
        return (distance > outer[gaps.argmax()]) & (gaps.max() > _GAP)

    @cached_property
    def density_weights(self) -> Array:
        """Weights under which a tight clump, in the features and the response, counts as few."""
        categories = self.X[:, list(self.structure.categories)]
        place = np.column_stack([self.Z, categories, robustly_standardised(self.y[:, None])])
        return self.weights * np.minimum(1, _CROWDED * crowding(_CLUMP_ZOOM * place)) ** 2

    @cached_property
    def uncrowded(self) -> Array:
        """The density weights, and less for a clump that is tight in the features alone."""
        return np.minimum(self.density_weights, _CROWDED * crowding(self.Z))

    @cached_property
    def leverage_weights(self) -> Array:
        """Those, and less for the remote rows, which a flexible model can always fit."""
        remoteness = outlyingness(self.Z, self.uncrowded).clip(1)
        return self.uncrowded * ~self.detached / np.sqrt(remoteness)


def robustly_standardised(X: Array) -> Array:
    return standardised(Standardiser.fit(X), X) if X.size else X


def _is_series(values: Array) -> bool:
    """Whether most rows are one step on from the last, or a few where some are missing."""
    steps = values[1:] - values[:-1]
    rises = steps[steps > 0]
    if len(rises) <= 0.8 * len(steps):
        return False
    multiples = rises / np.quantile(rises, 0.25, method="lower")
    return bool(np.mean((np.abs(multiples - multiples.round()) < 0.05) & (multiples < 5)) > 0.85)
