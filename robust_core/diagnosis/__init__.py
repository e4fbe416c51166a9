"""From a table to the rows that are wrong, the cells at fault, and the fit without them."""

from robust_core.audit.blame import Repair
from robust_core.audit.decisions import Decision
from robust_core.columns import (
    Columns,
    guess_columns,
    guess_groups,
    is_binary,
    unused_columns,
    usable_features,
    usable_responses,
)
from robust_core.diagnosis.building import build_design
from robust_core.diagnosis.choices import Choices
from robust_core.diagnosis.design import Design
from robust_core.diagnosis.prediction import Prediction
from robust_core.diagnosis.result import Diagnosis, diagnose
from robust_core.diagnosis.rows import KINDS

__all__ = [
    "KINDS",
    "Choices",
    "Columns",
    "Decision",
    "Design",
    "Diagnosis",
    "Prediction",
    "Repair",
    "build_design",
    "diagnose",
    "guess_columns",
    "guess_groups",
    "is_binary",
    "unused_columns",
    "usable_features",
    "usable_responses",
]
