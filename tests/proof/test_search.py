import itertools
import json
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import brute, fmin

from robust_core import InputError, VariationalRegressor
from robust_core.objective.problem import Problem, alternate
from robust_core.proof import certify, quick_to_certify
from robust_core.relaxation import solve
from tests.proof.problems import NONCONVEX, awkward_problems, contaminated, enumerated_minimum

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "bounds.json").read_text())
PATIENT = 120  # seconds; the searches end long before, so a busy machine changes nothing


def from_zero(problem, **options):
    return certify(problem, np.zeros(problem.features.shape[1]), time_limit=PATIENT, **options)


def assert_encloses(certificate, minimum):
    assert certificate.proved
    assert certificate.lower <= minimum * (1 + 1e-7)
    assert certificate.upper == pytest.approx(minimum, rel=certificate.tolerance)


@pytest.fixture
def stepping_clock(monkeypatch):
    """Time advances by a millisecond whenever it is read."""
    readings = itertools.count()
    monkeypatch.setattr(time, "monotonic", lambda: next(readings) / 1000)


@pytest.mark.parametrize("case", [case for case in REFERENCE if case["r0"]])
def test_agrees_with_the_reference_optima(case):
    settings = {key: case[key] for key in ("loss", "kernel", "gamma", "lam")}
    model = VariationalRegressor(**settings, scale=1.0, fit_intercept=False)
    certificate = model.fit(case["X"], case["y"]).certify(case["X"], case["y"], PATIENT)
    assert certificate.proved
    assert model.bounds_.r1 <= certificate.lower <= case["r0"] + 1e-6
    assert certificate.upper == pytest.approx(case["r0"], abs=2e-6)


@settings(max_examples=60)
@given(awkward_problems(["clipped_l2"]))
def test_agrees_with_enumeration_for_clipped_squares(problem):
    assert_encloses(from_zero(problem), enumerated_minimum(problem))


@given(awkward_problems(["clipped_l1"], rows=(1, 5)))
def test_agrees_with_enumeration_for_the_clipped_absolute_loss(problem):
    assert_encloses(from_zero(problem), enumerated_minimum(problem))


@given(awkward_problems(["clipped_l2", "clipped_l1"], rows=(2, 5), coefficients=(7, 12)))
def test_agrees_with_enumeration_where_coefficients_outnumber_rows(problem):
    assert_encloses(from_zero(problem), enumerated_minimum(problem))


@given(awkward_problems(["trimmed"], rows=(5, 8), weighted=False))
def test_agrees_with_enumeration_for_trimming(problem):
    assert_encloses(from_zero(problem), enumerated_minimum(problem))


@pytest.mark.parametrize("loss", NONCONVEX)
def test_agrees_with_a_grid_search_for_every_loss(loss):
    problem, _ = contaminated(15, 2, loss, seed=3)
    problem = replace(problem, weights=np.random.default_rng(0).uniform(0.1, 50, 15), scale=0.7)
    minimum = problem.value(brute(problem.value, [(-8, 8)] * 2, Ns=60, finish=fmin))
    assert_encloses(from_zero(problem), minimum)


@pytest.mark.parametrize("loss", ["tukey", "geman_reynolds"])
def test_branching_on_rows_agrees_with_boxes(loss):
    problem, _ = contaminated(6, 2, loss, lam=0.05)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(150, 2))).Q.T
    spread_out = replace(problem, features=problem.features @ rotation)  # too wide for boxes
    assert_encloses(from_zero(spread_out), from_zero(problem, tolerance=1e-6).upper)


def test_a_better_optimum_is_returned():
    x = np.linspace(1, 3, 30)
    problem = Problem(x[:, None], np.where(np.arange(30) % 3, 5 * x, -5 * x), "clipped_l2", 1e-3)
    stuck = alternate(problem, np.array([-5.0]))
    certificate = certify(problem, stuck.theta)
    assert certificate.improved
    assert certificate.theta == pytest.approx([5], abs=0.01)
    assert certificate.upper == problem.value(certificate.theta) < 0.6 * stuck.value
    assert not certify(problem, certificate.theta).improved


@pytest.mark.parametrize("seed", [1, 3, 6, 35])
def test_remote_rows_do_not_stall_the_search(seed):
    """Each makes a valley a hundred times narrower than the others, near or through the optimum."""
    random = np.random.default_rng(seed)
    truth, X = random.normal(size=6), random.random((100, 6))
    y = X @ truth + 0.5 * random.normal(size=100)
    X[:20], y[:20] = random.normal(0, 100, (20, 6)), random.normal(0, 1e4, 20)
    problem = Problem(X, y, "clipped_l2", 0.01)
    certificate = certify(problem, alternate(problem, truth).theta, 0.0, PATIENT)
    assert certificate.proved
    assert certificate.regions < 100_000


@pytest.mark.usefixtures("stepping_clock")
@pytest.mark.parametrize("time_limit", [0, 0.02, 0.2])
def test_stopping_early_leaves_valid_bounds_on_time(time_limit):
    problem, best = contaminated(100, 7)
    certificate = certify(problem, np.zeros(7), time_limit=time_limit)
    assert not certificate.proved
    assert 0 <= certificate.lower <= problem.value(best)
    assert certificate.upper == problem.value(certificate.theta)
    assert certificate.seconds <= time_limit + 0.02


@pytest.mark.usefixtures("stepping_clock")
def test_progress_reports_an_interval_that_only_narrows():
    problem, _ = contaminated(100, 5)
    reports = []
    certificate = from_zero(problem, progress=reports.append)
    assert len(reports) > 2
    assert reports[-1] is certificate
    for steps in (reports, certificate.history):
        assert (np.diff([step.lower for step in steps]) >= 0).all()
        assert (np.diff([step.upper for step in steps]) <= 0).all()


def test_an_exception_from_progress_cancels_the_search():
    def cancel(certificate):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        from_zero(contaminated(100, 20)[0], progress=cancel)


def test_a_problem_too_large_to_branch_on_gets_the_relaxed_bound():
    problem, theta = contaminated(130, 101, lam=1.0)
    certificate = certify(problem, theta, time_limit=PATIENT)
    assert certificate.regions == 0
    assert certificate.lower == pytest.approx(solve(problem).bounds.r1, rel=1e-4)


def test_a_perfect_fit_is_proved_at_once():
    certificate = from_zero(Problem(np.ones((4, 2)), np.zeros(4), "tukey", 0.1))
    assert (certificate.lower, certificate.upper, certificate.proved) == (0, 0, True)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({"loss": "huber"}, {}, "nothing to certify"),
        ({"lam": 0}, {}, "above zero"),
        ({}, {"time_limit": -1}, "time limit"),
        ({}, {"time_limit": np.nan}, "time limit"),
        ({}, {"tolerance": 0}, "tolerance"),
    ],
)
def test_impossible_requests_are_explained(change, options, words):
    problem, theta = contaminated(10, 2)
    with pytest.raises(InputError, match=words):
        certify(replace(problem, **change), theta, **options)


def test_only_small_problems_count_as_quick():
    assert quick_to_certify(contaminated(100, 4)[0])
    assert not quick_to_certify(contaminated(100, 12)[0])
    assert not quick_to_certify(contaminated(100, 2, "l1")[0])
