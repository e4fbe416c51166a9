"""The automatic line's error over that of an oracle, which is least squares on the good rows.

An error is the RMSE against the noise-free response on new rows, capped at ten times the family's
mean oracle error. The yardstick's families use its seeds 0 to 19, beside the stored scores of
robustbase's lmrob, and then, like all the other families, 100 other seeds.
"""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.line_families import CROSSED, MORE_LINEAR
from benchmarks.yardstick.scenarios import LINEAR, Case, Family, excess_error
from robust_core import RobustRegressor

FAMILIES = LINEAR | CROSSED | MORE_LINEAR
PEERS = Path(__file__).parent / "yardstick" / "peers.json"
OTHER_SEEDS = range(1000, 1100)


def score(make: Family, seeds: Iterable[int]) -> float:
    errors, oracle = np.array([_errors(make(seed)) for seed in seeds]).T
    return float(np.minimum(errors, 10 * oracle.mean()).mean() / oracle.mean())


def _errors(case: Case) -> tuple[float, float]:
    ours = RobustRegressor().fit(case.X, case.y).predict(case.X_test)
    good = np.c_[np.ones(len(case.y)), case.X][~case.bad]
    coef = np.linalg.lstsq(good, case.y[~case.bad])[0]
    return excess_error(ours, case), excess_error(coef[0] + case.X_test @ coef[1:], case)


def run() -> pd.DataFrame:
    peers = json.loads(PEERS.read_text())["linear"]
    lmrob = {name: scores["lmrob"] / scores["oracle"] for name, scores in peers.items()}
    parts = [
        _scores("yardstick", LINEAR, range(20), lmrob),
        _scores("yardstick, other seeds", LINEAR, OTHER_SEEDS, {}),
        _scores("features × errors", CROSSED, OTHER_SEEDS, {}),
        _scores("further families", MORE_LINEAR, OTHER_SEEDS, {}),
    ]
    return pd.concat(parts, ignore_index=True)


def _scores(
    title: str, families: dict[str, Family], seeds: range, lmrob: dict[str, float]
) -> pd.DataFrame:
    ours = [score(make, seeds) for make in families.values()]
    theirs = [lmrob.get(name, np.nan) for name in families]
    return pd.DataFrame(
        {
            "set": title,
            "family": [*families, "geometric mean"],
            "error / oracle": [*ours, gmean(ours)],
            "lmrob": [*theirs, gmean(theirs)],
            "target": [1.5] * len(ours) + [1.05 if families is LINEAR else 1.08],
        }
    )
