"""The tables as CSV files that are safe to open in a spreadsheet."""

import re
from collections.abc import Mapping

import pandas as pd

from robust_core.diagnosis import Diagnosis
from robust_core.exports.contents import (
    annotated_cells,
    as_texts,
    change_log,
    cleaned_cells,
)
from robust_core.tables import ReadOptions
from robust_core.tables.values.numbers import NumberFormat, spelling_of

_FORMULA_START = r"\s*[-+=@]|[\t\r]"


def cleaned_csv(diagnosis: Diagnosis) -> bytes:
    """The table with its corrections, and without the excluded and the undecided flagged rows."""
    return _to_csv(cleaned_cells(diagnosis), diagnosis.table.options, diagnosis.table.formats)


def annotated_csv(diagnosis: Diagnosis) -> bytes:
    """Every row as it came, with its number in the file and the columns of `Diagnosis.rows`."""
    return _to_csv(annotated_cells(diagnosis), diagnosis.table.options, {})


def change_log_csv(diagnosis: Diagnosis) -> bytes:
    """A line for each cell corrected, and for each row kept, excluded or removed as flagged."""
    return _to_csv(change_log(diagnosis), diagnosis.table.options, {})


def _to_csv(
    cells: pd.DataFrame, options: ReadOptions, formats: Mapping[str, NumberFormat]
) -> bytes:
    """Commas separate the cells, unless the file they came from had semicolons."""
    separator, decimal = (";", options.decimal or ".") if options.separator == ";" else (",", ".")
    usual = NumberFormat(decimal)
    texts = {name: inert(as_texts(cells[name], formats.get(name, usual))) for name in cells}
    header = inert(pd.Series(cells.columns, dtype="str")).tolist()
    text = pd.DataFrame(texts).to_csv(
        index=False, sep=separator, header=header, lineterminator="\r\n"
    )
    # Without the mark, Excel takes the file for a local code page; other programs may trip on it.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")


def inert(texts: pd.Series) -> pd.Series:
    """Put an apostrophe before whatever a spreadsheet would run as a formula."""
    suspects = texts[texts.str.match(_FORMULA_START) & ~texts.str.fullmatch(r"-[\d.,]+")]
    formulas = [text for text in suspects.unique() if not _is_harmless(text)]
    return texts.mask(texts.isin(formulas), "'" + texts) if formulas else texts


def _is_harmless(text: str) -> bool:
    """Signed numbers, and dashes that stand for a missing value."""
    return (
        spelling_of(text.strip()) is not None or re.fullmatch(r"\s*(?:-*|\+)\s*", text) is not None
    )
