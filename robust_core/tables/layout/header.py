"""Finding the header among titles, group names and units."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from robust_core.errors import InputError
from robust_core.tables.grid import Grid
from robust_core.tables.layout.shapes import Line, Shape
from robust_core.tables.options import NO_HEADER, WHITESPACE, ReadOptions
from robust_core.tables.values.cells import Kind

MAX_HEAD_ROWS = 1_000
MAX_HEAD_CELLS = 100_000
MAX_METADATA_ROWS = 50
YEARS = range(1800, 2200)
_UNIT = re.compile(
    r"[(\[{].*[)\]}]|\d+[sdn]|.*[%‰°€$£=²³].*|\w{1,4}/\w{1,4}|in \S+|-+|deg ?[cfk]?|"
    r"[kcmµμun]?[gmlsvawj]|[kmgh]?(?:hz|pa|wh|bar)|[cfhktnd]|"
    r"lbs?|oz|ft|in|mi|mph|psi|rpm|pp[mb]|ha|min|sec|hrs?|yrs?|"
    r"(?:second|minute|hour|day|year|unit|metre|meter|dollar|euro)s|eur|usd|gbp|percent|pcs",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Header:
    """Where the header is, and what it says."""

    row: int  # NO_HEADER if there is none
    labels: list[str]
    first_row: int  # of the data


def find_header(grid: Grid, shape: Shape, options: ReadOptions) -> Header:
    """The header at the `header_row` of the options, or else wherever it is."""
    given = options.header_row
    if given:
        grid = grid.between(given - 1)  # the row above may name groups of columns
        if given not in grid.rows[:2]:
            raise InputError(f"header_row is {given}, but there is nothing in that row.")
    count = max(2 * MAX_METADATA_ROWS, min(MAX_HEAD_ROWS, MAX_HEAD_CELLS // grid.width))
    head = Line.all_of(grid.take(np.arange(min(count, len(grid)))))
    start = _first_data(head, shape)
    at = int(head[0].row < given) if given else _header_position(head, start, shape, options)
    if at is not None and given != NO_HEADER:
        return _header_at(head, at, start, shape)
    while start and _opens_data(head[start - 1], shape):
        start -= 1
    return Header(NO_HEADER, [""] * grid.width, head[start].row)


def _header_at(head: list[Line], at: int, start: int, shape: Shape) -> Header:
    """Between the header and the first plain row, only units and prose are not data."""
    header = head[at]
    data = (
        line.row
        for i, line in enumerate(head[at + 1 :], at + 1)
        if i >= start or not (_are_units(line, header, shape) or shape.is_remark(line))
    )
    first, *others = _with_groups(header, head[at - 1], shape) if at else header.cells
    uncommented = re.sub(r"^#\s*(?=\w)", "", first)
    return Header(header.row, [uncommented, *others], next(data, head[-1].row + 1))


def _opens_data(line: Line, shape: Shape) -> bool:
    """Whether a line just above plain data, in a file without a header, is data too."""
    return shape.is_wide(line) or shape.values(line) > 0 or shape.has_known_label(line)


def _first_data(head: list[Line], shape: Shape) -> int:
    """The position of the first row of data, past metadata such as "Samples, 150"."""
    start = next((i for i, line in enumerate(head) if shape.is_data(line)), None)
    if start is None:
        return 0
    for at in range(start + 1, min(start + MAX_METADATA_ROWS, len(head) - 1)):
        if _ends_metadata(head, at, shape):
            start = at + 1
    return start


def _ends_metadata(head: list[Line], at: int, shape: Shape) -> bool:
    """Whether the line is the real header, and not a row of stray words or a second table's."""
    line, above = head[at], head[:at]
    if not (shape.is_heading(line) and shape.is_data(head[at + 1])):
        return False
    if shape.has_known_label(line) or any(line.cells == earlier.cells for earlier in above):
        return False
    if all(len(other.filled) < len(line.filled) for other in above):
        return True
    if shape.values(line):
        return False
    data_above = sum(map(shape.is_data, above))
    if line.row > above[-1].row + 1:
        return 2 * data_above < len(head) - at
    return 2 * data_above < at - 1 and not shape.is_heading(above[-data_above - 1])


def _header_position(
    head: list[Line], start: int, shape: Shape, options: ReadOptions
) -> int | None:
    """The last row of names above the data that does not itself belong under another."""
    if not shape.value_columns:
        return next((i for i, line in enumerate(head) if shape.is_wide(line)), 0)
    headings = [i for i in range(start) if _may_be_header(head[i], shape)]
    complete = bool(headings) and len(shape.core - head[headings[-1]].filled) <= 1
    if not complete and _is_numeric_header(head[start], head[start + 1 :], shape):
        return start
    if not headings:
        return 0 if start == 0 and shape.is_heading(head[0]) else None
    at = headings.pop()
    while headings and _belongs_under(head[at], head[headings[-1]], shape):
        at = headings.pop()
    if headings == [0] and at == 1 and options.separator != WHITESPACE:
        return 0 if _is_stray_under(head[1], head[0], shape) else at
    worded = shape.values(head[at]) < shape.misfits(head[at])
    return at if headings or worded or _is_numeric_header(head[at], head[at + 1 :], shape) else None


