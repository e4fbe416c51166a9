import itertools

import cvxpy as cp
import numpy as np
import pytest

from robust_core.objective.problem import Problem
from robust_core.studies.relaxed_clipping import relax_clipping

ROWS = 8


def small_problem(lam, scale):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(ROWS, 2))
    y = X @ [1.0, -0.5] + 0.2 * rng.normal(size=ROWS) + 3 * (np.arange(ROWS) < 2)
    return Problem(X, y, "clipped_l2", lam, scale)


@pytest.mark.parametrize(("lam", "scale"), [(0.02, 1.0), (0.3, 0.7), (0.1, 2.0)])
def test_it_solves_the_semidefinite_program(lam, scale):
    problem = small_problem(lam, scale)
    X, y, c = problem.features / scale, problem.y / scale, ROWS * lam
    lifted = cp.Variable((ROWS + 1, ROWS + 1), PSD=True)
    eta, M = lifted[0, 1:], lifted[1:, 1:]
    system = cp.diag(eta) + 2 / c * cp.multiply(X @ X.T, M)
    value = cp.sum(1 - eta) + cp.matrix_frac(cp.multiply(eta, y), system)
    program = cp.Problem(cp.Minimize(value), [lifted[0, 0] == 1, cp.diag(M) == eta])
    program.solve(cp.CLARABEL)

    relaxed = relax_clipping(problem)
    assert relaxed.value == pytest.approx(program.value, rel=1e-4)
    assert relaxed.eta == pytest.approx(eta.value, abs=0.01)


def test_it_bounds_the_best_choice_of_rows_from_below():
    problem = small_problem(0.05, 1.0)
    half_c = ROWS * problem.lam / 2

    def value(kept):
        X, y = problem.features[kept], problem.y[kept]
        theta = np.linalg.solve(X.T @ X + half_c * np.eye(2), X.T @ y)
        return np.sum((y - X @ theta) ** 2) + half_c * theta @ theta + ROWS - len(y)

    best = min(value(np.array(kept)) for kept in itertools.product([False, True], repeat=ROWS))
    assert 0.5 * best < relax_clipping(problem).value <= best
