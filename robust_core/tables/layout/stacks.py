"""Parting the tables that are stacked in one file or sheet."""

from functools import cache
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from robust_core.arrays import Indices
from robust_core.tables.grid import Grid, where
from robust_core.tables.layout.header import find_header, is_complete
from robust_core.tables.layout.numbered import is_numbered_header
from robust_core.tables.layout.shapes import Shape, lines_of
from robust_core.tables.options import ReadOptions

NEAR_ROWS = 12  # on each side of a row, to judge it by
TITLE_ROWS = 3  # may lie between a gap and a header
MAX_BREAKS = 5_000  # more gaps, or rows without a value, are part of the data and part nothing
MAX_METADATA_ROWS = 100
FEWEST_ROWS = 3
_NOT_OF_NUMBERS = bytes(set(range(256)) - set(b"0123456789+-.$"))


def stacked_tables(grid: Grid, shape: Shape) -> list[Grid]:
    """The grid's tables from top to bottom, without the blocks of metadata between them."""
    if not shape.value_columns:
        return [grid]
    gaps = gaps_in(grid)
    cuts, search, positions = [0], _Search(grid, gaps), _possible_headers(grid, shape, gaps)
    near_breaks, seen = {*gaps.tolist(), *(positions + 1).tolist()}, set[tuple[str, ...]]()
    for at, line in zip(positions.tolist(), lines_of(grid, positions), strict=True):
        # Among the data, the same words need no second look.
        words = tuple(line.cells[i] for i in shape.value_columns)
        if len(line.filled) < 2 or (words in seen and at not in near_breaks):
            continue
        seen.add(words)
        worded = not (shape.is_data(line) or shape.has_known_labels(line))
        likely = at > cuts[-1] and (worded or is_numbered_header(line, shape.sample, shape))
        if likely and (top := search.top_of_table(at, cuts[-1])):
            cuts.append(top)
    if len(cuts) == 1:
        return [grid]
    *parts, last = (grid.take(np.arange(*ends)) for ends in pairwise([*cuts, len(grid)]))
    longest = max(map(len, (*parts, last)))
    return [part for part in parts if not _is_metadata(part, len(part) == longest)] + [last]


def gaps_in(grid: Grid) -> Indices:
    """The positions of the rows that follow an empty one. A double-spaced file has none."""
    gaps = np.flatnonzero(np.diff(grid.rows) > 1) + 1
    return gaps if len(gaps) < min(len(grid) - 1, MAX_BREAKS) else gaps[:0]


def _possible_headers(grid: Grid, shape: Shape, gaps: Indices) -> Indices:
    """The few rows worth a look: those without a value, and those just after one or a gap."""
    wordy = grid.rows_starting(shape.value_columns, _NOT_OF_NUMBERS)
    wordy = wordy if len(wordy) < MAX_BREAKS else wordy[:1]
    after_gaps = gaps[:, None] + np.arange(TITLE_ROWS + 1)
    (first,) = lines_of(grid, slice(1))
    if first.written[0] and is_numbered_header(first, shape.sample, shape):  # "land,2019,2020"
        wordy = np.append(wordy, where(pc.equal(grid.cells[0], first.written[0]))[:MAX_BREAKS])
    positions = np.unique(np.concatenate([wordy, wordy + 1, after_gaps.ravel()]))
    return positions[positions < len(grid) - 1]


class _Search:
    def __init__(self, grid: Grid, gaps: Indices) -> None:
        self.grid, self.gaps = grid, set(gaps.tolist())
        self.header = cache(self._header)

    def top_of_table(self, at: int, start: int) -> int | None:
        """If the row at `at` heads another table than that at `start`, where the new one begins."""
        end = next((i for i in range(at + 2, at + NEAR_ROWS) if i in self.gaps), at + NEAR_ROWS)
        above = lines_of(self.grid, slice(max(at - NEAR_ROWS, start), at))
        line, *below = lines_of(self.grid, slice(at, end))
        before, after = Shape.of_lines(above), Shape.of_lines(below)
        words = after.misfits(line)
        distinct = len({word for word in words if word[0] not in "<>"}) > len(words) / 2
        numbered = is_numbered_header(line, below, after)
        if not (numbered or (distinct and after.is_heading(line) and not after.values(line))):
            return None
        top, titled = at, False
        while above and top not in self.gaps and not before.is_data(above[-1]):
            top, titled = top - 1, not before.is_wide(above.pop()) or titled
        if top == start:
            return None
        # Under the same columns, a few words may be just another row of data.
        same_width = before.kinds == after.kinds or line.filled == before.core == after.core
        alike = same_width and before.label_columns == after.label_columns
        header, first = self.header(start, min(top, start + MAX_METADATA_ROWS)), min(after.core)
        familiar = line.cells[first] == header[first]
        if titled or top in self.gaps:
            stray = alike and len(words) == 1 and after.has_usual_labels(line)
            return top if familiar or not stray else None
        follows_data = sum(map(before.is_plain, above[-FEWEST_ROWS:])) == FEWEST_ROWS
        joined = lines_of(self.grid, slice(top, top + 1))[0].cells == header  # one table
        named = (numbered or is_complete(line, after)) and (familiar or not alike)
        return top if follows_data and named and not joined else None

    def _header(self, start: int, end: int) -> list[str]:
        head = self.grid.take(np.arange(start, end))
        row = find_header(head, Shape.of(head), ReadOptions()).top
        return lines_of(head.between(row), slice(1))[0].cells


def _is_metadata(part: Grid, longest: bool) -> bool:
    """Whether a block above a table holds titles and settings, and is no table itself."""
    if len(part) > MAX_METADATA_ROWS:
        return False
    lines = lines_of(part, slice(None))
    shape = Shape.of_lines(lines)
    data = [i for i, line in enumerate(lines) if shape.is_plain(line)]
    several = len(shape.value_columns) > 1  # settings have one value each
    if len(data) < FEWEST_ROWS - several:
        return True
    first, *rest = lines[data[0] :]
    headed = any(map(shape.is_heading, lines[: data[0]])) or is_numbered_header(first, rest, shape)
    return not (headed or (longest and several))
