"""Numbers and lists as they read in a sentence."""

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
