"""The tables as CSV files that are safe to open in a spreadsheet."""

from collections.abc import Iterator

import pandas as pd

from robust_core.diagnosis import Diagnosis
from robust_core.exports.contents import (
    annotated_cells,
    change_log,
    cleaned_cells,
    headings,
    in_file_order,
)
from robust_core.exports.formulas import inert, would_run
from robust_core.exports.texts import as_texts
from robust_core.tables import ReadOptions

GUARD = "guard"
_GUARD_REASON = "A spreadsheet would run it; changed in the cleaned and annotated CSV files only"


def cleaned_csv(diagnosis: Diagnosis) -> bytes:
    """The table with its corrections, and without the excluded rows."""
    table = diagnosis.table
    return _to_csv(cleaned_cells(diagnosis), table.options, headings(table))


def annotated_csv(diagnosis: Diagnosis) -> bytes:
    """Every row as it came, with its number in the file and the columns of `Diagnosis.rows`."""
    return _to_csv(annotated_cells(diagnosis), diagnosis.table.options)


def change_log_csv(diagnosis: Diagnosis) -> bytes:
    """All that separates the cleaned CSV file from the user's own, and the rows that were kept."""
    log = in_file_order([change_log(diagnosis, as_written=True), *guarded_cells(diagnosis)])
    return _to_csv(log, diagnosis.table.options)


def guarded_cells(diagnosis: Diagnosis) -> Iterator[pd.DataFrame]:
    """The log's lines for the cells that get an apostrophe."""
    table, cells = diagnosis.table, cleaned_cells(diagnosis)
    header = pd.Series(headings(table), cells.columns, "str")
    if len(old := header[would_run(header)]):
        place = {"file_row": table.options.header_row or 0, "name": "header", "column": old.index}
        yield pd.DataFrame(place | {"old": old, "new": "'" + old}).assign(
            action=GUARD, reason=_GUARD_REASON
        )
    for column in cells.select_dtypes(exclude=["number", "bool"]):
        texts = as_texts(cells[column])
        if len(old := texts[would_run(texts)]):
            place = {
                "file_row": table.file_rows[old.index],
                "name": diagnosis.row_names.array[old.index],
                "column": column,
            }
            yield pd.DataFrame(place | {"old": old, "new": "'" + old}).assign(
                action=GUARD, reason=_GUARD_REASON
            )


def _to_csv(cells: pd.DataFrame, options: ReadOptions, header: list[str] | None = None) -> bytes:
    """Commas separate the cells, unless the file they came from had semicolons."""
    separator, decimal = (";", options.decimal or ".") if options.separator == ";" else (",", ".")
    texts = {name: as_texts(column, decimal) for name, column in cells.items()}
    texts |= {name: inert(texts[name]) for name in cells if cells[name].dtype.kind not in "iufb"}
    names = inert(pd.Series(header or cells.columns, dtype="str")).tolist()
    text = pd.DataFrame(texts).to_csv(
        index=False, sep=separator, header=names, lineterminator="\r\n"
    )
    # Without the mark, Excel takes the file for a local code page; other programs may trip on it.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")
