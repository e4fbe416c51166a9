"""The relaxation's bounds as the regularisation varies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from robust_core.arrays import Array
from robust_core.objective.problem import Problem
from robust_core.relaxation import solve
from robust_core.relaxation.clock import Progress

MULTIPLES = np.logspace(-2, 2, 9)
_SECONDS_EACH = 1.5


def bounds_path(
    problem: Problem,
    starts: Sequence[Array] = (),
    progress: Progress = lambda share: None,
) -> pd.DataFrame:
    """`r1`, `r2`, `r3` and `gap`, indexed by λ from a hundredth to 100 times the problem's own."""
    lams, rows = problem.lam * MULTIPLES, []
    previous: list[Array] = []
    for done, lam in enumerate(lams):
        progress(done / len(lams))
        solution = solve(
            replace(problem, lam=lam), time_limit=_SECONDS_EACH, starts=[*starts, *previous]
        )
        bounds, previous = solution.bounds, [solution.final.theta]
        rows.append({"r1": bounds.r1, "r2": bounds.r2, "r3": bounds.r3, "gap": bounds.gap})
    return pd.DataFrame(rows, pd.Index(lams, name="lam"), dtype=float)
