"""What the user decides about rows: keep, exclude or correct. The table itself never changes."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_integer

from robust_core.arrays import Indices, Mask
from robust_core.columns import find_column
from robust_core.columns.encodings import Date, as_floats, as_text, holds_dates, holds_numbers
from robust_core.errors import InputError
from robust_core.tables import Table
from robust_core.tables.editing import with_values
from robust_core.tables.values.numbers import TypedNumber

ACTIONS = ("keep", "exclude", "correct")


@dataclass(frozen=True)
class Decision:
    """One decision about one row.

    Attributes:
        row: The row's label in the table's index, or its position if labels repeat.
        action: "keep" counts the row in full, "exclude" leaves it out, and "correct" changes one
            cell and lets the fit judge the row afresh. A later decision overrides an earlier
            one, but only "keep" brings back an excluded row.
        column: The column to correct.
        value: The cell's new value; None makes it blank. Text is read as the file's cells are.
    """

    row: Hashable
    action: Literal["keep", "exclude", "correct"]
    column: str | None = None
    value: Any = None

    def __post_init__(self) -> None:
        if self.action not in ACTIONS:
            raise InputError(f"Unknown action {self.action!r}. Choose {', '.join(ACTIONS)}.")
        if self.action == "correct" and self.column is None:
            raise InputError("A correction needs the column whose cell it changes.")


@dataclass(frozen=True, eq=False)
class Edits:
    """The net effect of a series of decisions.

    Attributes:
        frame: The table's frame with the corrections made. Excluded rows are still in it.
        actions: The last action on each row, or "".
        values: For each column with corrections, the new values by position; None is a blank.
    """

    frame: pd.DataFrame
    actions: np.ndarray
    values: dict[str, dict[int, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, decisions: Sequence[Decision]) -> Self:
        frame = table.frame.copy(deep=False)
        actions = np.full(len(frame), "", dtype=object)
        typed: dict[str, dict[int, Any]] = {}
        rows = positions_of(frame, [decision.row for decision in decisions]).tolist()
        for row, decision in zip(rows, decisions, strict=True):
            if decision.action != "correct" or actions[row] != "exclude":
                actions[row] = decision.action
            if decision.action == "correct":
                column = find_column(frame, decision.column)
                table.check_settled(column)
                typed.setdefault(column, {})[row] = decision.value
        values = {
            column: dict(zip(new, typed_values(table, column, new.values()), strict=True))
            for column, new in typed.items()
        }
        for column, new in values.items():
            frame[column] = _corrected(frame[column], new)
        return cls(frame, actions, values)

    @property
    def change_table(self) -> bool:
        """Whether any cell is corrected or any row excluded."""
        return bool(self.values) or bool(self.excluded.any())

    @property
    def kept(self) -> Mask:
        return self.actions == "keep"

    @property
    def excluded(self) -> Mask:
        return self.actions == "exclude"


def row_ids(frame: pd.DataFrame) -> pd.Index:
    """What decisions and selections call the rows: their labels, unless those repeat."""
    return frame.index if frame.index.is_unique else pd.RangeIndex(len(frame))


def positions_of(frame: pd.DataFrame, ids: Iterable[Hashable]) -> Indices:
    if not (wanted := list(ids)):
        return np.empty(0, dtype=np.intp)
    positions = row_ids(frame).get_indexer(wanted)
    if (positions < 0).any():
        raise InputError(f"The table has no row {wanted[positions.argmin()]!r}.")
    return positions


def typed_values(table: Table, column: str, typed: Iterable[Any]) -> list[Any]:
    """What the user gave, as the column's numbers, dates or text; None is a blank."""
    cells, read = table.frame[column], [table.read_typed(column, value) for value in typed]
    given = pd.Series(read, dtype=object).replace("", None)
    if holds_numbers(cells):
        values, kind = pd.Series(as_floats(given), dtype=object), "number"
        # A float would lose the last digits of a long ID, and how the user spelt a code.
        exact = [
            isinstance(v, TypedNumber) or (is_integer(v) and cells.dtype.kind != "f") for v in given
        ]
        values = values.mask(np.array(exact) & values.notna(), given)
    elif holds_dates(cells):
        values, kind = Date(column, cells.min()).parse(given), "date"
    else:
        values, kind = given.astype("string"), "text"
    if (unread := values.isna() & given.notna()).any():
        raise InputError(f"“{column}” needs a {kind}, and {given[unread].iloc[0]!r} is not one.")
    return [None if pd.isna(value) else value for value in values]


def _corrected(cells: pd.Series, values: dict[int, Any]) -> pd.Series:
    """The column to fit, which unlike an export may round."""
    if holds_numbers(cells):
        corrected = with_values(cells, values)
        return corrected if holds_numbers(corrected) else with_values(cells.astype(float), values)
    return with_values(cells if holds_dates(cells) else as_text(cells), values)


def change_log(table: Table, edits: Edits, names: pd.Series) -> pd.DataFrame:
    """One line for each cell corrected and each row kept or excluded, in the table's order."""
    lines: list[tuple[Any, ...]] = [
        (at, edits.actions[at], None, None, None)
        for at in np.flatnonzero(edits.kept | edits.excluded)
    ]
    for column, values in edits.values.items():
        stray = {cell.row: cell.text for cell in table.stray if cell.column == column}
        old = table.frame[column].iloc[list(values)]
        lines += [
            (at, "correct", column, stray.get(label) if pd.isna(before) else before, after)
            for (at, after), (label, before) in zip(values.items(), old.items(), strict=True)
        ]
    log = pd.DataFrame(lines, columns=["at", "action", "column", "old", "new"], dtype=object)
    log = log.sort_values("at", kind="stable")
    positions = log.pop("at").to_numpy(dtype=int)
    log.insert(0, "file_row", table.file_rows[positions])
    log.insert(1, "name", names.array[positions])
    return log.set_axis(names.index[positions])
