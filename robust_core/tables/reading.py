"""The reader's steps in order: bytes, a grid of text, the table within it, typed columns."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from robust_core.arrays import Indices
from robust_core.errors import InputError
from robust_core.tables.formats.files import (
    Source,
    name_of,
    read_bytes,
    refuse_other_formats,
    starts_with,
    unpacked,
)
from robust_core.tables.formats.parquet import PARQUET_MAGIC, read_parquet
from robust_core.tables.formats.separators import choose_separator
from robust_core.tables.formats.text import HEAD_LINES, read_text
from robust_core.tables.formats.workbooks import WORKBOOK_MAGIC, Sheet, read_sheet, table_name
from robust_core.tables.frames import read_frame
from robust_core.tables.grid import Grid, check_shape, mentions
from robust_core.tables.layout.finding import Layout, Stack
from robust_core.tables.layout.names import distinct_names
from robust_core.tables.notes import Note
from robust_core.tables.options import ReadOptions
from robust_core.tables.table import UNNAMED, Format, Origin, StrayCell, Table
from robust_core.tables.values.columns import Columns, describe, read_columns
from robust_core.wording import named, quoted, some_of

_NO_SHEETS = "A sheet was asked for, but this file holds one table and has no sheets."


def read_table(path_or_file: Source, **overrides: Any) -> Table:
    """Read a table from delimited text (gzipped or not), xlsx, xls, ods or Parquet.

    The format is told from the content, and so are the separator, the header, the spelling of
    numbers and dates, and which rows are not data. The table's `notes` say what was decided, and
    `overrides` (the fields of `ReadOptions`) decide otherwise.

    Raises:
        InputError: The file cannot be read; the message says why.
    """
    options = ReadOptions.from_overrides(overrides)
    name, content = name_of(path_or_file), read_bytes(path_or_file)
    data = unpacked(content)
    refuse_other_formats(data)
    if starts_with(data, PARQUET_MAGIC):
        table = _from_frame(read_parquet(data), options)
        table = replace(table, origin=Origin(content, Format.PARQUET))
    elif starts_with(data, WORKBOOK_MAGIC):
        table = _from_sheet(content, read_sheet(data.to_pybytes(), options.sheet), options)
    else:
        notes: list[Note] = []
        grid, decided = read_text(data, options, notes)
        table = _from_grid(Origin(content, Format.TEXT, grid=grid), grid, decided, notes)
    return replace(table, name=name or UNNAMED, file_name=name, overrides=options)


def read_pasted(text: str, **overrides: Any) -> Table:
    """Read cells copied from a spreadsheet, or any other table in a string."""
    table = read_table(io.StringIO(text), **overrides)
    return replace(table, name="pasted cells")


def as_table(data: pd.DataFrame | Table, **overrides: Any) -> Table:
    """A table as it is, or a DataFrame with its index kept and its columns of text read.

    Of the `overrides`, those that are about cells apply, such as `day_first`.
    """
    if isinstance(data, Table):
        return data
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"Expected a DataFrame or a read_table result, not {type(data).__name__}.")
    options = ReadOptions.from_overrides(overrides)
    return replace(_from_frame(data, options), overrides=options)


def _from_frame(source: pd.DataFrame, options: ReadOptions) -> Table:
    if options.sheet is not None:
        raise InputError(_NO_SHEETS)
    check_shape(*source.shape)
    source = source.set_axis(distinct_names([str(name) for name in source.columns]), axis=1)
    rows = np.arange(len(source)) + 1
    return _assemble(read_frame(source, options), source.index, rows, source.copy, [])


def _from_sheet(content: pa.Buffer, sheet: Sheet, options: ReadOptions) -> Table:
    grid, unsaved = sheet.grid(), sheet.note_on_formulas()
    origin = Origin(content, Format.WORKBOOK, grid=grid, sheet=sheet.name)
    try:
        table = _from_grid(origin, grid, options, [unsaved] if unsaved else [], sheet)
    except InputError as error:
        if unsaved and not options.chosen():
            raise InputError(unsaved) from error
        raise
    if unsaved and table.layout:
        columns = {column for _, column in sheet.unsaved}
        names = (name for name, column in table.layout.columns.items() if column in columns)
        table.unsettled.update({name: unsaved for name in names if not table.frame[name].count()})
    return table


def _from_grid(
    origin: Origin, grid: Grid, options: ReadOptions, notes: list[Note], sheet: Sheet | None = None
) -> Table:
    if grid.width == 1 and (text := _packed_lines(grid, options.separator)):
        notes.append(Note("Each row is written in a single cell, and is split"))
        grid, split = read_text(pa.py_buffer(text), replace(options, encoding="utf_8"), notes)
        options, origin = replace(split, encoding=options.encoding), replace(origin, packed=True)
    stack = Stack(grid)
    own, siblings = (sheet.name, sheet.siblings) if sheet else ("", [""])
    tables = [table_name(own, i) for i in range(len(stack.tables))] if stack.tables[1:] else [own]
    sheets = [name for each in siblings for name in (tables if each == own else [each]) if name]
    if options.sheet not in (None, own, *tables):
        known = f"There is no {quoted(str(options.sheet))} among {named(sheets)}."
        raise InputError(known if sheets else _NO_SHEETS)
    number = tables.index(options.sheet) if options.sheet in tables else stack.choose(options)
    if others := [other for other in sheets if other != tables[number]]:
        first, last = stack.tables[number].rows[[0, -1]]
        fact = f"This is {quoted(tables[number])}, in rows {first} to {last}"
        notes.append(Note(fact, "sheet", f"to read another ({named(others, 'or')})"))
    layout = stack.layout(number, replace(options, sheet=tables[number] or None), notes)
    texts = layout.texts()
    original = pa.table(texts).to_pandas
    if sheet and not origin.packed:
        original = partial(_stored_cells, sheet, layout)
    index = pd.RangeIndex(len(layout.body))
    table = _assemble(read_columns(texts, layout.options), index, layout.body.rows, original, notes)
    return replace(table, sheets=sheets, origin=replace(origin, layout=layout))


def _packed_lines(grid: Grid, separator: str | None) -> bytes | None:
    """The text of a CSV file that a spreadsheet has opened into a single column."""
    head = grid.between(1, HEAD_LINES).lines()
    found = choose_separator([cell.strip() for (cell,) in head])
    if (
        found not in (",", ";")
        or separator not in (None, found)
        or mentions(grid.cells[0], [b"\n"])
    ):
        return None
    return "\n".join(cell for (cell,) in grid.lines()).encode()


def _stored_cells(sheet: Sheet, layout: Layout) -> pd.DataFrame:
    rows = [sheet.values[row - 1] for row in layout.body.rows]
    cells = {name: [row[column] for row in rows] for name, column in layout.columns.items()}
    return pd.DataFrame(cells, dtype=object)


def _assemble(
    read: Columns,
    index: pd.Index,
    file_rows: Indices,
    original: Callable[[], pd.DataFrame],
    notes: list[Note],
) -> Table:
    columns, options = read
    for name in (*options.text_columns, *options.number_columns):
        if name not in columns:
            raise InputError(f"There is no column {quoted(name)} among {some_of(list(columns))}.")
    frame = pd.DataFrame(
        {name: column.values for name, column in columns.items()}, index, copy=False
    )
    stray = [
        StrayCell(row, name, text)
        for name, column in columns.items()
        if column.stray
        for row, text in zip(index[list(column.stray)].tolist(), column.stray.values(), strict=True)
    ]
    return Table(
        frame,
        file_rows,
        original,
        notes=notes + describe(columns, file_rows),
        stray=stray,
        options=options,
        formats={name: each.format for name, each in columns.items() if each.format},
        date_formats={name: each.date_format for name, each in columns.items() if each.date_format},
        unsettled={
            name: remark.after(f"In “{name}”, ")
            for name, column in columns.items()
            for remark in column.remarks
            if remark.readings
        },
    )
