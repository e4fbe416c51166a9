"""How a column of a table becomes numbers: as it is, on a log scale, as days or as indicators."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from robust_core.arrays import Array
from robust_core.automatic.transforms import Log, Transform
from robust_core.wording import shown

LARGEST_NUMBER = 1e100  # its square still fits a float; what is less than its inverse counts as 0
_YES = {"yes", "y", "true", "t", "1", "positive", "success", "present", "ja", "oui", "sí", "si"}
_DAY = pd.Timedelta(days=1)


def holds_numbers(cells: pd.Series) -> bool:
    return cells.dtype.kind in "iuf"


def holds_dates(cells: pd.Series) -> bool:
    return cells.dtype.kind in "mM"


def as_floats(cells: pd.Series) -> Array:
    """The cells as floats, with NaN for those that are blank, not numbers or too large."""
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    sizes = np.abs(numbers)
    return np.where(
        sizes <= LARGEST_NUMBER, np.where(sizes < 1 / LARGEST_NUMBER, 0, numbers), np.nan
    )


def as_text(cells: pd.Series) -> pd.Series:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)  # or a blank cell would turn the level 1 into "1.0"
    if cells.dtype.kind == "f":
        return cells.map(shown, na_action="ignore").astype("string")
    return cells.astype("string")


@dataclass(frozen=True)
class Encoding(ABC):
    """Cells become one number each, and those numbers the columns that a model is fitted to."""

    column: str

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The names of the model's columns."""

    @abstractmethod
    def numbers(self, cells: pd.Series) -> Array:
        """One number per cell; NaN where the cell cannot be used."""

    def expand(self, numbers: Array) -> Array:
        """The model's columns, of shape (len(numbers), len(names))."""
        return numbers[:, None]

    def cells(self, numbers: Array) -> Any:
        """The inverse of `numbers`: an array of values as the user knows them."""
        return numbers

    def grid(self, numbers: Array, points: int) -> Array:
        """Values that span `numbers`, to draw a fit along."""
        return np.linspace(numbers.min(), numbers.max(), points)


@dataclass(frozen=True)
class Number(Encoding):
    log: Log | None = None

    @property
    def names(self) -> list[str]:
        return [f"log({self.column})" if self.log else self.column]

    def numbers(self, cells: pd.Series) -> Array:
        return as_floats(cells)

    def expand(self, numbers: Array) -> Array:
        return self.to_scale(numbers)[:, None]

    def grid(self, numbers: Array, points: int) -> Array:
        drawn = numbers[numbers > 0] if self.log else numbers
        return self.from_scale(super().grid(self.to_scale(drawn), points))

    def to_scale(self, numbers: Array) -> Array:
        """From the column's own units to the scale on which it is modelled."""
        return self.log(numbers) if self.log else numbers

    def log_slope(self, numbers: Array) -> Array:
        """The logarithm of `to_scale`'s derivative, which converts densities between the two."""
        return (self.log or Transform()).log_slope(numbers)

    def from_scale(self, scaled: Array) -> Array:
        return self.log.inverse(scaled) if self.log else scaled


@dataclass(frozen=True)
class Outcome(Number):
    """A response of two `levels`, as 0 and 1."""

    levels: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: str, cells: pd.Series) -> Self:
        """The event is the level that says yes, or else the rarer."""
        levels = sorted(level_counts(cells).index, key=lambda level: level.casefold() in _YES)
        return cls(column, None, tuple(levels))

    def numbers(self, cells: pd.Series) -> Array:
        return Category(self.column, self.levels).numbers(cells)


@dataclass(frozen=True)
class Date(Encoding):
    """Dates, or durations, as days since the earliest."""

    origin: pd.Timestamp | pd.Timedelta

    @property
    def names(self) -> list[str]:
        return [f"{self.column} (days)"]

    def numbers(self, cells: pd.Series) -> Array:
        if not holds_dates(cells):
            cells = self.parse(cells)
        return as_floats((cells.dt.as_unit("us") - self._start) / _DAY)

    def cells(self, numbers: Array) -> Any:
        return (self._start + pd.to_timedelta(np.round(numbers * 86_400e3), unit="ms")).array

    @property
    def _start(self) -> pd.Timestamp | pd.Timedelta:
        return self.origin.as_unit("us")  # a difference of two dates can overflow nanoseconds

    def parse(self, cells: pd.Series) -> pd.Series:
        """Typed values as dates in the column's time zone; NaT where they are none."""
        if isinstance(self.origin, pd.Timedelta):
            return pd.to_timedelta(cells, errors="coerce")
        dates = pd.to_datetime(cells.astype("string"), errors="coerce", format="mixed")
        in_zone = dates.dt.tz_convert if dates.dt.tz else dates.dt.tz_localize
        return in_zone(self.origin.tz)


@dataclass(frozen=True)
class Category(Encoding):
    """One indicator per level but the first, the commonest, which the others are compared with.

    A `group` has no indicators: only the automatic fit uses it.
    """

    levels: tuple[str, ...]
    misspelt: Mapping[str, str] = field(default_factory=dict)  # each read as the level it maps to
    group: bool = False

    @property
    def names(self) -> list[str]:
        return [] if self.group else [f"{self.column} = {level}" for level in self.levels[1:]]

    def numbers(self, cells: pd.Series) -> Array:
        codes = {level: float(code) for code, level in enumerate(self.levels)}
        codes |= {wrong: codes[right] for wrong, right in self.misspelt.items()}
        return as_floats(as_text(cells).map(codes))

    def expand(self, numbers: Array) -> Array:
        return (numbers[:, None] == np.arange(1, len(self.levels))).astype(float)

    def cells(self, numbers: Array) -> Any:
        return np.array(self.levels, dtype=object)[numbers.astype(int)]

    def grid(self, numbers: Array, points: int) -> Array:
        return np.argsort(self.levels).astype(float)


def level_counts(cells: pd.Series) -> pd.Series:
    """How often each level occurs: the commonest first, and ties in alphabetical order."""
    counts = as_text(cells).value_counts()
    return counts.sort_index().sort_values(ascending=False, kind="stable")


def encoding_for(column: str, cells: pd.Series, group: bool = False) -> Encoding:
    if holds_numbers(cells) and not group:
        return Number(column)
    if holds_dates(cells) and not group:
        return Date(column, cells.min())
    return Category(column, tuple(level_counts(cells).index), group=group)
