"""Numbers and lists as they read in a sentence."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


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
    size = abs(value if unit is None else unit)
    return shown(round(float(value), 2 - math.floor(math.log10(size or 1))) + 0.0)


def off_by(response: str, residual: float) -> str:
    return f"{response} is {about(abs(residual))} {'above' if residual > 0 else 'below'} the fit"
