"""Finding the formulas of an xlsx sheet that have no saved value. Calamine shows them as blank."""

import io
import re
import zipfile
from posixpath import basename
from xml.etree import ElementTree

from robust_core.tables.formats.extents import ZIP_ERRORS, column_number
from robust_core.tables.formats.files import damaged

_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^>]*)><f\b(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*)</v>)?'
)


def unsaved_formulas(data: bytes, sheet: str) -> list[tuple[int, int]]:
    """Each such cell's row from 1 and column from 0."""
    with (
        damaged("workbook", *ZIP_ERRORS, SyntaxError),
        zipfile.ZipFile(io.BytesIO(data)) as package,
    ):
        xml = _sheet_xml(package, sheet)
        formulas = _FORMULA.findall(xml) if b"</f>" in xml else []
        # Programs that cannot calculate may save a 0 for every formula, and ask Excel to do it.
        placeholders = {value for *_, value in formulas} == {b"0"} and (
            b'fullCalcOnLoad="1"' in package.read("xl/workbook.xml")
        )
    return [
        (int(row), column_number(letters) - 1)
        for letters, row, attributes, value in formulas
        if placeholders or not (value or b't="str"' in attributes)
    ]


def _sheet_xml(package: zipfile.ZipFile, name: str) -> bytes:
    index, links = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    if not {index, links} <= set(package.namelist()):
        return b""
    sheets = ElementTree.fromstring(package.read(index)).iterfind("{*}sheets/{*}sheet")
    ids = {v for s in sheets if s.get("name") == name for k, v in s.items() if k.endswith("}id")}
    parts = {
        f"xl/worksheets/{basename(link.get('Target', ''))}"
        for link in ElementTree.fromstring(package.read(links))
        if link.get("Id") in ids
    }
    return b"".join(map(package.read, parts & set(package.namelist())))
