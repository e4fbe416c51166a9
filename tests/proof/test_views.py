"""The landscape, the path of λ, Definition 2 and Theorem 3, and their figures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from robust_core import InputError, VariationalRegressor
from robust_core.figures.bounds import ladder_figure
from robust_core.figures.bounds_landscape import Axes, landscape_figure
from robust_core.figures.bounds_rows import classes_figure
from robust_core.objective.problem import Problem
from robust_core.proof import certify
from robust_core.proof.guarantee import RowClasses, assumptions
from robust_core.proof.landscape import Landscape
from robust_core.proof.path import bounds_path
from robust_core.relaxation import Bounds, solve
from tests.proof.problems import contaminated


@pytest.fixture(scope="module")
def masked():
    """A rising line, and a clump far enough out to capture least squares."""
    random = np.random.default_rng(0)
    x = np.r_[random.uniform(-1, 1, 40), random.normal(-6, 0.1, 6)]
    y = np.r_[2 * x[:40], np.full(6, 4.0)] + 0.2 * random.normal(size=46)
    return Problem(np.column_stack([x, np.ones(46)]), y, "tukey", 1e-3, 0.6)


@pytest.fixture(scope="module")
def landscape(masked):
    return Landscape.of(masked, [solve(masked).final.theta])


def test_the_landscape_holds_the_objective(masked, landscape):
    for i, j in [(0, 0), (20, 70), (60, 33)]:
        theta = np.array([landscape.first[i], landscape.second[j]])
        assert landscape.values[j, i] == pytest.approx(masked.value(theta))


def test_its_minima_are_local_minima_and_the_first_is_global(masked, landscape):
    assert len(landscape.minima) >= 2
    nudges = 1e-3 * np.random.default_rng(0).normal(size=(20, 2))
    for minimum in landscape.minima:
        assert all(masked.value(minimum.theta + nudge) >= minimum.value for nudge in nudges)
    assert landscape.minima[0].value == pytest.approx(certify(masked, np.zeros(2)).upper)


def test_alternating_from_least_squares_gets_stuck_and_a_good_start_does_not(landscape):
    assert landscape.from_least_squares.theta[0] < 0
    assert "stuck" in landscape.outcome(landscape.from_least_squares)
    assert "reaches the lowest point" in landscape.outcome(landscape.descend(np.array([1.5, 0.3])))


def test_a_wild_least_squares_fit_does_not_shrink_the_valley_to_a_speck(masked):
    wild = replace(masked, y=np.r_[1e8, masked.y[1:]])
    view = Landscape.of(wild, [solve(wild).final.theta])
    assert not view.shows(view.from_least_squares.path[0])
    assert np.ptp(view.second) < 50


def test_a_large_table_is_mapped_from_a_sample_on_the_scale_of_the_whole():
    problem, theta = contaminated(20_000, 2)
    view = Landscape.of(problem, [theta])
    assert view.minima[0].value == pytest.approx(problem.value(theta), rel=0.05)


def test_a_landscape_needs_two_coefficients():
    with pytest.raises(InputError, match="two coefficients"):
        Landscape.of(contaminated(10, 3)[0], [])


def test_the_figure_shows_a_line_in_the_units_of_the_data():
    x = np.linspace(100, 300, 21)
    model = VariationalRegressor().fit(x[:, None], 7 + 0.5 * x + np.sin(x))
    axes, view = Axes.of_line(model.basis_, "x", "y"), Landscape.of(model.problem_, [model.theta_])
    final = landscape_figure(view, {"final": model.theta_}, axes).data[-1]
    assert (*final.x, *final.y) == pytest.approx((model.coef_[0], *model.predict([[200.0]])))
    assert axes.theta(*final.x, *final.y) == pytest.approx(model.theta_)


def test_bounds_along_lambda_are_ordered_and_rise(masked):
    path = bounds_path(masked)
    assert path.index[len(path) // 2] == pytest.approx(masked.lam)
    assert ((path.r1 <= path.r3) & (path.r3 <= path.r2)).all()
    assert path.r1.is_monotonic_increasing
    assert path.gap.iloc[-1] < path.gap.iloc[0]


def test_definition_2_by_hand():
    problem = Problem([[1.0], [1.0], [1.0], [4.0]], [0.8, 1.6, 2.7, 9.0], "clipped_l1", 0.5, 2.0)
    classes = RowClasses.of(problem)  # sway is x² / 4, and cost is |y| / 2
    assert classes.inliers.tolist() == [True, False, False, False]
    assert classes.outliers.tolist() == [False, False, True, False]
    names = [trace.name for trace in classes_figure(classes, pd.Series(list("abcd"))).data]
    assert names[-3:] == ["Neither (2)", "Inlier (1)", "Outlier (1)"]


def test_an_outlier_is_a_row_that_even_a_fit_to_it_alone_rejects():
    problem, _ = contaminated(40, 2, "clipped_l1", lam=0.1)
    problem = replace(problem, y=problem.y * 3, scale=0.5)
    alone = np.array([problem.eta(problem.refit(row))[i] for i, row in enumerate(np.eye(40))])
    outliers = RowClasses.of(problem).outliers
    assert outliers.any()
    assert not alone[outliers].any()


@pytest.mark.parametrize(
    ("loss", "lam", "holding"),
    [
        ("clipped_l1", 4.0, [True, True, True, True]),
        ("clipped_l1", 1e-6, [True, True, True, False]),
        ("clipped_l2", 4.0, [True, False, True, False]),
        ("geman_reynolds", 4.0, [True, True, False, False]),
        ("l1", 4.0, [False, True, False, False]),
    ],
)
def test_theorem_3_assumptions(loss, lam, holding):
    assert [each.holds for each in assumptions(contaminated(60, 2, loss, lam)[0])] == holding


@pytest.mark.parametrize(
    ("bounds", "axis", "rungs"),
    [
        (Bounds(8.0, 12.0, 10.0), "linear", ["R1", "R0", "R3", "R2"]),
        (Bounds(0.0, 1e7, 10.0), "log", ["R1", "R0", "R3", "R2"]),
        (Bounds(None, None, 10.0), "linear", ["R0", "R3"]),
        (Bounds(0.0, 0.0, 0.0), "linear", ["R1", "R0", "R3", "R2"]),
    ],
)
def test_the_ladder_has_a_rung_in_view_for_each_bound(bounds, axis, rungs):
    figure = ladder_figure(bounds)
    assert [label[3:5] for label in figure.layout.yaxis.categoryarray] == rungs
    assert figure.layout.xaxis.type == axis
    places = np.concatenate([trace.x for trace in figure.data])
    places = np.log10(places) if axis == "log" else places
    left, right = figure.layout.xaxis.range
    assert ((left <= places) & (places < right)).all()
