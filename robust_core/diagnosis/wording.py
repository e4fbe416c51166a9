"""Names and numbers as they read in a sentence."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from robust_core.tables.wording import listed, some_of

_MOST_NAMED = 8
_FINEST = 1e-6  # nine digits; beyond them an exact fit shows only rounding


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
    if isinstance(value, pd.Timestamp) and value == value.normalize():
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
