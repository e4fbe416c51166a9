"""A check or a diagnosis as JSON, for other programs."""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from robust_core.arrays import Mask
from robust_core.audit.decisions import positions_of
from robust_core.audit.result import Audit
from robust_core.checking import Check
from robust_core.diagnosis import Diagnosis
from robust_core.exports.csv_files import log_with_guards
from robust_core.exports.readable import row_groups
from robust_core.wording import counted, shown


def summary_json(audit: Audit) -> bytes:
    """The settings, the verdict, what was found, the notable rows and the log."""
    table, rows = audit.table, audit.rows
    notable = rows["outlier"] | rows["doubtful"] | _left_out(audit) | (rows["decision"] != "")
    names = {"row": np.arange(len(rows)), "file_row": table.file_rows}
    named = pd.DataFrame({**names, "name": audit.row_names.array})
    summary = {
        "file": table.file_name,
        "reading": {"options": asdict(table.options), "notes": table.notes},
        "verdict": audit.verdict,
        "findings": audit.findings,
        "notes": audit.notes,
        "counts": count_rows(audit),
        **(_of_check(audit) if isinstance(audit, Check) else {}),
        **(_of_diagnosis(audit) if isinstance(audit, Diagnosis) else {}),
        "rows": _records(named.join(rows.reset_index(drop=True))[notable.to_numpy()]),
        "changes": _records(log_with_guards(audit)),
    }
    return json.dumps(summary, indent=2, allow_nan=False).encode() + b"\n"


def _of_check(check: Check) -> dict[str, Any]:
    rows = positions_of(check.table.frame, check.cells["row"])
    return {
        "columns": check.columns,
        "rules": [str(rule) for rule in check.rules],
        "cells": _records(check.cells.assign(row=rows, file_row=check.table.file_rows[rows])),
    }


def _of_diagnosis(diagnosis: Diagnosis) -> dict[str, Any]:
    return {
        "response": diagnosis.response,
        "features": diagnosis.features,
        "log": diagnosis.log,
        "family": diagnosis.family,
        "groups": diagnosis.groups,
        "choices": diagnosis.choices._asdict(),
        "description": diagnosis.description,
        "held_out_r_squared": plain_value(diagnosis.held_out_r_squared),
        "fit": fitted_shape(diagnosis),
        "false_alarm": diagnosis.false_alarm,
        "coefficients": _records(diagnosis.coefficients().reset_index()),
        "effects": _records(diagnosis.effects().reset_index()),
        "row_groups": [
            {"group": number, "rows": positions, "reason": reason}
            for number, positions, reason in row_groups(diagnosis)
        ],
    }


def _left_out(audit: Audit) -> Mask:
    """A check leaves out only the rows that the user excludes."""
    kinds = audit.rows.get("kind")
    return audit.edits.excluded if kinds is None else (kinds == "left out").to_numpy()


def fitted_shape(diagnosis: Diagnosis) -> str:
    """Whether a "line" or a "curve" was fitted."""
    return "line" if diagnosis.assessment.straight else "curve"


def still_flagged(audit: Audit) -> str:
    """A sentence for whoever is about to take the cleaned table away."""
    flagged = int(audit.rows["outlier"].sum())
    if not flagged:
        return "No flagged row is left in the table."
    return (
        f"{counted(flagged, 'flagged row')} {'is' if flagged == 1 else 'are'} still in the table."
    )


def count_rows(audit: Audit) -> dict[str, int]:
    """How many rows there are of each sort."""
    rows = audit.rows
    return {
        "rows": len(rows),
        "flagged": int(rows["outlier"].sum()),
        "doubtful": int(rows["doubtful"].sum()),
        "left_out": int(_left_out(audit).sum()),
        "suggestions": int(rows["suggestion"].notna().sum()),
        "cleaned": int((~audit.edits.excluded).sum()),
    }


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    lines = frame.to_dict("records")
    return [{name: plain_value(value) for name, value in line.items()} for line in lines]


def plain_value(value: Any) -> Any:
    """A cell as a built-in number, text or None, which JSON and a script can both spell."""
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if (pd.api.types.is_scalar(value) and pd.isna(value)) or (
        isinstance(value, float) and math.isinf(value)
    ):
        return None
    return value if isinstance(value, int | float | str) else shown(value)
