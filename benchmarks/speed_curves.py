"""The automatic curve's time, tuning included, beside a tuned SVR on the same data in the same run.

The SVR is the yardstick's: RBF kernel, X and y scaled by median and IQR, and a 36-point grid search
with 5 folds on the mean absolute error. It is timed once, and only up to 2,000 rows. Memory is the
peak of NumPy's allocations during our fit, which includes the leverage. Errors are the RMSE against
the noise-free response. The last rows show what `kernel="auto"` adds when the line is right.
"""

import tracemalloc
from functools import partial
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler
from sklearn.svm import SVR

from benchmarks.curve_families import family, redrawn, saddle, uniform, wave
from benchmarks.timing import seconds
from benchmarks.yardstick.scenarios import Case, excess_error, sized
from robust_core import RobustRegressor
from robust_core.arrays import Array

GRID = {"C": [1, 10, 100], "gamma": [0.1, 0.3, 1, 3, 10, 30], "epsilon": [0.03, 0.15]}
SVR_ROWS = 2_000


def ripples(X: Array) -> Array:
    """Bends along all three columns, so that a large table needs every feature it can have."""
    return 6 * np.sin(X[:, 0]) * np.cos(X[:, 1]) + 3 * np.sin(X[:, 2] + X[:, 0] / 2)


TABLES = [
    ("wave", "rbf", family(wave, uniform(1), 50, 0.1), ""),
    ("wave", "rbf", family(wave, uniform(1), 200, 0.1), "2 times faster"),
    ("saddle", "rbf", family(saddle, uniform(3), 200, 0.1), "2 times faster"),
    ("wave", "rbf", family(wave, uniform(1), 2_000, 0.1), "2 times faster"),
    ("sized", "rbf", partial(sized, 100_000, 3), "10 s, 1,500 MB"),
    ("ripples", "rbf", family(ripples, uniform(3), 100_000, 0.1, redrawn), "10 s, 1,500 MB"),
    ("sized", "linear", partial(sized, 1_000, 10), ""),
    ("sized", "auto", partial(sized, 1_000, 10), ""),
]


def run() -> pd.DataFrame:
    results = []
    for name, kernel, make, target in TABLES:
        case, model = make(0), RobustRegressor(kernel)
        fit = partial(model.fit, case.X, case.y)
        ours = seconds(fit)
        raced = kernel == "rbf" and len(case.y) <= SVR_ROWS
        theirs, their_error = _tuned_svr(case) if raced else (np.nan, np.nan)
        results.append(
            {
                "table": "{}, {:,} × {}".format(name, *case.X.shape),
                "kernel": kernel,
                "seconds": ours,
                "SVR seconds": theirs,
                "times faster": theirs / ours,
                "MB": _megabytes(fit),
                "target": target,
                "error": excess_error(model.predict(case.X_test), case),
                "SVR error": their_error,
            }
        )
    return pd.DataFrame(results)


def _tuned_svr(case: Case) -> tuple[float, float]:
    """Its time and its error."""
    search = GridSearchCV(SVR(), GRID, cv=5, scoring="neg_mean_absolute_error")
    model = TransformedTargetRegressor(
        make_pipeline(RobustScaler(), search), transformer=RobustScaler()
    )
    start = perf_counter()
    model.fit(case.X, case.y)
    return perf_counter() - start, excess_error(model.predict(case.X_test), case)


def _megabytes(work: partial) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20
