"""The speed of R1, and the accuracy of the estimator that is built on it.

- The dual solver beside the paper's program in cvxpy with SCS, on the same 100 × 5 table with 20%
  vertical outliers. Both are timed up to an evaluated R1. SCS is stopped after 20 s, and where it
  has not converged by then the true speed-up is larger.
- The whole fit (relax, round, re-optimise) at 100,000 × 5, with the peak memory that it allocates.
- The whole RBF fit, exact features included, on 5 inputs, where the kernel has full rank.
- The first paper's Table 1 process with 40% outliers: the mean test RMSE over 10 repeats, with λ
  chosen on clean validation rows.
"""

import tracemalloc
from collections.abc import Iterator

import cvxpy  # noqa: F401  # loaded here, so that loading it is no part of the peer's time
import numpy as np
import pandas as pd

from benchmarks.timing import seconds
from robust_core.arrays import Array
from robust_core.datasets import generate
from robust_core.kernels import FeatureMap, Kernel
from robust_core.limits import MEGABYTE
from robust_core.objective.problem import Problem
from robust_core.relaxation import SOLVERS, Relaxation, solve
from robust_core.relaxation.clock import Clock

LOSSES = ("clipped_l2", "clipped_l1")
LAM = 0.01
SCS_SECONDS = 20
Measurement = dict[str, object]


def run() -> pd.DataFrame:
    parts = (_beside_scs, _many_rows, _rbf, _table_1)
    return pd.DataFrame(
        {"loss": loss, **row} for part in parts for loss in LOSSES for row in part(loss)
    )


def _plane(rows: int) -> tuple[Array, Array]:
    sample = generate("plane", rows, noise=0.3, features=5)
    return (sample.X - sample.X.mean(axis=0)) / sample.X.std(axis=0), sample.y - np.median(sample.y)


def _row(work: str, unit: str, ours: float, target: str, **more: object) -> Measurement:
    return {"work": work, "unit": unit, "ours": ours, "target": target, **more}


def _beside_scs(loss: str) -> Iterator[Measurement]:
    problem = Problem(*_plane(100), loss, LAM)
    found: dict[str, Relaxation] = {}

    def relax(solver: str) -> None:
        found[solver] = SOLVERS[solver](problem, Clock(SCS_SECONDS))

    ours, peer = seconds(lambda: relax("dual")), seconds(lambda: relax("cvxpy"), most=1)
    yield _row(
        "R1, 100 × 5",
        "s",
        ours,
        "300 × faster than SCS",
        peer=peer,
        speedup=peer / ours,
        converged=found["dual"].converged,
        peer_converged=found["cvxpy"].converged,
        disagreement=abs(found["cvxpy"].value / found["dual"].value - 1),
    )


def _many_rows(loss: str) -> Iterator[Measurement]:
    problem = Problem(*_plane(100_000), loss, LAM)
    tracemalloc.start()
    converged = solve(problem).relaxed.converged
    peak = tracemalloc.get_traced_memory()[1] / MEGABYTE
    tracemalloc.stop()
    work = "fit, 100,000 × 5"
    yield _row(work, "s", seconds(lambda: solve(problem)), "under 10", converged=converged)
    yield _row(work, "MB", peak, "under 1,000")


def _rbf(loss: str) -> Iterator[Measurement]:
    for rows, target in (200, "under 1"), (1_000, "under 10"):
        took, converged = _time_rbf(*_plane(rows), loss)
        yield _row(f"RBF fit, {rows:,} × 5", "s", took, target, converged=converged)


def _time_rbf(X: Array, y: Array, loss: str) -> tuple[float, bool]:
    converged = []

    def fit() -> None:
        features = FeatureMap.fit(Kernel("rbf"), X).transform(X)
        converged.append(solve(Problem(features, y, loss, LAM / 10)).relaxed.converged)

    return seconds(fit), all(converged)


def _table_1(loss: str) -> Iterator[Measurement]:
    errors = [_table_1_error(loss, seed) for seed in range(10)]
    yield _row("Table 1, 40% outliers", "RMSE", float(np.mean(errors)), "at most 0.55")


def _table_1_error(loss: str, seed: int) -> float:
    sample = generate("table1", 100, noise=0.5, share=0.4, contamination="redrawn", seed=seed)
    validation, test = sample.clean_rows(1_000, 2 * seed), sample.clean_rows(10_000, 2 * seed + 1)

    def rmse(theta: Array, X: Array, y: Array) -> float:
        return float(np.sqrt(np.mean((y - X @ theta) ** 2)))

    lams = np.geomspace(1e-4, 0.1, 7)
    fits = [solve(Problem(sample.X, sample.y, loss, lam)).final.theta for lam in lams]
    return rmse(min(fits, key=lambda theta: rmse(theta, *validation)), *test)
