import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks import curve_families as families
from benchmarks.curve_families import MORE_CURVES, family, oracle
from benchmarks.yardstick.scenarios import NONLINEAR, excess_error, sized
from robust_core import InputError, RobustRegressor
from robust_core.locations import ASSETS

FAMILIES = NONLINEAR | MORE_CURVES


def curve(X, y, **options):
    return RobustRegressor("rbf").fit(np.reshape(X, (len(y), -1)), y, **options)


def noisy_wave(rows=150, seed=0):
    return family(families.wave, families.uniform(1), rows)(seed)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_error_is_close_to_that_of_an_oracle_who_knows_the_outliers(name):
    cases = [FAMILIES[name](seed) for seed in range(3)]
    ours = sum(excess_error(curve(c.X, c.y).predict(c.X_test), c) for c in cases)
    assert ours <= 1.3 * sum(excess_error(oracle(case), case) for case in cases)


@pytest.mark.parametrize(
    "name",
    ["sinc_spikes_20", "sinc_far_10", "three_clumps_20", "missing_x_10", "missing_y_30"],
)
def test_exactly_the_bad_rows_are_flagged(name):
    case = FAMILIES[name](0)
    np.testing.assert_array_equal(curve(case.X, case.y).outliers_, case.bad)


def test_clean_tables_are_seldom_flagged_and_their_bands_cover_the_curve():
    flagged, covered = [], []
    for case in map(family(families.wave, families.uniform(1), 60), range(80)):
        model = curve(case.X, case.y)
        lower, upper = model.predict_interval(case.X_test).T
        flagged.append(model.outliers_.any())
        covered.append(np.mean((lower <= case.f_test) & (case.f_test <= upper)))
    assert np.mean(flagged) <= 0.05
    assert 0.90 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize(
    "truth", [families.wave, families.parabola, lambda X: families.wave(X) + 3 * X[:, 0]]
)
@pytest.mark.parametrize("far", [[8], [6, 11, 20], [-9, 12]])
def test_good_rows_far_from_the_others_are_fitted_and_not_flagged(truth, far):
    X = np.r_[noisy_wave().X, np.c_[far]]
    model = curve(X, truth(X) + np.random.default_rng(1).normal(size=len(X)))
    assert not model.outliers_.any()
    assert model.remote_[-len(far) :].all()
    np.testing.assert_allclose(model.predict(np.c_[far]), truth(np.c_[far]), atol=4)


@pytest.mark.parametrize("truth", [families.logarithm, lambda X: 5 * np.exp(X[:, 0] / 2)])
def test_the_steep_end_of_a_clean_curve_on_a_skewed_feature_is_seldom_flagged(truth):
    cases = map(family(truth, families.skewed(1), 100), range(30))
    assert sum(curve(case.X, case.y).outliers_.any() for case in cases) <= 3


@pytest.mark.parametrize(("factor", "flagged"), [(1, False), (-1, True), (100, True)])
def test_a_far_row_is_excused_only_if_it_continues_the_growth(factor, flagged):
    x = np.r_[np.linspace(0, 6, 80), 18]
    y = 5 * np.exp(x / 2) + np.random.default_rng(0).normal(size=81)
    y[-1] *= factor
    assert curve(x, y).outliers_[-1] == flagged


@pytest.mark.parametrize("name", ["steps_spikes_10", "hinge_5"])
def test_the_band_covers_a_curve_with_kinks(name):
    covered = []
    for case in map(FAMILIES[name], range(20)):
        lower, upper = curve(case.X, case.y).predict_interval(case.X_test).T
        covered.append(np.mean((lower <= case.f_test) & (case.f_test <= upper)))
    assert 0.90 <= np.mean(covered) <= 0.98


def test_the_band_widens_away_from_the_data():
    case = noisy_wave()
    inside, outside = np.diff(curve(case.X, case.y).predict_interval([[0.0], [30.0]])).ravel()
    assert outside > 10 * inside


def test_the_uneven_noise_of_a_crash_test_is_described_and_not_flagged():
    table = pd.read_csv(ASSETS / "examples" / "mcycle.csv")
    model = curve(table["times"].to_numpy(), table["accel"].to_numpy())
    before, during = np.diff(model.predict_interval([[7.0], [30.0]], kind="prediction")).ravel()
    assert not model.outliers_.any()
    assert "spread" in model.noise_.description
    assert during > 5 * before
    assert model.predict([[21.0]]) == pytest.approx(-118, abs=12)


