"""From a table to the rows that are wrong, the cells at fault, and the fit without them."""

from robust_core.diagnosis.columns import Columns, guess_columns, usable_features, usable_responses
from robust_core.diagnosis.decisions import Decision
from robust_core.diagnosis.design import Design, build_design
from robust_core.diagnosis.dilutions import guess_log
from robust_core.diagnosis.prediction import Prediction
from robust_core.diagnosis.repairs.blame import Repair
from robust_core.diagnosis.result import Diagnosis, diagnose
from robust_core.diagnosis.rows import KINDS

__all__ = [
    "KINDS",
    "Columns",
    "Decision",
    "Design",
    "Diagnosis",
    "Prediction",
    "Repair",
    "build_design",
    "diagnose",
    "guess_columns",
    "guess_log",
    "usable_features",
    "usable_responses",
]
