"""Recognise doses that rise by factors. On a plain scale, all but the highest fall on one spot."""

import numpy as np
import pandas as pd
from scipy.stats import theilslopes

from robust_core.arrays import Array
from robust_core.diagnosis.columns import find_column
from robust_core.diagnosis.encodings import as_floats, holds_numbers
from robust_core.limits import MAX_LEVELS
from robust_core.tables import Table, as_table

# A dilution series has at least this many levels, each this many times the last, and this span.
_SERIES_LEVELS, _SERIES_STEP, _SERIES_SPAN = 5, 1.4, 100
_MOST_CONTROLS = 0.3  # of the rows: those with no dose, which a log scale leaves out


def guess_log(table: Table | pd.DataFrame, response: str, features: list[str]) -> list[str]:
    """The features that are dilution series, where the response is straighter on a log scale."""
    frame = as_table(table).frame
    names = (find_column(frame, name) for name in features)
    return [name for name in names if _is_log_dose(frame[name], frame[response])]


def _is_log_dose(dose: pd.Series, response: pd.Series) -> bool:
    if not (holds_numbers(dose) and holds_numbers(response)) or dose.nunique() > MAX_LEVELS:
        return False
    rows = pd.DataFrame({"x": as_floats(dose), "y": as_floats(response)}).dropna()
    medians = rows[rows["x"] > 0].groupby("x")["y"].median()
    x, y = medians.index.to_numpy(), medians.to_numpy()
    if len(x) < _SERIES_LEVELS or (x[1:] < _SERIES_STEP * x[:-1]).any():
        return False

    def misfit(along: Array) -> float:
        line = theilslopes(y, along, method="joint")
        return np.abs(y - line.intercept - line.slope * along).sum()

    all_but_controls = (rows["x"] >= 0).all() and (rows["x"] == 0).mean() <= _MOST_CONTROLS
    return all_but_controls and x[-1] >= _SERIES_SPAN * x[0] and misfit(np.log(x)) < misfit(x)
