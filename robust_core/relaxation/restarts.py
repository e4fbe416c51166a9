"""Starting points for the alternation, and a cheap race that picks the promising ones.

The paper alternates from the rounded fit alone. But a relaxed weight of 0.001 on a squared
residual of 10⁸ still drags that fit into a poor basin, so other starts compete with it.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.objective.convex import Ridge
from robust_core.objective.problem import Problem

_LEVELS = np.array([0.5, 0.1, 0.01])  # of the largest relaxed weight
_TRIMMED_SHARES = np.array([0.5, 0.4, 0.25, 0.1])
_MAX_SUBSETS = 150  # all but surely one is clean, with 5 coefficients and 45% outliers
_SUBSET_FLOPS = 2e9
_HEAT_STEPS = 3
_FINAL_STEPS = 12
_SMALLEST_RESIDUAL = 0.01  # in scales: caps the weight that |r| gives a row the fit passes through


def level_sets(problem: Problem, eta: Array) -> Iterator[Array]:
    """Fits to the rows that the relaxation trusts most, for several ideas of "most"."""
    quantiles = np.quantile(eta, _TRIMMED_SHARES, weights=problem.weights, method="inverted_cdf")
    cuts = np.concatenate([_LEVELS * eta[problem.weights > 0].max(), quantiles])
    sets = {np.count_nonzero(rows := eta >= cut): rows for cut in cuts}
    return (_fit_rows(problem, rows) for rows in sets.values())


def subsets(problem: Problem) -> Iterator[Array]:
    """Fits to small subsets, as in FAST-LTS; the same ones in any order of the rows."""
    order = np.lexsort((problem.features[:, 0], problem.y))
    order = order[problem.weights[order] > 0]
    n, p = len(order), problem.features.shape[1]
    generator = np.random.default_rng(0)
    for _ in range(min(_MAX_SUBSETS, math.ceil(_SUBSET_FLOPS / (_HEAT_STEPS * n * p * (p + 50))))):
        rows = np.zeros(len(problem.y), dtype=bool)
        rows[generator.choice(order, min(p, n // 2 + 1), replace=False)] = True
        yield _fit_rows(problem, rows)


def race(
    problem: Problem,
    starts: Iterable[Array],
    winners: int,
    deadline: float,
    tick: Callable[[], None],
) -> list[Array]:
    """The starts that lead after a few cheap steps each, moved on by a few more; best first."""
    runners: dict[float, Array] = {}  # by value, so that starts which have met count once
    for theta in starts:
        tick()
        theta = _descend(problem, theta, _HEAT_STEPS, deadline)
        runners[problem.value(theta)] = theta
        if time.monotonic() > deadline:
            break
    leaders = sorted(runners)[:winners]
    return [_descend(problem, runners[value], _FINAL_STEPS, deadline) for value in leaders]


def _fit_rows(problem: Problem, rows: Mask) -> Array:
    return _reweighted_fit(problem, 1.0 * rows, np.ones(len(rows)))


def _descend(problem: Problem, theta: Array, steps: int, deadline: float) -> Array:
    """Reweighted least squares: each step is one ridge fit, whatever the base loss."""
    value = problem.value(theta)
    for _ in range(steps):
        if time.monotonic() > deadline:
            break
        moved = _reweighted_fit(problem, problem.eta(theta), problem.residuals(theta))
        if (new_value := problem.value(moved)) >= value:
            break
        theta, value = moved, new_value
    return theta


def _reweighted_fit(problem: Problem, eta: Array, residuals: Array) -> Array:
    """Minimise the quadratic that touches Σ vη t from above at `residuals`."""
    size = np.maximum(np.abs(residuals), _SMALLEST_RESIDUAL)
    kept = problem.weights * eta
    lam = problem.lam * problem.scale**2 * kept.sum()
    return Ridge(problem.features, kept * problem.loss.base.slope(size) / size, lam).fit(problem.y)
