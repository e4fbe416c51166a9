"""The paper's relaxation as a semidefinite program in cvxpy: the slow reference."""

import warnings
from collections.abc import Callable

import numpy as np

from robust_core.limits import check_limit
from robust_core.objective.problem import Problem
from robust_core.relaxation.certificate import Relaxation, lower_bound

MAX_CONIC_ROWS = 200  # the program has n² unknowns, and each step of SCS costs n³
_CONVERGED = 1e-3  # SCS is a first-order method: its multipliers have three or four digits
_LEAST_ETA = 1e-12  # the Cauchy loss's ψ is infinite at 0


def relax_by_cvxpy(problem: Problem, seconds: float, tick: Callable[[], None]) -> Relaxation:
    """Solve equation (23) with SCS. R1 is what its multipliers prove, not what it reports."""
    import cvxpy as cp

    n, base = len(problem.y), problem.loss.base
    check_limit(n, MAX_CONIC_ROWS, "rows for the cvxpy reference solver")
    assert problem.loss.penalty is not None
    v = problem.weights / problem.weights.max()
    root = np.sqrt(v)
    features = root[:, None] * problem.features / problem.scale

    # With row weights, the paper's M is √V M √V here.
    eta, M, fitted = cp.Variable(n), cp.Variable((n, n), PSD=True), cp.Variable(n)
    kept = cp.multiply(v, eta)
    spread = base.softness * cp.diag(kept) + cp.multiply(features @ features.T, M) / problem.lam
    cost, explained = cp.matrix_frac(fitted, spread) / 2, fitted
    if base.lipschitz < np.inf:
        excess = cp.Variable(n)
        cost, explained = cost + base.lipschitz * cp.norm1(excess), fitted + excess
    response = cp.multiply(problem.y / problem.scale, kept) == explained
    row_sums = kept == cp.multiply(root, M @ root)
    constraints = [response, row_sums, eta >= 0, eta <= 1, cp.trace(M) <= 1]
    if problem.loss.trimmed:
        constraints.append(cp.sum(kept) == v.sum() * problem.keep / n)
    else:
        cost += v @ problem.loss.penalty.psi(eta, cp)

    program = cp.Problem(cp.Minimize(cost), constraints)
    tick()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")  # `converged` says so
        try:
            program.solve(cp.SCS, time_limit_secs=seconds if seconds < np.inf else 0)
        except cp.SolverError as error:
            raise _unsolved() from error
    if eta.value is None:
        raise _unsolved()

    nu = np.clip(response.dual_value, -base.lipschitz, base.lipschitz)
    b = np.asarray(row_sums.dual_value)
    weights = eta.value.clip(_LEAST_ETA, 1)
    theta = (v * weights * nu) @ problem.features / (problem.scale * problem.lam * (v @ weights))
    r1 = lower_bound(problem, nu, b)
    converged = bool(r1 >= (1 - _CONVERGED) * program.value * problem.weights.max())
    return Relaxation(theta, weights, r1, theta[None], nu, b, converged)


def _unsolved() -> ValueError:
    return ValueError(
        "The cvxpy reference solver found no solution in the time allowed; it is slow, and needs "
        "well-scaled data. Use the dual solver."
    )
