"""Cutting the table out of a grid: which rows are data, and what the columns are called."""

from dataclasses import dataclass, replace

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

# Why a row from the header down is not data, and the option that reads it all the same.
_SKIPS = {
    "above the data": "first_row",
    "a comment": None,
    "the header again": None,
    "below the table": "last_row",
    "a total or other summary": "keep_totals",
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
        hint = options.header_row or options.first_row or table.rows[0]
        grid = self.grid.between(
            min(hint, table.rows[0]), max(options.last_row or 0, table.rows[-1])
        )
        wanted = grid.between(options.first_row or min(hint, grid.rows[-1]), options.last_row)
        if not len(wanted):
            fact = f"No row is left: the rows end at {grid.rows[-1]} and start at {grid.rows[0]}"
            raise InputError(
                Note(fact, "last_row" if options.last_row else "first_row", "to one of them")
            )
        shape = self.shape if len(wanted) == len(self.grid) else Shape.of(wanted)
        header = _header(grid.between(1, options.last_row), shape, options)
        if header.row == NO_HEADER:
            notes.append(Note("There is no header", "header_row", "if a row holds the names"))
        start = self.tables[number - 1].rows[-1] + 1 if number else 1
        if len(above := self.grid.between(start, header.top - 1)):
            notes.append(_skip_note("above the table", above, "header_row"))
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
    body = grid.between(header.first_row, options.last_row)
    if not len(body):
        raise InputError(f"There are no rows of data below the header in row {header.row}.")
    if len(body) < PREAMBLE_OUTWEIGHED * len(grid):
        shape = Shape.of(body)
    band = grid.between(header.top, header.first_row - 1)
    skipped = {"above the data": band.between(header.row + 1)}

    def skip(reason: str, positions: Indices) -> None:
        nonlocal body
        skipped[reason], body = body.take(positions), body.drop(positions)
        if not len(body):
            raise InputError("There are no rows of data, only comments or headers.")

    skip("a comment", comments(body, shape))
    skip("the header again", repeats(body, band, shape))
    if options.last_row is None:
        skip("below the table", footer(body, shape))
    else:
        skipped["below the table"] = grid.between(options.last_row + 1)
    if not options.keep_totals:
        skip("a total or other summary", summaries(body, shape, options))
    skipped = {reason: rows for reason, rows in skipped.items() if len(rows)}
    notes += [_skip_note(reason, rows, _SKIPS[reason]) for reason, rows in skipped.items()]
    body, labels = place_surplus_cells(body, header, shape, options, notes)
    first, last = body.rows[[0, -1]].tolist()
    decided = replace(options, header_row=header.row, first_row=first, last_row=last)
    return Layout(body, name_columns(body, labels, notes), labels, skipped, decided)


def _skip_note(reason: str, rows: Grid, option: str | None) -> Note:
    text = quoted(lines_of(rows, slice(1))[0].text)
    return Note(f"Skipped as {reason}: {rows_named(rows.rows)} ({text})", option, "to change that")
