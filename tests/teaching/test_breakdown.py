"""The lesson's claims, checked on what its picture computes."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from robust_core.objective.losses import LOSSES
from robust_core.objective.problem import Problem
from robust_core.relaxation import solve
from robust_core.teaching.lessons import (
    breakdown,
)


@pytest.fixture(scope="module")
def result():
    return breakdown.compute()


def errors_at(result, loss, percent):
    return result.errors[loss][breakdown.SHARES.index(percent)]


@pytest.mark.parametrize("loss", breakdown.LOSS_NAMES)
def test_the_batched_slopes_are_each_loss_s_minimum(loss):
    x, y = breakdown.simulate(percent=30, size=20, repeats=5)
    scale, grid = breakdown.NOISE * LOSSES[loss].tuning, np.linspace(-2, 2, 801)
    for xs, ys, slope in zip(x, y, breakdown.slopes(x, y)[loss], strict=True):
        cost = Problem(xs[:, None], ys, loss, 0, scale).value
        start = min(grid[:, None], key=cost)[0]
        around = (start - 0.005, start + 0.005)
        best = minimize_scalar(lambda at, cost=cost: cost(np.array([at])), bounds=around)
        assert slope == pytest.approx(best.x, abs=1e-3)


@pytest.mark.parametrize("percent", [0, 20, 40])
def test_the_relaxed_estimator_finds_the_clipped_fit_drawn(percent):
    x, y = breakdown.simulate(percent, size=60, repeats=4)
    scale = breakdown.NOISE * LOSSES[breakdown.CLIPPED].tuning
    for xs, ys, slope in zip(x, y, breakdown.slopes(x, y)[breakdown.CLIPPED], strict=True):
        found = solve(Problem(xs[:, None], ys, breakdown.CLIPPED, 0.01, scale)).final.theta
        assert found == pytest.approx([slope], abs=0.02)


@pytest.mark.parametrize("percent", range(5, 50, 5))
def test_more_data_rescues_only_the_bounded_losses(result, percent):
    for loss in ("clipped_l1", "tukey"):
        errors = errors_at(result, loss, percent)
        assert (np.diff(errors) < 0).all() and errors[-1] < 0.015
    for loss in ("l2", "l1"):
        errors = errors_at(result, loss, percent)
        assert errors[-1] > max(0.7 * errors[-2], 0.025)  # a rescue would give 1/√3


@pytest.mark.parametrize(("loss", "percent"), [("l1", 25), ("clipped_l1", 50), ("tukey", 50)])
def test_where_each_breaks_down(result, loss, percent):
    assert errors_at(result, loss, percent - 5)[-1] < 0.2
    assert errors_at(result, loss, percent)[-1] > 1


def test_the_efficiencies_are_those_of_theory(result):
    assert result.efficiency("tukey") == pytest.approx(0.95, abs=0.03)
    assert result.efficiency("l1") == pytest.approx(2 / np.pi, abs=0.05)
    assert result.efficiency("clipped_l1") < result.efficiency("tukey") < 1
