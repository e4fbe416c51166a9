"""Rows with more cells than the header has names. Left alone, their values would slide sideways."""

import re

import numpy as np

from robust_core.errors import InputError
from robust_core.tables.grid import Grid, where
from robust_core.tables.layout.header import Header
from robust_core.tables.layout.shapes import Shape, lines_of
from robust_core.tables.notes import Note
from robust_core.tables.options import ReadOptions
from robust_core.tables.values.cells import VALUES, Kind, kind_of
from robust_core.wording import rows_named

MAX_BROKEN_SHARE = 0.2
_NAMES_ROWS = re.compile(
    r"(?:.*[\W_])?(?:id|no|nr|num|number|index|row|name|order|sample|case|item|record|obs|#)\.?",
    re.IGNORECASE,
)


def place_surplus_cells(
    body: Grid, header: Header, shape: Shape, options: ReadOptions, notes: list[Note]
) -> tuple[Grid, list[str]]:
    """The rows and the labels, such that each cell is under its own."""
    labels, named, commas = header.labels, body.usual_width, options.separator == ","
    if header.row in body.ragged:
        named = max(i + 1 for i, label in enumerate(labels) if label.strip() or not i)
        shift = options.row_names
        short = max(shape.core) == named and bool(labels[0].strip())
        if short and shift is None and not (commas and _is_cut(shape)):
            shift = _has_row_names(labels[0], shape, named)
            unnamed = "first column holds the rows' names" if shift else "last column has none"
            fact = f"The header is one name short, so the {unnamed}"
            notes.append(Note(fact, "row_names", "for the other reading"))
        if short and shift is not None:
            return body, (["", *labels[:-1]] if shift else labels)
    return (_mend_overflow(body, named, shape, notes) if commas else body), labels


def _is_cut(shape: Shape) -> bool:
    """Whether the cell too many in each row is rather the second half of "Lee, Kim" or of 12,5."""
    texts = [",".join(line.written) for line in shape.sample]
    if all(0 < text.count(", ") < text.count(",") for text in texts):
        return True
    counted = [line.cells[0] for line in shape.sample[:2]] in (["0", "1"], ["1", "2"])
    return not counted and all("." not in text and re.search(r"\d,\d", text) for text in texts)


def _has_row_names(first_name: str, shape: Shape, last: int) -> bool:
    """Whether the header skips a first column of row names, as R's write.table does."""
    names = [line.cells[0] for line in shape.sample]
    counted = all(name.isdecimal() for name in names)
    distinct = len(set(names)) == len(names) and (counted or shape.kinds[0] is Kind.WORD)
    full = all(line.cells[last] for line in shape.sample)
    return distinct and full and not _NAMES_ROWS.fullmatch(first_name.strip())


def _mend_overflow(body: Grid, named: int, shape: Shape, notes: list[Note]) -> Grid:
    """Rejoin the cells that an unquoted comma has cut, in rows longer than the `named` columns."""
    beyond = [where(column.is_valid()) for column in body.cells.columns[named:]]
    positions = np.unique(np.concatenate([np.empty(0, np.int64), *beyond]))
    if not len(positions):
        return body
    regular = body.drop(positions)
    kinds = (Shape.of(regular) if len(regular) else shape).kinds[:named]
    mended, broken = {}, {}
    for line in lines_of(body, positions):
        cells = line.written[: max(line.filled) + 1]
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
        notes.append(
            Note(f"A comma inside a cell is not a separator in {rows_named(list(mended))}")
        )
    if broken:
        notes.append(
            Note(f"There are too many cells to tell which is which in {rows_named(list(broken))}")
        )
    changed = dict(sorted((mended | broken).items()))
    kept = body.drop(np.searchsorted(body.rows, list(changed)))
    return kept.insert(changed)


def _fit(cells: list[str], kinds: list[Kind]) -> bool:
    return all(
        kind_of(cell.strip()) in (kind, Kind.BLANK, Kind.MISSING) or kind is Kind.BLANK
        for cell, kind in zip(cells, kinds, strict=False)
    )


def _rejoined(cells: list[str], kinds: list[Kind]) -> list[str] | None:
    """The row with its surplus joined into one cell, if just one way of doing so fits."""
    surplus = len(cells) - len(kinds)
    readings = []
    for i, kind in enumerate(kinds):
        pieces = cells[i : i + surplus + 1]
        if kind is Kind.WORD and kind_of(pieces[-1].strip()) in VALUES:
            continue  # "North,1" is not a label
        reading = [*cells[:i], ",".join(pieces)]
        reading += cells[i + surplus + 1 :]
        if _fit(reading, kinds):
            readings.append(reading)
    return readings[0] if len(readings) == 1 else None


def _as_one_stray(cells: list[str], kinds: list[Kind]) -> list[str]:
    """Keep the row, with all that is in doubt as one unreadable cell."""
    first = next((i for i, kind in enumerate(kinds) if kind in VALUES), 0)
    return [*cells[:first], ",".join(cells[first:])]
