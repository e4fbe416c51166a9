"""A table ready for analysis, with the record of how it was read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from robust_core.arrays import Indices
from robust_core.errors import InputError
from robust_core.tables.grid import Grid
from robust_core.tables.layout.finding import Layout
from robust_core.tables.notes import Note
from robust_core.tables.options import ReadOptions
from robust_core.tables.values.date_formats import DateFormat
from robust_core.tables.values.dates import both_readings, has_offset, parse_dates
from robust_core.tables.values.numbers import NumberFormat, NumberStyle, TypedNumber, parse_numbers
from robust_core.wording import listed

UNNAMED = "table"


class StrayCell(NamedTuple):
    """A cell that is not the number or date its column holds. It is missing in the frame."""

    row: Any  # a label of the frame's index
    column: str
    text: str


class Format(Enum):
    """The kinds of file."""

    TEXT = auto()
    WORKBOOK = auto()
    PARQUET = auto()


@dataclass(frozen=True)
class Origin:
    """The file that a table came from, and where in it the table lies."""

    content: pa.Buffer  # as it is stored, so perhaps gzipped
    format: Format
    layout: Layout | None = None  # Parquet needs none
    grid: Grid | None = None  # all the file's or the sheet's cells
    sheet: str | None = None
    packed: bool = False  # each row is written in a single cell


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
        sheets: A workbook's sheets, and the tables that are stacked in a file or in this sheet.
        options: What was decided, under the names that override it.
        overrides: What the user decided.
        formats: How each column of numbers was written, if it was read from text.
        date_formats: The same for dates.
        unsettled: The columns that no fit can use until the user acts on a note.
        file_name: The name of the file that it came from, if that has one.
        origin: That file or the pasted text; a DataFrame has none.
    """

    frame: pd.DataFrame
    file_rows: Indices
    original: Callable[[], pd.DataFrame]
    name: str = UNNAMED
    notes: list[Note] = field(default_factory=list)
    stray: list[StrayCell] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    options: ReadOptions = field(default_factory=ReadOptions)
    overrides: ReadOptions = field(default_factory=ReadOptions)
    formats: dict[str, NumberFormat] = field(default_factory=dict)
    date_formats: dict[str, DateFormat] = field(default_factory=dict)
    unsettled: dict[str, Note] = field(default_factory=dict)
    file_name: str | None = None
    origin: Origin | None = None

    @property
    def ambiguities(self) -> list[Note]:
        """The notes on cells that may be wrong or missing, which the user should not overlook."""
        return [note for note in self.notes if note.doubt]

    @property
    def layout(self) -> Layout | None:
        """Where the table lies in its text or sheet. Parquet files and DataFrames have none."""
        return self.origin.layout if self.origin else None

    @property
    def settled_frame(self) -> pd.DataFrame:
        """The frame without the columns whose values are still a guess."""
        return self.frame.drop(columns=list(self.unsettled))

    def check_settled(self, *columns: str) -> None:
        """Refuse to use a column whose values are still a guess."""
        for column in columns:
            if column in self.unsettled:
                raise InputError(self.unsettled[column])

    def explain_blank(self, *columns: str) -> None:
        """Refuse a column that is blank for a known cause, such as formulas without values."""
        unsettled = (column for column in columns if column in self.unsettled)
        self.check_settled(*(column for column in unsettled if not self.frame[column].count()))

    def format_of(self, column: str) -> NumberFormat:
        """How to write one of the column's numbers as the file would."""
        return self.formats.get(column, NumberFormat())

    def read_typed(self, column: str, value: Any) -> Any:
        """Typed text as it would be read in this column. Anything else comes back unchanged."""
        if not isinstance(value, str):
            return value
        text, kind = value.strip(), self.frame[column].dtype
        if kind.kind in "iuf":
            read: Any = self._read_number(column, text)
        else:
            read = self._read_date(column, text) if kind.kind == "M" else None
        return text if pd.isna(read) else read

    def _read_number(self, column: str, text: str) -> float:
        if re.fullmatch(r"-?[1-9][0-9]{15,19}", text):
            return int(text)  # a float would lose the last digits
        decimal, prefix, suffix = self.format_of(column)
        # The file writes a thousand that way, but our own sentences write one that way.
        if decimal == "," and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text):
            readings = f"{text.replace('.', '')} or {text.replace('.', ',')}"
            raise InputError(f"{text} is ambiguous in “{column}”: write {readings}.")
        if re.fullmatch(rf"[-+]?[0-9]+(?:[{decimal}][0-9]+)?", text):
            return TypedNumber(text.replace(decimal, "."))
        style = NumberStyle((prefix + suffix).strip(), decimal, two_way=None, bare=False)
        return parse_numbers(pa.chunked_array([[text]]), style, decimal).item()

    def _read_date(self, column: str, text: str) -> pd.Timestamp | None:
        spelt = self.date_formats.get(column)
        day_first = spelt.day_first if spelt else self.options.day_first
        if day_first is None and (days := both_readings(text)):
            readings = listed([day.isoformat() for day in days], "or")
            raise InputError(f"{text} is ambiguous in “{column}”: write {readings}.")
        moments = parse_dates(pa.chunked_array([[text]]), bool(day_first)).moments
        moment, zone = pd.Timestamp(moments[0]), self.frame[column].dt.tz
        if has_offset(text):
            return moment if zone is None else moment.tz_localize("UTC")
        return moment - spelt.offset_near(moment) if spelt and pd.notna(moment) else moment

    def __repr__(self) -> str:
        rows, columns = self.frame.shape
        return f"<Table {self.name!r}: {rows:,} rows, {columns:,} columns>"
