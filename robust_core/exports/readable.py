"""Estimates rounded for people, as the report and the command both show them."""

import pandas as pd

from robust_core.diagnosis import Diagnosis
from robust_core.diagnosis.wording import about

SMALLEST_P_VALUE = 0.001


def readable_coefficients(diagnosis: Diagnosis) -> pd.DataFrame:
    """The coefficients as text by term, with the digits that their intervals warrant."""
    lines = {}
    for term in diagnosis.coefficients().itertuples():
        has_interval = hasattr(term, "lower") and term.lower < term.upper
        unit = min(abs(term.coefficient), 10 * (term.upper - term.lower)) if has_interval else None
        lines[term.Index] = {"Robust fit": about(term.coefficient, unit)}
        if has_interval:
            tiny = term.p_value < SMALLEST_P_VALUE
            lines[term.Index] |= {
                "95% interval": f"{about(term.lower, unit)} to {about(term.upper, unit)}",
                "p-value": f"< {SMALLEST_P_VALUE}" if tiny else about(term.p_value),
            }
        lines[term.Index]["Least squares"] = about(term.least_squares, unit)
    return pd.DataFrame.from_dict(lines, orient="index").fillna("")


def readable_fitted(fitted: float, observed: float) -> str:
    """A fitted value, with enough digits to show how it differs from the observed one."""
    if pd.isna(fitted) or pd.isna(observed):
        return ""
    return about(fitted, min(abs(fitted), 10 * abs(observed - fitted)) or None)
