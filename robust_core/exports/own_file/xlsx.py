"""Corrections in an xlsx workbook: each changed cell is shaded, and a comment says what it held.

An excluded row is emptied and not deleted, so that formulas, names and formats keep their places.
"""

import io
from typing import Any
from zipfile import ZipFile

import numpy as np
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell, MergedCell
from openpyxl.comments import Comment
from openpyxl.styles import PatternFill
from openpyxl.worksheet.worksheet import Worksheet
from pandas.api.types import infer_dtype

from robust_core.audit.decisions import Edits
from robust_core.exports.excel_numbers import EXCEL_DIGITS
from robust_core.exports.own_file.records import replace_cells
from robust_core.exports.own_file.refusal import refusal
from robust_core.exports.own_file.round_trip import (
    not_carried_over,
    open_for_editing,
    save_workbook,
)
from robust_core.exports.own_file.text import rewrites
from robust_core.exports.texts import as_text
from robust_core.exports.workbook import CELL_CHARACTERS, CHANGED_FILL
from robust_core.tables import Table
from robust_core.tables.editing import corrected_cells, spelt
from robust_core.tables.formats.workbooks import ZIP_MAGIC
from robust_core.tables.layout.finding import Layout
from robust_core.tables.table import Origin
from robust_core.wording import listed

AUTHOR = "robust-core"


def check_editable(data: bytes, edits: Edits) -> None:
    """Refuse a workbook that could not be saved again whole."""
    if (
        not data.startswith(ZIP_MAGIC)
        or "xl/workbook.xml" not in ZipFile(io.BytesIO(data)).namelist()
    ):
        raise refusal("Of workbooks, only xlsx can be corrected in place")
    if lost := not_carried_over(data):
        raise refusal(f"This workbook has {listed(lost)}, which would be lost")
    texts = (
        new for values in edits.values.values() for new in values.values() if isinstance(new, str)
    )
    if any(len(text) > CELL_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text) for text in texts):
        raise refusal("An Excel cell cannot hold one of your corrections")


def corrected_xlsx(data: bytes, table: Table, origin: Origin, edits: Edits) -> bytes:
    """The file's bytes, with the `edits` made."""
    check_editable(data, edits)
    assert origin.layout is not None
    book = open_for_editing(data)
    sheet, changed = book[origin.sheet], []
    for (row, column), (value, old) in _corrections(table, origin, edits).items():
        if isinstance(hidden := sheet.cell(row, column), MergedCell):  # which can hold no value
            area = next(area for area in sheet.merged_cells.ranges if hidden.coordinate in area)
            sheet.unmerge_cells(area.coord)
        changed.append(cell := sheet.cell(row, column))
        _comment(cell, f"Corrected. It was {_described(cell, old)}.")
        _set(cell, value)
    if not origin.packed:
        _mend_formats(sheet, table, origin.layout, edits)
    columns = [0] if origin.packed else list(origin.layout.columns.values())
    excluded = origin.layout.body.take(np.flatnonzero(edits.excluded))
    for row, texts in zip(excluded.rows.tolist(), excluded.lines(), strict=True):
        cells = [cell for at in columns if isinstance(cell := sheet.cell(row, at + 1), Cell)]
        _comment(cells[0], f"Excluded. The row was: {' | '.join(filter(None, texts))}")
        for cell in cells:
            _set(cell, None)
        changed += cells
    return save_workbook(book, data, {(sheet.title, cell.row, cell.column) for cell in changed})


def _corrections(
    table: Table, origin: Origin, edits: Edits
) -> dict[tuple[int, int], tuple[Any, str]]:
    """Each cell's new value and old text, by its row and column from 1."""
    assert origin.layout is not None and origin.grid is not None
    found: dict[tuple[int, int], tuple[Any, str]] = {}
    if origin.packed:
        for row, (cells, new) in rewrites(table, edits).items():
            (old,) = origin.grid.between(row, row).lines()[0]
            found[row, 1] = replace_cells(old, cells, new, table.options.separator or ","), old
        return found
    stored, mended, excluded = (
        table.original(),
        corrected_cells(table, edits.values),
        edits.excluded,
    )
    for name, values in edits.values.items():
        # A column that is kept as text stays text, and Excel has no room for a long ID.
        as_written = infer_dtype(stored[name]) == "string"
        for at in (at for at in values if not excluded[at]):
            old, value = stored[name].iloc[at], mended[name].iloc[at]
            if as_written or (isinstance(value, int) and abs(value) >= 10**EXCEL_DIGITS):
                value = spelt(table, name, values[at], old)
            found[int(table.file_rows[at]), origin.layout.columns[name] + 1] = value, as_text(old)
    return found


def _mend_formats(sheet: Worksheet, table: Table, layout: Layout, edits: Edits) -> None:
    """Give a cell that was blank or stray, as 8.5 turned into a date is, its column's format."""
    for name, values in edits.values.items():
        sound, column = table.frame[name].notna().to_numpy(), layout.columns[name] + 1
        model = sheet.cell(int(table.file_rows[sound.argmax()]), column)
        for at in (at for at in values if not sound[at]):
            sheet.cell(int(table.file_rows[at]), column).number_format = model.number_format


def _described(cell: Cell, old: str) -> str:
    formula = f", from the formula {cell.value}" * (cell.data_type == "f")
    return (old or "blank") + formula


def _set(cell: Cell, value: Any) -> None:
    cell.value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str):
        cell.data_type = "s"  # and never a formula, whatever it starts with
    cell.fill = PatternFill("solid", fgColor=CHANGED_FILL)


def _comment(cell: Cell, text: str) -> None:
    earlier = f"{cell.comment.text}\n" if cell.comment else ""
    text = ILLEGAL_CHARACTERS_RE.sub("", earlier + text)[:CELL_CHARACTERS]
    cell.comment = Comment(text, cell.comment.author if cell.comment else AUTHOR)
