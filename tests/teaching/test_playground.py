import json
from urllib.parse import parse_qsl

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from robust_core import InputError
from robust_core.figures.playground import field_figure, snapshot_traces
from robust_core.teaching import board
from robust_core.teaching.board import METHODS, RELAXED, Settings, read_points, write_points
from robust_core.teaching.playground import snapshot, verdict
from robust_core.teaching.presets import PRESETS

EVERY_FIT = Settings(methods=tuple(METHODS))

# Corners and repeated values are likely, since that is where a dragged point comes to rest.
coordinates = st.tuples(
    st.sampled_from([0, 1, 1.01, 10, 20]) | st.floats(0, board.WIDTH),
    st.sampled_from([0, 5, 10]) | st.floats(0, board.HEIGHT),
)
arrangements = st.lists(coordinates, max_size=12).map(
    lambda rows: np.reshape(rows, (-1, 2)).round(2)
)
all_settings = st.builds(
    Settings,
    methods=st.just(tuple(METHODS)),
    shape=st.sampled_from([*board.SHAPES]),
    loss=st.sampled_from([*board.BOUNDED_LOSSES]),
    noise=st.sampled_from(board.NOISES),
    lam=st.sampled_from(board.LAMS),
)


def preset(name):
    return read_points(PRESETS[name].points)


def slopes(points, settings=EVERY_FIT):
    return {name: curve.slope for name, curve in snapshot(points, settings).curves.items()}


@given(arrangements, all_settings)
def test_points_and_settings_survive_a_link(points, settings):
    assert np.array_equal(read_points(write_points(points)), points)
    assert Settings.from_query(dict(parse_qsl(settings.query()))) == settings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1_2_3", "pairs of numbers"),
        ("1_two", "pairs of numbers"),
        ("1_11", "y from 0 to 10"),
        ("-1_2", "x from 0 to 20"),
        ("nan_2", "x from 0 to 20"),
        ("_".join(["1_1"] * (board.MAX_POINTS + 1)), "Too many points: 151"),
    ],
)
def test_bad_points_are_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_points(text)


@pytest.mark.parametrize("change", [{"lam": "0"}, {"loss": "l2"}, {"shape": "poly"}, {"noise": ""}])
def test_only_the_settings_on_offer_are_accepted(change):
    with pytest.raises(InputError, match=f"setting {next(iter(change))} must be one of"):
        Settings.from_query(dict(parse_qsl(Settings().query())) | change)


def test_the_convex_lines_and_the_leverage_are_the_textbook_ones():
    points = preset("leverage")
    X, y = sm.add_constant(points[:, 0]), points[:, 1]
    found, ordinary = snapshot(points, EVERY_FIT), sm.OLS(y, X).fit()
    assert found.curves["l2"].y == pytest.approx(np.polyval(ordinary.params[::-1], found.grid))
    assert found.leverage == pytest.approx(ordinary.get_influence().hat_matrix_diag)
    huber = sm.RLM(y, X).fit(start_scale=EVERY_FIT.noise, update_scale=False, maxiter=500)
    assert found.curves["huber"].slope == pytest.approx(huber.params[1], abs=1e-3)


@pytest.mark.parametrize("loss", board.BOUNDED_LOSSES)
@pytest.mark.parametrize("lam", [0.01, 0.3])
def test_the_band_holds_the_points_that_keep_half_their_weight(loss, lam):
    points = preset("two_lines")
    found = snapshot(points, Settings(loss=loss, lam=lam))
    miss = np.abs(points[:, 1] - np.interp(points[:, 0], found.grid, found.curves[RELAXED].y))
    clear = np.abs(miss - found.reach) > 0.02
    assert np.array_equal((miss < found.reach)[clear], (found.eta >= 0.5)[clear])


@given(arrangements, all_settings)
def test_any_arrangement_can_be_drawn_and_its_bounds_are_in_order(points, settings):
    found = snapshot(points, settings)
    assert {*found.curves, *found.refused} == {*METHODS}
    assert all(np.isfinite(curve.y).all() for curve in found.curves.values())
    traces = json.loads(json.dumps(snapshot_traces(found), allow_nan=False))
    assert len(field_figure().add_traces(traces).data[-1].x) == len(points)
    if proved := verdict(points, settings):
        ladder = [
            proved.r1,
            proved.certificate.lower,
            proved.certificate.upper,
            proved.r3,
            proved.r2,
        ]
        assert (np.diff(ladder) >= -1e-9).all()


def test_too_few_points_are_drawn_without_fits():
    points = np.array([[1.0, 1.0], [2.0, 2.0]])
    names = [trace["name"] for trace in snapshot_traces(snapshot(points, Settings()))]
    assert "Least squares: needs more points" in names
    assert verdict(points, Settings()) is None


@pytest.mark.parametrize("name", ["leverage", "vertical", "clean", "clump", "two_lines"])
def test_the_robust_lines_of_each_preset_are_right_and_proved(name):
    found = slopes(preset(name))
    assert [found[RELAXED], found["automatic"]] == pytest.approx([0.4, 0.4], abs=0.06)
    assert (abs(found["l2"] - 0.4) < 0.06) == (name == "clean")
    assert verdict(preset(name), Settings()).sentence.startswith("Proved")


def test_as_suggested_a_higher_outlier_moves_least_squares_and_not_huber():
    points = preset("vertical")
    before = slopes(points)
    points[-2, 1] = board.HEIGHT
    after = slopes(points)
    assert after["huber"] == pytest.approx(before["huber"], abs=1e-6)
    assert after["l2"] < before["l2"] - 0.01


def test_as_suggested_deleting_from_one_line_hands_the_fit_to_the_other():
    assert slopes(preset("two_lines")[8:])[RELAXED] == pytest.approx(-0.4, abs=0.06)


def test_as_suggested_a_larger_clump_wins():
    points = preset("clump")
    assert slopes(np.vstack([points, *[points[-10:]] * 3]))[RELAXED] < 0


def test_as_suggested_a_point_in_the_gap_has_most_leverage_and_bends_a_curve():
    settings, points = Settings(shape="rbf"), preset("wave")
    before, after = snapshot(points, settings), snapshot(np.vstack([points, [12.2, 8]]), settings)
    assert after.leverage.argmax() == len(points)
    assert np.interp(12.2, after.grid, after.curves["l2"].y - before.curves["l2"].y) > 2
