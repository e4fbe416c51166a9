"""Rows that summarise the others: totals, subtotals, means.

Total is also a company, Max a name and Average a rating, so a label is never enough. The numbers
have to add up or, under the label of a total, lie far beyond those of the other rows.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from robust_core.arrays import Array, Indices
from robust_core.tables.grid import Grid, mentions, where
from robust_core.tables.layout.shapes import Line, Shape, lines_of
from robust_core.tables.options import ReadOptions
from robust_core.tables.values.cells import Kind
from robust_core.tables.values.conventions import choose_decimal
from robust_core.tables.values.numbers import parse_numbers
from robust_core.tables.values.profiles import Profile

Statistic = Callable[[Array], Any]

STATISTICS: dict[str, Statistic] = {
    r"(?:.* |sub-?)?tota(?:l|ls|le|al|ux)|sum|summe|suma|somme|(?:ins)?gesamt|итого|всего|"
    r"合计|合計|all|overall": np.sum,
    r"mean|average|avg|mittelwert|durchschnitt|moyenne|m[eé]dia|promedio|overall": np.mean,
    r"median": np.median,
    r"min\W*$|minimum": np.min,
    r"max\W*$|maximum": np.max,
    r"sd|std|st\.? ?dev|std\.? dev|standard deviation": partial(np.std, ddof=1),
    r"n$|count": len,
}
SUBTOTAL_WORDS = (b"otal", b"OTAL", b"umme")  # Total, subtotal, Zwischensumme
LABEL_COLUMNS = 3  # a summary's label is in one of the first few columns
TOLERANCE = 0.005  # totals are often computed before the rows are rounded
MIN_UNLABELLED_ROWS = 5  # with fewer, a row can be the sum of the others by chance: 1, 2, 3, 6
MANY_ROWS = 10_000
FAR = 2  # times the ninth decile; and a total is at least this fraction of the rows' sum


@np.errstate(over="ignore", invalid="ignore")
def summaries(body: Grid, shape: Shape, options: ReadOptions) -> Indices:
    """The positions of the rows that summarise others."""
    search, end = _Search(body, shape, options), len(body)
    if end <= 2:
        return np.empty(0, int)
    while end > 2 and search.statistics_named(end - 1):
        end -= 1
    subtotals = search.subtotals()
    data = np.delete(np.arange(end), [at for at in subtotals if at < end])
    found = [at for at in range(end, len(body)) if search.is_named_summary(at, data)]
    if end == len(body) and search.is_unnamed_total(end - 1, data[:-1]):
        found = [end - 1]
    if np.sum in search.statistics_named(0) and search.agrees(0, data[1:], np.sum):
        found.append(0)
    return np.unique(np.array(found + subtotals, int))


class _Search:
    def __init__(self, body: Grid, shape: Shape, options: ReadOptions) -> None:
        self.body, self.shape, self.options = body, shape, options
        self.columns = [i for i in shape.value_columns if shape.kinds[i] is not Kind.DATE]
        self.numbers = cache(self._numbers)
        # The names, categories and dates that nearly every row has, and that a total may lack.
        self.labels = {
            i
            for i in (shape.core - set(self.columns)) | {min(shape.core)}
            if sum(not line.cells[i] for line in shape.sample) <= 1 + len(shape.sample) / 4
        }

    def statistics_named(self, at: int) -> list[Statistic]:
        """What the row's label may stand for, unless it is a category such as N or Average."""
        line = self._line(at)
        column = min(line.filled)
        label = line.cells[column]
        return [
            statistic
            for words, statistic in STATISTICS.items()
            if re.search(rf"^(?:{words})(?:$|[\s:.(])", label, re.IGNORECASE)
            and (statistic is np.sum or label not in self.shape.others(line, column))
        ]

    def is_named_summary(self, at: int, data: Indices) -> bool:
        return any(
            self.agrees(at, data, statistic) or (statistic is np.sum and self._is_far(at, data))
            for statistic in self.statistics_named(at)
        )

    def subtotals(self) -> list[int]:
        """Rows such as "North total" that add up the rows since the last of them."""
        pattern = b"|".join(SUBTOTAL_WORDS).decode()
        candidates = {
            at
            for cells in self.body.cells.columns[:LABEL_COLUMNS]
            if mentions(cells, SUBTOTAL_WORDS)
            for at in where(pc.match_substring_regex(cells, pattern)).tolist()
        }
        ends = np.array(sorted(candidates), int)
        if not len(ends):
            return []
        filled = matched = np.zeros(len(ends))
        for values in map(self.numbers, self.columns):
            own, parts = values[ends], np.nan_to_num(values[: ends[-1] + 1])
            sums = np.add.reduceat(parts, np.append(0, ends[:-1] + 1)) - parts[ends]
            filled, matched = filled + ~np.isnan(own), matched + _is_close(sums, own) * (own != 0)
        ends = ends[(matched > 0) & (matched >= filled / 2) & (np.diff(ends, prepend=-1) > 2)]
        # In official statistics a bare "Total" is one more level of a category.
        lines = zip(ends.tolist(), lines_of(self.body, ends), strict=True)
        return [at for at, line in lines if "Total" not in line.cells or self.labels - line.filled]

    def is_unnamed_total(self, at: int, data: Indices) -> bool:
        if len(data) > MANY_ROWS and not self._is_large(at):
            return False  # as in most files, and no whole column has been read for it
        if not all(_matches(np.sum, *pair) for pair in self._compared(at, data)):
            return False
        compared = list(self._compared(at, data))
        # Small numbers of both signs add up to one of their own kind often enough.
        towers = any(abs(own) > np.abs(others).max() for own, others in compared)
        unmistakable = towers and len(compared) > 1 and len(data) >= MIN_UNLABELLED_ROWS
        doubling = self.agrees(at - 1, data[:-1], np.sum)  # as doses of 1, 1, 2, 4 and 8 are
        return (unmistakable and not doubling) or bool(
            compared and self.labels - self._line(at).filled
        )

    def agrees(self, at: int, data: Indices, statistic: Statistic) -> bool:
        """Whether the row holds the `statistic` of the `data` in enough of its columns."""
        matches = [_matches(statistic, *pair) for pair in self._compared(at, data)]
        # A sum hardly ever matches by chance, but some row is the largest in each column.
        return any(matches) and sum(matches) >= len(matches) / (2 if statistic is np.sum else 1)

    def _is_far(self, at: int, data: Indices) -> bool:
        """A total that no longer adds up, after an edit or a typing error, is still sum-sized."""
        far = []
        for own, others in self._compared(at, data):
            high = float(np.quantile(np.abs(others), 0.9, method="lower"))
            far.append(FAR * high < abs(own) > abs(others.clip(-high, high).sum() / FAR))
        return any(far) and sum(far) >= len(far) / 2

    def _is_large(self, at: int) -> bool:
        """Whether some cell has more whole digits than any in the sample, as a long sum has."""
        line = self._line(at)
        return any(
            _whole_digits(line.cells[i])
            > max(map(_whole_digits, self.shape.others(line, i)), default=0)
            for i in self.columns
        )

    def _compared(self, at: int, data: Indices) -> Iterator[tuple[float, Array]]:
        """In each column that has both, the row's number and those of the `data`."""
        columns = map(self.numbers, self._line(at).filled.intersection(self.columns))
        pairs = ((values[at], values[data]) for values in columns if not np.isnan(values[at]))
        known = ((own, others[~np.isnan(others)]) for own, others in pairs)
        return ((own, others) for own, others in known if len(others) > 1)

    def _line(self, at: int) -> Line:
        return lines_of(self.body, slice(at, at + 1))[0]

    def _numbers(self, column: int) -> Array:
        profile = Profile.of(self.body.cells[column], numeric=True)
        decimal = self.options.decimal or choose_decimal([profile], self.options.separator)
        return parse_numbers(profile.cells, profile.style, decimal)


def _matches(statistic: Statistic, own: float, others: Array) -> bool:
    return bool(_is_close(statistic(others), own) and others.any())


def _is_close(computed: Any, written: Any) -> Any:
    return abs(computed - written) <= TOLERANCE * abs(written)


def _whole_digits(text: str) -> int:
    return len(re.sub(r"[.,]\d*\D*$|\D", "", text))
