"""The lesson's claims, checked on what its picture computes."""

import numpy as np
import pytest

from robust_core.proof.guarantee import RowClasses, assumptions
from robust_core.relaxation import solve
from robust_core.teaching.lessons import (
    one_point,
)

DOWN, RAY, CUBIC = range(3)


@pytest.fixture(scope="module")
def result():
    return one_point.compute()


def change(result, loss, route):
    return np.abs(result.slopes[loss][route] - result.undisturbed[loss])


def test_a_wild_response_breaks_least_squares_alone(result):
    x, y, far = result.x, result.y, one_point.DISTANCES
    by_formula = (x @ y - 2 * far) / (x @ x + 4)
    assert result.slopes["l2"][DOWN] == pytest.approx(by_formula, rel=0.01)
    for loss in ("huber", "l1", "clipped_l1"):
        assert change(result, loss, DOWN).max() < 0.15


@pytest.mark.parametrize("loss", ["l2", "huber", "l1"])
def test_a_ray_captures_a_convex_fit_but_leaves_it_finite(result, loss):
    assert result.slopes[loss][RAY, -1] == pytest.approx(-1, abs=0.01)


@pytest.mark.parametrize("loss", ["l2", "huber", "l1"])
def test_the_cubic_route_carries_off_every_convex_fit(result, loss):
    growth = change(result, loss, CUBIC) / one_point.DISTANCES
    assert growth[-3:].min() > 1  # at least in proportion to the distance


def test_the_relaxed_fit_stays_on_every_route(result):
    assert change(result, "clipped_l1", slice(None)).max() < 0.05


def test_theorem_3_applies_with_the_point_at_the_origin_as_its_inlier(result):
    problem = one_point.problem([*result.x], [*result.y], one_point.RELAXED_LOSS)
    assert all(assumption.holds for assumption in assumptions(problem))
    assert result.x[RowClasses.of(problem).inliers] == pytest.approx([0])


@pytest.mark.parametrize(("route", "slope"), [(DOWN, 1), (RAY, -1), (CUBIC, 1)])
def test_rounding_alone_is_captured_only_where_the_theorem_is_silent(result, route, slope):
    x, y = one_point.ROUTES[route].point(one_point.DISTANCES[-1])
    problem = one_point.problem([*result.x, x], [*result.y, y], one_point.RELAXED_LOSS)
    assert solve(problem).rounded.theta == pytest.approx([slope], abs=0.1)
