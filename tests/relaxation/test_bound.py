"""R1 is the paper's relaxation, and is a lower bound whatever the data or the solver do."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robust_core.kernels import FeatureMap, Kernel
from robust_core.objective.losses import HUBER, LECLERC, LOSSES, Loss
from robust_core.objective.problem import Problem
from robust_core.relaxation import checker, interior, recheck, solve
from robust_core.relaxation.certificate import lower_bound
from robust_core.relaxation.newton import DenseSystem, LowRankSystem

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "bounds.json").read_text())
RELAXABLE = [name for name, loss in LOSSES.items() if not loss.no_relaxation]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("system", [LowRankSystem, DenseSystem])
@pytest.mark.parametrize("case", REFERENCE, ids=lambda c: f"{c['loss']}-{c['kernel']}-{c['lam']}")
def test_r1_matches_the_conic_reference_values(case, system, monkeypatch):
    monkeypatch.setattr(interior, "choose_system", lambda rows, features, flops: (system, features))
    X = np.array(case["X"])
    features = FeatureMap.fit(Kernel(case["kernel"], case["gamma"]), X).transform(X)
    solution = solve(Problem(features, case["y"], case["loss"], case["lam"]))
    bounds = solution.bounds
    assert bounds.r1 == pytest.approx(case["r1"], rel=1e-5)
    assert len(solution.relaxed.path) <= 20
    assert bounds.r1 <= bounds.r3 <= bounds.r2
    if case["r0"] is not None:
        assert bounds.r1 <= case["r0"] <= bounds.r3 + 1e-6  # R0 is stored to six decimals


@pytest.mark.parametrize(
    "loss", [*RELAXABLE, pytest.param(Loss("new", "New", HUBER, LECLERC), id="new")]
)
def test_the_dual_agrees_with_cvxpy_under_weights_and_a_scale(contaminated, loss):
    weights = np.array([3, 1, 0, 2, 3, 1, 2, 2, 3, 1.0])
    problem = contaminated(loss, rows=10, columns=2, lam=0.3, scale=1.5, weights=weights)
    dual, conic = (solve(problem, solver=solver).relaxed for solver in ("dual", "cvxpy"))
    assert dual.value == pytest.approx(conic.value, rel=2e-4)
    assert dual.theta == pytest.approx(conic.theta, abs=0.01)


@st.composite
def awkward_problems(draw, losses):
    """Few rows, that may be badly scaled, duplicated, collinear, exactly fitted or unweighted."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, columns = draw(st.integers(4, 7)), draw(st.integers(1, 3))

    def sizes(count, decades):
        return (
            10 ** rng.uniform(-decades, decades, count) if draw(st.booleans()) else np.ones(count)
        )

    X = rng.normal(size=(rows, columns))
    y = X @ rng.normal(size=columns) + draw(st.sampled_from([0, 0.3])) * rng.normal(size=rows)
    X, y = X * sizes(columns, 6) * sizes(rows, 3)[:, None], y * sizes(rows, 8)
    X[:, 0] = draw(st.sampled_from([X[:, 0], X[:, -1], 0.0, 1e3]))
    if draw(st.booleans()):
        X[1:3], y[1:3] = X[0], y[0]
    weights = sizes(rows, 6)
    weights[: draw(st.integers(0, 2))] = 0
    return Problem(X, y, draw(st.sampled_from(losses)), *sizes(1, 7), *sizes(1, 3), weights)


def optimum_by_enumeration(problem):
    """Exact for clipped losses, whose best weights are 0 or 1; otherwise an upper bound on R0."""
    choices = product([0.0, 1.0], repeat=len(problem.y))
    return min(problem.value(problem.refit(np.array(eta))) for eta in choices)


@settings(max_examples=60)
@given(awkward_problems(["clipped_l2", "clipped_l1"]))
def test_the_bounds_enclose_the_enumerated_optimum(problem):
    bounds, r0 = solve(problem).bounds, optimum_by_enumeration(problem)
    assert 0 <= bounds.r1 <= r0
    assert r0 <= bounds.r3 * (1 + 1e-8) + 1e-12
    assert bounds.r3 <= bounds.r2


