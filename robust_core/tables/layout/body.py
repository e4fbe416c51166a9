"""Clearing the data of what is not data: empty rows, comments, repeated headers and footers."""

import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from robust_core.arrays import Indices
from robust_core.tables.grid import BLANKS, Grid
from robust_core.tables.layout.shapes import Line, Shape
from robust_core.tables.values.cells import Kind
from robust_core.wording import quoted, rows_named

MAX_FOOTER_ROWS = 100
RULED_ROWS = 20
LONGEST_RULE = 200
_RULE = re.compile(r"[-=_+|: ]*(?:[-=_]{2}|:-)[-=_+|: ]*|```\w*")


def empty_rows(grid: Grid) -> Indices:
    """The positions of the rows with nothing in them."""
    return grid.rows_where(((column, _is_blank) for column in range(grid.width)), empty=True)


def _is_blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.equal(pc.binary_length(pc.utf8_trim(cells, BLANKS)), 0)


def drop_rules(grid: Grid) -> Grid:
    """Drop the lines drawn around a header or a table. Among the data, dashes mean "missing"."""
    head = Line.all_of(grid.take(np.arange(min(RULED_ROWS, len(grid)))))
    drawn = [
        at
        for at, line in enumerate(head)
        if _is_rule(line) and (not at or Kind.NUMBER not in head[at - 1].kinds)
    ]
    return grid.drop(drawn)


def _is_rule(line: Line) -> bool:
    return _RULE.fullmatch(line.text[:LONGEST_RULE]) is not None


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


def _equals(text: str, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.equal(pc.ascii_trim_whitespace(cells), text)


def _drop(body: Grid, positions: Indices, what: str, notes: list[str]) -> Grid:
    if len(positions):
        notes.append(f"{what}: {rows_named(body.rows[positions])}.")
    return body.drop(positions)


def drop_footer(body: Grid, shape: Shape, notes: list[str]) -> Grid:
    """Drop the sources, notes and small side tables below the data."""
    tail = Line.all_of(body.take(np.arange(max(len(body) - MAX_FOOTER_ROWS, 0), len(body))))
    end = len(tail)
    gaps = [i for i in range(1, end) if tail[i].row > tail[i - 1].row + 1]
    if len(gaps) == end - 1:
        gaps = []  # in a double-spaced file an empty row sets nothing apart
    while end > 1 and shape.value_columns:
        block = tail[max((i for i in gaps if i < end), default=end) : end]
        if _is_footnote(tail[end - 1], shape, cut_short=tail[end - 1].row in body.ragged):
            end -= 1
        elif 0 < len(block) < len(body) / 2 and _is_apart(block, shape):
            end -= len(block)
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


def _is_footnote(line: Line, shape: Shape, cut_short: bool) -> bool:
    """Prose, a drawn line, or a lone word without the separators that a row of data would have."""
    lone = line.filled == {0} and len(shape.core) > 1 and not shape.has_known_label(line)
    word = cut_short and line.kinds[0] is Kind.WORD
    return shape.is_remark(line) or (lone and (word or _is_rule(line)))


def _is_apart(block: list[Line], shape: Shape) -> bool:
    """Whether the rows after an empty one are something else than more of the table."""
    first = block[0]
    new_table = shape.misfits(first) > 1 and not shape.values(first)
    # "Rows exported, 150" has a number, but it is a label and a value, and narrower than the data.
    narrow = all(
        line.filled < shape.core and (len(line.filled) == 2 or not shape.is_data(line))
        for line in block
    )
    worded = first.kinds[min(first.filled)] is Kind.WORD
    return (new_table or (narrow and worded)) and not shape.has_known_label(first)
