"""Opening an xlsx file with openpyxl and saving it again, without losing anything on the way."""

import io
import re
from collections.abc import Collection
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.reader.excel import ExcelReader
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.writer.excel import ExcelWriter
from python_calamine import CalamineWorkbook

from robust_core.exports.own_file.saved_values import Place, outdated, with_saved_values
from robust_core.tables.formats.workbooks import open_for_reading

# The parts that openpyxl carries over, or that hold nothing of the user's.
_CARRIED = re.compile(
    r"(?!xl/).*|.*/|.*\.rels|xl/(?:workbook|styles|sharedStrings|calcChain|comments\d*)\.xml|"
    r"xl/(?:worksheets|theme|tables|comments|printerSettings|externalLinks|persons)/[^/]+|"
    r"xl/(?:pivotTables|pivotCache|drawings)/[^/]+|xl/vbaProject\.bin|xl/media/.*\.(?:png|jpe?g|gif)"
)
_PART_NAMES = {
    "chart": "charts",
    "threadedComments": "threaded comments",
    "slicer": "slicers",
    "quer": "data connections",
    "connections": "data connections",
    "metadata": "dynamic arrays",
    "ctrlProps": "form controls",
    "media": "drawn pictures",
    "embeddings": "embedded files",
}
# What it drops from within the parts that it does carry.
_DROPPED = {
    "xl/drawings/drawing": {
        rb"[<:](?:sp|grpSp|cxnSp)[ >]": "shapes or text boxes",
        rb":hlinkClick": "pictures with links",
    },
    "xl/sharedStrings": {rb"_x005F_": "text with escape codes"},
    "xl/worksheets/": {
        rb":sparklineGroups": "sparklines",
        rb":conditionalFormattings": "extended conditional formats",
        rb":dataValidations": "lists of values from other sheets",
        rb"<(?:legacyDrawingHF|picture) ": "pictures",
        rb"<protectedRanges": "protected ranges",
    },
}


def not_carried_over(data: bytes) -> list[str]:
    """What the workbook holds that saving it again would lose, in words."""
    lost = []
    with ZipFile(io.BytesIO(data)) as package:
        for part in package.namelist():
            if not _CARRIED.fullmatch(part):
                names = (name for start, name in _PART_NAMES.items() if part[3:].startswith(start))
                lost.append(next(names, f"the part {part}"))
            for start, features in _DROPPED.items():
                if part.startswith(start):
                    xml = package.read(part)
                    lost += [name for tag, name in features.items() if re.search(tag, xml)]
    return list(dict.fromkeys(lost))


def open_for_editing(data: bytes) -> Workbook:
    """With formulas, rich text and macros, and with dates as the stored numbers."""
    with ZipFile(io.BytesIO(data)) as package:
        macros = b"macroEnabled" in package.read("[Content_Types].xml")
    reader = _Reader(io.BytesIO(data), keep_vba=macros, rich_text=True)
    reader.read()
    return reader.wb


def save_workbook(book: Workbook, data: bytes, changed: set[Place]) -> bytes:
    """The bytes of `book`, which was opened from `data`."""
    book.calculation.fullCalcOnLoad = True
    file = io.BytesIO()
    writer = _Writer(book, ZipFile(file, "w", ZIP_DEFLATED))
    writer.before = open_for_reading(data)
    writer.outdated = outdated(book, changed)
    writer.save()
    return file.getvalue()


class _Reader(ExcelReader):
    def read_worksheets(self) -> None:
        self.wb._date_formats = self.wb._timedelta_formats = set()  # converting would round them
        super().read_worksheets()


class _Writer(ExcelWriter):
    before: CalamineWorkbook
    outdated: Collection[Place]

    def write_worksheet(self, ws: Worksheet) -> None:
        """As openpyxl does it, but exactly, with saved values, and without a file on disk."""
        for cell in ws._cells.values():
            if isinstance(cell.value, float | int) and cell.data_type == "n":
                cell._value = str(cell.value)  # or it would be rounded to 16 digits
            if cell.comment:  # openpyxl forgets their sizes, so make room for the text
                lines = sum(1 + len(line) // 40 for line in cell.comment.text.splitlines())
                cell.comment.width, cell.comment.height = 300, 20 * (lines + 2)
        ws._drawing = SpreadsheetDrawing()
        ws._drawing.images = ws._images
        writer = WorksheetWriter(ws, io.BytesIO())
        writer.write()
        xml = re.sub(rb"<t>(?=\s+</t>)", b'<t xml:space="preserve">', writer.read())
        if b"</f>" in xml:
            sheet = self.before.get_sheet_by_name(ws.title, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)

            def value_at(row: int, column: int) -> Any:
                known = row <= len(rows) and column <= len(rows[0])
                fresh = known and (ws.title, row, column) not in self.outdated
                return rows[row - 1][column - 1] if fresh else None

            xml = with_saved_values(xml, value_at, self.workbook.epoch)
        ws._rels = writer._rels
        self._archive.writestr(ws.path[1:], xml)
        self.manifest.append(ws)
