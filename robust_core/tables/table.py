"""A table ready for analysis, with the record of how it was read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from robust_core.arrays import Indices
from robust_core.errors import InputError
from robust_core.tables.options import ReadOptions
from robust_core.tables.values.dates import parse_dates
from robust_core.tables.values.numbers import NumberFormat, NumberStyle, parse_numbers

AMBIGUOUS = "is ambiguous"
UNNAMED = "table"


class StrayCell(NamedTuple):
    """A cell that is not the number or date its column holds. It is missing in the frame."""

    row: Any  # a label of the frame's index
    column: str
    text: str


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """What `read_table` returns.

    Attributes:
        frame: Numbers, dates and text, under distinct names.
        file_rows: Each row's number in the user's editor or spreadsheet, in the frame's order.
        original: Returns the cells as they came, with the frame's index and names.
        name: What to call it.
        notes: What was decided, in sentences.
        stray: The cells that could not be read.
        sheets: A workbook's sheets.
        options: What was decided, under the names that override it.
        overrides: What the user decided.
        formats: How each column of numbers was written, if it was read from text.
        file_name: The file that it came from, if there is one.
    """

    frame: pd.DataFrame
    file_rows: Indices
    original: Callable[[], pd.DataFrame]
    name: str = UNNAMED
    notes: list[str] = field(default_factory=list)
    stray: list[StrayCell] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    options: ReadOptions = field(default_factory=ReadOptions)
    overrides: ReadOptions = field(default_factory=ReadOptions)
    formats: dict[str, NumberFormat] = field(default_factory=dict)
    file_name: str | None = None

    @property
    def ambiguities(self) -> list[str]:
        """The notes on cells that read both ways, which the user should not overlook."""
        return [note for note in self.notes if AMBIGUOUS in note]

    def format_of(self, column: str) -> NumberFormat:
        """How to write one of the column's numbers as the file would."""
        return self.formats.get(column, NumberFormat())

    def read_typed(self, column: str, value: Any) -> Any:
        """Typed text as it would be read in this column. Anything else comes back unchanged."""
        if not isinstance(value, str):
            return value
        cell, kind = pa.chunked_array([[value.strip()]]), self.frame[column].dtype
        read: Any = None
        if kind.kind in "iuf":
            decimal, prefix, suffix = self.format_of(column)
            # The file writes a thousand that way, but our own sentences write one that way.
            if decimal == "," and re.fullmatch(r"\s*-?[1-9]\d{0,2}\.\d{3}\s*", value):
                readings = f"{value.replace('.', '')} or {value.replace('.', ',')}"
                raise InputError(f"{value} {AMBIGUOUS} in “{column}”: write {readings}.")
            style = NumberStyle((prefix + suffix).strip(), decimal, two_way=None, bare=False)
            (read,) = parse_numbers(cell, style, decimal).tolist()
        elif pd.api.types.is_datetime64_dtype(kind):
            day_first = self.options.day_first
            moments, _ = parse_dates(cell, "/" not in value if day_first is None else day_first)
            read = pd.Timestamp(moments[0])
        return value.strip() if pd.isna(read) else read

    def __repr__(self) -> str:
        rows, columns = self.frame.shape
        return f"<Table {self.name!r}: {rows:,} rows, {columns:,} columns>"
