"""The automatic curve's error over that of an oracle: a Gaussian process on the good rows.

An error is the RMSE against the noise-free response on new rows, capped at ten times the family's
mean oracle error. The yardstick's families use its seeds 0 to 7, beside the stored scores of a
tuned SVR; the further families use 12 other seeds. `kernel="auto"` is scored against being told
which kernel to use, on the yardstick's lines and curves. Coverage is the share of the noise-free
curve inside its 95% band, averaged by family. False alarms are counted on 900 clean tables.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks import curve_families as families
from benchmarks.curve_families import MORE_CURVES, family, oracle
from benchmarks.yardstick.scenarios import LINEAR, NONLINEAR, Case, Family, excess_error
from robust_core import RobustRegressor

PEERS = Path(__file__).parent / "yardstick" / "peers.json"
OTHER_SEEDS = range(1000, 1012)
CLEAN = {
    "30 rows": family(families.wave, families.uniform(1), 30),
    "200 rows": NONLINEAR["sinc_clean"],
    "skewed feature": family(families.saturating, families.skewed(1), 100),
    "logarithm, skewed feature": family(families.logarithm, families.skewed(1), 100),
    "exponential, skewed feature": family(families.growth, families.skewed(1), 100),
    "five features, 60 rows": family(families.wave, families.gaussian(5), 60),
}
CLEAN_SEEDS = range(150)


def run() -> pd.DataFrame:
    peers = json.loads(PEERS.read_text())["nonlinear"]
    svr = {name: scores["svr_cv"] / scores["oracle"] for name, scores in peers.items()}
    results = [
        *_accuracy("yardstick", NONLINEAR, range(8), svr),
        *_accuracy("further families", MORE_CURVES, OTHER_SEEDS, {}),
        ("auto / told", "yardstick", _cost_of_choosing(), np.nan, "≤ 1.03"),
        *(
            ("any row flagged", name, _alarms(make), np.nan, "≤ 0.05")
            for name, make in CLEAN.items()
        ),
    ]
    return pd.DataFrame(results, columns=["measure", "tables", "value", "tuned SVR", "target"])


def _accuracy(title: str, makers: dict[str, Family], seeds: range, svr: dict[str, float]) -> list:
    scores, coverage = {}, []
    for name, make in makers.items():
        ours, best, covered = np.array([_measured(make(seed)) for seed in seeds]).T
        scores[name] = np.minimum(ours, 10 * best.mean()).mean() / best.mean()
        coverage.append(covered.mean())
    target = "≤ 1.05" if makers is NONLINEAR else "≤ 1.08"
    theirs = gmean([svr.get(name, np.nan) for name in makers])
    return [
        *(("error / oracle", name, scores[name], svr.get(name), "≤ 1.3") for name in makers),
        ("error / oracle", f"{title}, geometric mean", gmean([*scores.values()]), theirs, target),
        ("coverage", title, np.mean(coverage), np.nan, "0.90 to 0.98"),
        ("coverage", f"{title}, lowest family", min(coverage), np.nan, "0.90 to 0.98"),
    ]


def _measured(case: Case) -> tuple[float, float, float]:
    """Our error, the oracle's, and our band's coverage."""
    model = RobustRegressor("rbf").fit(case.X, case.y)
    lower, upper = model.predict_interval(case.X_test).T
    covered = np.mean((lower <= case.f_test) & (case.f_test <= upper))
    return excess_error(model.predict(case.X_test), case), excess_error(oracle(case), case), covered


def _cost_of_choosing() -> float:
    def error(make: Family, kernel: str, seeds: range) -> float:
        cases = map(make, seeds)
        model = RobustRegressor(kernel)
        return sum(excess_error(model.fit(c.X, c.y).predict(c.X_test), c) for c in cases)

    groups = [(LINEAR, "linear", range(20)), (NONLINEAR, "rbf", range(8))]
    return gmean(
        [
            error(make, "auto", seeds) / error(make, told, seeds)
            for makers, told, seeds in groups
            for make in makers.values()
        ]
    )


def _alarms(make: Family) -> float:
    cases = map(make, CLEAN_SEEDS)
    return float(np.mean([RobustRegressor("rbf").fit(c.X, c.y).outliers_.any() for c in cases]))
