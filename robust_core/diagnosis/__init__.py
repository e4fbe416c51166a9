"""From a table to the rows that are wrong, the cells at fault, and the fit without them."""

from robust_core.diagnosis.columns import Columns, guess_columns, usable_features, usable_responses
from robust_core.diagnosis.decisions import Decision
from robust_core.diagnosis.design import Design, build_design

__all__ = [
    "Columns",
    "Decision",
    "Design",
    "build_design",
    "guess_columns",
    "usable_features",
    "usable_responses",
]
