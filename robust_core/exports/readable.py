"""Estimates and choices written for people, as the app, the report and the command show them."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from robust_core.diagnosis import Diagnosis
from robust_core.diagnosis.description import seasons
from robust_core.figures.captions import classical_name
from robust_core.wording import about, listed, to_within

SMALLEST_P_VALUE = 0.001


class RowGroup(NamedTuple):
    """Rows that stand apart together: their `positions` in the table, and what they share."""

    number: int
    positions: list[int]
    reason: str


def row_groups(diagnosis: Diagnosis) -> list[RowGroup]:
    """One for each value in the `group` column of the diagnosis's rows."""
    group, usable = diagnosis.patterns.group, diagnosis.design.positions
    members = {
        number: usable[group == number].tolist() for number in np.unique(group[group > 0]).tolist()
    }
    return [RowGroup(n, rows, diagnosis.blames[rows[0]].reason) for n, rows in members.items()]


def readable_choices(diagnosis: Diagnosis) -> dict[str, str]:
    """What came of each of the `Choices`, in a few words. An adopted model has only its scales."""
    choices = diagnosis.choices
    words = {"log": listed(diagnosis.log)}
    if diagnosis.assessment.automatic:
        noise = (diagnosis.model.noise_.description or "").rpartition(";")[0]  # less its advice
        words |= {
            "family": diagnosis.family,
            "groups": listed(diagnosis.groups),
            "exposure": choices.exposure or "",
            "interactions": listed([" × ".join(pair) for pair in diagnosis.interactions]),
            "seasons": listed([name for _, name in seasons(diagnosis.assessment)]),
            "spread": noise[:1].lower() + noise[1:] or "nothing unusual",
        }
    return {name: said or "none" for name, said in words.items()}


def readable_coefficients(diagnosis: Diagnosis) -> pd.DataFrame:
    """The coefficients as text by term, with the digits that their intervals warrant."""
    lines = {}
    for term in diagnosis.coefficients().itertuples():
        has_interval = hasattr(term, "lower") and term.lower < term.upper
        written = partial(to_within, margin=term.upper - term.lower if has_interval else 0)
        lines[term.Index] = {"Robust fit": written(term.coefficient)}
        if has_interval:
            tiny = term.p_value < SMALLEST_P_VALUE
            lines[term.Index] |= {
                "95% interval": f"{written(term.lower)} to {written(term.upper)}",
                "p-value": f"< {SMALLEST_P_VALUE}" if tiny else about(term.p_value),
            }
        lines[term.Index][classical_name(diagnosis)] = written(term.least_squares)
    return pd.DataFrame.from_dict(lines, orient="index").fillna("")


def readable_fitted(fitted: float, observed: Any) -> str:
    """A fitted value, with enough digits to show how it differs from the observed one."""
    if pd.isna(fitted) or pd.isna(observed):
        return ""
    if not pd.api.types.is_number(observed):  # a Yes or a No, beside its chance
        return about(fitted)
    return to_within(fitted, abs(observed - fitted))
