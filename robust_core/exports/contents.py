"""What the exported tables hold, whatever the format."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from robust_core.audit.decisions import positions_of
from robust_core.audit.result import Audit
from robust_core.tables import Table
from robust_core.tables.editing import corrected_cells
from robust_core.tables.layout.names import distinct_names

LOG_COLUMNS = ["file_row", "name", "action", "column", "old", "new", "reason"]
SKIP = "skip"  # in the log, beside the user's own keep, exclude and correct


def cleaned_cells(audit: Audit) -> pd.DataFrame:
    """The rows that are not excluded, by position: as they came, but for the corrections."""
    edits = audit.edits
    cells = _with_index(corrected_cells(audit.table, edits.values))
    return cells[~edits.excluded] if edits.excluded.any() else cells


def _with_index(cells: pd.DataFrame) -> pd.DataFrame:
    """The named levels of a DataFrame's index are data too, and become its first columns."""
    levels = [
        at for at, name in enumerate(cells.index.names) if name is not None and name not in cells
    ]
    wanted = [str(cells.index.names[at]) for at in levels]
    names = distinct_names([*cells, *wanted])[len(cells.columns) :]
    named = pd.DataFrame(dict(zip(names, map(cells.index.get_level_values, levels), strict=True)))
    return pd.concat([named, cells.reset_index(drop=True)], axis=1)


def headings(table: Table) -> list[str]:
    """The header's cells as they came, even if blank or repeated; or the names, if it has none."""
    layout = table.layout
    if layout is None or not table.options.header_row:
        return list(_with_index(table.frame[:0]))
    return [layout.labels[column] for column in layout.columns.values()]


def annotated_cells(audit: Audit) -> pd.DataFrame:
    """Every row as it came, followed by what is said of it."""
    cells, findings = _with_index(audit.table.original()), audit.rows.copy()
    findings.insert(0, "file_row", audit.table.file_rows)
    both = pd.concat([cells, findings.reset_index(drop=True)], axis=1)
    return both.set_axis(distinct_names(list(both.columns)), axis=1)


def change_log(audit: Audit, as_written: bool = False) -> pd.DataFrame:
    """The user's decisions and the rows that were skipped in reading, in the file's order.

    A new value is the number or date, or else `as_written` in the cleaned table.
    """
    table, decided = audit.table, audit.changes().assign(reason="Your decision")
    if (corrections := (decided["action"] == "correct").to_numpy()).any():
        made = decided[corrections]
        places = list(zip(positions_of(table.frame, made.index), made["column"], strict=True))
        sources = {"old": table.original()}
        if as_written:
            sources["new"] = corrected_cells(table, audit.edits.values)
        for name, cells in sources.items():
            values = (cells[column].iloc[row] for row, column in places)
            decided.loc[corrections, name] = np.fromiter(values, object)
    return in_file_order([decided, *_skipped_rows(table)])


def in_file_order(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Several parts of the log as one."""
    log = pd.concat([part.reindex(columns=LOG_COLUMNS).astype(object) for part in parts])
    return log.astype({"file_row": int}).sort_values("file_row", kind="stable", ignore_index=True)


def _skipped_rows(table: Table) -> list[pd.DataFrame]:
    parts = []
    for reason, rows in table.layout.skipped.items() if table.layout else ():
        cells = (column.cast(pa.string()).fill_null("") for column in rows.cells.columns)
        text = pc.utf8_trim(pc.binary_join_element_wise(*cells, " | "), " |").to_pandas()
        part = pd.DataFrame(
            {"file_row": rows.rows, "action": SKIP, "old": text, "reason": reason.capitalize()}
        )
        parts.append(part.assign(name="row " + part["file_row"].astype(str)))
    return parts
