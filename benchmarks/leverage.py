"""Regularised RBF leverage of large tables, on low-rank features.

The rows are three Gaussian columns, and one in a hundred is moved 30 times as far out; gamma is
1/3 and reg is 1. Memory is the peak of NumPy's allocations. Where the dense formula is affordable
it is timed too, and the error is the 99th percentile of the relative difference from it.
"""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import rbf_kernel

from benchmarks.timing import seconds
from robust_core import kernel_leverage
from robust_core.arrays import Array

TARGETS = {5_000: {}, 100_000: {"target seconds": 10, "target GB": 1.5}}
DENSE_ROWS = 5_000


def dense(X: Array) -> Array:
    return 1 - np.diag(np.linalg.inv(rbf_kernel(X) + np.eye(len(X))))


def run() -> pd.DataFrame:
    results = []
    for rows, targets in TARGETS.items():
        X = np.random.default_rng(0).normal(size=(rows, 3))
        X[::100] *= 30
        ours = partial(kernel_leverage, X, "rbf", reg=1.0)
        tracemalloc.start()
        leverage, peak = ours(), tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        result = {"table": f"{rows:,} × 3", "seconds": seconds(ours), "GB": peak / 1e9, **targets}
        if rows <= DENSE_ROWS:
            result["dense seconds"] = seconds(partial(dense, X))
            result["error"] = np.quantile(np.abs(leverage / dense(X) - 1), 0.99)
        results.append(result)
    return pd.DataFrame(results)
