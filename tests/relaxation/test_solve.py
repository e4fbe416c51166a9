"""Rounding, re-optimising, and what `solve` says when there is no relaxation."""

import pickle
from itertools import combinations

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from robust_core import InputError
from robust_core.datasets import generate
from robust_core.objective.problem import Problem, alternate
from robust_core.relaxation import solve

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def table_1(seed, rows=100):
    return generate("table1", rows, noise=0.5, share=0.4, contamination="redrawn", seed=seed)


def rmse(theta, X, y):
    return np.sqrt(np.mean((y - X @ theta) ** 2))


@pytest.mark.parametrize("loss", ["clipped_l2", "clipped_l1"])
def test_table_1_with_40_percent_outliers(loss):
    errors = []
    for seed in range(10):
        sample = table_1(seed)
        validation, test = (sample.clean_rows(2_000, 2 * seed + part) for part in (0, 1))
        problems = [Problem(sample.X, sample.y, loss, lam) for lam in np.geomspace(1e-4, 0.1, 7)]
        fits = [solve(problem).final.theta for problem in problems]
        errors.append(rmse(min(fits, key=lambda theta: rmse(theta, *validation)), *test))
    assert np.mean(errors) <= 0.55


def test_restarts_escape_the_basin_that_rounding_and_alternating_fall_into():
    sample = table_1(0)
    problem = Problem(sample.X, sample.y, "clipped_l2", 1e-3)
    solution = solve(problem)
    assert solution.final.value < alternate(problem, solution.rounded.theta).value - 0.5
    assert solution.final.value < solve(problem, "alternate").final.value - 0.5


def test_r2_is_the_ridge_fit_at_the_frozen_relaxed_weights(contaminated):
    problem = contaminated()
    solution, X, y = solve(problem), problem.features, problem.y
    eta, ridge = solution.relaxed.eta, problem.lam / 2 * solution.relaxed.eta.sum()
    theta = np.linalg.solve(X.T * eta @ X + ridge * np.eye(3), X.T * eta @ y)
    r2 = eta @ (y - X @ theta) ** 2 + (1 - eta).sum() + ridge * theta @ theta
    assert solution.rounded.theta == pytest.approx(theta)
    assert solution.bounds.r2 == pytest.approx(r2)
    assert solution.bounds.gap == pytest.approx(1 - solution.bounds.r1 / solution.bounds.r3)


@pytest.mark.parametrize("loss", ["clipped_l2", "clipped_l1", "tukey", "trimmed"])
@pytest.mark.parametrize("x", [1e2, 1e5, 1e10])
def test_the_response_to_one_leverage_point_stays_bounded(contaminated, loss, x):
    near = contaminated(loss, columns=1)
    X, y = near.features.copy(), near.y.copy()
    X[0], y[0] = x, -(x**3)
    far = solve(Problem(X, y, loss, near.lam))
    assert far.final.theta == pytest.approx(solve(near).final.theta, abs=1e-4)
    assert far.relaxed.converged


@pytest.mark.parametrize("lam", [0, 0.01])
def test_least_trimmed_squares_finds_the_best_subset(contaminated, lam):
    problem = contaminated("trimmed", rows=13, columns=2, lam=lam, keep=8)
    subsets = (np.isin(np.arange(13), rows) for rows in combinations(range(13), 8))
    best = min(problem.value(problem.refit(1.0 * rows)) for rows in subsets)
    assert solve(problem).final.value == pytest.approx(best)


@pytest.mark.parametrize("loss", ["trimmed", "clipped_l1", "tukey"])
def test_the_order_of_the_rows_does_not_matter(contaminated, loss):
    problem = contaminated(loss)
    shuffled = problem.on_rows(np.random.default_rng(0).permutation(40))
    assert solve(shuffled).final.theta == pytest.approx(solve(problem).final.theta, abs=1e-5)


@pytest.mark.parametrize(("rows", "lam"), [(100, 0), (5_000, 0), (5_000, 1e-3)])
def test_the_fit_resists_outliers_without_a_relaxation_and_on_large_tables(rows, lam):
    sample = table_1(1, rows)
    theta = solve(Problem(sample.X, sample.y, "tukey", lam, scale=1.35)).final.theta
    assert rmse(theta, *sample.clean_rows(5_000)) < 0.56


@pytest.mark.parametrize("method", ["relax", "alternate"])
def test_the_fit_is_no_worse_than_a_given_start_even_without_time(method):
    sample = table_1(0)
    problem = Problem(sample.X, sample.y, "clipped_l2", 1e-3)
    best = solve(problem).final
    assert solve(problem, method, time_limit=1e-9, starts=[best.theta]).final.value <= best.value


@pytest.mark.parametrize(
    ("settings", "method", "reason"),
    [
        ({"loss": "huber"}, "relax", "convex"),
        ({"lam": 0}, "relax", "above zero"),
        ({"loss": "trimmed", "keep": 40}, "relax", "No row is trimmed"),
        ({}, "alternate", "local minimum"),
    ],
)
def test_a_missing_relaxation_is_explained(contaminated, settings, method, reason):
    solution = solve(contaminated(**settings), method)
    assert solution.relaxed is solution.rounded is solution.bounds.gap is None
    assert reason in solution.bounds.note
    with pytest.raises(InputError, match=reason):
        solution.certificate()


def test_running_out_of_time_is_said(contaminated):
    hurried, full = solve(contaminated(), time_limit=1e-9), solve(contaminated())
    assert hurried.bounds.r1 < full.bounds.r1
    assert "lack of time" in hurried.bounds.note
    assert full.bounds.note is None


def test_progress_is_reported_and_can_cancel(contaminated):
    shares = []
    solve(contaminated(), progress=shares.append)
    assert len(shares) > 10
    assert shares == sorted(shares)
    with pytest.raises(ZeroDivisionError):
        solve(contaminated(), progress=lambda share: share / 0)


def test_solving_uses_one_blas_thread_and_gives_the_others_back(contaminated):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    during = set()
    with threadpool_limits(2):
        before = threads()
        solve(
            contaminated("cauchy"), "alternate", progress=lambda share: during.add(min(threads()))
        )
        assert (during, threads()) == ({1}, before)


def test_a_solution_survives_pickling(contaminated):
    solution = solve(contaminated())
    assert pickle.loads(pickle.dumps(solution)).certificate() == solution.certificate()


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ({}, {"method": "guess"}, "Unknown method"),
        ({}, {"solver": "mosek"}, "Unknown solver"),
        ({}, {"time_limit": 0}, "time limit"),
        ({"rows": 201}, {"solver": "cvxpy"}, "rows for the cvxpy"),
        ({"scale": 1e-200}, {}, "too large"),
        ({"lam": 1e-200}, {}, "too far from 1"),
    ],
)
def test_impossible_requests_are_refused(contaminated, settings, options, cause):
    with pytest.raises(InputError, match=cause):
        solve(contaminated(**settings), **options)
