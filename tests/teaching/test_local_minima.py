"""The lesson's claims, checked on what its picture computes."""

import numpy as np
import pytest

from robust_core.relaxation import solve
from robust_core.teaching.lessons import (
    local_minima,
)


@pytest.fixture(scope="module")
def journey():
    return local_minima.compute()


def last(journey, stage):
    return [move for move in journey.moves if move.stage == stage][-1]


def test_the_first_descent_ends_in_a_local_minimum_on_the_wrong_line(journey):
    cost, stuck = journey.landscape.problem.value, last(journey, "stuck").theta
    nearby = stuck + 1e-3 * np.random.default_rng(0).normal(size=(200, 2))
    assert min(map(cost, nearby)) > cost(stuck) > 2 * cost(journey.moves[-1].theta)
    assert stuck[0] < -0.5


def test_the_second_ends_at_the_lowest_point_of_the_map_on_the_right_line(journey):
    final = journey.moves[-1]
    assert journey.landscape.problem.value(final.theta) <= journey.landscape.values.min()
    assert final.theta == pytest.approx([1, 0], abs=0.15)
    assert final.eta.tolist() == [1] * 24 + [0] * 6


def test_each_alternation_lowers_the_cost(journey):
    for stages in (["stuck"], ["rounded", "final"]):
        thetas = [move.theta for move in journey.moves[:-1] if move.stage in stages]
        assert (np.diff([*map(journey.landscape.problem.value, thetas)]) < 0).all()


def test_the_relaxation_is_a_floor_and_doubts_the_far_points(journey):
    assert solve(journey.landscape.problem).bounds.r1 < journey.landscape.values.min()
    eta = last(journey, "relaxed").eta
    assert eta[24:].max() < 0.5 < eta[:24].min()


def test_the_far_points_still_drag_the_rounded_line(journey):
    assert last(journey, "rounded").theta[0] < 0.5
