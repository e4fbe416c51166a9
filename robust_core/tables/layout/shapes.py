"""What a row of data looks like in this file, so that titles, headers and footers stand out."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np

from robust_core.arrays import Indices
from robust_core.tables.grid import BLANKS, Grid, spread
from robust_core.tables.values.cells import VALUES, Kind, kind_of

MAX_SAMPLE_CELLS = 1_500
MIN_SAMPLE_ROWS = 20
_PLAIN_NUMBER = re.compile(r"-?(?:\d*[.,])?\d+%?")


@dataclass(frozen=True)
class Line:
    """One row of the grid, in Python."""

    row: int
    written: list[str]

    @cached_property
    def cells(self) -> list[str]:
        """The cells without the spaces around them."""
        return [cell.strip(BLANKS) for cell in self.written]

    @cached_property
    def kinds(self) -> list[Kind]:
        """Each cell's kind."""
        return [kind_of(cell) for cell in self.cells]

    @cached_property
    def filled(self) -> set[int]:
        """The columns in which the line has anything."""
        return {column for column, cell in enumerate(self.cells) if cell}

    @cached_property
    def has_value(self) -> bool:
        """Whether there is a number or a date anywhere in it."""
        return any(kind in VALUES for kind in self.kinds)

    @cached_property
    def numbers(self) -> dict[int, float]:
        """The plainly written numbers by column."""
        plain = (i for i in sorted(self.filled) if _PLAIN_NUMBER.fullmatch(self.cells[i]))
        return {i: float(self.cells[i].replace(",", ".").rstrip("%")) for i in plain}

    @property
    def text(self) -> str:
        """The line as one would read it out."""
        return " ".join(filter(None, self.cells))


def lines_of(grid: Grid, positions: Indices | slice) -> list[Line]:
    """A few of the grid's rows."""
    if isinstance(positions, slice):
        positions = np.arange(*positions.indices(len(grid)))
    few = grid.take(positions)
    return [Line(*pair) for pair in zip(few.rows.tolist(), few.lines(), strict=True)]


@dataclass(frozen=True)
class Shape:
    """The usual row of data, learnt from a sample of rows."""

    sample: list[Line]
    kinds: list[Kind]
    core: set[int]  # the columns that most rows fill

    @classmethod
    def of(cls, grid: Grid) -> "Shape":
        """The shape of the rows that make up most of the grid."""
        positions = spread(len(grid))
        wanted = max(MIN_SAMPLE_ROWS, MAX_SAMPLE_CELLS // grid.width)
        return cls.of_lines(lines_of(grid, positions[:: 1 + len(positions) // (wanted + 1)]))

    @classmethod
    def of_lines(cls, lines: list[Line]) -> "Shape":
        """The shape of most of these lines, none of which is empty."""
        lines = [line for line in lines if not line.cells[0].startswith("# ")] or lines
        lines = [line for line in lines if line.has_value] or lines
        # The median cell's row, not the median row: metadata may have more rows than the table.
        usual = median(len(line.filled) for line in lines for _ in line.filled)
        lines = [line for line in lines if 2 * len(line.filled) > usual]
        kinds = [_usual_kind(kinds) for kinds in zip(*(line.kinds for line in lines), strict=True)]
        filled = Counter(column for line in lines for column in line.filled)
        core = {column for column, count in filled.items() if 2 * count >= len(lines)}
        return cls(lines, kinds, core or set(filled))

    @cached_property
    def value_columns(self) -> list[int]:
        """The columns of numbers and dates."""
        return [column for column, kind in enumerate(self.kinds) if kind in VALUES]

    @cached_property
    def label_columns(self) -> list[int]:
        """The columns of words that most rows fill."""
        return [column for column in sorted(self.core) if self.kinds[column] is Kind.WORD]

    def others(self, line: Line, column: int) -> list[str]:
        """The sample's cells in one column, apart from the line's own."""
        return [other.cells[column] for other in self.sample if other.row != line.row]

    def values(self, line: Line) -> int:
        """How many of the line's cells are the value that their column calls for."""
        return sum(line.kinds[i] in (self.kinds[i], Kind.NUMBER) for i in self.value_columns)

    def misfits(self, line: Line) -> list[str]:
        """The line's words, or the like, where values belong."""
        silent = (Kind.BLANK, Kind.MISSING, Kind.NUMBER)
        misfitting = (
            i for i in self.value_columns if line.kinds[i] not in (self.kinds[i], *silent)
        )
        return [line.cells[i] for i in misfitting]

    def has_known_labels(self, line: Line) -> bool:
        """Whether most of the line's labels are categories that other rows have too."""
        labelled = [i for i in self.label_columns if line.kinds[i] is Kind.WORD]
        known = sum(line.cells[i] in self.others(line, i) for i in labelled)
        return known > len(labelled) / 2

    def has_usual_labels(self, line: Line) -> bool:
        """Whether the line's labels are written as others are: "n7" among "n12" and "n13"."""
        return bool(self.label_columns) and all(
            _pattern(line.cells[i]) in map(_pattern, self.others(line, i))
            for i in self.label_columns
        )

    def is_wide(self, line: Line) -> bool:
        """Whether the line stretches across the table, as titles and notes do not."""
        beyond_first = len(self.core) <= 1 or max(line.filled, default=0) > min(self.core)
        return 2 * len(line.filled & self.core) >= len(self.core) and beyond_first

    def is_data(self, line: Line) -> bool:
        """Whether the line is a row of data, though it may have gaps and a few stray words."""
        misfits = len(self.misfits(line))
        fits = self.values(line) > misfits or (not misfits and Kind.MISSING in line.kinds)
        return fits and self.is_wide(line)

    def is_plain(self, line: Line) -> bool:
        """Whether the line is a row of data without a stray word."""
        return self.is_data(line) and not self.misfits(line)

    def is_heading(self, line: Line) -> bool:
        """Whether the line could be a row of names."""
        return self.is_wide(line) and len(self.misfits(line)) >= max(self.values(line), 1)


def _usual_kind(kinds: tuple[Kind, ...]) -> Kind:
    counts = Counter(kinds)
    usual = max((*VALUES, Kind.WORD), key=counts.__getitem__)
    return usual if counts[usual] else Kind.BLANK


def _pattern(label: str) -> str:
    """A label's runs of capitals, small letters and digits: "Depot 12" is "Aa 9"."""
    classes = (
        "A" if c.isupper() else "a" if c.isalpha() else "9" if c.isdigit() else c
        for c in label[:60]
    )
    return re.sub(r"(.)\1+", r"\1", "".join(classes))
