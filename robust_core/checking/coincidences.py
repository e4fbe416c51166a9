"""Cells that resemble another too closely: a rare level a common one, or a number its neighbour."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array, Indices
from robust_core.checking.faults.spelling import misspellings
from robust_core.checking.sheet import Sheet
from robust_core.limits import MAX_LEVELS

_REACH = 12  # columns
_PRIOR_EQUAL = 0.02  # in rows


class Coincidences(NamedTuple):
    """What makes a row suspect even if all its amounts look right.

    Attributes:
        lookalikes: By column, each level that may be misspelt and those it may stand for, as codes.
        copies: By column, the rows in which a nearby one is equal, and how often else the two are.
    """

    lookalikes: dict[int, dict[float, list[float]]]
    copies: dict[int, tuple[Indices, Array]]

    @classmethod
    def of(cls, sheet: Sheet) -> "Coincidences":
        texts = filter(sheet.is_text, sheet.categories)
        return cls({at: _lookalikes(sheet, at) for at in texts}, dict(_copies(sheet)))

    def rows(self, sheet: Sheet) -> Iterator[Indices]:
        for at, levels in self.lookalikes.items():
            yield np.flatnonzero(np.isin(sheet.values[at], list(levels)))
        yield from (rows for rows, _ in self.copies.values())


def _lookalikes(sheet: Sheet, column: int) -> dict[float, list[float]]:
    """A level is no misspelling if the user has kept a row that has it."""
    levels, codes = sheet.levels(column), sheet.values[column]
    if len(levels) > MAX_LEVELS:
        return {}
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(levels))
    near = misspellings({level: n for level, n in zip(levels, counts, strict=True) if n})
    return {
        float(levels.index(wrong)): [float(levels.index(right)) for right in rights]
        for wrong, rights in near.items()
        if levels.index(wrong) not in codes[sheet.kept]
    }


def _copies(sheet: Sheet) -> Iterator[tuple[int, tuple[Indices, Array]]]:
    """Columns that are often equal are so by right."""
    numbers = [at for at in sheet.amounts if not sheet.is_date(at)]
    for place, at in enumerate(numbers):
        near = numbers[max(place - _REACH, 0) : place] + numbers[place + 1 :][:_REACH]
        equal = [np.flatnonzero(sheet.values[other] == sheet.values[at]) for other in near]
        if rare := [rows for rows in equal if 0 < len(rows) <= 3 + sheet.rows / 500]:
            often = [
                np.full(len(rows), (len(rows) - 1 + _PRIOR_EQUAL) / sheet.rows) for rows in rare
            ]
            yield at, (np.concatenate(rare), np.concatenate(often))
