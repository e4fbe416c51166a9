"""Clearing the data of what is not data: empty rows, comments, repeated headers and footers."""

from functools import partial

import numpy as np
import pyarrow.compute as pc

from robust_core.tables.cells import Kind
from robust_core.tables.grid import Grid, Positions
from robust_core.tables.shapes import Line, Shape
from robust_core.tables.wording import quoted, rows_named

MAX_FOOTER_ROWS = 100
_NOTHING = r"^[\s\x00\x1a\x{a0}]*$"
_RULE = r"^\s*(?:[-=_+|: ]*(?:[-=_]{2}|:-)[-=_+|: ]*|```\w*)?\s*$"


def empty_rows(grid: Grid) -> Positions:
    """The positions of the rows with nothing in them."""
    return _rows_matching(grid, _NOTHING)


def drop_rules(grid: Grid) -> Grid:
    """Drop the lines drawn under a header or around a table; further in, dashes mean "missing"."""
    rules = _rows_matching(grid, _RULE)
    lines = Line.all_of(grid.take(rules))
    drawn = [len(line.filled) == 1 < grid.width for line in lines]
    first = next((i for i, at in enumerate(rules) if at > 0 and not drawn[i]), None)
    if first is not None:
        above = Line.all_of(grid.take(rules[first : first + 1] - 1))[0]
        drawn[first] = Kind.NUMBER not in above.kinds
    return grid.drop(rules[np.array(drawn, bool)])


def _rows_matching(grid: Grid, pattern: str) -> Positions:
    test = partial(pc.match_substring_regex, pattern=pattern)
    return grid.rows_where(((column, test) for column in range(grid.width)), empty=True)


def drop_interruptions(body: Grid, header: Line, shape: Shape, notes: list[str]) -> Grid:
    """Drop the comments, and the header where joined files repeat it."""
    hashed = body.rows_where([(0, partial(pc.starts_with, pattern="#"))], empty=False)
    if not all(cell.startswith("#") for cell in shape.column(0)[1:-1] or [""]):
        lines = Line.all_of(body.take(hashed))
        comments = hashed[np.array([_is_comment(line, shape) for line in lines], bool)]
        body = _drop(body, comments, "Comments are skipped", notes)
    if len(header.filled) > 1:
        tests = ((i, partial(_equals, header.cells[i])) for i in sorted(header.filled))
        repeats = body.rows_where(tests, empty=False)
        body = _drop(body, repeats, "Repeats of the header are skipped", notes)
    return body


def _is_comment(line: Line, shape: Shape) -> bool:
    return line.kinds[0] is Kind.WORD and not (shape.is_wide(line) and shape.values(line))


def _equals(text: str, cells: object) -> object:
    return pc.equal(pc.ascii_trim_whitespace(cells), text)


def _drop(body: Grid, positions: Positions, what: str, notes: list[str]) -> Grid:
    if len(positions):
        notes.append(f"{what}: {rows_named(body.rows[positions])}.")
    return body.drop(positions)


def drop_footer(body: Grid, shape: Shape, notes: list[str]) -> Grid:
    """Drop the sources, notes and small side tables below the data."""
    tail = Line.all_of(body.take(np.arange(max(len(body) - MAX_FOOTER_ROWS, 0), len(body))))
    end = len(tail)
    while end > 1 and shape.value_columns:
        gaps = (i for i in range(end - 1, 0, -1) if tail[i].row > tail[i - 1].row + 1)
        block = next(gaps, None)
        last = tail[end - 1]
        if shape.is_remark(last) or (last.row in body.ragged and _is_lone_word(last, shape)):
            end -= 1
        elif (
            block is not None and end - block < len(body) / 2 and _is_apart(tail[block:end], shape)
        ):
            end = block
        else:
            break
    footer = tail[end:]
    if not footer:
        return body
    notes.append(
        f"Below the table, {rows_named([line.row for line in footer])} "
        f"({quoted(footer[0].text)}) did not count as data; set last_row to read further."
    )
    return body.between(1, footer[0].row - 1)


def _is_lone_word(line: Line, shape: Shape) -> bool:
    lone = line.filled == {0} and line.kinds[0] is Kind.WORD
    return lone and len(shape.core) > 1 and not shape.has_known_label(line)


def _is_apart(block: list[Line], shape: Shape) -> bool:
    """Whether the rows after an empty one are something else than more of the table."""
    first = block[0]
    new_table = shape.misfits(first) > 1 and not shape.values(first)
    # "Rows exported, 150" has a number, but it is a label and a value, and narrower than the data.
    narrow = all(
        line.filled < shape.core and (len(line.filled) == 2 or not shape.is_data(line))
        for line in block
    )
    worded = first.kinds[min(first.filled)] is Kind.WORD and not shape.has_known_label(first)
    return new_table or (narrow and worded)
