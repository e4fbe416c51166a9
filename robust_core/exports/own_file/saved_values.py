"""The values saved with a workbook's formulas, which openpyxl would drop.

Programs that do not calculate, pandas among them, see only these. So they are carried over, but
for those that a change may have put out of date: a spreadsheet works those out on opening.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime, time, timedelta
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
from openpyxl import Workbook
from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from openpyxl.utils.datetime import to_excel
from python_calamine import CellError

Place = tuple[str, int, int]  # a sheet's name, a row and a column, both from 1
Area = tuple[str, slice, slice]

MAX_PASSES = 20
_UNTRACEABLE = re.compile(r"\b(?:INDIRECT|OFFSET)\(", re.IGNORECASE)
_EMPTY_FORMULA = re.compile(rb'<c r="(\w+)"([^>]*)>(<f[^>]*>[^<]*</f>|<f[^>]*/>)<v(?: ?/>|></v>)')


def outdated(book: Workbook, changed: set[Place]) -> set[Place]:
    """The formulas that depend on the `changed` cells, directly or not, or that may."""
    marks = {
        sheet.title: np.zeros((sheet.max_row + 1, sheet.max_column + 1), bool)
        for sheet in book.worksheets
    }
    for title, row, column in changed:
        marks[title][row, column] = True
    sources = {place: _areas(formula, place[0], marks) for place, formula in _formulas(book)}
    everything = set(sources)
    for _ in range(MAX_PASSES):
        count = len(sources)
        for place, areas in list(sources.items()):
            if areas is None or any(
                marks[title][rows, columns].any() for title, rows, columns in areas
            ):
                marks[place[0]][place[1:]] = True
                del sources[place]
        if len(sources) == count:
            return everything - set(sources)
    return everything


def _formulas(book: Workbook) -> Iterator[tuple[Place, str]]:
    for sheet in book.worksheets:
        for (row, column), cell in sorted(sheet._cells.items()):
            if cell.data_type == "f":
                yield (sheet.title, row, column), getattr(cell.value, "text", cell.value)


def _areas(formula: Any, own: str, sheets: Mapping[str, Any]) -> list[Area] | None:
    """What a formula refers to; None if that takes more than reading it, as a name does."""
    if not isinstance(formula, str) or _UNTRACEABLE.search(formula):
        return None
    areas = []
    try:
        for token in Tokenizer(formula).items:
            if token.subtype == Token.RANGE:
                title, _, cells = token.value.rpartition("!")
                title = title.strip("'").replace("''", "'") or own
                left, top, right, bottom = range_boundaries(cells)
                if title not in sheets or not (top or ":" in cells):
                    return None
                areas.append(
                    (title, slice(top, bottom and bottom + 1), slice(left, right and right + 1))
                )
    except (TokenizerError, ValueError, IndexError):
        return None
    return areas


def with_saved_values(xml: bytes, value_at: Callable[[int, int], Any], epoch: datetime) -> bytes:
    """A sheet's XML from openpyxl, with each formula given its value unless that is None."""

    def fill(cell: re.Match[bytes]) -> bytes:
        value = value_at(*coordinate_to_tuple(cell[1].decode()))
        if value is None:
            return cell[0]
        kind, text = _stored(value, epoch)
        return b'<c r="%b"%b t="%b">%b<v>%b</v>' % (cell[1], cell[2], kind, cell[3], text.encode())

    return _EMPTY_FORMULA.sub(fill, xml)


def _stored(value: Any, epoch: datetime) -> tuple[bytes, str]:
    if isinstance(value, CellError):
        return b"e", escape(value.value)
    if isinstance(value, str):
        return b"str", escape(
            re.sub(r"[\x00-\x08\x0b-\x1f]", lambda c: f"_x{ord(c[0]):04X}_", value)
        )
    if isinstance(value, bool):
        return b"b", str(int(value))
    return b"n", repr(
        to_excel(value, epoch) if isinstance(value, date | time | timedelta) else value
    )
