"""What a row of data looks like in this file, so that titles, headers and footers stand out."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from robust_core.tables.grid import Grid, spread
from robust_core.tables.values.cells import VALUES, Kind, kind_of

MAX_SAMPLE_CELLS = 3_000
MIN_SAMPLE_ROWS = 20
_REMARK = re.compile(r"[#*†©_`(\[]|(?:source|note|total|end of)s?\b|.*(?::|\.$)", re.IGNORECASE)


@dataclass(frozen=True)
class Line:
    """One row of the grid, in Python."""

    row: int
    cells: list[str]

    @classmethod
    def all_of(cls, grid: Grid) -> list["Line"]:
        """The lines of a small grid."""
        return [cls(*pair) for pair in zip(grid.rows.tolist(), grid.lines(), strict=True)]

    @cached_property
    def kinds(self) -> list[Kind]:
        """Each cell's kind."""
        return [kind_of(cell) for cell in self.cells]

    @cached_property
    def filled(self) -> set[int]:
        """The columns in which the line has anything."""
        return {column for column, cell in enumerate(self.cells) if cell}

    @property
    def text(self) -> str:
        """The line as one would read it out."""
        return " ".join(filter(None, self.cells))


@dataclass(frozen=True)
class Shape:
    """The usual row of data."""

    sample: list[Line]
    kinds: list[Kind]
    core: set[int]  # the columns that most rows fill

    @classmethod
    def of(cls, grid: Grid) -> "Shape":
        """The shape of the rows that make up most of the grid."""
        positions = spread(len(grid))
        wanted = max(MIN_SAMPLE_ROWS, MAX_SAMPLE_CELLS // grid.width)
        lines = Line.all_of(grid.take(positions[:: 1 + len(positions) // (wanted + 1)]))
        lines = [line for line in lines if not line.cells[0].startswith("# ")] or lines
        lines = [line for line in lines if any(kind in VALUES for kind in line.kinds)] or lines
        # The median cell's row, not the median row: metadata may have more rows than the table.
        usual = median(len(line.filled) for line in lines for _ in line.filled)
        lines = [line for line in lines if 2 * len(line.filled) > usual]
        kinds = [_usual_kind([line.kinds[i] for line in lines]) for i in range(grid.width)]
        filled = Counter(column for line in lines for column in line.filled)
        return cls(lines, kinds, {column for column, n in filled.items() if 2 * n >= len(lines)})

    @cached_property
    def value_columns(self) -> list[int]:
        """The columns of numbers and dates."""
        return [column for column, kind in enumerate(self.kinds) if kind in VALUES]

    def column(self, column: int) -> list[str]:
        """The sample's cells in one column."""
        return [line.cells[column] for line in self.sample]

    def values(self, line: Line) -> int:
        """How many of the line's cells are the value that their column calls for."""
        return sum(line.kinds[i] in (self.kinds[i], Kind.NUMBER) for i in self.value_columns)

    def misfits(self, line: Line) -> int:
        """How many of the line's cells are words, or the like, where values belong."""
        silent = (Kind.BLANK, Kind.MISSING, Kind.NUMBER)
        return sum(line.kinds[i] not in (self.kinds[i], *silent) for i in self.value_columns)

    def has_known_label(self, line: Line) -> bool:
        """Whether the line holds a category that other rows have too."""
        labelled = (i for i in line.filled if self.kinds[i] is line.kinds[i] is Kind.WORD)
        others = [other for other in self.sample if other.row != line.row]
        return any(other.cells[i] == line.cells[i] for i in labelled for other in others)

    def is_wide(self, line: Line) -> bool:
        """Whether the line stretches across the table, as titles and notes do not."""
        beyond_first = len(self.core) <= 1 or max(line.filled, default=0) > min(self.core)
        return 2 * len(line.filled & self.core) >= len(self.core) and beyond_first

    def is_data(self, line: Line) -> bool:
        """Whether the line is plainly a row of data."""
        misfits = self.misfits(line)
        fits = self.values(line) > misfits or (not misfits and Kind.MISSING in line.kinds)
        return fits and self.is_wide(line)

    def is_heading(self, line: Line) -> bool:
        """Whether the line could be a row of names."""
        return self.is_wide(line) and self.misfits(line) >= max(self.values(line), 1)

    def _has_words(self, line: Line) -> bool:
        return Kind.WORD in line.kinds or self.misfits(line) > 0

    def is_remark(self, line: Line) -> bool:
        """Whether a line at the table's edge is prose, and not a row whose values are missing."""
        first, values = min(line.filled), self.values(line)
        complete = values > max(self.misfits(line), len(self.value_columns) / 2)
        if complete or len(self.core) <= 1 or not self._has_words(line):
            return False
        labels = [other.cells[first] for other in self.sample if other.row != line.row]
        if line.kinds[first] in (Kind.NUMBER, Kind.DATE) or self.has_known_label(line):
            return False
        if _REMARK.match(line.cells[first]) and not _often_marked(labels):
            return True
        if self.kinds[first] is not Kind.WORD:
            return not self.is_data(line)
        wordy = _word_count(line.cells[first]) > 1 + max(map(_word_count, labels), default=0)
        spills = self.misfits(line) > 0 and max(line.filled) > max(self.core) + 1
        return spills or (wordy and not values)


def _often_marked(labels: list[str]) -> bool:
    """Whether labels such as "Acme Inc." or "10:30" make the marks of prose meaningless here."""
    marked = [label for label in labels if _REMARK.match(label) and "total" not in label.lower()]
    return len(marked) > len(labels) / 10


def _word_count(text: str) -> int:
    return len(text.split())


def _usual_kind(kinds: list[Kind]) -> Kind:
    counts = Counter(kinds)
    usual = max((*VALUES, Kind.WORD), key=counts.__getitem__)
    return usual if counts[usual] else Kind.BLANK
