"""Finding the header: a band of rows above the data, of which one holds the names.

The band's other rows group the names, or describe them with units, formats or sentences.
"""

import re
from dataclasses import dataclass

from robust_core.errors import InputError
from robust_core.tables.grid import Grid
from robust_core.tables.layout.names import labels_from
from robust_core.tables.layout.numbered import is_numbered_header
from robust_core.tables.layout.shapes import Line, Shape, lines_of
from robust_core.tables.notes import Note
from robust_core.tables.options import NO_HEADER, WHITESPACE, ReadOptions

MIN_HEAD_ROWS, MAX_HEAD_ROWS = 100, 1_000
MAX_HEAD_CELLS = 100_000
MAX_NAMING_ROWS = 3  # a deeper header is metadata on each column, and adds nothing to the names
MOST_NAMED = 0.75  # of the columns have a name of their own, in a row that outranks another
WORDIER = 2  # a description has this many times the letters of a name
_UNIT = re.compile(
    r"[(\[{].*[)\]}]|\d+[sdn]|.*[%‰°€$£=²³].*|\w+/\S+|in \S+|-+|deg ?[cfk]?|"
    r"[kcmµμun]?[gmlsvawj]|[kmgh]?(?:hz|pa|wh|bar)|[cfhktnd]|"
    r"lbs?|oz|ft|in|mi|mph|psi|rpm|pp[mb]|ha|min|sec|hrs?|yrs?|eur|usd|gbp|percent|pcs|"
    r"(?:second|minute|hour|day|year|unit|metre|meter|dollar|euro|volt)s|"
    r"text|str(?:ing)?|number|numeric|int(?:eger)?|float|double",
    re.IGNORECASE,
)
_STATUS = re.compile(r"[<>≤≥]|(?:pending|tb[acd]|err|error|fail|failed)$", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """Where the header is, and what it says."""

    row: int  # NO_HEADER if there is none
    labels: list[str]
    first_row: int  # of the data

    @property
    def top(self) -> int:
        """The table's first row."""
        return self.row or self.first_row


def find_header(grid: Grid, shape: Shape, options: ReadOptions) -> Header:
    """The header at the `header_row` of the options, or else wherever it is."""
    given = options.header_row
    if given:
        grid = grid.between(given - 1)  # the row above may name groups of columns
        if given not in grid.rows[:2]:
            fact = f"The header cannot be in row {given}: there is nothing in that row"
            raise InputError(Note(fact, "header_row", "to another"))
    count = max(MIN_HEAD_ROWS, min(MAX_HEAD_ROWS, MAX_HEAD_CELLS // grid.width))
    head = _Head(lines_of(grid, slice(count)), shape, options.separator == WHITESPACE)
    at = int(grid.rows[0] < given) if given else head.find_names()
    if at is None or given == NO_HEADER:
        return Header(NO_HEADER, [""] * grid.width, head.first_row_without_header())
    return head.header_at(at)


def is_complete(line: Line, shape: Shape) -> bool:
    """Whether the line has a name of its own for each column, but perhaps the first."""
    names = [line.cells[i] for i in sorted(shape.core) if line.cells[i] or i > min(shape.core)]
    return all(names) and len(set(names)) == len(names) and shape.is_heading(line)


@dataclass(frozen=True)
class _Head:
    """The first lines of a table. Its methods take and return positions among them."""

    lines: list[Line]
    shape: Shape
    spaced: bool  # the separator is the space, so any sentence looks like a row of names

    def find_names(self) -> int | None:
        """Take the last complete row above the data, and climb while the rows above outrank it."""
        lines, shape = self.lines, self.shape
        if not shape.value_columns:
            return next((i for i, line in enumerate(lines) if shape.is_wide(line)), 0)
        start = self._first_plain_row()
        band = self._last_band(start)
        complete = [i for i in band if is_complete(lines[i], shape)]
        for at in reversed(range(max(band, default=0), start + 1)):
            under_names = complete and complete[-1] != at and self._touch(complete[-1], at)
            if not under_names and is_numbered_header(lines[at], lines[at + 1 :], shape):
                return at
        if not complete:
            return max(band, key=lambda i: _count_names(lines[i]), default=None)
        at = complete[-1]
        for above in reversed(band):
            if above < at and self._outranks(lines[above], lines[at]):
                at = above
        return at

    def header_at(self, at: int) -> Header:
        """The header whose names are in this line."""
        lines, names, end = self.lines, self.lines[at], self._band_end(at)
        above = [line for line in lines[:at][-1:] if self._touch(at - 1, at)]
        groups = [
            line
            for line in above
            if len(line.filled - {0}) > 1 and not self._overhangs(line, names)
        ]
        below = [line for line in lines[at + 1 : end] if not line.has_value]
        # In columns of fixed width, a long name wraps onto the next line.
        wrapped = [
            line
            for line in below
            if self.spaced and self.shape.is_wide(line) and not _are_units(line)
        ]
        parts = below if end - at <= MAX_NAMING_ROWS and not self.spaced else []
        first_row = lines[end].row if end < len(lines) else lines[-1].row + 1
        return Header(names.row, labels_from(groups, [names, *wrapped], parts), first_row)

    def first_row_without_header(self) -> int:
        """The number of the first row of data, in a table that has no names."""
        start = self._first_plain_row()
        while start and self.shape.is_wide(self.lines[start - 1]):
            start -= 1
        return self.lines[start].row

    def _first_plain_row(self) -> int:
        """The first with no stray word that reaches the table's last column, as metadata won't."""
        shape = self.shape
        first = next((i for i, line in enumerate(self.lines) if shape.is_data(line)), 0)
        near = enumerate(self.lines[first : first + MIN_HEAD_ROWS], first)
        plain = (
            i for i, line in near if shape.is_plain(line) and max(line.filled) >= max(shape.core)
        )
        return next(plain, first)

    def _last_band(self, start: int) -> list[int]:
        """The rows of words above `start` that no gap parts from the last that is not units."""
        shape = self.shape
        # Half words and half numbers, at the top of a file, is a row of data with stray cells.
        headings = [
            i
            for i, line in enumerate(self.lines[: start or 1])
            if shape.is_heading(line) and (i or shape.values(line) < len(shape.misfits(line)))
        ]
        named = [i for i in headings if not _are_units(self.lines[i])] or headings
        return [i for i in headings if i >= named[-1] or self._touch(i, named[-1])]

    def _touch(self, first: int, last: int) -> bool:
        """Whether no empty row lies between two lines."""
        return self.lines[last].row - self.lines[first].row == last - first

    def _outranks(self, above: Line, line: Line) -> bool:
        """Whether the names are `above`, and `line` describes them or is data with stray words."""
        shape, adjacent = self.shape, above.row + 1 == line.row
        sparse = len(set(above.cells) - {""}) < MOST_NAMED * len(line.filled)
        if sparse or self._is_title(above, line) or shape.values(above) > shape.values(line):
            return False
        if (
            shape.values(line) > shape.values(above)
            or _are_units(line)
            or shape.has_known_labels(line)
        ):
            return True
        if self.spaced:  # only the top of a wrapped name can start past the first column
            return adjacent and not above.cells[0]
        if adjacent and _is_wordier(line, above):
            return True
        if not is_complete(above, shape) or (adjacent and line.filled - above.filled):
            return False  # it names groups of columns
        if len(shape.core) <= 2:  # it may be a label and its value, as "Operator,Kim" is
            return adjacent and (above.row == 1 or shape.has_usual_labels(line))
        return not (adjacent and _is_wordier(above, line))

    def _is_title(self, above: Line, line: Line) -> bool:
        """Whether `above` is too wide, or is prose that the separator has cut into cells."""
        cut = _has_spaces(above) and not _has_spaces(self.shape.sample[-1])
        commented = above.cells[0].startswith("# ") > line.cells[0].startswith("# ")
        return cut or commented or above.cells[0].endswith(":") or self._overhangs(above, line)

    def _overhangs(self, above: Line, line: Line) -> bool:
        last = max(max(row.filled) for row in (line, *self.shape.sample) if row.row > above.row)
        return max(above.filled) > last and len(line.filled) >= len(self.shape.core)

    def _band_end(self, at: int) -> int:
        """Where the data starts below the names. A row in doubt is data."""
        end = at + 1
        for i, line in enumerate(self.lines[end : end + MIN_HEAD_ROWS], end):
            if self._describes(line):
                end = i + 1
            elif line.kinds[min(line.filled)] is self.shape.kinds[min(line.filled)]:
                break
        return end

    def _describes(self, line: Line) -> bool:
        """Whether a line under the names holds their units, formats or descriptions."""
        shape, words = self.shape, self.shape.misfits(line)
        if not words or shape.has_known_labels(line):
            return False
        if _are_units(line) and 2 * len(line.numbers) < len(words):
            return True
        if shape.values(line):
            return False
        phrases = sum(" " in word for word in set(words)) > 1
        labelled = shape.has_usual_labels(line) or (len(words) == 1 < len(line.filled))
        return not any(map(_STATUS.match, words)) and (phrases or not labelled)


def _count_names(line: Line) -> int:
    return len({cell for cell in line.cells if cell and not _UNIT.fullmatch(cell)})


def _has_spaces(line: Line) -> bool:
    return any(cell.startswith(" ") for cell in line.written[1:])


def _is_wordier(line: Line, other: Line) -> bool:
    phrases = (i for i in other.filled if " " in line.cells[i])
    longer = sum(len(line.cells[i]) >= WORDIER * len(other.cells[i]) for i in phrases)
    return longer > len(other.filled) / 2


def _are_units(line: Line) -> bool:
    units = sum(_UNIT.fullmatch(line.cells[i]) is not None for i in line.filled)
    return units > len(line.filled) / 2 or units == len(line.filled) / 2 > 1
