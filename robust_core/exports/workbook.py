"""The cleaned table as an Excel workbook."""

import io
import math
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from robust_core.diagnosis import Diagnosis
from robust_core.errors import InputError
from robust_core.exports.contents import as_text, change_log, cleaned_cells, is_number
from robust_core.tables import Table
from robust_core.tables.values.numbers import NumberFormat, has_footnote

SHEET_ROWS = 2**20 - 1  # below the header
CELL_CHARACTERS = 32_767
EXACT_INTEGERS = 10**15  # Excel keeps 15 digits
FIRST_YEAR = 1900
CORRECTED_FILL = "#fff2cc"
MEASURED_ROWS = 100
COLUMN_WIDTHS = (10, 60)


def cleaned_xlsx(diagnosis: Diagnosis) -> bytes:
    """The cleaned table with its corrected cells shaded, and the change log on a second sheet."""
    table, cells = diagnosis.table, cleaned_cells(diagnosis)
    if len(table.frame) > SHEET_ROWS:
        raise InputError(f"An Excel sheet holds {SHEET_ROWS:,} rows. Export this table as CSV.")
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True, "remove_timezone": True}) as workbook:
        writer = _Writer(workbook)
        sheet = writer.add_sheet("Cleaned", cells)
        for at, name in enumerate(cells):
            corrected = cells.index.isin(diagnosis.design.edits.corrected.get(name, []))
            numbers = table.formats.get(name, NumberFormat())
            values = _with_numbers(cells[name], table)
            for row, (value, shaded) in enumerate(zip(values, corrected.tolist(), strict=True), 1):
                writer.write(sheet, row, at, value, numbers, shaded)
        log = change_log(diagnosis)
        sheet = writer.add_sheet("Changes", log)
        for row, line in enumerate(log.to_numpy(object).tolist(), 1):
            for at, value in enumerate(line):
                writer.write(sheet, row, at, value, NumberFormat())
    return file.getvalue()


def _with_numbers(cells: pd.Series, table: Table) -> list[Any]:
    """Text that was read as a number goes in as one, unless that would lose a footnote mark."""
    if cells.name not in table.formats:
        return cells.tolist()
    values = table.frame[cells.name].to_numpy()[cells.index].tolist()
    return [
        value if isinstance(cell, str) and math.isfinite(value) and not has_footnote(cell) else cell
        for cell, value in zip(cells.tolist(), values, strict=True)
    ]


class _Writer:
    """Writes each value by its type, so that no text is ever taken for a formula or a link."""

    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self.style = cache(self._style)

    def add_sheet(self, title: str, cells: pd.DataFrame) -> Worksheet:
        sheet = self.workbook.add_worksheet(title)
        sheet.freeze_panes(1, 0)
        heading = self.workbook.add_format({"bold": True, "bottom": 1})
        narrowest, widest = COLUMN_WIDTHS
        for at, name in enumerate(cells):
            longest = max(len(str(cell)) for cell in [name, *cells[name].head(MEASURED_ROWS)])
            sheet.set_column(at, at, min(max(longest + 2, narrowest), widest))
            _write_text(sheet, 0, at, name, heading)
        return sheet

    def write(
        self,
        sheet: Worksheet,
        row: int,
        column: int,
        value: Any,
        numbers: NumberFormat,
        shaded: bool = False,
    ) -> None:
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value, self.style("General", shaded))
        elif is_number(value) and abs(value) < (
            math.inf if isinstance(value, float) else EXACT_INTEGERS
        ):
            sheet.write_number(row, column, value, self.style(_number_code(numbers), shaded))
        elif code := _date_code(value):
            sheet.write_datetime(row, column, value, self.style(code, shaded))
        elif text := as_text(value, numbers):
            _write_text(sheet, row, column, text, self.style("@", shaded))
        elif shaded:
            sheet.write_blank(row, column, None, self.style("General", shaded))

    def _style(self, code: str, shaded: bool) -> Format:
        fill = {"bg_color": CORRECTED_FILL} if shaded else {}
        return self.workbook.add_format({"num_format": code, **fill})


def _write_text(sheet: Worksheet, row: int, column: int, text: str, style: Format) -> None:
    if len(text) > CELL_CHARACTERS:
        raise InputError(f"An Excel cell holds {CELL_CHARACTERS:,} characters. Export as CSV.")
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as markup; in pieces it is escaped.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def _number_code(numbers: NumberFormat) -> str:
    """Excel's format for showing the column's unit beside the number."""
    return f'"{numbers.prefix}"General"{numbers.suffix}"'.replace('""', "")


def _date_code(value: Any) -> str | None:
    if value is pd.NaT or (isinstance(value, date) and value.year < FIRST_YEAR):
        return None
    if isinstance(value, datetime) and value.time() != time():
        return "yyyy-mm-dd hh:mm:ss"
    if isinstance(value, date):
        return "yyyy-mm-dd"
    return "[h]:mm:ss" if isinstance(value, time | timedelta) else None
