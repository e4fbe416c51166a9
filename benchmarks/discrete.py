"""Counts and 0/1 outcomes with 10% gross errors, beside robustbase's glmrob and plain glm.

Each figure is the mean, over 40 tables of 300 rows, of the RMSE of the three coefficients. All
are told the family. `diagnose` is otherwise at its defaults, and its effects stand for its slopes.
glmrob runs as Mqle, with and without its weights on the features, and the better one counts.
"""

import subprocess
import tempfile
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from robust_core import diagnose

TRUTH = {"count": np.array([1, 0.6, -0.4]), "binary": np.array([0, 2, -1.5])}
ROWS, TABLES = 300, 40

GLMROB = """
suppressMessages({library(robustbase); library(MASS)})
arguments <- commandArgs(trailingOnly = TRUE)
family <- if (arguments[2] == "count") poisson else binomial
tables <- read.csv(arguments[1])
for (table in split(tables, tables$table)) {
  robust <- function(weights) tryCatch(
    coef(suppressWarnings(glmrob(y ~ x + z, family, table, weights.on.x = weights))),
    error = function(e) rep(NA, 3))
  plain <- coef(suppressWarnings(glm(y ~ x + z, family, table)))
  cat(plain, robust("none"), robust("robCov"), "\\n")
}
"""


def table(family: str, errors: str, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng([seed, 5])
    X = rng.normal(size=(ROWS, 2))
    level = TRUTH[family][0] + X @ TRUTH[family][1:]
    y = rng.poisson(np.exp(level)) if family == "count" else rng.binomial(1, expit(level))
    bad = (np.arange(ROWS) < ROWS // 10) & (errors != "none")
    if errors == "response":
        y[bad] = y[bad] + rng.integers(15, 60, bad.sum()) if family == "count" else 1 - y[bad]
    elif errors == "feature × 10":
        X[bad, 0] *= 10
    elif errors == "far clump":
        X[bad], y[bad] = rng.normal([5, -4], 0.5, (bad.sum(), 2)), 0
    return pd.DataFrame({"x": X[:, 0], "z": X[:, 1], "y": y})


def ours(frame: pd.DataFrame, family: str) -> list[float]:
    found = diagnose(frame, "y", ["x", "z"], family=family)
    mean = found.predict({"x": 0, "z": 0}).value
    intercept = np.log(mean if family == "count" else mean / (1 - mean))
    return [intercept, *found.effects().estimate[["x", "z"]]]


def in_r(frames: list[pd.DataFrame], family: str) -> np.ndarray:
    """Of shape (glm and the two glmrob, tables, coefficients)."""
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "fit.R"), Path(folder, "tables.csv")
        script.write_text(GLMROB)
        pd.concat(dict(enumerate(frames)), names=["table"]).to_csv(data)
        printed = subprocess.run(["Rscript", script, data, family], capture_output=True, check=True)
    return np.genfromtxt(StringIO(printed.stdout.decode())).reshape(-1, 3, 3).swapaxes(0, 1)


def run() -> pd.DataFrame:
    results = []
    for family, truth in TRUTH.items():
        for errors in ("none", "response", "feature × 10", "far clump"):
            frames = [table(family, errors, seed) for seed in range(TABLES)]
            fits = np.array([[ours(frame, family) for frame in frames], *in_r(frames, family)])
            here, glm, *robust = np.nanmean(np.sqrt(((fits - truth) ** 2).mean(axis=2)), axis=1)
            results.append((family, errors, here, min(robust), glm))
    return pd.DataFrame(results, columns=["family", "errors", "here", "glmrob", "glm"])
