"""Rows that are suspect together."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import SupportsInt

import numpy as np

from robust_core.arrays import Array, Indices, Mask
from robust_core.checking.faults.slips import Fault
from robust_core.checking.sheet import Sheet
from robust_core.wording import counted

CERTAIN = 1e6  # odds


@dataclass(frozen=True, eq=False)
class Pattern:
    """In each of the `rows`, one of the cells in `columns` is wrong, or with none the whole row.

    Attributes:
        odds: For each of the rows.
        finding: A sentence on them all, if they are worth one.
        reason: A sentence on the row at a position.
        fault: The cause, if it is known. A broken rule has none, and leaves it to the cells.
        right: What each row's first cell would be; NaN is a blank. With no fault, it is a guess.
        allows: Which values may be suggested in its place.
    """

    rows: Indices
    columns: tuple[int, ...]
    odds: float
    finding: str
    reason: Callable[[int], str]
    fault: Fault | None = None
    right: Array | None = None
    allows: Callable[[Array], Mask] | None = None


def known_cells(sheet: Sheet, patterns: Iterable[Pattern]) -> Mask:
    """The cells that some pattern says are probably wrong."""
    known = np.zeros(sheet.values.shape, bool)
    for pattern in patterns:
        if len(pattern.columns) <= 1 and pattern.odds >= 1:
            known[pattern.columns[0] if pattern.columns else slice(None), pattern.rows] = True
    return known & ~sheet.kept


def exception_odds(broken: SupportsInt, rows: SupportsInt, error_share: float) -> float:
    """That a row which breaks a rule found in the data is wrong.

    The more rows break it, beyond what errors would explain, the less of a rule it is.
    """
    return (3 + error_share * int(rows)) / max(int(broken), 1)


def but_for(broken: SupportsInt) -> str:
    """How widely a rule holds, in words."""
    return f"in all but {counted(int(broken))}" if broken else "in every row"
