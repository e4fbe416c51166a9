"""The rows among and below the data that are not data: comments, repeated headers and footers."""

import re

import numpy as np
import pyarrow.compute as pc

from robust_core.arrays import Indices
from robust_core.tables.grid import BLANKS, Grid, pick_cells, where
from robust_core.tables.layout.shapes import Line, Shape, lines_of
from robust_core.tables.layout.stacks import gaps_in
from robust_core.tables.values.cells import Kind

MAX_FOOTER_ROWS = 100
HEAD_ROWS = 20
LONGEST_RULE = 200
_RULE = re.compile(r"[-=_+|: ]*(?:[-=_]{2}|:-)[-=_+|: ]*|```\w*")
_NOTE_MARK = re.compile(r"[#*†©_`(\[]|(?:source|note)s?$|end of |.*(?::|\.$)", re.IGNORECASE)


def empty_rows(grid: Grid) -> Indices:
    """The positions of the rows with nothing in them."""
    positions = grid.rows_starting(range(grid.width), bytes(c.encode()[0] for c in BLANKS))
    for column in grid.cells.columns:
        if len(positions) and (cells := pick_cells(column, positions)).null_count < len(cells):
            written = pc.not_equal(pc.utf8_trim(cells, BLANKS), "")
            positions = np.delete(positions, where(written))
    return positions


def rules(grid: Grid) -> list[int]:
    """The lines drawn around a header or a table. Among the data, dashes mean "missing"."""
    head = lines_of(grid, slice(HEAD_ROWS))
    return [
        at
        for at, line in enumerate(head)
        if _is_rule(line) and (not at or Kind.NUMBER not in head[at - 1].kinds)
    ]


def _is_rule(line: Line) -> bool:
    return _RULE.fullmatch(line.text[:LONGEST_RULE]) is not None


def comments(body: Grid, shape: Shape) -> Indices:
    """The rows that start with #, unless labels such as "#12" do."""
    if all(line.cells[0].startswith("#") for line in shape.sample[1:-1] or shape.sample):
        return np.empty(0, int)
    hashed = body.rows_starting([0], b"# ")
    hashed = hashed[where(pc.match_substring_regex(pick_cells(body.cells[0], hashed), "^ *#"))]
    return hashed[np.array([_is_comment(line, shape) for line in lines_of(body, hashed)], bool)]


def _is_comment(line: Line, shape: Shape) -> bool:
    filled = shape.values(line) if shape.value_columns else line.filled >= shape.core
    return line.kinds[0] is Kind.WORD and not (shape.is_wide(line) and filled)


def repeats(body: Grid, header: Grid, shape: Shape) -> Indices:
    """The header's rows where joined files have them again."""
    lines = lines_of(header, slice(HEAD_ROWS))
    lines[1:] = filter(shape.is_heading, lines[1:])
    found = [_copies(body, line) for line in lines if len(line.filled) > 1]
    return np.unique(np.concatenate([np.empty(0, int), *found]))


def _copies(body: Grid, line: Line) -> Indices:
    last = max(line.filled)  # the first name may follow a byte-order mark in one file only
    positions = body.rows_starting([last], line.written[last].encode()[:1])
    for column in line.filled:
        if len(positions):
            cells = pc.utf8_trim(pick_cells(body.cells[column], positions), BLANKS + "\ufeff")
            positions = positions[where(pc.equal(cells, line.cells[column]))]
    return positions


def footer(body: Grid, shape: Shape) -> Indices:
    """The sources, notes and small side tables below the data."""
    if not shape.value_columns:
        return np.empty(0, int)
    start = max(len(body) - MAX_FOOTER_ROWS, 0)
    tail = lines_of(body, slice(start, None))
    gaps = [at - start for at in gaps_in(body).tolist() if at > start]
    end = len(tail)
    while True:
        block = tail[max((at for at in gaps if at < end), default=end) : end]
        if 0 < len(block) < len(body) / 2 and _is_apart(block, shape):
            end -= len(block)
        elif (first := _first_remark(tail[:end], shape, body.ragged)) < end:
            end = first
        else:
            return np.arange(start + end, len(body))


def _first_remark(lines: list[Line], shape: Shape, ragged: frozenset[int]) -> int:
    """Where prose begins among the last lines, which hold none of the table's values."""
    start = len(lines)
    while start > 1 and not _has_record(lines[start - 1], shape):
        start -= 1
    for at, line in enumerate(lines[start:], start):
        lone = line.filled == {0} and len(shape.core) > 1
        if _is_marked(line, shape) or (_is_rule(line) and lone):
            return at
        if not _has_label(line, shape) or (lone and line.row in ragged):
            return start  # with no mark where it begins, lone words above it belong to it
    return len(lines)


def _has_record(line: Line, shape: Shape) -> bool:
    """Whether the line has a category, a date or values of the table's, even if missing ones."""
    first, values = min(line.filled), shape.values(line)
    keyed = first in shape.value_columns and line.kinds[first] is shape.kinds[first]
    absent = any(line.kinds[i] is Kind.MISSING for i in shape.value_columns)
    if keyed or shape.has_known_labels(line) or (absent and shape.is_wide(line)):
        return True
    if _is_marked(line, shape):
        return values > max(len(shape.misfits(line)), len(shape.value_columns) / 2)
    return values > 0


def _is_marked(line: Line, shape: Shape) -> bool:
    """Whether the line starts as a note does, and labels such as "Acme Inc." or "10:30" don't."""
    first = min(line.filled)
    labels = shape.others(line, first)
    marked = sum(_NOTE_MARK.match(label) is not None for label in labels)
    return _NOTE_MARK.match(line.cells[first]) is not None and marked <= len(labels) / 10


def _has_label(line: Line, shape: Shape) -> bool:
    """Whether a line without values may still be a row: a label, or a word such as "pending"."""
    first = min(line.filled)
    if first not in shape.label_columns:
        return (
            line.filled == shape.core
            and len(set(shape.misfits(line))) == 1
            and " " not in line.cells[first]
        )
    longest = max((len(label.split()) for label in shape.others(line, first)), default=0)
    words = line.cells[first].split()
    name = len(words) <= longest + 1 or 2 * sum(word[0].isupper() for word in words) > len(words)
    return name and max(line.filled) <= max(shape.core) + 1


def _is_apart(block: list[Line], shape: Shape) -> bool:
    """Whether the rows after an empty one are something else than more of the table."""
    first = block[0]
    other_table = len(set(shape.misfits(first))) > 1 and not shape.values(first)
    # "Rows exported, 150" has a number, but it is a label and a value, and narrower than the data.
    narrow = all(
        (line.filled < shape.core or line.cells[0] in shape.misfits(line))
        and (len(line.filled) == 2 or not shape.is_data(line))
        for line in block
    )
    worded = first.kinds[min(first.filled)] is Kind.WORD
    return (other_table or (narrow and worded)) and not shape.has_known_labels(first)
