"""Cutting the table out of a grid: which rows are data, and what the columns are called."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from robust_core.arrays import Indices
from robust_core.errors import InputError
from robust_core.tables.grid import Grid, spread
from robust_core.tables.layout.body import comments, empty_rows, footer, repeats, rules
from robust_core.tables.layout.header import Header, find_header
from robust_core.tables.layout.names import name_columns
from robust_core.tables.layout.overflow import place_surplus_cells
from robust_core.tables.layout.shapes import Shape, lines_of
from robust_core.tables.layout.stacks import stacked_tables
from robust_core.tables.layout.totals import summaries
from robust_core.tables.notes import Note
from robust_core.tables.options import NO_HEADER, ReadOptions
from robust_core.wording import quoted, rows_named

PREAMBLE_OUTWEIGHED = 0.8  # with fewer of the rows in the body, the others have blurred its shape
SMALL_TABLE = 0.1  # with less than this share of the fullest one's values, it is not the main one
MAX_HEADER_ROWS = 20

# Why rows are skipped: in the change log; in the note, with the option that reads them and how.
_SKIPS = {
    "Under the header": (
        "Above the data, {} did not count as data",
        "first_row",
        "to start elsewhere",
    ),
    "A comment": ("Comments are skipped: {}", None, ""),
    "The header again": ("Repeats of the header are skipped: {}", None, ""),
    "Below the table": ("Below the table, {} did not count as data", "last_row", "to read further"),
    "A total or other summary": (
        "Totals and other summaries are skipped: {}",
        "keep_totals",
        "to read them as data",
    ),
}


@dataclass(frozen=True)
class Layout:
    """The table within a grid."""

    body: Grid
    columns: dict[str, int]  # each name's column in the grid
    labels: list[str]  # the header's text for each of the grid's columns
    skipped: dict[str, Grid]  # the rows from the header down that are not data, by the reason
    options: ReadOptions

    def texts(self) -> dict[str, pa.ChunkedArray]:
        """Each column's cells by its name."""
        return {name: self.body.cells[column] for name, column in self.columns.items()}


class Stack:
    """The tables in a grid, of which most grids have one."""

    def __init__(self, grid: Grid) -> None:
        empty = empty_rows(grid)
        self.empty_rows = grid.rows[empty]
        grid = grid.drop(empty)
        self.grid = grid.drop(rules(grid))
        if not len(self.grid):
            raise InputError("The file is empty: there is no table in it.")
        self.shape = Shape.of(self.grid)
        self.tables = stacked_tables(self.grid, self.shape)

    def choose(self, options: ReadOptions) -> int:
        """The table that the user's rows lie in, or else the first of some size."""
        if row := options.first_row or options.header_row:
            return next((i for i, table in enumerate(self.tables) if row <= table.rows[-1]), 0)
        if len(self.tables) == 1:
            return 0
        sizes = [_count_values(table) for table in self.tables]
        return next(i for i, size in enumerate(sizes) if size >= SMALL_TABLE * max(sizes))

    def layout(self, number: int, options: ReadOptions, notes: list[Note]) -> Layout:
        """Lay out one table, and add to `notes` every row and column that is left out of it."""
        table = self.tables[number]
        start = min(options.header_row or options.first_row or table.rows[0], table.rows[0])
        grid = self.grid.between(start, options.last_row or table.rows[-1])
        if not len(grid):
            fact = f"The table starts in row {start}"
            raise InputError(Note(fact, "last_row", "to a row below that"))
        if (options.first_row or 0) > grid.rows[-1]:
            raise InputError(
                Note(f"The rows end at {grid.rows[-1]}", "first_row", "to one of them")
            )
        hinted = grid.between(min(options.first_row or options.header_row or 1, grid.rows[-1]))
        shape = self.shape if len(hinted) == len(self.grid) else Shape.of(hinted)
        header = _header(grid, shape, options)
        previous = self.tables[:number][-1:]
        above = self.grid.between(previous[0].rows[-1] + 1 if previous else 1, header.top - 1)
        if header.row == NO_HEADER:
            notes.append(Note("There is no header", "header_row", "if a row holds the names"))
        if len(above):
            fact = f"Above the table, {_cited(above)} did not count as data"
            notes.append(Note(fact, "header_row", "to start elsewhere"))
        layout = _clear(grid, header, shape, options, notes)
        first, last = layout.body.rows[[0, -1]]
        if len(inner := self.empty_rows[(self.empty_rows > first) & (self.empty_rows < last)]):
            notes.append(Note(f"Empty rows are skipped: {rows_named(inner)}"))
        return layout


def _count_values(table: Grid) -> float:
    """About how many numbers and dates the rows of data hold."""
    shape, lines = Shape.of(table), lines_of(table, spread(len(table)))
    return sum(map(shape.values, filter(shape.is_data, lines))) * len(table) / len(lines)


def _header(grid: Grid, shape: Shape, options: ReadOptions) -> Header:
    header = find_header(grid, shape, options)
    if options.first_row is None:
        return header
    if options.first_row > header.row:
        return replace(header, first_row=options.first_row)
    if options.header_row:
        fact = f"The header is in row {header.row}"
        raise InputError(Note(fact, "first_row", "to a row below the header"))
    return Header(NO_HEADER, [""] * grid.width, options.first_row)


def _clear(
    grid: Grid, header: Header, shape: Shape, options: ReadOptions, notes: list[Note]
) -> Layout:
    """The rows of data alone, under their names."""
    body = grid.between(header.first_row)
    if not len(body):
        raise InputError(f"There are no rows of data below the header in row {header.row}.")
    if len(body) < PREAMBLE_OUTWEIGHED * len(grid):
        shape = Shape.of(body)
    band = grid.between(header.top, header.first_row - 1)
    band_lines = [
        line
        for line in lines_of(band, slice(MAX_HEADER_ROWS))
        if not shape.is_data(line) or line.row == header.row
    ]
    finders: dict[str, Callable[[Grid], Indices]] = {
        "A comment": partial(comments, shape=shape),
        "The header again": partial(repeats, header=band_lines),
    }
    if options.last_row is None:
        finders["Below the table"] = partial(footer, shape=shape)
    if not options.keep_totals:
        finders["A total or other summary"] = partial(summaries, shape=shape, options=options)
    skipped = {"Under the header": band.between(header.row + 1)}
    for reason, find in finders.items():
        positions = find(body)
        skipped[reason], body = body.take(positions), body.drop(positions)
        if not len(body):
            raise InputError("There are no rows of data, only comments or headers.")
    skipped = {reason: rows for reason, rows in skipped.items() if len(rows)}
    for reason, rows in skipped.items():
        fact, option, advice = _SKIPS[reason]
        notes.append(Note(fact.format(_cited(rows)), option, advice))
    body, labels = place_surplus_cells(body, header, shape, options, notes)
    first, last = body.rows[[0, -1]].tolist()
    decided = replace(options, header_row=header.row, first_row=first, last_row=last)
    return Layout(body, name_columns(body, labels, notes), labels, skipped, decided)


def _cited(rows: Grid) -> str:
    return f"{rows_named(rows.rows)} ({quoted(lines_of(rows, slice(1))[0].text)})"
