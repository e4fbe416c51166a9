"""Does `diagnose`, told only the response, mean what it says in every family?

Each line simulates 200 clean tables of one kind, half of 100 rows and half of 400, and counts those
with any row flagged, those whose 95% interval holds the true effect of `x`, and those whose family
is recognised. A share of 5% then has a standard error of 1.5%.
"""

import numpy as np
import pandas as pd

from benchmarks.table_families import KINDS, SLOPE, Kind
from robust_core import diagnose

TABLES = 200


def measured(kind: Kind, seeds: range) -> dict[str, float]:
    results = []
    for seed in seeds:
        found = diagnose(kind.table((100, 400)[seed % 2], seed), "y", exposure=kind.exposure)
        lower, upper = found.effects().loc["x", ["lower", "upper"]]
        results.append(
            [found.rows.outlier.any(), lower <= SLOPE <= upper, found.family == kind.family]
        )
    return dict(
        zip(["any flag", "coverage", "family"], 100 * np.mean(results, axis=0), strict=True)
    )


def run() -> pd.DataFrame:
    results = [{"tables": name} | measured(kind, range(TABLES)) for name, kind in KINDS.items()]
    return pd.DataFrame([*results, {"tables": "target", "any flag": "≤ 5", "coverage": "92 to 98"}])
