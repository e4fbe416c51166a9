"""The papers' experiments against their targets, run as the command runs them, on all cores.

Table 1 is timed whole, with 10 repeats and the start of the workers. Its errors are the worst mean
over the outlier rates; those of the relaxed estimators are then taken again under other seeds.
Table 2's ratio is the automatic line's error over that of least squares on the uncontaminated
rows, as a mean of 100 splits. It is measured for the tables in the folder $PAPER_DATA, if set.
"""

import os
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import pandas as pd

from robust_core import read_table
from robust_core.diagnosis import build_design
from robust_core.studies import Run, Study, table1_study, table2_study
from robust_core.studies.linear_methods import AUTOMATIC
from robust_core.studies.summary import averages

RELAXED = ["CvxBndL2", "CvxBndL1"]
OTHER_SEEDS = (1, 2)


def run() -> pd.DataFrame:
    study, start = table1_study(), perf_counter()
    results = {0: _results(study, list(study.methods))}
    rows = [("Table 1, seconds", perf_counter() - start, None, 120.0)]
    results |= {seed: _results(table1_study(seed=seed), RELAXED) for seed in OTHER_SEEDS}
    for method in RELAXED:
        worst = max(averages(r)["mean"].xs(method, level="method").max() for r in results.values())
        published = max(study.published[rate, method][0] for rate in study.conditions)
        rows.append((f"Table 1, {method}, worst RMSE", worst, published, 0.55))
    folder = os.environ.get("PAPER_DATA")
    for path in sorted(Path(folder).iterdir()) if folder else ():
        rows.append((f"Table 2, {path.name}, automatic ratio", _ratio(path), None, 1.03))
    return pd.DataFrame(rows, columns=["measurement", "ours", "published", "target"])


def _ratio(path: Path) -> float:
    table = read_table(path)
    study = table2_study({path.name: build_design(table, table.frame.columns[-1])}, 100)
    return _results(study, [AUTOMATIC])["relative_rmse"].mean()


def _results(study: Study, methods: list[str]) -> pd.DataFrame:
    part = Run(replace(study, methods={name: study.methods[name] for name in methods}))
    part.advance()
    return part.results()
