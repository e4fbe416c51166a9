"""The automatic line's time beside robustbase's lmrob, on the same data in the same run.

The data are the yardstick's `sized` tables, with 15% outliers. Each time is the median of repeated
fits, measured inside the process that fits, so neither side pays for starting or for reading.
Memory is the peak of NumPy's allocations during a fit, over the size of X and y. The error is the
RMSE against the noise-free response, over that of least squares on the good rows, on five tables.
"""

import subprocess
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy_lines import score
from benchmarks.timing import seconds
from benchmarks.yardstick.scenarios import Case, sized
from robust_core import RobustRegressor

# Rows, columns, and how many times faster than lmrob the fit should be.
SIZES = [(200, 5, 2), (2_000, 10, 5), (100_000, 10, 5), (1_000_000, 10, 5)]

LMROB = """
suppressMessages(library(robustbase))
arguments <- commandArgs(trailingOnly = TRUE)
shape <- as.integer(arguments[2:3])
table <- matrix(readBin(arguments[1], "double", prod(shape)), shape[1], byrow = TRUE)
y <- table[, 1]
X <- table[, -1]
set.seed(0)
invisible(lmrob(y[1:200] ~ X[1:200, ]))
times <- c()
while (length(times) < 25 && sum(times) < 2) {
  start <- Sys.time()
  lmrob(y ~ X)
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(median(times))
"""


def lmrob_seconds(case: Case) -> float:
    table = np.column_stack([case.y, case.X])
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "time.R"), Path(folder, "table.bin")
        script.write_text(LMROB)
        table.tofile(data)
        command = ["Rscript", script, data, *map(str, table.shape)]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)


def memory_over_data(case: Case) -> float:
    tracemalloc.start()
    RobustRegressor().fit(case.X, case.y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / (case.X.nbytes + case.y.nbytes)


def run() -> pd.DataFrame:
    results = []
    for rows, columns, target in SIZES:
        case = sized(rows, columns, seed=0)
        ours, theirs = seconds(partial(RobustRegressor().fit, case.X, case.y)), lmrob_seconds(case)
        results.append(
            {
                "table": f"{rows:,} × {columns}",
                "seconds": ours,
                "lmrob seconds": theirs,
                "times faster": theirs / ours,
                "target": target,
                "memory / data": memory_over_data(case),
                "error / oracle": score(partial(sized, rows, columns), range(5)),
            }
        )
    return pd.DataFrame(results)
