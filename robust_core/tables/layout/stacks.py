"""Parting the tables that are stacked in one file or sheet."""

from itertools import pairwise

import numpy as np

from robust_core.arrays import Indices
from robust_core.tables.grid import Grid
from robust_core.tables.layout.header import is_complete
from robust_core.tables.layout.numbered import is_numbered_header
from robust_core.tables.layout.shapes import Shape, lines_of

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
    cuts, seen, gaps = [0], set[tuple[str, ...]](), gaps_in(grid)
    positions, after_gap = _possible_headers(grid, shape, gaps), set(gaps.tolist())
    for at, line in zip(positions.tolist(), lines_of(grid, positions), strict=True):
        data = shape.is_data(line) and not is_numbered_header(line, shape.sample, shape)
        if len(line.filled) > 1 and not data and not shape.has_known_labels(line):
            repeated = tuple(line.cells) in seen
            if at > cuts[-1] and (top := _top_of_table(grid, at, cuts[-1], after_gap, repeated)):
                cuts.append(top)
            seen.add(tuple(line.cells))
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
    positions = np.unique(np.concatenate([[0], wordy, wordy + 1, after_gaps.ravel()]))
    return positions[positions < len(grid) - 1]


def _top_of_table(grid: Grid, at: int, start: int, gaps: set[int], repeated: bool) -> int | None:
    """If the row at `at` is the header of another table than that at `start`, where it begins."""
    end = next((i for i in range(at + 2, at + NEAR_ROWS) if i in gaps), at + NEAR_ROWS)
    above = lines_of(grid, slice(max(at - NEAR_ROWS, start), at))
    line, *below = lines_of(grid, slice(at, end))
    before, after = Shape.of_lines(above), Shape.of_lines(below)
    words = after.misfits(line)
    worded = after.is_heading(line) and not after.values(line) and len(set(words)) > len(words) / 2
    if not (worded or is_numbered_header(line, below, after)):
        return None
    top, titled = at, False
    while above and top not in gaps and not before.is_data(above[-1]):
        top, titled = top - 1, not before.is_wide(above.pop()) or titled
    # Under the same columns, a label and a word or two may be just another row of data.
    alike = before.kinds == after.kinds
    stray = alike and after.has_usual_labels(line)
    if titled or top in gaps:
        is_new = repeated or not (stray and len(words) == 1)
    else:  # where joined files repeat their header, they are one table
        follows_data = sum(map(before.is_plain, above[-FEWEST_ROWS:])) == FEWEST_ROWS
        distinct = is_complete(line, after) and not stray and (len(words) > 1 or not alike)
        is_new = follows_data and distinct and not repeated
    return top if is_new and top > start else None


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
