"""`diagnose` on 97 published tables, told only the response: their last measured column.

`yardstick/realtables.py` plants the errors and defines each score. The tables may not be shipped,
so they are read from the folder in REAL_TABLES, by default `../shared/realtables`: it holds
`peers.json`, and `tables/` with an `index.json`. Times are of the tables as published.
"""

import json
import os
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from benchmarks.yardstick import realtables
from robust_core import diagnose

FOLDER = Path(os.environ.get("REAL_TABLES", Path(__file__).parents[2] / "shared" / "realtables"))


def flag_scores(name: str, frame: pd.DataFrame, measured: list[str], seed: int = 0) -> dict:
    seconds = []

    def checker(table: pd.DataFrame) -> pd.DataFrame:
        start = perf_counter()
        rows = diagnose(table, measured[-1]).rows
        seconds.append(perf_counter() - start)
        rows = rows.rename(columns={"outlier": "flagged", "suspect_column": "column"})
        return rows.assign(score=rows["studentised"].abs() + 1e6 * rows["flagged"])

    return realtables.score(checker, name, frame, measured, seed) | {"seconds": seconds[0]}


def fit_error(name: str, frame: pd.DataFrame, measured: list[str], seed: int = 0) -> float:
    """On sound rows, of the fit to spoilt ones."""
    response, spoilt, _, test = realtables.split(name, frame, measured, seed)
    found = diagnose(spoilt, response)
    predicted = [found.predict(row).value for row in test[found.features].to_dict("records")]
    return realtables.fit_error(predicted, test[response])


def run() -> pd.DataFrame:
    peers = json.loads((FOLDER / "peers.json").read_text())
    tables, best = list(realtables.tables(FOLDER / "tables")), peers["best_fit_error"]
    scores = [flag_scores(*table) for table in tables]
    errors = {table[0]: fit_error(*table) for table in tables if table[0] in best}
    flags, (ratio, far_behind) = realtables.summary(scores), realtables.fit_ratio(errors, best)
    nine_in_ten, slowest = np.quantile([each["seconds"] for each in scores], [0.9, 1])
    return pd.DataFrame(
        [
            ("tables with over 2% of rows flagged", flags["noisy_tables"], "≤ 0.04"),
            ("F1 for planted errors", flags["f1"], "≥ 0.62"),
            ("suggestions right", flags["suggestions_right"], ""),
            ("error over the best peer's", ratio, "≤ 0.93"),
            ("tables where that exceeds 1.5", far_behind, "≤ 0.02"),
            ("seconds, nine in ten", nine_in_ten, "≤ 1"),
            ("seconds, slowest", slowest, "≤ 5"),
        ],
        columns=["measure", "value", "target"],
    )
