"""Finding the header among titles, group names and units, and naming the columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from robust_core.tables.grid import Grid
from robust_core.tables.options import NO_HEADER, WHITESPACE, ReadOptions
from robust_core.tables.shapes import Line, Shape

MAX_HEAD_ROWS = 1_000
MAX_HEAD_CELLS = 100_000
MAX_METADATA_ROWS = 50
YEARS = range(1800, 2200)
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%‰°€$£=²³].*|\w{1,4}/\w{1,4}|in \S+|-+|deg ?[cfk]?|[kcmµμun]?[gmlsvawj]|"
    r"[kmgh]?(?:hz|pa|wh|bar)|[cfhktnd]|lbs?|oz|ft|in|mi|mph|psi|rpm|pp[mb]|ha|min|sec|hrs?|yrs?|"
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
    header_row = options.header_row
    if header_row:
        grid = grid.between(header_row - 1)  # the row above may name groups of columns
        if header_row not in grid.rows[:2]:
            raise ValueError(f"header_row is {header_row}, but there is nothing in that row.")
    count = max(2 * MAX_METADATA_ROWS, min(MAX_HEAD_ROWS, MAX_HEAD_CELLS // grid.width))
    head = Line.all_of(grid.take(np.arange(min(count, len(grid)))))
    start = _first_data(head, shape)
    if header_row:
        at: int | None = int(head[0].row < header_row)
    else:
        at = _header_position(head, start, shape, options.separator)
    if at is None or header_row == NO_HEADER:
        while start and _opens_data(head[start - 1], shape):
            start -= 1
        return Header(NO_HEADER, [""] * grid.width, head[start].row)
    below = at + 1
    while below < start and (
        _are_units(head[below], head[at], shape) or shape.is_remark(head[below])
    ):
        below += 1
    labels = _with_groups(head[at], head[at - 1]) if at else head[at].cells
    first_row = head[below].row if below < len(head) else head[-1].row + 1
    return Header(head[at].row, [re.sub(r"^#\s*(?=\w)", "", labels[0]), *labels[1:]], first_row)


def distinct_names(labels: list[str]) -> list[str]:
    """A name for each column: its position from 0 if it has none, numbered if it is taken."""
    given, names = set(labels), dict[str, None]()
    copies = Counter[str]()
    for position, label in enumerate(labels):
        stem = name = label or str(position)
        while name in names or (name != label and name in given):
            copies[stem] += 1
            name = f"{stem} ({copies[stem] + 1})"
        names[name] = None
    return list(names)


def tidy_label(label: str) -> str:
    """A header cell on one line, its accents composed so that a typed name matches it."""
    return unicodedata.normalize("NFC", " ".join(label.replace("\ufeff", "").split()))


def _opens_data(line: Line, shape: Shape) -> bool:
    """Whether a line just above plain data, in a file without a header, is data too."""
    return shape.is_wide(line) or shape.values(line) > 0 or shape.has_known_label(line)


def _first_data(head: list[Line], shape: Shape) -> int:
    """The position of the first row of data, past metadata such as "Samples, 150"."""
    start = next((i for i, line in enumerate(head) if shape.is_data(line)), None)
    if start is None:
        return 0
    for at in range(start + 1, min(start + MAX_METADATA_ROWS, len(head) - 1)):
        if (
            shape.is_heading(head[at])
            and shape.is_data(head[at + 1])
            and _ends_metadata(head, at, shape)
        ):
            start = at + 1
    return start


def _ends_metadata(head: list[Line], at: int, shape: Shape) -> bool:
    """Whether a row of words is the real header, and not a stray row or a second table's."""
    line, above = head[at], head[:at]
    if shape.has_known_label(line) or any(line.cells == earlier.cells for earlier in above):
        return False
    data_above = sum(shape.is_data(other) and other.filled >= shape.core for other in above)
    set_apart = line.row > above[-1].row + 1 and 2 * data_above < len(head) - at
    wider = all(len(other.filled) < len(line.filled) for other in above)
    return set_apart or wider or 2 * data_above < at - 1