def _may_be_header(line: Line, shape: Shape) -> bool:
    """A row with a known category and a stray word or two is data."""
    return shape.is_heading(line) and (shape.misfits(line) > 2 or not shape.has_known_label(line))


def _is_stray_under(line: Line, above: Line, shape: Shape) -> bool:
    """As "Ada,pending" is under "name,kg": with one column of values, one word looks a header."""
    names = " " not in "".join(above.cells) and line.row == above.row + 1
    return names and len(shape.value_columns) == 1 < len(shape.core)


def _belongs_under(line: Line, above: Line, shape: Shape) -> bool:
    """Whether `above` is the header, and `line` its units or an early row with stray words."""
    prose = any(cell.endswith(":") for cell in above.cells) or above.cells[0].startswith("# ")
    apart = line.row > above.row + 1 or shape.values(above) > shape.values(line)
    if prose or apart or _overhangs(above, line, shape):
        return False
    fitting = shape.values(line) > 0 and (not shape.values(above) or line.kinds == above.kinds)
    return line.filled & shape.core <= above.filled and (fitting or _are_units(line, above, shape))


def _overhangs(above: Line, line: Line, shape: Shape) -> bool:
    """Whether `above` has more pieces than there are columns, as a sentence has."""
    return len(above.filled) > len(shape.core | line.filled) + 1


def _are_units(line: Line, header: Line, shape: Shape) -> bool:
    """Units look like units, repeat themselves, or skip columns that the header names."""
    cells = [cell for cell in line.cells if cell]
    if not shape.misfits(line) or shape.values(line) or shape.has_known_label(line):
        return False
    units = sum(_UNIT.fullmatch(cell) is not None for cell in cells)
    recognised = units > len(cells) / 2 or units == len(cells) / 2 > 1
    names = [cell for cell in header.cells if cell]
    repeats = len(cells) - len(set(cells)) > len(names) - len(set(names))
    return recognised or repeats or line.filled < header.filled


def _is_numeric_header(line: Line, below: list[Line], shape: Shape) -> bool:
    """Whether a row of numbers names the columns: years, wavelengths, or 0, 1, 2."""
    columns = [i for i in shape.value_columns if re.fullmatch(r"\d+(\.\d+)?", line.cells[i])]
    below = below[:MAX_METADATA_ROWS]
    if Kind.WORD in shape.kinds and line.cells == [str(i) for i in range(len(line.cells))]:
        return True
    if not columns or len(below) < 2:
        return False
    numbers = [float(line.cells[i]) for i in columns]
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    unlike = sum(_unlike(line.cells[i], [other.cells[i] for other in below]) for i in columns)
    years = all(number in YEARS for number in numbers) and 0 not in steps
    counted = len(steps) == 1 and min(steps) > 0 and len(numbers) > 2
    first = min(shape.core)
    corner = shape.misfits(line) or (not line.cells[first] and all(b.cells[first] for b in below))
    if years and len(numbers) > 1 and len(steps) == 1:
        # Unless the columns hold years themselves, such as a start and an end.
        return not all(
            b.cells[i].isdecimal() and int(b.cells[i]) in YEARS for b in below for i in columns
        )
    return bool(corner or counted or (years and first not in columns)) and unlike == len(columns)


def _unlike(number: str, cells: list[str]) -> bool:
    """Whether a number differs from the cells below it, in size or in having decimals."""
    others = [float(cell) for cell in cells if re.fullmatch(r"-?\d*\.?\d+", cell)]
    if not others or (number.isdigit() and not any(cell.lstrip("-").isdigit() for cell in cells)):
        return True
    margin = (max(others) - min(others)) / 2
    return not min(others) - margin <= float(number) <= max(others) + margin


def _with_groups(header: Line, above: Line, shape: Shape) -> list[str]:
    """Complete blank or repeated names with the group names in the row above."""
    if above.row != header.row - 1 or above.filled <= {0} or _overhangs(above, header, shape):
        return header.cells
    groups: Iterable[str] = accumulate(above.cells, lambda group, cell: cell or group)
    return [
        f"{group} {cell}".strip() if cell and header.cells.count(cell) > 1 else cell or own
        for cell, own, group in zip(header.cells, above.cells, groups, strict=True)
    ]
