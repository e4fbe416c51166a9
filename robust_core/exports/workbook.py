"""The cleaned table as a new Excel workbook."""

import io
import math
from collections.abc import Collection, Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from robust_core.audit.result import Audit
from robust_core.errors import InputError
from robust_core.exports.contents import change_log, cleaned_cells, headings
from robust_core.exports.excel_numbers import (
    EXCEL_DIGITS,
    Exact,
    are_codes,
    are_plain,
    fit_in_excel,
    number_format,
)
from robust_core.exports.texts import as_text, as_texts

SHEET_ROWS = 2**20 - 1  # below the header
CELL_CHARACTERS = 32_767
FIRST_DAY = date(1900, 3, 1)  # Excel has no earlier years, and gives 1900 a leap day
CHANGED_FILL = "FFF2CC"
MEASURED_ROWS = 100
COLUMN_WIDTHS = (10, 60)

Cell = tuple[Any, str]  # a value that Excel holds exactly, and its number format


def cleaned_xlsx(audit: Audit) -> bytes:
    """The cleaned table with its corrected cells shaded, and the change log on a second sheet."""
    cells, log = _contents(audit)
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        writer = _Writer(workbook)
        sheet = writer.add_sheet("Cleaned", cells, headings(audit.table))
        for at, name in enumerate(cells):
            corrected = cells.index.isin(audit.edits.values.get(name, ()))
            shaded = set(np.flatnonzero(corrected).tolist())
            writer.write_column(sheet, at, _column(cells[name], audit), shaded)
        sheet = writer.add_sheet("Changes", log, list(log))
        for at, name in enumerate(log):
            writer.write_column(sheet, at, map(_cell, log[name].tolist()))
    return file.getvalue()


def check_fits_sheet(audit: Audit) -> None:
    """Raise what `cleaned_xlsx` would, without the wait for the workbook."""
    _contents(audit)


def _contents(audit: Audit) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cleaned cells and the change log, or a refusal if Excel would cut them short."""
    table, cells, log = audit.table, cleaned_cells(audit), change_log(audit)
    if max(len(cells), len(log)) > SHEET_ROWS:
        raise InputError(f"An Excel sheet holds {SHEET_ROWS:,} rows. Take the table as CSV.")
    columns = [pd.Series(headings(table)), log["old"], *(cells[name] for name in cells)]
    texts = (as_texts(column) for column in columns if column.dtype.kind in "OU")
    if any(column.str.len().max() > CELL_CHARACTERS for column in texts):
        raise InputError(
            f"An Excel cell holds {CELL_CHARACTERS:,} characters. Take the table as CSV."
        )
    return cells, log


def _column(cells: pd.Series, audit: Audit) -> Iterable[Cell]:
    table, name = audit.table, str(cells.name)
    if isinstance(cells.dtype, pd.StringDtype) and name in table.formats:
        values = audit.edits.frame[name].iloc[cells.index].set_axis(cells.index)
        texts, decimal = cells.fillna(""), table.formats[name].decimal
        known = values.notna()
        # Only the response is certain to be a quantity, and only a feature is likely to be.
        plain = table.layout is not None and are_plain(texts[known], decimal)
        quantities = audit.quantities.get(name) or (
            (name in audit.quantities or plain) and not are_codes(texts[known], values[known])
        )
        return _numbers(texts, values if quantities else None, decimal)
    arrow_type = getattr(cells.dtype, "pyarrow_dtype", pa.null())
    if cells.dtype.kind in "iuf" or pa.types.is_decimal(arrow_type):
        texts = as_texts(cells)  # by way of the text, a float32's 0.1 stays 0.1
        values = texts.replace("", "nan").map(float).astype(float)
        floats = cells.dtype.kind == "f"
        return map(_cell, values.tolist()) if floats else _numbers(texts, values, ".")
    return map(_cell, cells)


def _numbers(texts: pd.Series, values: pd.Series | None, decimal: str) -> Iterable[Cell]:
    """All as numbers that show as the texts do, or all as text: a mixture would add up wrongly."""
    if values is None or not fit_in_excel(texts[values.notna()], values.dropna()):
        return ((text, "@") for text in texts.tolist())
    # Only zeros tell one format from another, so a column has few distinct patterns.
    patterns = texts.str.replace("[1-9]", "1", regex=True)
    codes = patterns.map({text: number_format(text, decimal) for text in patterns.unique()})
    numbers = values.to_numpy(float, na_value=np.nan).tolist()
    return (
        (text, "@") if math.isnan(value) else (Exact(value), code)
        for text, value, code in zip(texts.tolist(), numbers, codes.tolist(), strict=True)
    )


def _cell(value: Any) -> Cell:
    """A value in its own type, or as text where Excel's would change it."""
    if isinstance(value, bool | np.bool_):
        return bool(value), "General"
    if isinstance(value, float) and math.isfinite(value):
        return Exact(value), "General"
    if isinstance(value, int | np.integer | np.floating | Decimal) and (text := as_text(value)):
        if len(text) <= EXCEL_DIGITS and math.isfinite(number := float(text)):
            return Exact(number), number_format(text, ".")
    elif isinstance(value, date | time | timedelta) and (code := _date_format(value)):
        return value, code
    return as_text(value), "@"


