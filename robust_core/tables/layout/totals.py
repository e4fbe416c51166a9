"""Rows that summarise the others: totals, subtotals, means.

Total is also a company, Max a name and Average a rating, so a label alone is not enough: the
numbers have to add up, or the label has to stand where no row of data could have it.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from robust_core.arrays import Array, Indices
from robust_core.tables.grid import Grid, mentions, where
from robust_core.tables.layout.shapes import Line, Shape
from robust_core.tables.options import ReadOptions
from robust_core.tables.values.cells import Kind
from robust_core.tables.values.conventions import choose_decimal
from robust_core.tables.values.numbers import parse_numbers
from robust_core.tables.values.profiles import Profile

Statistic = Callable[[Array], Any]

_TOTAL = (
    r"(?:sub-?|grand )?tota(?:l|ls|le|al|ux)|sum|summe|suma|somme|(?:ins)?gesamt|итого|合计|合計"
)
STATISTICS: dict[str, Statistic] = {
    _TOTAL + "|.* total|all|overall": np.sum,
    r"mean|average|avg|mittelwert|durchschnitt|moyenne|m[eé]dia|promedio|overall": np.mean,
    r"median": np.median,
    r"min\W*$|minimum": np.min,
    r"max\W*$|maximum": np.max,
    r"sd|std|st\.? ?dev|std\.? dev|standard deviation": partial(np.std, ddof=1),
    r"n$|count": len,
}
SUBTOTAL_WORDS = (b"otal", b"OTAL", b"umme")  # Total, subtotal, Zwischensumme
LABEL_COLUMNS = 3  # a summary's label is in one of the first few columns
MAX_SUBTOTALS = 2_000
TOLERANCE = 0.005  # totals are often computed before the rows are rounded
MIN_UNLABELLED_ROWS = 5  # with fewer, a row can be the sum of the others by chance: 1, 2, 3, 6


def find_summaries(body: Grid, shape: Shape, options: ReadOptions) -> list[Line]:
    """The rows of `body` that summarise others."""
    return _Search(body, shape, options).summaries() if len(body) > 2 else []


class _Search:
    def __init__(self, body: Grid, shape: Shape, options: ReadOptions) -> None:
        self.body, self.shape, self.options = body, shape, options
        self.numbers = cache(self._numbers)  # most files are cleared by their first column

    def summaries(self) -> list[Line]:
        end = len(self.body)
        while end > 2 and statistics_named(self._line(end - 1)):
            end -= 1
        subtotals = self._subtotals()
        data = np.delete(np.arange(end), [at for at in subtotals if at < end])
        closing = [at for at in range(end, len(self.body)) if self._closes(at, data)]
        if end == len(self.body) and self._is_unlabelled_total(end - 1, data[:-1]):
            closing = [end - 1]
        if not subtotals and _is_total(self._line(0)) and self._agrees(0, data[1:], np.sum):
            subtotals = [0]
        return [self._line(at) for at in sorted({*subtotals, *closing})]

    def _closes(self, at: int, data: Indices) -> bool:
        line = self._line(at)
        if any(self._agrees(at, data, statistic) for statistic in statistics_named(line)):
            return True
        column = min(line.filled)
        label = line.cells[column]
        if self.shape.kinds[column] is not Kind.WORD:
            return True
        if label in (other.cells[column] for other in self.shape.sample if other.row < line.row):
            return False
        plain = re.fullmatch(rf"(?:{_TOTAL}|mean|average)\W*", label, re.IGNORECASE)
        return bool(plain) or self._lacks_labels(line)

    def _subtotals(self) -> list[int]:
        """Rows such as "North total" that add up the rows since the last of them."""
        pattern = b"|".join(SUBTOTAL_WORDS).decode()
        candidates = sorted(
            at
            for cells in self.body.cells.columns[:LABEL_COLUMNS]
            if mentions(cells, SUBTOTAL_WORDS)
            for at in where(pc.match_substring_regex(cells, pattern)).tolist()
        )
        found, start = [], 0
        for at in candidates if len(candidates) < MAX_SUBTOTALS else []:
            if at > start and self._agrees(at, np.arange(start, at), np.sum):
                line = self._line(at)
                # In official statistics a bare "Total" is one more level of a category.
                if self._lacks_labels(line) or "Total" not in line.cells:
                    found.append(at)
            start = at + 1
        return found

    def _is_unlabelled_total(self, at: int, data: Indices) -> bool:
        line = self._line(at)
        filled = [i for i in self.shape.value_columns if i in line.filled]
        if not filled or not all(self._matches(at, data, np.sum)):
            return False
        # Small numbers of both signs add up to one of their own kind often enough.
        towers = any(np.nanargmax(np.abs(self.numbers(i))) == at for i in filled)
        unmistakable = towers and len(filled) > 1 and len(data) >= MIN_UNLABELLED_ROWS
        return unmistakable or self._lacks_labels(line)

    def _lacks_labels(self, line: Line) -> bool:
        """Whether the line has no name, category or date where the other rows have one."""
        others = [other for other in self.shape.sample if self.shape.is_data(other)]
        labels = {i for i in self.shape.core if self.shape.kinds[i] in (Kind.WORD, Kind.DATE)}
        empty = (labels | {min(self.shape.core)}) - line.filled
        return any(sum(not other.cells[i] for other in others) <= len(others) / 4 for i in empty)

    def _agrees(self, at: int, data: Indices, statistic: Statistic) -> bool:
        """Whether the row holds the `statistic` of the `data` in enough of its columns."""
        matches = list(self._matches(at, data, statistic, skip_gaps=True))
        # A sum hardly ever matches by chance, but some row is the largest in each column.
        return any(matches) and sum(matches) >= len(matches) / (2 if statistic is np.sum else 1)

    def _matches(
        self, at: int, data: Indices, statistic: Statistic, skip_gaps: bool = False
    ) -> Iterator[bool]:
        filled = self._line(at).filled
        for column in (i for i in self.shape.value_columns if i in filled):
            values = self.numbers(column)
            known = values[data][~np.isnan(values[data])]
            if len(known) > 1 and not np.isnan(values[at]):
                with np.errstate(over="ignore", invalid="ignore"):
                    error = abs(statistic(known) - values[at])
                yield bool(error <= TOLERANCE * abs(values[at]) and np.any(known))
            elif not skip_gaps:
                yield False

    def _line(self, at: int) -> Line:
        return Line.all_of(self.body.take(np.array([at])))[0]

    def _numbers(self, column: int) -> Array:
        profile = Profile.of(self.body.cells[column], numeric=True)
        decimal = self.options.decimal or choose_decimal([profile], self.options.separator)
        return parse_numbers(profile.cells, profile.style, decimal)


def statistics_named(line: Line) -> list[Statistic]:
    """The statistics that the line's label may stand for."""
    label = line.cells[min(line.filled)]
    return [
        statistic
        for words, statistic in STATISTICS.items()
        if re.search(rf"^(?:{words})(?:$|[\s:.(])", label, re.IGNORECASE)
    ]


def _is_total(line: Line) -> bool:
    return np.sum in statistics_named(line)
