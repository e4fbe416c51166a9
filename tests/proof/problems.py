"""Problems for the proof's tests, and their minima by enumeration."""

import itertools

import numpy as np
from hypothesis import strategies as st

from robust_core.objective.losses import LOSSES
from robust_core.objective.problem import Problem, alternate

NONCONVEX = [name for name, loss in LOSSES.items() if not loss.convex]


def contaminated(rows, coefficients, loss="clipped_l2", lam=0.01, seed=0):
    """A plane with a fifth of its rows moved off it, and the local minimum nearest the truth."""
    random = np.random.default_rng(seed)
    X, truth = random.normal(size=(rows, coefficients)), random.normal(size=coefficients)
    y = X @ truth + 0.5 * random.normal(size=rows)
    y[: rows // 5] += random.uniform(5, 20, rows // 5)
    problem = Problem(X, y, loss, lam)
    return problem, alternate(problem, truth).theta


@st.composite
def awkward_problems(draw, losses=NONCONVEX, rows=(1, 8), coefficients=(1, 3), weighted=True):
    """Small problems with any of: uneven units, a remote row, duplicates, zeros and any weights."""
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    n, p = draw(st.integers(*rows)), draw(st.integers(*coefficients))
    X = random.normal(size=(n, p))
    y = X @ random.normal(size=p) + random.standard_cauchy(n) * draw(st.sampled_from([0, 0.3, 3]))
    X *= draw(st.sampled_from([1, 1e-3, 1e3])) ** random.random(p)
    X[0] *= draw(st.sampled_from([1, 0, 1e3]))
    if draw(st.booleans()):
        X[-1], y[-1] = X[n // 2], y[n // 2]
    if draw(st.booleans()):
        X[:, -1] = X[:, 0]
    weights = draw(st.sampled_from([1, 1e-4, 1e4])) ** random.random(n) if weighted else None
    lam, scale = draw(st.sampled_from([1e-4, 0.02, 3])), draw(st.sampled_from([0.3, 1, 5]))
    return Problem(X, y, draw(st.sampled_from(losses)), lam, scale, weights)


def enumerated_minimum(problem):
    """R0 for a loss whose weights are 0 or 1: the best fit to any subset of the rows."""
    subsets = itertools.product([0.0, 1.0], repeat=len(problem.y))
    return min(problem.value(problem.refit(np.array(eta))) for eta in subsets)
