"""Rows with more cells than the header has names. Left alone, their values would slide sideways."""

import re

import numpy as np

from robust_core.errors import InputError
from robust_core.tables.grid import Grid, where
from robust_core.tables.layout.shapes import Line, Shape
from robust_core.tables.values.cells import VALUES, Kind, kind_of
from robust_core.wording import rows_named

MAX_BROKEN_SHARE = 0.2


def has_row_names(labels: list[str], shape: Shape, separator: str | None) -> bool:
    """Whether the header skips a first column of row names, as R's write.table does."""
    named = max((i + 1 for i, label in enumerate(labels) if label), default=0)
    if not labels[0] or max(shape.core) != named:
        return False
    rows = [line for line in shape.sample if line.cells[named]]
    names = [line.cells[0] for line in rows]
    counted = all(name.isdecimal() for name in names)
    if len(set(names)) < len(names) or not (counted or shape.kinds[0] is Kind.WORD):
        return False
    if separator != ",":
        return True
    # With commas, the cell too many may instead be the second half of a name or of 12,5.
    if counted:
        return names[:2] in (["0", "1"], ["1", "2"])
    endings = (",".join(line.cells[named - 1 : named + 1]) for line in rows)
    halves = all(re.fullmatch(r"-?\d+,\d+", ending) for ending in endings)
    return shape.kinds[named] in VALUES and not halves


def mend_overflow(body: Grid, named: int, shape: Shape, notes: list[str]) -> Grid:
    """Rejoin the cells that an unquoted comma has cut, in rows longer than the `named` columns."""
    beyond = [where(column.is_valid()) for column in body.cells.columns[named:]]
    positions = np.unique(np.concatenate([np.empty(0, np.int64), *beyond]))
    if not len(positions):
        return body
    regular = body.drop(positions)
    kinds = (Shape.of(regular) if len(regular) else shape).kinds[:named]
    mended, broken = {}, {}
    for line in Line.all_of(body.take(positions)):
        cells = line.cells[: max(line.filled) + 1]
        if _fit(cells[:named], kinds) and not set(line.kinds[named:]) & set(VALUES):
            continue  # a remark beside the row
        if joined := _rejoined(cells, kinds):
            mended[line.row] = joined
        else:
            broken[line.row] = _as_one_stray(cells, kinds)
    if len(broken) > max(1, MAX_BROKEN_SHARE * len(body)):
        raise InputError(
            f"The header has {named} names, but there are more cells in "
            f"{rows_named(list(broken))}. Put the cells that hold a comma in quotation marks, "
            "use another separator, or name every column."
        )
    if mended:
        notes.append(f"A comma inside a cell is not a separator in {rows_named(list(mended))}.")
    if broken:
        notes.append(
            f"There are too many cells to tell which is which in {rows_named(list(broken))}."
        )
    changed = dict(sorted((mended | broken).items()))
    kept = body.drop(np.searchsorted(body.rows, list(changed)))
    return kept.insert(changed)


def _fit(cells: list[str], kinds: list[Kind]) -> bool:
    return all(
        kind_of(cell) in (kind, Kind.BLANK, Kind.MISSING) or kind is Kind.BLANK
        for cell, kind in zip(cells, kinds, strict=False)
    )


def _rejoined(cells: list[str], kinds: list[Kind]) -> list[str] | None:
    """The row with its surplus joined into one cell, if just one way of doing so fits."""
    surplus = len(cells) - len(kinds)
    readings = []
    for i, kind in enumerate(kinds):
        pieces = cells[i : i + surplus + 1]
        if kind is Kind.WORD and kind_of(pieces[-1]) in VALUES:
            continue  # "North,1" is not a label
        reading = [*cells[:i], (", " if kind is Kind.WORD else ",").join(pieces)]
        reading += cells[i + surplus + 1 :]
        if _fit(reading, kinds):
            readings.append(reading)
    return readings[0] if len(readings) == 1 else None


def _as_one_stray(cells: list[str], kinds: list[Kind]) -> list[str]:
    """Keep the row, with all that is in doubt as one unreadable cell."""
    first = next((i for i, kind in enumerate(kinds) if kind in VALUES), 0)
    return [*cells[:first], ", ".join(cells[first:])]