@pytest.mark.parametrize("rows", [40, 800])
@pytest.mark.parametrize("truth", [np.sin, np.square, np.exp, lambda x: 1 / (1 + x**2)])
def test_a_noise_free_curve_is_followed_closely_and_a_small_slip_is_found(truth, rows):
    x = np.linspace(-3, 3, rows)
    span, slipped = np.ptp(truth(x)), np.isin(np.arange(rows), [rows // 4, rows // 2 + 3])
    model = curve(x, truth(x) + 0.005 * span * slipped)
    np.testing.assert_array_equal(model.outliers_, slipped)
    np.testing.assert_allclose(model.predict(x[:, None]), truth(x), atol=1e-3 * span)


@pytest.mark.parametrize("truth", [np.abs, lambda x: np.exp(-8 * x**2)])
def test_a_kink_or_a_peak_without_noise_is_no_outlier(truth):
    x = np.linspace(-3, 3, 400)
    assert not curve(x, truth(x)).outliers_.any()


def test_a_response_that_mostly_ties_is_not_taken_for_an_exact_fit():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 300)
    rating = np.round(3 + 0.4 * np.sin(2 * x) + rng.normal(0, 0.45, 300))
    rating[:3] = 33
    model = curve(x, rating)
    assert np.mean(rating == 3) > 0.5
    assert np.flatnonzero(model.outliers_).tolist() == [0, 1, 2]
    assert np.corrcoef(model.predict(x[:, None]), np.sin(2 * x))[0, 1] > 0.9


@pytest.mark.parametrize(
    "make",
    [
        MORE_CURVES["skewed_surface_10"],
        MORE_CURVES["dummies_10"],
        MORE_CURVES["doses_15"],
        family(families.saddle, families.uniform(3), 4_000, 0.1),
    ],
)
def test_the_answer_does_not_depend_on_order_units_or_offsets(make):
    case = make(0)
    order = np.random.default_rng(0).permutation(len(case.y))
    units = np.array([1e3, -1e-3, 7, 1])[: case.X.shape[1]]

    def moved(X):
        return ((X + 100) * units)[:, ::-1]

    model, other = curve(case.X, case.y), curve(moved(case.X)[order], 5 - 20 * case.y[order])
    np.testing.assert_array_equal(other.outliers_, model.outliers_[order])
    predicted = (5 - other.predict(moved(case.X_test))) / 20
    np.testing.assert_allclose(predicted, model.predict(case.X_test), atol=1e-4)


def test_repeated_records_are_not_taken_for_an_absence_of_noise():
    case = noisy_wave(60)
    model = curve(np.repeat(case.X, 3), np.repeat(case.y, 3))
    assert model.scale_ == pytest.approx(1, abs=0.25)
    assert excess_error(model.predict(case.X_test), case) < 0.6


def test_sample_weights_decide_between_two_rival_curves():
    case, upper = noisy_wave(200), np.arange(200) % 2 == 0
    for heavy, shift in (upper, 20), (~upper, 0):
        model = curve(case.X, case.y + 20 * upper, sample_weight=np.where(heavy, 1, 0.1))
        assert excess_error(model.predict(case.X_test) - shift, case) < 0.5


def test_a_large_table_gains_from_all_its_rows():
    case = family(families.saddle, families.uniform(3), 30_000, 0.15)(0)
    model = curve(case.X, case.y)
    assert excess_error(model.predict(case.X_test), case) < 0.04
    assert np.mean(model.outliers_ != case.bad) < 1e-3


def test_a_remote_cluster_in_a_large_table_is_flagged():
    case = sized(20_000, 3, seed=0)
    np.testing.assert_array_equal(curve(case.X, case.y).outliers_, case.bad)


def test_the_search_objective_is_at_a_minimum_that_leads_back_to_the_same_fit():
    case = NONLINEAR["sinc_cluster_10"](0)
    model = curve(case.X, case.y)
    problem, theta = model.problem_, model.theta_
    nearby = theta + np.random.default_rng(0).normal(0, 1e-2, (20, len(theta)))
    assert problem.value(theta) < min(map(problem.value, nearby))
    np.testing.assert_array_equal(model.refit_from(theta, case.X, case.y).outliers_, case.bad)


def test_too_few_rows_are_refused_in_words():
    with pytest.raises(InputError, match="Too few rows for a curve"):
        curve([1.0, 2.0, 3.0], np.array([1.0, 4.0, 9.0]))


CELLS = st.sampled_from([0, 1, 1.01, 10, -999, 1e99]) | st.floats(-100, 100)


@pytest.mark.filterwarnings("error")
@given(arrays(float, st.tuples(st.integers(4, 15), st.integers(2, 4)), elements=CELLS))
def test_any_small_table_gives_finite_predictions_and_bands(table):
    X, y = table[:, 1:], table[:, 0]
    model = curve(X, y)
    assert np.isfinite(model.predict_interval(X)).all()
    assert not np.isnan(model.studentised_).any()


def test_an_exponential_far_beyond_the_other_rows_is_at_most_doubtful():
    cases = map(family(families.growth, families.skewed(1), 100), [4, 5, 18, 19, 21])
    assert not any(curve(case.X, case.y).outliers_.any() for case in cases)


@pytest.mark.parametrize("factor", [100, 1000])
def test_a_far_group_in_another_unit_does_not_roughen_the_curve(factor):
    def slip(rng, X, y, bad, truth):
        X[bad] *= factor

    make = family(families.wave, lambda rng, rows: rng.uniform(0.5, 6, (rows, 1)), 200, 0.15, slip)
    cases = list(map(make, range(3)))
    ours = sum(excess_error(curve(c.X, c.y).predict(c.X_test), c) for c in cases)
    assert ours <= 1.3 * sum(excess_error(oracle(case), case) for case in cases)
