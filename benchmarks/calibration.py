"""Do the automatic line's flags and intervals mean what they say?

Each line of the table simulates fresh data sets from a known plane and counts: tables with any
clean row flagged, clean rows that are doubtful or flagged, planted outliers found, and 95%
intervals that hold the truth. A share p of N tables has a standard error of √(p(1 − p)/N).
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks import line_families as families
from benchmarks.line_families import family
from benchmarks.yardstick.scenarios import Case, Family
from robust_core import RobustRegressor

Measure = Callable[[RobustRegressor, Case], float]


def any_flag(model: RobustRegressor, case: Case) -> float:
    return model.outliers_[~case.bad].any()


def flagged(model: RobustRegressor, case: Case) -> float:
    return model.outliers_[~case.bad].mean()


def doubtful(model: RobustRegressor, case: Case) -> float:
    return model.doubtful_[~case.bad].mean()


def found(model: RobustRegressor, case: Case) -> float:
    return model.outliers_[case.bad].mean()


def described(model: RobustRegressor, case: Case) -> float:
    return model.noise_.description is not None


def coefficients(model: RobustRegressor, case: Case) -> float:
    truth = np.linalg.lstsq(np.c_[np.ones(len(case.X_test)), case.X_test], case.f_test)[0]
    return _share_inside(truth, model.summary()[["lower", "upper"]].to_numpy())


def band(model: RobustRegressor, case: Case) -> float:
    return _share_inside(case.f_test, model.predict_interval(case.X_test))


def new_rows(model: RobustRegressor, case: Case) -> float:
    y = case.f_test + np.random.default_rng(0).normal(size=len(case.f_test))
    return _share_inside(y, model.predict_interval(case.X_test, kind="prediction"))


def _share_inside(values: np.ndarray, ends: np.ndarray) -> float:
    return np.mean((ends[:, 0] <= values) & (values <= ends[:, 1]))


FLAGS = {any_flag: "≤ 5", doubtful: "≤ 3", described: ""}
COVERAGE = {coefficients: "93 to 97", band: "93 to 97", new_rows: "93 to 97"}
FINDING = {found: "", doubtful: "≤ 3"}
UNUSUAL = {described: "", flagged: "", coefficients: "≥ 92"}

# What is simulated, how many tables of it, and what is measured, with the targets in per cent.
SETTINGS: dict[str, tuple[Family, int, dict[Measure, str]]] = {
    "clean, 20 × 2": (family(20, 2), 1000, FLAGS),
    "clean, 30 × 3": (family(30, 3), 1000, FLAGS | COVERAGE),
    "clean, 50 × 1": (family(50, 1), 1000, FLAGS | COVERAGE),
    "clean, 200 × 5": (family(200, 5), 1000, FLAGS | COVERAGE),
    "clean, 2,000 × 5": (family(2000, 5), 1500, FLAGS | COVERAGE),
    "clean, 50,000 × 3": (family(50_000, 3), 200, FLAGS),
    "10% spikes, 30 × 2": (family(30, 2, 0.1, families.spikes), 500, FINDING | COVERAGE),
    "20% shifted, 100 × 3": (family(100, 3, 0.2, families.shifted), 500, FINDING | COVERAGE),
    "20% clump, 100 × 3": (
        family(100, 3, 0.2, families.clumps(1, 10, 30, 0.1)),
        500,
        FINDING | COVERAGE,
    ),
    "growing spread, 40 × 1": (family(40, 1, noise=families.growing), 500, UNUSUAL),
    "growing spread, 100 × 2": (family(100, 2, noise=families.growing), 500, UNUSUAL),
    "growing spread, 1,000 × 3": (family(1000, 3, noise=families.growing), 200, UNUSUAL),
    "Student noise, 300 × 3": (family(300, 3, noise=families.student), 200, UNUSUAL),
    "exponential noise, 100 × 2": (family(100, 2, noise=families.exponential), 200, UNUSUAL),
    "lognormal noise, 1,000 × 3": (family(1000, 3, noise=families.lognormal), 200, UNUSUAL),
}


def run() -> pd.DataFrame:
    rows = []
    for name, (make, tables, measures) in SETTINGS.items():
        fits = ((RobustRegressor().fit(case.X, case.y), case) for case in map(make, range(tables)))
        shares = np.mean([[measure(*fit) for measure in measures] for fit in fits], axis=0)
        rows += [
            (name, tables, measure.__name__.replace("_", " "), 100 * share, target)
            for (measure, target), share in zip(measures.items(), shares, strict=True)
        ]
    return pd.DataFrame(rows, columns=["data", "tables", "measure", "per cent", "target"])
