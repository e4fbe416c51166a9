"""The columns to check, as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from robust_core.arrays import Array, Indices, Mask
from robust_core.audit.decisions import Edits
from robust_core.columns.encodings import Category, Date, Encoding, encoding_for
from robust_core.columns.names import Hint
from robust_core.columns.profile import Profile, profiles
from robust_core.tables import Table
from robust_core.wording import quoted, shown

# The models are fitted to this many rows; in a wide table to fewer, down to the second number.
_SAMPLE_ROWS, _FEWEST_SAMPLED, _SAMPLE_CELLS = 4_000, 1_000, 90_000
_LONGEST_NUMBER = 12
FEWEST_VALUES = 8  # that say what is usual in a column


@dataclass(frozen=True, eq=False)
class Sheet:
    """Columns are known by their place in `names`, and rows by their position in the table.

    Attributes:
        values: Of shape (columns, rows): numbers, days or the codes of levels. Blanks, and the
            rows that the user has excluded, are NaN.
        checked: How many of the columns are. Any further ones only have cells to swap with.
    """

    table: Table
    edits: Edits
    names: list[str]
    encodings: list[Encoding]
    profiles: list[Profile]
    values: Array
    checked: int

    @classmethod
    def of(
        cls, table: Table, edits: Edits, names: Sequence[str], bystanders: Sequence[str] = ()
    ) -> Self:
        columns = list(profiles(edits.frame[[*names, *bystanders]]).values())
        encodings = [encoding_for(each.name, each.cells) for each in columns]
        values = np.array([e.numbers(c.cells) for e, c in zip(encodings, columns, strict=True)])
        values[:, edits.excluded] = np.nan
        return cls(table, edits, [*names, *bystanders], encodings, columns, values, len(names))

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    @cached_property
    def kept(self) -> Mask:
        return self.edits.kept

    @cached_property
    def sample(self) -> Indices:
        rows = np.flatnonzero(~self.edits.excluded)
        size = np.clip(_SAMPLE_CELLS // self.checked, _FEWEST_SAMPLED, _SAMPLE_ROWS)
        if len(rows) <= size:
            return rows
        return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))

    @cached_property
    def amounts(self) -> list[int]:
        """The columns of numbers or dates that measure something."""
        return [at for at in range(self.checked) if self.measures(at)]

    @cached_property
    def categories(self) -> list[int]:
        """The columns whose values sort the rows into groups. Some are amounts too."""
        columns = enumerate(self.profiles[: self.checked])
        return [at for at, c in columns if len(c.counts) > 1 and c.repeats and not c.is_prose]

    def labels(self, column: int) -> bool:
        """Whether the column's numbers are identifiers."""
        profile = self.profiles[column]
        return profile.is_identifier or (profile.is_whole and profile.hint is Hint.IDENTIFIER)

    def measures(self, column: int) -> bool:
        if self.is_text(column) or self.labels(column):
            return False
        values = self.values[column, self.sample]
        values = values[~np.isnan(values)]
        # Of two values, neither is wrong for being the rarer.
        inner = (values > values.min(initial=np.inf)) & (values < values.max(initial=-np.inf))
        return len(values) >= FEWEST_VALUES and bool(inner.any())

    def place(self, column: int) -> int:
        """Among all the table's columns."""
        return int(self.table.frame.columns.get_loc(self.names[column]))

    def is_date(self, column: int) -> bool:
        return isinstance(self.encodings[column], Date)

    def is_text(self, column: int) -> bool:
        return isinstance(self.encodings[column], Category)

    def levels(self, column: int) -> tuple[str, ...]:
        """A text column's, in the order of their codes."""
        encoding = self.encodings[column]
        return encoding.levels if isinstance(encoding, Category) else ()

    def cell(self, column: int, number: float) -> Any:
        """The number, date or text that stands in `values` as this; None for a blank."""
        if np.isnan(number):
            return None
        if self.is_text(column) or self.is_date(column):
            return self.encodings[column].cells(np.array([number]))[0]
        return float(f"{number:.15g}") + 0.0  # which turns −0.0 into 0.0

    def said(self, column: int, number: float) -> str:
        """The same in a sentence, where a computed number needs only its first digits."""
        cell = self.cell(column, number)
        if isinstance(cell, float) and len(shown(cell)) > _LONGEST_NUMBER and abs(cell) < 1e7:
            return f"{cell:.7g}"
        return "blank" if cell is None else quoted(cell) if self.is_text(column) else shown(cell)

    def written(self, column: int, row: int) -> str:
        return self.said(column, self.values[column, row])
