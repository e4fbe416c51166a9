import cvxpy as cp
import numpy as np
import pytest

from robust_core import InputError
from robust_core.objective.losses import LOSSES
from robust_core.objective.problem import Problem, alternate

CONVEX = {"l2": cp.square, "l1": cp.abs, "huber": cp.huber}


def table(rows=40, columns=3):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    return X, X @ rng.normal(size=columns) + rng.standard_t(2, rows), rng.random(rows)


def test_the_value_is_equation_16_at_the_best_weights():
    X, y, _ = table()
    problem, theta = Problem(X, y, "geman_mcclure", 0.3), np.array([0.5, -1, 2])
    eta = problem.eta(theta)
    paper = eta @ (y - X @ theta) ** 2 + ((eta**0.5 - 1) ** 2).sum()
    assert problem.value(theta) == pytest.approx(paper + 0.3 / 2 * eta.sum() * theta @ theta)


@pytest.mark.parametrize("name", CONVEX)
@pytest.mark.parametrize("lam", [0, 1e-3, 2])
@pytest.mark.parametrize("shape", [(40, 3), (6, 10)])
def test_refit_matches_cvxpy(name, lam, shape):
    X, y, v = table(*shape)
    v[:2] = 0
    theta = cp.Variable(shape[1])
    objective = v @ CONVEX[name]((y - X @ theta) / 0.7) + lam / 2 * v.sum() * cp.sum_squares(theta)
    best = cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)
    problem = Problem(X, y, name, lam, scale=0.7, weights=v)
    assert problem.value(problem.refit(np.ones(len(y)))) == pytest.approx(best, rel=1e-7, abs=1e-7)


@pytest.mark.parametrize("name", CONVEX)
def test_refit_keeps_its_digits_on_offset_and_duplicated_columns(name):
    x, y, _ = table(columns=1)
    ones = np.ones(len(y))
    plain, awkward = np.column_stack([x, ones]), np.column_stack([x + 1e7, ones, ones, 0 * x])
    fits = [X @ Problem(X, y, name, 0).refit(ones) for X in (plain, awkward)]
    assert fits[1] == pytest.approx(fits[0], abs=1e-3)


@pytest.mark.parametrize("name", ["l1", "huber"])
def test_a_lipschitz_fit_does_not_care_how_far_a_vertical_outlier_is(name):
    X, y, _ = table()
    near, far = (
        Problem(X, np.r_[wild, y[1:]], name, 0.01).refit(np.ones(40)) for wild in (1e2, 1e30)
    )
    assert far == pytest.approx(near, abs=1e-5)


@pytest.mark.parametrize("name", CONVEX)
@pytest.mark.parametrize("size", [0, 1e-9, 1, 1e9])
def test_refit_finds_an_exact_fit_of_any_size(name, size):
    X, _, _ = table()
    theta = size * np.array([1.0, -2, 3])
    assert Problem(X, X @ theta, name, 0).refit(np.ones(40)) == pytest.approx(theta, 1e-8, 0)


def test_trimming_sums_the_smallest_terms():
    X, y, _ = table()
    problem, theta = Problem(X, y, "trimmed", 0, keep=25), np.ones(3)
    assert problem.value(theta) == pytest.approx(np.sort((y - X @ theta) ** 2)[:25].sum())
    assert sorted(problem.eta(theta)) == [0] * 15 + [1] * 25


def test_trimming_keeps_the_same_share_of_unequal_weights():
    X, y, v = table()
    v[:5] = 0
    eta = Problem(X, y, "trimmed", 0, weights=v, keep=30).eta(np.ones(3))
    assert v @ eta == pytest.approx(0.75 * v.sum())


@pytest.mark.parametrize("name", LOSSES)
def test_alternation_descends_to_a_local_minimum(name):
    X, y, v = table()
    problem = Problem(X, y, name, 0.01, scale=2, weights=v)
    stage = alternate(problem, np.zeros(3))
    values = [problem.value(theta) for theta in stage.path]
    assert len(values) > 1
    assert (np.diff(values) < 0).all()
    assert stage.value == values[-1]
    nearby = stage.theta + 1e-3 * np.random.default_rng(1).normal(size=(50, 3))
    assert min(map(problem.value, nearby)) > stage.value


def test_alternation_stops_when_asked():
    problem = Problem(*table()[:2], "cauchy", 0.01)
    assert len(alternate(problem, np.zeros(3), stop=lambda: True).path) == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"lam": -1}, "regularisation"),
        ({"lam": np.nan}, "regularisation"),
        ({"scale": 0}, "scale"),
        ({"weights": np.zeros(40)}, "all zero"),
        ({"weights": np.ones(3)}, "each row"),
        ({"y": np.full(40, np.inf)}, "finite"),
        ({"features": np.ones(40)}, "matrix"),
        ({"keep": 41}, "keep 1 to 40"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, cause):
    X, y, _ = table()
    with pytest.raises(InputError, match=cause):
        Problem(**{"features": X, "y": y, "loss": "tukey", "lam": 1, **change})
