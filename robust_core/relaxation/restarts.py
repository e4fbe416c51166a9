"""Re-optimising: starting points for the alternation, and a cheap race among them.

The paper alternates from the rounded fit alone. But a relaxed weight of 0.001 on a squared
residual of 10⁸ still drags that fit into a poor basin, so other starts compete with it.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from robust_core.arrays import Array, Indices, Mask
from robust_core.objective.convex import Ridge
from robust_core.objective.problem import Problem, Stage, alternate
from robust_core.relaxation.certificate import Relaxation
from robust_core.relaxation.clock import Clock

_LEVELS = np.array([0.5, 0.1, 0.01])  # of the largest relaxed weight
_TRIMMED_SHARES = np.array([0.5, 0.4, 0.25, 0.1])
_MAX_SUBSETS = 150  # all but surely one is clean, with 5 coefficients and 45% outliers
_SUBSET_FLOPS = 5e8  # spent on fitting them, where that allows fewer
_RACE_ROWS = 2_000  # a larger table races on a sample
_RACE_ROWS_PER_FEATURE = 20
_HEAT_STEPS = 3
_FINAL_STEPS = 12
_FINALISTS = 3
_COSTLY_FIT = 2e6  # rows × features², from which only the winner is followed to the end
_SMALLEST_RESIDUAL = 0.01  # in scales: caps the weight that |r| gives a row the fit passes through


def reoptimise(
    problem: Problem, given: list[Array], relaxed: Relaxation | None, clock: Clock
) -> Stage:
    """The best local minimum found, no worse than any of the `given` starts: its value is R3."""
    rows = _representatives(problem)
    sample = problem.on_rows(rows)
    starts: Iterable[Array] = given
    if relaxed is not None:
        starts = chain(starts, [relaxed.theta], _level_sets(sample, relaxed.eta[rows]))
    if relaxed is None or not relaxed.converged or problem.loss.trimmed:
        starts = chain(starts, _subsets(sample))

    leaders = _race(sample, starts, clock)
    if problem.features.size * problem.features.shape[1] > _COSTLY_FIT:
        winner = _descend(problem, leaders[0], _FINAL_STEPS, clock)
        return best_alternation(problem, [min([winner, *given], key=problem.value)], clock)
    finalists = [_descend(problem, theta, _FINAL_STEPS, clock) for theta in leaders[:_FINALISTS]]
    # With the baseline's own start among them, relaxing cannot end worse than alternating.
    return best_alternation(problem, [*given, *finalists, plain_fit(problem)], clock)


def plain_fit(problem: Problem) -> Array:
    """The convex fit that trusts every row."""
    return problem.refit(np.ones(len(problem.y)))


def best_alternation(problem: Problem, starts: list[Array], clock: Clock) -> Stage:
    ends = (alternate(problem, theta, stop=clock.expired) for theta in starts)
    return min(ends, key=lambda stage: stage.value)


def _representatives(problem: Problem) -> Indices:
    """Rows with weight, evenly spaced in y: the same ones, whatever the order of the table."""
    order = np.lexsort((problem.features[:, 0], problem.y))
    order = order[problem.weights[order] > 0]
    count = min(len(order), max(_RACE_ROWS, _RACE_ROWS_PER_FEATURE * problem.features.shape[1]))
    return order[np.arange(count) * len(order) // count]


def _level_sets(problem: Problem, eta: Array) -> Iterator[Array]:
    """Fits to the rows that the relaxation trusts most, for several ideas of "most"."""
    quantiles = np.quantile(eta, _TRIMMED_SHARES, weights=problem.weights, method="inverted_cdf")
    cuts = np.concatenate([_LEVELS * eta.max(), quantiles])
    distinct = {np.count_nonzero(rows := eta >= cut): rows for cut in cuts}
    return (_fit_rows(problem, rows) for rows in distinct.values())


def _subsets(problem: Problem) -> Iterator[Array]:
    """Fits to small subsets of the rows, as in FAST-LTS, drawn with a fixed seed."""
    n, p = problem.features.shape
    generator = np.random.default_rng(0)
    for _ in range(min(_MAX_SUBSETS, math.ceil(_SUBSET_FLOPS / (n * p**2)))):
        yield _fit_rows(problem, generator.permutation(n) < min(p, n // 2 + 1))


def _race(problem: Problem, starts: Iterable[Array], clock: Clock) -> list[Array]:
    """Where the starts are after a few cheap steps each, best first."""
    runners: dict[float, Array] = {}  # by value, so that starts which have met count once
    for start in starts:
        theta = _descend(problem, start, _HEAT_STEPS, clock)
        runners[problem.value(theta)] = theta
        if clock.expired():
            break
    return [runners[value] for value in sorted(runners)]


def _fit_rows(problem: Problem, rows: Mask) -> Array:
    return _reweighted_fit(problem, rows.astype(float), np.ones(len(rows)))


def _descend(problem: Problem, theta: Array, steps: int, clock: Clock) -> Array:
    """Reweighted least squares: each step is one ridge fit, whatever the base loss."""
    terms = problem.terms(theta)
    for _ in clock.laps(steps):
        moved = _reweighted_fit(problem, problem.best_eta(terms), problem.residuals(theta))
        if problem.total(new_terms := problem.terms(moved)) >= problem.total(terms):
            break
        theta, terms = moved, new_terms
    return theta


def _reweighted_fit(problem: Problem, eta: Array, residuals: Array) -> Array:
    """Minimise the quadratic that touches Σ vη t from above at `residuals`."""
    size = np.maximum(np.abs(residuals), _SMALLEST_RESIDUAL)
    kept = problem.weights * eta
    lam = problem.lam * problem.scale**2 * kept.sum()
    return Ridge(problem.features, kept * problem.loss.base.slope(size) / size, lam).fit(problem.y)
