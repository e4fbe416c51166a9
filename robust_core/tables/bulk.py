"""A shortcut for large files that are plain below their header.

Holding every cell as text costs three times what pandas needs to read numbers directly. So the
reader first makes all its decisions on an excerpt. If pandas, told those decisions, reads the
excerpt the same way, it reads the whole file. This module decides nothing itself: at the first
sign of anything that the excerpt did not show, it gives up and the file takes the general road.
"""

import io
import os
import warnings
from dataclasses import replace
from functools import reduce
from typing import IO, Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from robust_core.arrays import Array
from robust_core.limits import MEGABYTE
from robust_core.tables.formats.text import BLOCK_BYTES, read_text
from robust_core.tables.grid import BLANKS, as_arrow, check_shape, mentions
from robust_core.tables.layout.finding import Layout, find_layout
from robust_core.tables.layout.shapes import Line
from robust_core.tables.layout.totals import (
    LABEL_COLUMNS,
    SUBTOTAL_WORDS,
    TOLERANCE,
    statistics_named,
)
from robust_core.tables.options import WHITESPACE, ReadOptions
from robust_core.tables.values.cells import is_missing
from robust_core.tables.values.columns import Columns, read_columns

MIN_BYTES = 4 * MEGABYTE
HEAD_LINES = 40
WINDOWS = 15
WINDOW_BYTES = 200
USUAL_GAPS = ("", "NA", "NaN", "nan")  # too rare for the excerpt to show, perhaps
ESTIMATE_MARGIN = 1.1


def read_in_bulk(file: IO[bytes], options: ReadOptions, notes: list[str]) -> Columns | None:
    """The columns of a large, plain text file, whose rows follow on from its `first_row`."""
    size = file.seek(0, os.SEEK_END)
    if size < MIN_BYTES or options.last_row is not None:
        return None
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.DtypeWarning):
            return _read(file, size, options, notes)
    except (ValueError, OverflowError, pd.errors.DtypeWarning):
        return None  # if the file is at fault, the general road says how


def _read(file: IO[bytes], size: int, options: ReadOptions, notes: list[str]) -> Columns | None:
    excerpt = _excerpt(file, size)
    layout = find_layout(*read_text(excerpt, options, notes), notes)
    likely_rows = excerpt.count(b"\n") * size / len(excerpt)
    check_shape(int(ESTIMATE_MARGIN * likely_rows), layout.body.width)
    preview = read_columns(layout.texts(), layout.options)
    settings = _settings(layout, preview.options)
    if not _splits_alike(excerpt, settings, layout):
        return None
    numeric, column_settings = _column_settings(excerpt, settings, layout, preview)
    file.seek(0)
    on_disk = isinstance(file, io.BufferedReader)  # given a path, pandas reads in parallel
    frame = pd.read_csv(file.name if on_disk else file, **settings, **column_settings)
    check_shape(*frame.shape)
    wanted = list(layout.columns.values())
    if frame.drop(columns=wanted).notna().to_numpy().any():
        return None
    frame = frame[wanted].set_axis(list(layout.columns), axis=1)
    return _finish(frame, numeric, preview) if _is_plain(frame, numeric, preview) else None


def _splits_alike(excerpt: bytes, settings: dict[str, Any], layout: Layout) -> bool:
    """Whether pandas finds the same rows and cells, and neither end may be a total."""
    cells = pd.read_csv(io.BytesIO(excerpt), dtype=object, na_values=[""], **settings)
    theirs = [[cell.strip() for cell in row] for row in cells.to_numpy(na_value="").tolist()]
    lines = Line.all_of(layout.body)
    width = max(cells.shape[1], 1 + max(layout.columns.values()))  # a long title widens the grid
    alike = theirs == [line.cells[:width] for line in lines]
    return alike and not statistics_named(lines[0]) and not statistics_named(lines[-1])


def _excerpt(file: IO[bytes], size: int) -> bytes:
    """The first lines, and a few from each of several places up to the very last."""
    file.seek(0)
    lines = [file.readline(BLOCK_BYTES) for _ in range(HEAD_LINES)]
    window = WINDOW_BYTES + 2 * len(lines[-1])
    for start in np.linspace(file.tell(), size - window, WINDOWS).astype(int).tolist():
        if start >= file.tell():
            file.seek(start)
            file.readline(BLOCK_BYTES)
        lines.append(file.read(max(start + window - file.tell(), 0)) + file.readline(BLOCK_BYTES))
    return b"".join(lines)


