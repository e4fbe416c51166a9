"""The reader's steps in order: bytes, a grid of text, the table within it, typed columns."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_float_dtype, is_object_dtype, is_string_dtype

from robust_core.arrays import Indices
from robust_core.errors import InputError
from robust_core.tables.bulk import read_in_bulk
from robust_core.tables.formats.files import (
    MAGIC_BYTES,
    Source,
    name_of,
    open_binary,
    refuse_other_formats,
    reopener,
)
from robust_core.tables.formats.parquet import PARQUET_MAGIC, read_parquet
from robust_core.tables.formats.separators import choose_separator
from robust_core.tables.formats.text import HEAD_LINES, read_text
from robust_core.tables.formats.workbooks import WORKBOOK_MAGIC, Sheet, read_sheet
from robust_core.tables.grid import Grid, as_arrow, check_shape
from robust_core.tables.layout.finding import Layout, find_layout
from robust_core.tables.layout.names import distinct_names
from robust_core.tables.options import ReadOptions
from robust_core.tables.table import AMBIGUOUS, UNNAMED, StrayCell, Table
from robust_core.tables.values.cells import text_of
from robust_core.tables.values.columns import Column, Columns, describe, read_columns
from robust_core.wording import quoted, some_of


def read_table(path_or_file: Source, **overrides: Any) -> Table:
    """Read a table from delimited text (gzipped or not), xlsx, xls, ods or Parquet.

    The format is told from the content, and so are the separator, the header, the spelling of
    numbers and dates, and which rows are not data. The table's `notes` say what was decided, and
    `overrides` (the fields of `ReadOptions`) decide otherwise.

    Raises:
        InputError: The file cannot be read; the message says why.
    """
    options = ReadOptions.from_overrides(overrides)
    name = name_of(path_or_file)
    with open_binary(path_or_file) as file:
        start = file.read(MAGIC_BYTES)
        refuse_other_formats(start)
        file.seek(0)
        if options.sheet is not None and not start.startswith(WORKBOOK_MAGIC):
            raise InputError("A sheet was asked for, but this is no workbook and has no sheets.")
        if start.startswith(PARQUET_MAGIC):
            table = _from_frame(read_parquet(file.read()), options)
        elif start.startswith(WORKBOOK_MAGIC):
            table = _from_sheet(read_sheet(file.read(), options.sheet), options)
        else:
            table = _from_text(file, options)
    notes = [note for note in table.notes if not _settled(note, options)]
    return replace(table, name=name or UNNAMED, file_name=name, notes=notes, overrides=options)


def _settled(note: str, overrides: ReadOptions) -> bool:
    """Whether the note is about an ambiguity that the user has decided."""
    return AMBIGUOUS in note and any(f"set {name} " in note for name in overrides.chosen())


def read_pasted(text: str, **overrides: Any) -> Table:
    """Read cells copied from a spreadsheet, or any other table in a string."""
    table = read_table(io.StringIO(text), **overrides)
    return replace(table, name="pasted cells")


def as_table(data: pd.DataFrame | Table) -> Table:
    """A table as it is, or a DataFrame with its index kept and its columns of text read."""
    if isinstance(data, Table):
        return data
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"Expected a DataFrame or a read_table result, not {type(data).__name__}.")
    return _from_frame(data, ReadOptions())


def _from_text(file: IO[bytes], options: ReadOptions) -> Table:
    notes: list[str] = []
    if read := read_in_bulk(file, options, notes):
        rows = np.arange(read.options.first_row or 1, (read.options.last_row or 0) + 1)
        original = partial(_cells_again, reopener(file), replace(read.options, keep_totals=True))
        return _assemble(read, pd.RangeIndex(len(rows)), rows, original, notes)
    notes.clear()
    file.seek(0)
    return _from_grid(*read_text(file.read(), options, notes), notes)


def _cells_again(content: Callable[[], bytes], options: ReadOptions) -> pd.DataFrame:
    return pa.table(find_layout(*read_text(content(), options, []), []).texts()).to_pandas()


def _from_sheet(sheet: Sheet, options: ReadOptions) -> Table:
    notes = []
    if others := [quoted(name) for name in sheet.siblings if name != sheet.name]:
        notes.append(
            f"This is sheet {quoted(sheet.name)}; set sheet to read another ({some_of(others)})."
        )
    table = _from_grid(sheet.grid(), replace(options, sheet=sheet.name), notes, sheet)
    return replace(table, sheets=sheet.siblings)


def _from_grid(
    grid: Grid, options: ReadOptions, notes: list[str], sheet: Sheet | None = None
) -> Table:
    if grid.width == 1 and (text := _packed_lines(grid, options.separator)):
        notes.append("Each row is written in a single cell, and is split.")
        grid, split = read_text(text, replace(options, encoding="utf_8"), notes)
        options, sheet = replace(split, encoding=options.encoding), None
    layout = find_layout(grid, options, notes)
    texts = layout.texts()
    read = read_columns(texts, layout.options)
    original = partial(_stored_cells, sheet, layout) if sheet else pa.table(texts).to_pandas
    index = pd.RangeIndex(len(layout.body))
    return _assemble(read, index, layout.body.rows, original, notes)


def _packed_lines(grid: Grid, separator: str | None) -> bytes | None:
    """The text of a CSV file that a spreadsheet has opened into a single column."""
    head = grid.between(1, HEAD_LINES).lines()
    found = choose_separator([cell for (cell,) in head])
    if found not in (",", ";") or separator not in (None, found):
        return None
    return "\n".join(cell for (cell,) in grid.lines()).encode()


def _stored_cells(sheet: Sheet, layout: Layout) -> pd.DataFrame:
    rows = [sheet.values[row - 1] for row in layout.body.rows]
    cells = {name: [row[column] for row in rows] for name, column in layout.columns.items()}
    return pd.DataFrame(cells, dtype=object).replace("", None)


def _from_frame(source: pd.DataFrame, options: ReadOptions) -> Table:
    check_shape(*source.shape)
    source = source.set_axis(distinct_names([str(name) for name in source.columns]), axis=1)
    texts = {
        name: _as_texts(values)
        for name, values in source.items()
        if is_string_dtype(values.dtype) or name in options.text_columns
    }
    read, options = read_columns(texts, options)
    columns = {name: read.get(name) or _finite(values) for name, values in source.items()}
    rows = np.arange(len(source)) + 1
    return _assemble(Columns(columns, options), source.index, rows, source.copy, [])


def _as_texts(values: pd.Series) -> pa.ChunkedArray:
    texts = values.map(text_of, na_action="ignore") if is_object_dtype(values) else values
    return as_arrow(texts.astype("string"))


def _finite(values: pd.Series) -> Column:
    if not is_float_dtype(values):
        return Column(values.array.copy())
    numbers = values.to_numpy(float, na_value=np.nan)
    infinite = np.isinf(numbers)
    stray = {position: str(numbers[position]) for position in np.flatnonzero(infinite).tolist()}
    return Column(np.where(infinite, np.nan, numbers), stray=stray)


def _assemble(
    read: Columns,
    index: pd.Index,
    file_rows: Indices,
    original: Callable[[], pd.DataFrame],
    notes: list[str],
) -> Table:
    columns, options = read
    for name in (*options.text_columns, *options.number_columns):
        if name not in columns:
            raise InputError(f"There is no column {quoted(name)} among {some_of(list(columns))}.")
    frame = pd.DataFrame(
        {name: column.values for name, column in columns.items()}, index, copy=False
    )
    notes = notes + describe(columns, file_rows)
    stray = [
        StrayCell(row, name, text)
        for name, column in columns.items()
        if column.stray
        for row, text in zip(index[list(column.stray)].tolist(), column.stray.values(), strict=True)
    ]
    formats = {name: column.format for name, column in columns.items() if column.format}
    return Table(frame, file_rows, original, UNNAMED, notes, stray, [], options, formats=formats)
