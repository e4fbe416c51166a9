"""What the exported tables hold, whatever the format."""

import math
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from robust_core.diagnosis import Diagnosis
from robust_core.diagnosis.decisions import positions_of
from robust_core.tables.layout.names import distinct_names
from robust_core.tables.values.numbers import NumberFormat
from robust_core.wording import shown

REMOVED = "remove"  # in the log, beside the user's own keep, exclude and correct


def cleaned_cells(diagnosis: Diagnosis) -> pd.DataFrame:
    """The remaining rows by position: cells as they came, and values where they were corrected."""
    edits = diagnosis.design.edits
    cells = diagnosis.table.original().reset_index(drop=True)
    for column, positions in edits.corrected.items():
        mended = cells[column].astype(object)
        mended.iloc[positions] = edits.frame[column].iloc[positions].astype(object).to_numpy()
        cells[column] = mended
    return cells[~diagnosis.removed]


def annotated_cells(diagnosis: Diagnosis) -> pd.DataFrame:
    """Every row as it came, followed by what the diagnosis says of it."""
    cells, findings = diagnosis.table.original(), diagnosis.rows.copy()
    findings.insert(0, "file_row", diagnosis.table.file_rows)
    both = pd.concat([cells.reset_index(drop=True), findings.reset_index(drop=True)], axis=1)
    return both.set_axis(distinct_names(list(both.columns)), axis=1)


def change_log(diagnosis: Diagnosis) -> pd.DataFrame:
    """All that separates the cleaned table from the file, and the rows that the user kept."""
    removed = diagnosis.removed & ~diagnosis.design.edits.excluded
    automatic = pd.DataFrame(
        {
            "file_row": diagnosis.table.file_rows[removed],
            "name": diagnosis.row_names.array[removed],
            "action": REMOVED,
            "reason": "Flagged: " + diagnosis.rows["reason"].astype(str).array[removed],
        }
    )
    decided = diagnosis.changes().assign(reason="Your decision")
    if (corrections := (decided["action"] == "correct").to_numpy()).any():
        cells, made = diagnosis.table.original(), decided[corrections]
        rows = positions_of(diagnosis.table.frame, made.index)
        as_came = [
            cells[column].iloc[row] for row, column in zip(rows, made["column"], strict=True)
        ]
        decided.loc[corrections, "old"] = np.array(as_came, object)
    log = pd.concat([decided, automatic], ignore_index=True)
    return log.sort_values("file_row", kind="stable", ignore_index=True)


def as_texts(cells: pd.Series, numbers: NumberFormat) -> pd.Series:
    """A column as text, with nothing for a missing cell."""
    if cells.dtype == "str" or cells.dtype == bool:
        return cells.astype("str").fillna("")
    return pd.Series([as_text(value, numbers) for value in cells.tolist()], cells.index, "str")


def as_text(value: Any, numbers: NumberFormat) -> str:
    """A cell's value in full, as a text file would hold it."""
    if isinstance(value, str):
        return value
    if is_number(value):
        return "" if math.isnan(value) else numbers.write(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    return shown(pd.Timestamp(value)) if isinstance(value, date) else str(value)


def is_number(value: Any) -> bool:
    """Whether a cell holds a number; True and False do not count."""
    return isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)