def _header_position(
    head: list[Line], start: int, shape: Shape, separator: str | None
) -> int | None:
    if not shape.value_columns:
        return next((i for i, line in enumerate(head) if shape.is_wide(line)), 0)
    headings = [i for i in range(start) if shape.is_heading(head[i])]
    headings = [
        i for i in headings if shape.misfits(head[i]) > 2 or not shape.has_known_label(head[i])
    ]
    complete = bool(headings) and len(shape.core - head[headings[-1]].filled) <= 1
    if not complete and _is_numeric_header(head[start], head[start + 1 :], shape):
        return start
    if not headings:
        return 0 if start == 0 and shape.is_heading(head[0]) else None
    at = headings.pop()
    while headings and _belongs_under(head[at], head[headings[-1]], shape):
        at = headings.pop()
    if headings == [0] and at == 1 and len(shape.value_columns) == 1 < len(shape.core):
        # "name,kg" above "Ada,unknown": one stray word is all that makes the second a heading.
        names = separator != WHITESPACE and " " not in "".join(head[0].cells)
        return 0 if names and head[1].row == head[0].row + 1 else at
    plain = shape.values(head[at]) < shape.misfits(head[at]) or headings
    return at if plain or _is_numeric_header(head[at], head[at + 1 :], shape) else None


def _belongs_under(line: Line, above: Line, shape: Shape) -> bool:
    """Whether `above` is the header, and `line` its units or a first row with stray words."""
    prose = any(cell.endswith(":") for cell in above.cells) or above.cells[0].startswith("# ")
    apart = line.row > above.row + 1 or shape.values(above) > shape.values(line)
    if prose or apart or not line.filled & shape.core <= above.filled:
        return False
    if len(above.filled) > len(shape.core | line.filled) + 1:
        return (
            False  # a sentence that the separator has cut into more pieces than there are columns
        )
    fitting = shape.values(line) > 0 and not shape.values(above)
    return _are_units(line, above, shape) or fitting


def _are_units(line: Line, header: Line, shape: Shape) -> bool:
    """Units look like units, repeat themselves, or skip columns that the header names."""
    cells = [cell for cell in line.cells if cell]
    if not shape.misfits(line) or shape.values(line) or shape.has_known_label(line):
        return False
    recognised = 2 * sum(_UNIT.fullmatch(cell) is not None for cell in cells) > len(cells)
    names = [cell for cell in header.cells if cell]
    repeats = len(cells) - len(set(cells)) > len(names) - len(set(names))
    return recognised or repeats or line.filled < header.filled


def _is_numeric_header(line: Line, below: list[Line], shape: Shape) -> bool:
    """Whether a row of numbers names the columns: years, wavelengths, or 0, 1, 2."""
    columns = [i for i in shape.value_columns if re.fullmatch(r"\d+(\.\d+)?", line.cells[i])]
    below = below[:MAX_METADATA_ROWS]
    if not columns or len(below) < 2:
        return False
    numbers = [float(line.cells[i]) for i in columns]
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    unlike = sum(_unlike(line.cells[i], [other.cells[i] for other in below]) for i in columns)
    years = all(number in YEARS for number in numbers) and min(steps, default=1) > 0
    counted = len(steps) == 1 and min(steps) > 0 and len(numbers) > 2
    first = min(shape.core)
    corner = shape.misfits(line) or (not line.cells[first] and all(b.cells[first] for b in below))
    if years and len(numbers) > 1 and len(steps) == 1:
        return True
    return bool(corner or counted or (years and first not in columns)) and unlike == len(columns)


def _unlike(number: str, cells: list[str]) -> bool:
    """Whether a number differs from the cells below it, in size or in having decimals."""
    others = [float(cell) for cell in cells if re.fullmatch(r"-?\d*\.?\d+", cell)]
    if not others or (number.isdigit() and not any(cell.lstrip("-").isdigit() for cell in cells)):
        return True
    margin = (max(others) - min(others)) / 2
    return not min(others) - margin <= float(number) <= max(others) + margin


def _with_groups(header: Line, above: Line) -> list[str]:
    """Complete blank or repeated names with the group names in the row above."""
    if above.row != header.row - 1 or above.filled <= {0}:
        return header.cells
    groups: Iterable[str] = accumulate(above.cells, lambda group, cell: cell or group)
    return [
        f"{group} {cell}".strip() if cell and header.cells.count(cell) > 1 else cell or own
        for cell, own, group in zip(header.cells, above.cells, groups, strict=True)
    ]
