"""A file's cells as text, before anything is known about headers or types.

Text files and workbooks both become a Grid, so every later step is written once. The cells live
in Arrow arrays: Python looks at samples to make decisions, and Arrow applies them to every row.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from robust_core.arrays import Indices, Mask
from robust_core.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_limit

Item = TypeVar("Item")
Result = TypeVar("Result")

# Whatever Python takes for white space, and the padding and end mark of old exports.
BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\x1a"
PARALLEL_CELLS = 200_000
MAX_THREADS = 8
SAMPLE_WINDOWS = 30
WINDOW_ROWS = 10
MAX_SLICES = 200  # up to here, slicing without a copy beats copying the rows wanted


def check_shape(rows: int, columns: int) -> None:
    """Refuse a table that is past the limits."""
    check_limit(columns, MAX_COLUMNS, "columns")
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(rows * columns, MAX_CELLS, "cells")


def spread(count: int) -> Indices:
    """A sample of `count` positions: short runs from first to last, or all if there are few."""
    if count <= SAMPLE_WINDOWS * WINDOW_ROWS:
        return np.arange(count)
    starts = np.linspace(0, count - WINDOW_ROWS, SAMPLE_WINDOWS).astype(np.int64)
    return (starts[:, None] + np.arange(WINDOW_ROWS)).ravel()


def pick(cells: pa.Table, positions: Indices) -> pa.Table:
    """The rows at `positions`, without copying when they form a few runs."""
    breaks = np.flatnonzero(np.diff(positions) != 1) + 1
    if len(breaks) > MAX_SLICES:
        return cells.take(positions)
    runs = np.split(positions, breaks)
    return pa.concat_tables(cells.slice(run[0] if len(run) else 0, len(run)) for run in runs)


def pick_cells(column: pa.ChunkedArray, positions: Indices) -> pa.ChunkedArray:
    """`pick` for a single column."""
    return pick(pa.table({"cells": column}), positions).column(0)


def as_arrow(cells: pd.Series) -> pa.ChunkedArray:
    """A pandas column in Arrow, with null for a missing cell."""
    return pa.table({"cells": cells}).column(0)


def mentions(column: pa.ChunkedArray, words: Sequence[bytes]) -> bool:
    """Whether any cell may hold one of the `words`; many times faster than asking which."""
    texts = (characters(chunk) for chunk in column.chunks)
    # Looking for a single byte is faster again, and often settles it.
    return any(
        all(byte in text for byte in word) and word in text for text in texts for word in words
    )


def characters(cells: pa.Array) -> bytes:
    """All the cells' bytes in a row. Those of a slice include its parent's."""
    return bytes(cells.buffers()[2] or b"")


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], cells: int) -> list[Result]:
    """`work` on each item, in threads if they hold enough `cells`. Arrow lets them run at once."""
    if cells < PARALLEL_CELLS:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as threads:
        return list(threads.map(work, items))


def where(flags: pa.Array | pa.ChunkedArray) -> Indices:
    """The positions at which a test of cells holds."""
    return np.flatnonzero(pc.fill_null(flags, False).to_numpy(zero_copy_only=False))


@dataclass(frozen=True)
class Grid:
    """Cells as text, null where empty, with each row's number in the file."""

    cells: pa.Table
    rows: Indices
    usual_width: int
    ragged: frozenset[int] = frozenset()  # the rows that had more or fewer cells than that

    @classmethod
    def of_columns(cls, columns: Sequence[pa.Array | pa.ChunkedArray], rows: Indices) -> "Grid":
        """A grid of ready-made columns."""
        names = [str(i) for i in range(len(columns))]
        return cls(pa.table(list(columns), names=names), rows, len(columns))

    @classmethod
    def of_lines(cls, lines: Mapping[int, Sequence[str]]) -> "Grid":
        """A grid of each row's cells by its number; short rows are padded."""
        width = max(map(len, lines.values()), default=0)
        check_shape(len(lines), width)
        columns = [
            pa.array([cell or None for cell in column], pa.string())
            for column in zip_longest(*lines.values())
        ] or [pa.nulls(len(lines), pa.string())]
        return cls.of_columns(columns, np.fromiter(lines, np.int64))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.cells.num_columns

    def take(self, positions: Indices) -> "Grid":
        """The rows at `positions`."""
        return replace(self, cells=pick(self.cells, positions), rows=self.rows[positions])

    def drop(self, positions: Indices | Sequence[int]) -> "Grid":
        """All but the rows at `positions`."""
        return self.take(np.delete(np.arange(len(self)), positions)) if len(positions) else self

    def between(self, first: int, last: int | None = None) -> "Grid":
        """The rows numbered from `first` to `last`, both included."""
        start = int(np.searchsorted(self.rows, first))
        stop = len(self) if last is None else int(np.searchsorted(self.rows, last, side="right"))
        return replace(self, cells=self.cells[start:stop], rows=self.rows[start:stop])

    def insert(self, lines: Mapping[int, Sequence[str]]) -> "Grid":
        """This grid with ragged `lines` put in their places, widened if they need it."""
        if not lines:
            return self
        added = Grid.of_lines(lines)
        cells = pa.concat_tables([self.cells, added.cells], promote_options="default")
        rows = np.concatenate([self.rows, added.rows])
        merged = Grid(cells, rows, self.usual_width, self.ragged | set(lines))
        return merged.take(np.argsort(rows, kind="stable"))

    def has_text(self, column: int) -> bool:
        """Whether anything but spaces is written in a column."""
        return pc.any(pc.invert(pc.utf8_is_space(self.cells[column]))).as_py() is True

    def lines(self) -> list[list[str]]:
        """Each row's cells in Python. Meant for a few rows."""
        columns = (column.to_pylist() for column in self.cells.columns)
        return [[cell or "" for cell in row] for row in zip(*columns, strict=True)]

    def rows_starting(self, columns: Iterable[int], initials: bytes) -> Indices:
        """The positions of the rows whose cells in all the `columns` start with one of the bytes.

        An empty cell starts with 0. This narrows a million rows to a few in milliseconds, since
        each column is looked at only in the rows that are left.
        """
        wanted = np.zeros(256, bool)
        wanted[list(initials)] = True
        first, *others = columns
        positions = np.flatnonzero(_starts(self.cells[first], wanted))
        for column in others:
            if len(positions):
                positions = positions[_starts(pick_cells(self.cells[column], positions), wanted)]
        return positions


def _starts(column: pa.ChunkedArray, wanted: Mask) -> Mask:
    found = [np.empty(0, bool)]
    for cells in filter(len, column.chunks):
        _, offsets, text = cells.buffers()
        ends = np.frombuffer(offsets, np.int32)[cells.offset :][: len(cells) + 1]
        initials = np.frombuffer(text or b"\0", np.uint8).take(ends[:-1], mode="clip")
        initials[ends[1:] == ends[:-1]] = 0
        found.append(wanted.take(initials))
    return np.concatenate(found)
