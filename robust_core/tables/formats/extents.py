"""Measuring a zipped workbook before it is opened.

Calamine lays a sheet out as a full rectangle, so two cells in opposite corners of a tiny file
would exhaust the memory and end the process. The sheets' XML is therefore skimmed first.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator

from robust_core.errors import InputError
from robust_core.limits import MAX_UNPACKED_BYTES, MEGABYTE, check_limit
from robust_core.tables.formats.files import check_unpacked, damaged
from robust_core.tables.grid import check_shape

CELL_BYTES = 50  # in memory, even if it is empty
MAX_SHEET_CELLS = MAX_UNPACKED_BYTES // CELL_BYTES

_XLSX_CELL = re.compile(rb"""c\s[^<>]*?\br=["']([A-Za-z]+)(\d{1,20})["'][^<>/]*>""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^<>]*)?/?>")
_ODS_REPEAT = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d{1,20})""")
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)


def check_package(data: bytes) -> None:
    """Refuse an xlsx or ods file that is past the limits once unpacked."""
    with damaged("workbook", *ZIP_ERRORS):
        package = zipfile.ZipFile(io.BytesIO(data))
    check_unpacked(sum(member.file_size for member in package.infolist()))
    names = package.namelist()
    if "content.xml" in names:
        _check_ods(_blocks(package, "content.xml"))
    elif not any(name.startswith("xl/") for name in names):
        raise InputError("This is a zip archive, not a workbook. Unpack the table in it first.")
    for name in names:
        if name.startswith("xl/") and name.endswith(".xml"):
            _check_xlsx(_blocks(package, name))


def _blocks(package: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A member's XML, in pieces that end between two tags."""
    rest = b""
    with damaged("workbook", *ZIP_ERRORS), package.open(name) as member:
        while block := member.read(MEGABYTE):
            whole, end, rest = (rest[-MEGABYTE:] + block).rpartition(b">")
            yield whole + end


def _check_extent(rows: int, columns: int) -> None:
    check_shape(rows - 1, columns)
    check_limit(rows * columns, MAX_SHEET_CELLS, "cells from A1 to a sheet's furthest value")


def _check_xlsx(blocks: Iterator[bytes]) -> None:
    rows = columns = 0
    for block in blocks:
        if cells := _XLSX_CELL.findall(block):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *map(column_number, letters))
            _check_extent(rows, columns)


def column_number(letters: bytes) -> int:
    """From 1, for a column's letters."""
    return sum(
        (code - ord("A") + 1) * 26**place for place, code in enumerate(letters.upper()[:-9:-1])
    )


def _check_ods(blocks: Iterator[bytes]) -> None:
    row = column = columns = 0
    for block in blocks:
        for tag, attributes in _ODS_TAG.findall(block):
            repeat = _ODS_REPEAT.search(attributes)
            count = int(repeat[1]) if repeat else 1
            if tag == b"table":
                row = columns = 0
            elif tag == b"table-row":
                row, column = row + count, 0
            else:
                column += count
                if b"value" in attributes:  # sheets end in a million rows of empty cells
                    columns = max(columns, column)
                    _check_extent(row, columns)
