"""Curves that are easy to lose: of very few rows, and with part of a feature in another unit.

Small curves are `generate("curve", 20, share=0.2)`, seeds 0 to 29, scored by the share of fits
whose RMSE on new rows is below 2. Unit slips multiply 15% of a feature's values, which run from
0.5 to 6, in 12 tables of 200 rows; the error is over that of the oracle in `accuracy_curves`.
"""

import numpy as np
import pandas as pd

from benchmarks import curve_families as families
from benchmarks.yardstick.scenarios import excess_error
from robust_core import KernelGMRegressor, RobustRegressor, VariationalRegressor
from robust_core.datasets import generate

FACTORS = (0.1, 2.54, 10, 100, 1000)


def run() -> pd.DataFrame:
    results = [
        ("20 rows, share with RMSE < 2", kind.__name__, _small(kind), "≥ 0.7")
        for kind in (RobustRegressor, VariationalRegressor, KernelGMRegressor)
    ]
    results += [
        ("unit slips, error / oracle", f"{truth.__name__} × {by}", _slipped(truth, by), "≤ 1.3")
        for truth in (families.wave, families.parabola)
        for by in FACTORS
    ]
    return pd.DataFrame(results, columns=["measure", "case", "value", "target"])


def _small(kind: type) -> float:
    errors = []
    for seed in range(30):
        sample = generate("curve", 20, share=0.2, seed=seed)
        X = sample.clean_rows(500)[0]
        fitted = kind(kernel="rbf").fit(sample.X, sample.y).predict(X)
        errors.append(np.sqrt(np.mean((fitted - sample.truth(X)) ** 2)))
    return float(np.mean(np.less(errors, 2)))


def _slipped(truth: families.Truth, factor: float) -> float:
    def slip(rng, X, y, bad, truth):
        X[bad, 0] *= factor

    def draw(rng, rows):
        return rng.uniform(0.5, 6, (rows, 1))

    cases = list(map(families.family(truth, draw, 200, 0.15, slip), range(12)))
    fits = (RobustRegressor("rbf").fit(case.X, case.y).predict(case.X_test) for case in cases)
    best = sum(excess_error(families.oracle(case), case) for case in cases)
    return sum(map(excess_error, fits, cases)) / best
