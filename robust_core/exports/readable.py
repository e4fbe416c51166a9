"""Estimates rounded for people, as the report and the command both show them."""

from functools import partial

import pandas as pd

from robust_core.diagnosis import Diagnosis
from robust_core.wording import about, to_within

SMALLEST_P_VALUE = 0.001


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
        lines[term.Index]["Least squares"] = written(term.least_squares)
    return pd.DataFrame.from_dict(lines, orient="index").fillna("")


def readable_fitted(fitted: float, observed: float) -> str:
    """A fitted value, with enough digits to show how it differs from the observed one."""
    if pd.isna(fitted) or pd.isna(observed):
        return ""
    return to_within(fitted, abs(observed - fitted))
