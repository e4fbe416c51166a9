"""From an xlsx, xls or ods workbook to the grid of one sheet."""

import io
from dataclasses import dataclass
from typing import Any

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
from robust_core.tables.formats.extents import check_package
from robust_core.tables.grid import Grid, check_shape
from robust_core.tables.values.cells import VALUES, kind_of, text_of
from robust_core.wording import quoted, some_of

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

    def grid(self) -> Grid:
        """The cells as text."""
        rows = enumerate(self.values, start=1)
        return Grid.of_lines({row: [_as_text(value) for value in values] for row, values in rows})


def read_sheet(data: bytes, name: str | None) -> Sheet:
    """The sheet called `name`, or else the first that holds a table."""
    if data.startswith(ZIP_MAGIC):
        check_package(data)
    try:
        return _read_sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), name)
    except PasswordError as error:
        raise InputError("This workbook has a password. Save a copy without it.") from error
    except BaseException as error:
        # A panic in calamine's Rust code arrives as a BaseException that cannot be imported.
        if isinstance(error, CalamineError | OSError) or type(error).__name__ == "PanicException":
            raise InputError(f"This workbook is damaged or incomplete: {error}") from error
        raise


def _read_sheet(workbook: CalamineWorkbook, name: str | None) -> Sheet:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if not names:
        raise InputError("This workbook has no sheet with cells.")
    if name is not None and name not in names:
        known = some_of([quoted(other) for other in names])
        raise InputError(f"There is no sheet {quoted(str(name))}. The workbook has {known}.")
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
    return Sheet(sheet.name, names, sheet.to_python(skip_empty_area=False, preserve_errors=True))


def _count_values(sheet: CalamineSheet) -> float:
    """About how many numbers and dates the sheet has in rows of two cells or more."""
    rows = [[_as_text(value) for value in row] for row in sheet.to_python(nrows=JUDGED_ROWS)]
    wide = [row for row in rows if len(row) - row.count("") > 1]
    values = sum(kind_of(cell.strip()) in VALUES for row in wide for cell in row)
    return values * sheet.height / max(len(rows), 1)


def _as_text(value: Any) -> str:
    return value.value if isinstance(value, CellError) else text_of(value)
