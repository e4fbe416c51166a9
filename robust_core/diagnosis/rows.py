"""The table of results, with one line for each row of the user's table."""

from typing import Any

import numpy as np
import pandas as pd

from robust_core.arrays import Indices
from robust_core.audit.blame import Blame
from robust_core.audit.result import blame_columns
from robust_core.diagnosis.assessment import Assessment
from robust_core.wording import off_by, some_of

# In the order of 2 × remote + flagged.
KINDS = ("regular", "vertical outlier", "good leverage", "bad leverage", "left out")


def row_table(assessment: Assessment, blames: dict[int, Blame], group: Indices) -> pd.DataFrame:
    """`fitted` and `residual` are in the response's own units, even under a log scale."""
    design = assessment.design
    frame, usable = design.table.frame, design.positions

    def in_place(values: Any, otherwise: Any, dtype: Any = None) -> np.ndarray:
        column = np.full(len(frame), otherwise, dtype)
        column[usable] = values
        return column

    fitted = design.target.from_scale(assessment.fitted)
    residual = design.numbers[design.response] - fitted
    kind = in_place(2 * assessment.remote + assessment.outlier, KINDS.index("left out"))
    reason = in_place(_plain_reasons(assessment, residual, blames), "", object)
    columns = {
        "fitted": in_place(fitted, np.nan),
        "residual": in_place(residual, np.nan),
        "studentised": in_place(assessment.studentised, np.nan),
        "eta": in_place(assessment.eta, np.nan),
        "leverage": in_place(assessment.leverage, np.nan),
        "outlier": in_place(assessment.outlier, False),
        "doubtful": in_place(assessment.doubtful, False),
        "kind": pd.Series(KINDS).array.take(kind),
        **blame_columns(blames, reason),
        "decision": design.edits.actions,
        "group": pd.Series(in_place(group, 0), dtype=object).where(in_place(group, 0) > 0, None),
    }
    return pd.DataFrame(columns, copy=False).set_axis(frame.index)


def _plain_reasons(assessment: Assessment, residual: Any, blames: dict[int, Blame]) -> np.ndarray:
    """What there is to say of the usable rows in which no cell was searched for."""
    design = assessment.design
    reasons = np.full(len(residual), "", dtype=object)
    if design.imputed:
        names = np.array(list(design.imputed), dtype=object)
        patterns, which = np.unique([design.blank(n) for n in names], axis=1, return_inverse=True)
        reasons = np.array([_judged_without(list(names[each])) for each in patterns.T], object)[
            which
        ]
    reasons[assessment.remote] = "Its features are unusual, but it fits"
    reasons[assessment.pinned] = "No other row is like it, so the fit cannot check it"
    unsearched = assessment.outlier & ~np.isin(design.positions, list(blames))
    for rows, ending in (
        (unsearched, ""),
        (assessment.doubtful, ": too little for a firm verdict"),
        (design.kept, ", and you have kept it"),
    ):
        reasons[rows] = [off_by(design.response, value) + ending for value in residual[rows]]
    return reasons


def _judged_without(blank: list[str]) -> str:
    verb = "is" if len(blank) == 1 else "are"
    return f"{some_of(blank)} {verb} missing, and the other cells fit" if blank else ""