def _date_format(value: date | time | timedelta) -> str | None:
    """None if Excel would lose its zone, its year or its fraction of a second."""
    if value is pd.NaT or getattr(value, "tzinfo", None) or getattr(value, "nanosecond", 0):
        return None
    if isinstance(value, timedelta):
        return "[h]:mm:ss" if value >= timedelta() and not value % timedelta(seconds=1) else None
    if getattr(value, "microsecond", 0):
        return None
    if isinstance(value, time):
        return "hh:mm:ss"
    if value.toordinal() < FIRST_DAY.toordinal():
        return None
    timed = isinstance(value, datetime) and value.time() != time()
    return "yyyy-mm-dd hh:mm:ss" if timed else "yyyy-mm-dd"


class _Writer:
    """Writes each value by its type, so that no text is ever taken for a formula or a link."""

    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self.style = cache(self._style)

    def add_sheet(self, title: str, cells: pd.DataFrame, header: list[str]) -> Worksheet:
        sheet = self.workbook.add_worksheet(title)
        sheet.freeze_panes(1, 0)
        heading = self.workbook.add_format({"bold": True, "bottom": 1})
        narrowest, widest = COLUMN_WIDTHS
        for at, (name, column) in enumerate(zip(header, cells, strict=True)):
            longest = max(len(str(cell)) for cell in [name, *cells[column].head(MEASURED_ROWS)])
            sheet.set_column(at, at, min(max(longest + 2, narrowest), widest))
            _write_text(sheet, 0, at, name, heading)
        return sheet

    def write_column(
        self, sheet: Worksheet, column: int, cells: Iterable[Cell], shaded: Collection[int] = ()
    ) -> None:
        for row, (value, code) in enumerate(cells, 1):
            style = self.style(code, row - 1 in shaded)
            if isinstance(value, float):
                sheet.write_number(row, column, value, style)
            elif isinstance(value, bool):
                sheet.write_boolean(row, column, value, style)
            elif not isinstance(value, str):
                sheet.write_datetime(row, column, value, style)
            elif value:
                _write_text(sheet, row, column, value, style)
            elif row - 1 in shaded:
                sheet.write_blank(row, column, None, self.style("General", True))

    def _style(self, code: str, shaded: bool) -> Format:
        fill = {"bg_color": f"#{CHANGED_FILL}"} if shaded else {}
        return self.workbook.add_format({"num_format": code, **fill})


def _write_text(sheet: Worksheet, row: int, column: int, text: str, style: Format) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy this into the file as markup; in pieces it is escaped.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)
