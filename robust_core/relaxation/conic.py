"""The paper's relaxation as a semidefinite program in cvxpy: the slow reference."""

import warnings

import numpy as np

from robust_core.errors import InputError
from robust_core.limits import check_limit
from robust_core.objective.problem import Problem
from robust_core.relaxation.certificate import Relaxation
from robust_core.relaxation.clock import Clock

MAX_CONIC_ROWS = 200  # the program has n² unknowns, and each step of SCS costs n³
_LEAST_ETA = 1e-12  # the Cauchy loss's ψ is infinite at 0


def relax_by_cvxpy(problem: Problem, clock: Clock) -> Relaxation:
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
    quadratic = cp.Variable((1, 1))  # at least fittedᵀ spread⁺ fitted, by a Schur complement
    schur = cp.bmat([[spread, fitted[:, None]], [fitted[None], quadratic]]) >> 0
    cost, explained = cp.sum(quadratic) / 2, fitted
    if base.lipschitz < np.inf:
        excess = cp.Variable(n)
        cost, explained = cost + base.lipschitz * cp.norm1(excess), fitted + excess
    response = cp.multiply(problem.y / problem.scale, kept) == explained
    row_sums = kept == cp.multiply(root, M @ root)
    constraints = [schur, response, row_sums, eta >= 0, eta <= 1, cp.trace(M) <= 1]
    if problem.loss.trimmed:
        constraints.append(cp.sum(kept) == v.sum() * problem.keep / n)
    else:
        cost += v @ problem.loss.penalty.psi(eta, cp)

    program = cp.Problem(cp.Minimize(cost), constraints)
    with warnings.catch_warnings(), np.errstate(invalid="ignore"):  # SCS may step just below 0
        warnings.filterwarnings("ignore", "Solution may be inaccurate")  # `converged` says so
        try:
            program.solve(cp.SCS, time_limit_secs=clock.seconds if clock.seconds < np.inf else 0)
        except cp.SolverError as error:
            raise _unsolved() from error
    if eta.value is None:
        raise _unsolved()

    nu, b = np.asarray(response.dual_value), np.asarray(row_sums.dual_value)
    solved = program.status == cp.OPTIMAL
    ceiling = program.solution.opt_val * problem.weights.max() if solved else np.inf
    return Relaxation.of(problem, np.clip(eta.value, _LEAST_ETA, 1), nu, b, ceiling, path=[])


def _unsolved() -> InputError:
    return InputError(
        "The cvxpy reference solver found no solution in the time allowed; it is slow, and needs "
        "well-scaled data. Use the dual solver."
    )
