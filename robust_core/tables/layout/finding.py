"""Cutting the table out of a grid: which rows are data, and what the columns are called."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from robust_core.errors import InputError
from robust_core.tables.grid import Grid
from robust_core.tables.layout.body import drop_footer, drop_interruptions, drop_rules, empty_rows
from robust_core.tables.layout.header import Header, find_header
from robust_core.tables.layout.names import name_columns
from robust_core.tables.layout.overflow import has_row_names, mend_overflow
from robust_core.tables.layout.shapes import Line, Shape
from robust_core.tables.layout.totals import find_summaries
from robust_core.tables.options import NO_HEADER, ReadOptions
from robust_core.wording import quoted, rows_named

PREAMBLE_OUTWEIGHED = 0.8  # with fewer of the rows in the body, the others have blurred its shape


@dataclass(frozen=True)
class Layout:
    """The table within a grid."""

    body: Grid
    columns: dict[str, int]  # each name's column in the grid
    options: ReadOptions

    def texts(self) -> dict[str, pa.ChunkedArray]:
        """Each column's cells by its name."""
        return {name: self.body.cells[column] for name, column in self.columns.items()}


def find_layout(grid: Grid, options: ReadOptions, notes: list[str]) -> Layout:
    """Find the table, and add to `notes` every row and column that is left out of it."""
    empty = empty_rows(grid)
    empty_numbers = grid.rows[empty]
    grid = drop_rules(grid.drop(empty)).between(1, options.last_row)
    if not len(grid):
        raise InputError("The file is empty: there is no table in it.")
    hinted = grid.between(options.first_row or options.header_row or 1)
    shape = Shape.of(hinted if len(hinted) else grid)
    header = _header(grid, shape, options)
    body = grid.between(header.first_row)
    if not len(body):
        raise InputError(f"There are no rows of data below the header in row {header.row}.")
    if len(body) < PREAMBLE_OUTWEIGHED * len(grid):
        shape = Shape.of(body)
    notes.extend(_header_notes(grid, header))
    body, labels = _clear(body, header, shape, options, notes)
    inner = empty_numbers[(empty_numbers > body.rows[0]) & (empty_numbers < body.rows[-1])]
    if len(inner):
        notes.append(f"Empty rows are skipped: {rows_named(inner)}.")
    first, last = int(body.rows[0]), int(body.rows[-1])
    options = replace(options, header_row=header.row, first_row=first, last_row=last)
    return Layout(body, name_columns(body, labels, notes), options)


def _header(grid: Grid, shape: Shape, options: ReadOptions) -> Header:
    header = find_header(grid, shape, options)
    if options.first_row is None:
        return header
    if options.first_row > grid.rows[-1]:
        raise InputError(f"first_row is {options.first_row}, but the rows end at {grid.rows[-1]}.")
    if options.first_row > header.row:
        return replace(header, first_row=options.first_row)
    if options.header_row:
        raise InputError(f"first_row must be below the header, which is in row {header.row}.")
    return Header(NO_HEADER, [""] * grid.width, options.first_row)


def _header_notes(grid: Grid, header: Header) -> list[str]:
    notes = []
    if header.row == NO_HEADER:
        notes.append("There is no header; set header_row if a row holds the columns' names.")
    for place, override, skipped in (
        ("Above the header", "header_row", grid.between(1, header.row - 1)),
        ("Above the data", "first_row", grid.between(header.row + 1, header.first_row - 1)),
    ):
        if len(skipped):
            text = Line.all_of(skipped.take(np.arange(1)))[0].text
            notes.append(
                f"{place}, {rows_named(skipped.rows)} ({quoted(text)}) did not count as data; "
                f"set {override} to start elsewhere."
            )
    return notes


def _clear(
    body: Grid, header: Header, shape: Shape, options: ReadOptions, notes: list[str]
) -> tuple[Grid, list[str]]:
    """The rows of data alone, and the labels that go with their cells."""
    labels = header.labels
    body = drop_interruptions(body, Line(header.row, labels), shape, notes)
    if options.last_row is None:
        body = drop_footer(body, shape, notes)
    if not options.keep_totals and (summaries := find_summaries(body, shape, options)):
        rows = [line.row for line in summaries]
        notes.append(
            f"Totals and other summaries are skipped: {rows_named(rows)} "
            f"({quoted(summaries[0].text)}); set keep_totals to read them as data."
        )
        body = body.drop(np.searchsorted(body.rows, rows))
    if not len(body):
        raise InputError("There are no rows of data, only comments or headers.")
    if header.row in body.ragged and has_row_names(labels, shape, options.separator):
        notes.append("The header is one name short, so the first column holds the rows' names.")
        labels = ["", *labels[:-1]]
    elif options.separator == "," and (named := _named_width(header, body)):
        body = mend_overflow(body, named, shape, notes)
    return body, labels


def _named_width(header: Header, body: Grid) -> int:
    """How many cells a row should have: those of the header, or else of most rows."""
    if header.row in body.ragged:
        return max(i + 1 for i, label in enumerate(header.labels) if label or not i)
    return body.usual_width
