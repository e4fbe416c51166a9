import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from robust_core import InputError, RobustRegressor

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def flagged(X, y):
    return list(np.flatnonzero(RobustRegressor().fit(X, y).outliers_))


@pytest.mark.parametrize(("rows", "wrong"), [(8, 1), (40, 0), (40, 15), (3000, 900)])
def test_an_exact_line_is_recovered(rng, rows, wrong):
    X = rng.integers(1, 100, (rows, 1))
    y = 12 + 1.75 * X[:, 0] + (np.arange(rows) < wrong) * rng.uniform(10, 90, rows)
    model = RobustRegressor().fit(X, y)
    assert [model.intercept_, *model.coef_] == pytest.approx([12, 1.75])
    assert list(np.flatnonzero(model.outliers_)) == list(range(wrong))


@pytest.mark.parametrize("wrong", [[], [27.1], [27.1, 9.0, 30.2, 3.3, 25.0]])
def test_a_level_response_is_an_exact_fit(rng, wrong):
    y = np.r_[wrong, np.full(45, 18.4)]
    assert flagged(rng.random((len(y), 1)), y) == list(range(len(wrong)))


def test_an_exact_fit_reports_no_rounding_error_as_an_effect(rng):
    X = rng.uniform(10, 5000, (60, 3)).round(2)
    summary = RobustRegressor().fit(X, 1.2 * X[:, 0]).summary()
    assert list(summary["coefficient"]) == [0, pytest.approx(1.2), 0, 0]
    assert list(summary["p_value"].round(9)) == [1, 0, 1, 1]


@pytest.mark.parametrize("rows", [100, 2000])
def test_tied_ratings_keep_their_trend(rng, rows):
    X = rng.normal(size=(rows, 1))
    y = np.round(3 + 0.3 * X[:, 0] + 0.35 * rng.normal(size=rows))
    y[:2] = 33, 44
    model = RobustRegressor().fit(X, y)
    assert np.mean(y == 3) > 0.6
    assert model.coef_[0] == pytest.approx(0.3, abs=0.1)
    assert list(np.flatnonzero(model.outliers_)) == [0, 1]


def test_small_mistakes_on_an_exact_line_are_not_rounding(rng):
    X = np.arange(40.0)[:, None]
    y = 10 * X[:, 0] + (np.arange(40) < 8) * rng.uniform(1, 9, 40)
    assert flagged(X, y) == list(range(8))


def test_rounding_to_cents_is_no_error(rng):
    X = rng.integers(10, 100, (200, 1))
    y = np.floor(175.5 * X[:, 0]) / 100
    y[0] += 1
    assert flagged(X, y) == [0]


def test_a_floor_of_zeros_is_no_exact_fit(rng):
    X = rng.normal(size=(200, 1))
    y = np.maximum(0, X[:, 0] - 0.5 + 0.5 * rng.normal(size=200))
    assert np.mean(y == 0) > 0.6
    assert len(flagged(X, y)) <= 0.03 * len(y)


def test_timestamps_lose_no_precision(rng):
    seconds = 10.0 * np.arange(90)
    y = 0.01 * seconds + 0.2 * rng.normal(size=90)
    plain, stamped = seconds[:, None], 1.74e12 + 1000 * seconds[:, None]
    first, second = RobustRegressor().fit(plain, y), RobustRegressor().fit(stamped, y)
    np.testing.assert_allclose(second.predict_interval(stamped), first.predict_interval(plain))


def test_redundant_columns_change_no_fitted_value_and_have_no_standard_error(rng):
    X = rng.normal(size=(80, 3))
    y = X.sum(axis=1) + rng.normal(size=80) + 20 * (np.arange(80) < 6)
    wide = np.c_[X, X[:, 0] + X[:, 1], np.full(80, 7.0)]
    model = RobustRegressor().fit(wide, y)
    np.testing.assert_allclose(model.predict(wide), RobustRegressor().fit(X, y).predict(X))
    assert list(np.isfinite(model.summary()["std_error"])) == [0, 0, 0, 1, 0, 0]


@pytest.mark.parametrize("rows", [100, 5000])
def test_rare_categories_are_fitted_and_not_flagged(rng, rows):
    level = np.r_[np.zeros(rows - 14, int), np.arange(1, 7), np.repeat(np.arange(7, 11), 2)]
    x = rng.normal(size=rows)
    y = 3 * x + 50 * level + rng.normal(size=rows) + 30 * (np.arange(rows) < 5)
    assert flagged(np.c_[x, level[:, None] == np.arange(1, 11)], y) == list(range(5))


def test_an_outlier_in_a_small_category_does_not_condemn_the_others(rng):
    small = np.arange(1000) < 4
    x = rng.normal(size=1000)
    y = x + 40 * small + rng.normal(size=1000) + 100 * (np.arange(1000) == 0)
    assert flagged(np.c_[x, small], y) == [0]


@pytest.mark.parametrize("wild", [1e9, 1e30, -1e300])
def test_wild_cells_do_not_ruin_the_arithmetic(rng, wild):
    X = rng.normal(size=(60, 3))
    y = X @ [2, 0, 1] + rng.normal(size=60)
    clean = RobustRegressor().fit(X[3:], y[3:])
    X[0, 0] = X[1, 1] = y[2] = wild
    model = RobustRegressor().fit(X, y)
    assert model.outliers_[[0, 2]].all()
    np.testing.assert_allclose(model.coef_, clean.coef_, atol=0.2)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units_scale_the_errors_exactly(rng, unit):
    X, y = rng.normal(size=(40, 2)), rng.normal(size=40)
    plain = RobustRegressor().fit(X, y).summary()["std_error"]
    for moved, factors in (((X * unit, y), [1, 1 / unit, 1 / unit]), ((X, y * unit), unit)):
        np.testing.assert_allclose(
            RobustRegressor().fit(*moved).summary()["std_error"], plain * factors
        )


@pytest.mark.parametrize(
    ("x", "y"),
    [([0, 1, 1.01, 10], [0, 5, 5, 0]), ([10, 9.25, 8.46, 9.47], [9.26, 8.41, 8.89, 3.94])],
)
def test_four_rows_do_not_all_condemn_each_other(x, y):
    assert RobustRegressor().fit(np.c_[x], y).outliers_.sum() <= 1


def test_too_few_rows_are_refused(rng):
    with pytest.raises(InputError, match="Too few rows"):
        RobustRegressor().fit(rng.normal(size=(20, 26)), rng.normal(size=20))


CELLS = st.sampled_from([0.0, 1.0, 2.0, -999.0, 1e12, 1e-12]) | st.floats(-10, 10, width=32)


@settings(max_examples=150)
@given(arrays(float, st.tuples(st.integers(1, 60), st.integers(2, 5)), elements=CELLS))
def test_any_table_gives_finite_results_or_a_clear_refusal(table):
    X, y = table[:, 1:], table[:, 0]
    try:
        model = RobustRegressor().fit(X, y)
    except InputError as error:
        assert "Too few rows" in str(error)
        return
    for values in (model.studentised_, model.leverage_, model.predict_interval(X), model.theta_):
        assert np.isfinite(values).all()
    assert not model.summary().isna().any(axis=None)
    assert model.outliers_.mean() <= 0.75