def _settings(layout: Layout, options: ReadOptions) -> dict[str, Any]:
    return {
        "sep": r"\s+" if options.separator == WHITESPACE else options.separator or "\t",
        "decimal": "." if options.separator == "," else options.decimal,
        "encoding": options.encoding,
        "compression": None,
        "header": None,
        "skiprows": int(layout.body.rows[0]) - 1,
        "skip_blank_lines": False,
        "keep_default_na": False,
    }


def _column_settings(
    excerpt: bytes, settings: dict[str, Any], layout: Layout, preview: Columns
) -> tuple[list[str], dict[str, Any]]:
    """The columns whose numbers pandas reads as we do, and what makes it leave the rest as text."""
    gaps = {at: [""] for at in range(layout.body.width)}
    for name, cells in layout.texts().items():
        if preview.columns[name].format:
            seen = set(cells.drop_null().to_pylist())
            gaps[layout.columns[name]] = [*USUAL_GAPS, *filter(is_missing, seen)]
    trial = pd.read_csv(io.BytesIO(excerpt), na_values=gaps, **settings)
    numeric, types = [], dict[int, Any]()
    for name, at in layout.columns.items():
        ours, theirs = preview.columns[name], trial[at]
        if ours.format and theirs.dtype.kind in "if" and _same(ours.values, theirs.to_numpy()):
            numeric.append(name)
            if theirs.dtype.kind == "f":
                types[at] = float  # so that a stray word stops pandas at once
        else:
            gaps[at] = [""]
            if theirs.dtype != "str":
                types[at] = str  # only where needed: text that pandas infers is read much faster
    return numeric, {"na_values": gaps, "dtype": types}


def _same(ours: Array, theirs: Array) -> bool:
    return ours.dtype == theirs.dtype and np.array_equal(ours, theirs, equal_nan=True)


def _finish(frame: pd.DataFrame, numeric: list[str], preview: Columns) -> Columns | None:
    """Read the text columns as any others are; a stray cell may mean a row that is not data."""
    texts = {name: as_arrow(frame[name]) for name in frame.columns.drop(numeric)}
    read = read_columns(texts, preview.options).columns
    if any(column.stray for column in read.values()):
        return None
    columns = {
        name: read.get(name) or replace(column, values=frame[name].to_numpy())
        for name, column in preview.columns.items()
    }
    last_row = (preview.options.first_row or 1) + len(frame) - 1
    return Columns(columns, replace(preview.options, last_row=last_row))


def _is_plain(frame: pd.DataFrame, numeric: list[str], preview: Columns) -> bool:
    """Whether the whole file is as free of surprises as its excerpt."""
    numbers = [frame[name].to_numpy() for name in numeric]
    others = frame.drop(columns=numeric)
    typed = all(values.dtype.kind in "if" for values in numbers) and all(
        t == "str" for t in others.dtypes
    )
    if not numbers or not typed or _has_odd_rows(frame, numbers):
        return False
    if preview.options.separator == WHITESPACE and frame.iloc[:, -1].hasnans:
        return False  # an empty cell has made the others slide
    for name, cells in others.items():
        is_label = isinstance(preview.columns[name].values, ExtensionArray)
        totals = SUBTOTAL_WORDS if is_label and name in frame.columns[:LABEL_COLUMNS] else ()
        # A line break may be the work of a quotation mark that has swallowed rows.
        if mentions(as_arrow(cells), [b"\n", *totals]):
            return False
    return True


def _has_odd_rows(frame: pd.DataFrame, numbers: list[Array]) -> bool:
    """Whether a cell is infinite, or a row may be a total, empty or a comment."""
    floats = [values for values in numbers if values.dtype.kind == "f"]
    if any(np.isinf(values).any() for values in floats):
        return True
    ends = (values for values in numbers if not np.isnan(values[-1]))
    with np.errstate(all="ignore"):
        if all(np.isclose(np.nansum(values[:-1]), values[-1], TOLERANCE) for values in ends):
            return True
    if len(floats) < len(numbers) or not all(np.isnan(values).any() for values in floats):
        return False  # every row has a number
    without_numbers = frame[reduce(np.logical_and, map(np.isnan, floats))]
    texts = ("".join(map(str, row)) for row in without_numbers.to_numpy(object, na_value=""))
    return any(text.strip(BLANKS)[:1] in ("", "#") for text in texts)
