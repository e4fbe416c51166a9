import numpy as np
import pytest

from robust_core.kernels import Kernel
from robust_core.models.basis import Recipe
from robust_core.models.hat import Components, Hat, leverage_against, leverage_weights

X = np.random.default_rng(0).normal(size=(60, 2))


def test_weights_follow_the_documented_map():
    odds = np.array([0.1, 0.1, 0.1, 0.1, 0.1, 0.3, 0.6, 3.0])
    weights = leverage_weights(np.r_[odds / (1 + odds), 1.0])
    assert weights == pytest.approx([1, 1, 1, 1, 1, 1, 1 / 4, 1 / 100, 0])


@pytest.mark.parametrize("leverage", [[1.0, 1.0, 1 - 1e-13, 0.5], [0.0, 0.0, 0.0], [0.0, 0.0, 1.0]])
def test_leverage_that_tells_no_row_from_another_costs_no_weight(leverage):
    assert (leverage_weights(np.array(leverage)) == 1).all()


@pytest.mark.parametrize("kind", ["linear", "poly", "rbf"])
@pytest.mark.parametrize("intercept", [False, True])
def test_a_new_row_gets_the_leverage_that_refitting_would_give_it(kind, intercept):
    recipe = Recipe(Kernel(kind, 0.5), standardise=False, fit_intercept=intercept)
    new = np.array([[2.5, -3.0]])
    refitted = Hat.fit(recipe, np.vstack([X, new])).diagonal(0.3)[-1]
    assert Hat.fit(recipe, X).of_new(new, 0.3) == pytest.approx([refitted])


def test_measuring_against_trusted_rows_unmasks_a_far_group():
    rows, recipe = np.vstack([X, 30 + 0.01 * X[:20]]), Recipe(Kernel("linear"))
    trusted = np.arange(80) < 60
    assert Hat.fit(recipe, rows).diagonal(1e-6)[~trusted] == pytest.approx(1 / 20, rel=0.02)
    assert (leverage_against(recipe, rows, trusted, 1e-6)[~trusted] > 0.9).all()


def test_the_components_add_up_to_the_leverage():
    recipe = Recipe(Kernel("laplacian", 0.5))
    parts = Components.fit(recipe, X)
    expected = Hat.fit(recipe, X).diagonal(0.2)[parts.rows]
    assert parts.by_reg(np.array([0.2]))[:, 0] == pytest.approx(expected)
    assert parts.by_rank()[:, -1] == pytest.approx(1)


def test_repeated_rows_are_left_out_of_a_kernel_said_to_have_full_rank():
    recipe = Recipe(Kernel("laplacian", 0.5), fit_intercept=False)
    parts = Components.fit(recipe, np.vstack([X, X[:20]]), distinct=True)
    assert len(parts.rows) == len(X)
    assert parts.eigenvalues.min() > 1e-4
