"""The tables as CSV files that are safe to open in a spreadsheet."""

import pandas as pd

from robust_core.audit.result import Audit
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


def cleaned_csv(audit: Audit) -> bytes:
    """The table with its corrections, and without the excluded rows."""
    table = audit.table
    return _to_csv(cleaned_cells(audit), table.options, headings(table))


def annotated_csv(audit: Audit) -> bytes:
    """Every row as it came, with its number in the file and the columns of its `rows`."""
    return _to_csv(annotated_cells(audit), audit.table.options)


def change_log_csv(audit: Audit) -> bytes:
    """All that separates the cleaned CSV file from the user's own, and the rows that were kept."""
    return _to_csv(log_with_guards(audit, as_written=True), audit.table.options)


def log_with_guards(audit: Audit, as_written: bool = False) -> pd.DataFrame:
    """The `change_log`, and the cells that the CSV files alone change."""
    return in_file_order([change_log(audit, as_written), _guarded_cells(audit)])


def _guarded_cells(audit: Audit) -> pd.DataFrame:
    """The log's lines for the cells that get an apostrophe."""
    table, cells = audit.table, cleaned_cells(audit)
    header = pd.DataFrame({"column": cells.columns, "old": pd.array(headings(table), "str")})
    parts = [header[would_run(header["old"])].assign(file_row=table.options.header_row or 0)]
    for column in _text_columns(cells):
        texts = as_texts(cells[column])
        found = texts[would_run(texts)].to_frame("old").assign(column=column)
        names = audit.row_names.array[found.index]
        parts.append(found.assign(file_row=table.file_rows[found.index], name=names))
    guarded = pd.concat(parts)
    return guarded.assign(action=GUARD, new="'" + guarded["old"], reason=_GUARD_REASON)


def _text_columns(cells: pd.DataFrame) -> list[str]:
    return [name for name in cells if cells[name].dtype.kind not in "iufb"]


def _to_csv(cells: pd.DataFrame, options: ReadOptions, header: list[str] | None = None) -> bytes:
    """Commas separate the cells, unless the file they came from had semicolons."""
    separator, decimal = (";", options.decimal or ".") if options.separator == ";" else (",", ".")
    texts = {name: as_texts(column, decimal) for name, column in cells.items()}
    texts |= {name: inert(texts[name]) for name in _text_columns(cells)}
    names = inert(pd.Series(header or cells.columns, dtype="str")).tolist()
    text = pd.DataFrame(texts).to_csv(
        index=False, sep=separator, header=names, lineterminator="\r\n"
    )
    # Without the mark, Excel takes the file for a local code page; other programs may trip on it.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")