@settings(max_examples=150)
@given(awkward_problems(RELAXABLE), st.sampled_from([1e-9, None]))
def test_the_bounds_are_ordered_for_every_loss_converged_or_not(problem, time_limit):
    solution = solve(problem, time_limit=time_limit)
    assert 0 <= solution.bounds.r1 <= solution.bounds.r3 <= solution.bounds.r2 < np.inf
    assert solution.bounds.r1 <= recheck(solution.certificate()) + 1e-14 * problem.weights.sum()
    assert ((solution.relaxed.eta >= 0) & (solution.relaxed.eta <= 1)).all()


@given(awkward_problems(RELAXABLE), st.integers(0, 100))
def test_any_multipliers_give_a_lower_bound(problem, seed):
    solution, rng = solve(problem), np.random.default_rng(seed)
    limit = problem.loss.base.lipschitz
    for noise in 1e-6, 0.01, 1:
        nu, b = rng.normal(1, noise, (2, len(problem.y))) * [
            solution.relaxed.nu,
            solution.relaxed.b,
        ]
        assert lower_bound(problem, nu.clip(-limit, limit), b) <= solution.final.value


def test_cancellation_cannot_lift_the_bound_above_the_optimum():
    """Here ν = 2 is optimal, and a constant b cancels: in exact arithmetic the bound is 7."""
    problem = Problem(np.zeros((7, 1)), np.ones(7), "trimmed", 1, keep=7)
    bounds = [lower_bound(problem, np.full(7, 2.0), np.full(7, b)) for b in np.logspace(0, 18, 200)]
    assert max(bounds) == pytest.approx(7)
    assert max(bounds) <= 7


def test_a_weight_counts_as_that_many_copies_of_its_row(contaminated):
    counts = np.arange(40) % 4
    weighted = contaminated(weights=1e6 * counts)
    copied = contaminated().on_rows(np.repeat(np.arange(40), counts))
    assert solve(weighted).bounds.r1 == pytest.approx(1e6 * solve(copied).bounds.r1, rel=1e-5)


@pytest.mark.parametrize("loss", ["clipped_l2", "clipped_l1"])
def test_many_rows_need_no_more_steps(contaminated, loss):
    relaxed = solve(contaminated(loss, rows=20_000), time_limit=np.inf).relaxed
    assert relaxed.converged
    assert len(relaxed.path) <= 20


def test_a_constraint_on_fewer_components_gives_a_weaker_true_bound(contaminated, monkeypatch):
    problem = contaminated(rows=200, columns=8)
    full = solve(problem).bounds.r1
    monkeypatch.setattr(interior, "choose_system", lambda *_: (LowRankSystem, 5))
    cut = solve(problem)
    assert 0.3 * full < cut.bounds.r1 < 0.999 * full
    assert "still a true lower bound" in cut.bounds.note


@pytest.mark.parametrize(
    ("rows", "features", "system", "whole"),
    [
        (100_000, 5, LowRankSystem, True),
        (200, 200, DenseSystem, True),
        (100_000, 100, LowRankSystem, False),
    ],
)
def test_the_system_suits_the_size(rows, features, system, whole):
    chosen, rank = interior.choose_system(rows, features, flops=1e10)
    assert (chosen, rank == features) == (system, whole)


@pytest.mark.parametrize("loss", [name for name in RELAXABLE if name in [*checker.G, "trimmed"]])
def test_the_certificate_proves_r1(contaminated, loss):
    solution = solve(contaminated(loss, scale=0.8, weights=np.arange(40.0)))
    assert json.loads(solution.certificate())["r1"] == solution.bounds.r1
    assert recheck(solution.certificate()) == pytest.approx(solution.bounds.r1, rel=1e-9)


def test_a_forged_certificate_proves_less_or_is_refused(contaminated):
    honest = json.loads(solve(contaminated("clipped_l1")).certificate())
    assert recheck(json.dumps({**honest, "b": [b + 0.1 for b in honest["b"]]})) < honest["r1"]
    with pytest.raises(ValueError, match="not valid"):
        recheck(json.dumps({**honest, "nu": [1.5] * 40}))


def test_the_checker_runs_as_a_script_outside_the_package(contaminated, tmp_path):
    solution = solve(contaminated())
    (tmp_path / "certificate.json").write_bytes(solution.certificate())
    (tmp_path / "checker.py").write_bytes(Path(checker.__file__).read_bytes())
    command = [sys.executable, "checker.py", "certificate.json"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert float(printed.stdout.split()[-1]) == pytest.approx(solution.bounds.r1)
