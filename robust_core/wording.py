"""Names, lists and numbers as they read in a sentence."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from robust_core.arrays import Indices

MOST_LISTED = 4
_MOST_NAMED = 8
_LONGEST_QUOTE = 40
_FINEST = 1e-6  # nine digits; beyond them an exact fit shows only rounding


def quoted(text: str) -> str:
    """`text` in quotation marks, on one line and cut short if it is long."""
    line = " ".join(text.split())
    return f"“{line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + '…'}”"


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    """The items in words: "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def some_of(items: Sequence[object], most: int = MOST_LISTED) -> str:
    """The first `most` items in words, and a count of the rest."""
    rest = [f"{len(items) - most:,} more"] if len(items) > most else []
    return listed([*map(str, items[:most]), *rest])


def rows_named(rows: Sequence[int] | Indices) -> str:
    """Ascending row numbers in words: "row 3", "rows 3 to 9" or "rows 3, 5 and 8"."""
    if len(rows) == 1:
        return f"row {rows[0]}"
    if len(rows) > 2 and rows[-1] - rows[0] == len(rows) - 1:
        return f"rows {rows[0]} to {rows[-1]}"
    return f"rows {some_of(list(rows))}"


def named(names: Sequence[str], conjunction: str = "and") -> str:
    """Columns or levels in quotation marks, with only a count for the last of many."""
    words = [f"“{name}”" for name in names]
    return listed(words, conjunction) if len(words) <= _MOST_NAMED else some_of(words, _MOST_NAMED)


def counted(count: int, noun: str = "row") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shown(value: Any) -> str:
    """A cell's value in full, without the dust of floating point or a time of midnight."""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, pd.Timestamp) and value.tz is None and value == value.normalize():
        return str(value.date())
    return str(value)


def about(value: float, unit: float | None = None) -> str:
    """An estimate, to the place of the third digit of `unit`, which by default is itself."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    size = abs(value if unit is None else unit)
    return f"{round(float(value), 2 - math.floor(math.log10(size or 1))) + 0.0:.15g}"


def to_within(value: float, margin: float) -> str:
    """An estimate with three digits, or as many more as show a difference of `margin`."""
    size = abs(value)
    return about(value, min(size, max(10 * margin, size * _FINEST)) if margin else size)


def off_by(response: str, residual: float) -> str:
    return f"{response} is {about(abs(residual))} {'above' if residual > 0 else 'below'} the fit"
