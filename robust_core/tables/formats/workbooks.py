"""From an xlsx, xls or ods workbook to the grid of one sheet."""

import io
import re
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from robust_core.errors import InputError
from robust_core.tables.formats.extents import ZIP_ERRORS, check_package
from robust_core.tables.formats.files import damaged
from robust_core.tables.formats.formulas import unsaved_formulas
from robust_core.tables.grid import Grid, check_shape
from robust_core.tables.notes import Note
from robust_core.tables.values.cells import VALUES, kind_of, text_of
from robust_core.wording import quoted, rows_named, some_of

ZIP_MAGIC = b"PK\x03\x04"
WORKBOOK_MAGIC = (ZIP_MAGIC, b"\xd0\xcf\x11\xe0")
JUDGED_ROWS = 50
SMALL_SHEET = 0.1  # a sheet with less than this share of the fullest one's values is a cover page


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook."""

    name: str
    siblings: list[str]  # the names of all the sheets, this one included
    values: list[list[Any]]  # numbers, dates and text as the workbook holds them, from row 1
    unsaved: list[tuple[int, int]]  # the row and column of each formula that has no value

    def grid(self) -> Grid:
        """The cells as text."""
        rows = enumerate(self.values, start=1)
        return Grid.of_lines({row: [_as_text(value) for value in values] for row, values in rows})

    def note_on_formulas(self) -> Note | None:
        """What to do about the formulas that have no value, if there are any."""
        if not self.unsaved:
            return None
        rows = rows_named(sorted({row for row, _ in self.unsaved}))
        fact = f"The formulas in {rows} have no saved value, and count as missing"
        return Note(f"{fact}. Open the workbook in a spreadsheet program and save it", doubt=True)


def table_name(sheet: str, position: int) -> str:
    """What one of several stacked tables is called among the sheets."""
    return f"{sheet}, table {position + 1}" if sheet else f"table {position + 1}"


def read_sheet(data: bytes, name: str | None) -> Sheet:
    """The sheet called `name` or that holds the table called that, or else the first with data."""
    if data.startswith(ZIP_MAGIC):
        check_package(data)
    try:
        return _read_sheet(data, name)
    except PasswordError as error:
        raise InputError("This workbook has a password. Save a copy without it.") from error
    except BaseException as error:
        # A panic in calamine's Rust code arrives as a BaseException that cannot be imported.
        if isinstance(error, CalamineError | OSError) or type(error).__name__ == "PanicException":
            raise InputError(f"This workbook is damaged or incomplete: {error}") from error
        raise


def open_for_reading(data: bytes) -> CalamineWorkbook:
    """The workbook in calamine."""
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError as error:
        if isinstance(error, PasswordError) or not data.startswith(ZIP_MAGIC):
            raise
    # SharePoint leaves dates in the zip's directory that calamine rejects and Excel does not.
    repacked = io.BytesIO()
    with (
        damaged("workbook", *ZIP_ERRORS),
        ZipFile(io.BytesIO(data)) as old,
        ZipFile(repacked, "w") as new,
    ):
        for name in dict.fromkeys(old.namelist()):
            new.writestr(name, old.read(name))
    return CalamineWorkbook.from_filelike(io.BytesIO(repacked.getvalue()))


def _read_sheet(data: bytes, name: str | None) -> Sheet:
    workbook = open_for_reading(data)
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if not names:
        raise InputError("This workbook has no sheet with cells.")
    if name is not None and name not in names:
        name = re.sub(r", table \d+$", "", str(name))
    if name is not None and name not in names:
        known = some_of([quoted(other) for other in names])
        raise InputError(f"There is no sheet {quoted(name)}. The workbook has {known}.")
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    candidates = [
        workbook.get_sheet_by_name(candidate, load_merged_cells=False)
        for candidate in ([name] if name else visible or names)
    ]
    counts = [_count_values(sheet) for sheet in candidates]
    enough = SMALL_SHEET * max(counts)
    sheet = next(sheet for sheet, count in zip(candidates, counts, strict=True) if count >= enough)
    last_row, last_column = sheet.end or (0, 0)
    check_shape(last_row, last_column + 1)
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    unsaved = unsaved_formulas(data, sheet.name) if data.startswith(ZIP_MAGIC) else []
    for row, column in unsaved:
        if row <= len(values) and column < len(values[row - 1]):
            values[row - 1][column] = None
    plain = [
        [cell.value if isinstance(cell, CellError) else cell for cell in row] for row in values
    ]
    return Sheet(sheet.name, names, plain, unsaved)


def _count_values(sheet: CalamineSheet) -> float:
    """About how many numbers and dates the sheet has in rows of two cells or more."""
    rows = [[_as_text(value) for value in row] for row in sheet.to_python(nrows=JUDGED_ROWS)]
    wide = [row for row in rows if len(row) - row.count("") > 1]
    values = sum(kind_of(cell.strip()) in VALUES for row in wide for cell in row)
    return values * sheet.height / max(len(rows), 1)


def _as_text(value: Any) -> str:
    return "" if value is None else text_of(value)
