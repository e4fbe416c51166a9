import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from benchmarks.accuracy_lines import FAMILIES, score
from benchmarks.line_families import family, shifted, spikes
from benchmarks.yardstick.scenarios import LINEAR, sized
from robust_core import InputError, RobustRegressor
from robust_core.automatic.search.s_estimate import SEstimator


def fitted(case, **settings):
    return RobustRegressor(**settings).fit(case.X, case.y)


def least_squares(X, y, weights):
    root = np.sqrt(1.0 * weights)
    return np.linalg.lstsq(np.c_[np.ones(len(y)), X] * root[:, None], y * root)[0]


@pytest.mark.parametrize("name", FAMILIES)
def test_is_nearly_as_accurate_as_knowing_the_outliers(name):
    assert score(FAMILIES[name], range(8)) <= 1.5


@pytest.mark.parametrize("rows", [20, 50, 200])
def test_few_clean_tables_have_a_flag_and_few_rows_are_doubtful(rows):
    models = [fitted(family(rows, 2)(seed)) for seed in range(300)]
    assert np.mean([model.outliers_.any() for model in models]) <= 0.05
    assert 0 < np.mean([model.doubtful_.mean() for model in models]) <= 0.03


def test_a_large_table_keeps_its_clean_rows_and_loses_its_outliers():
    case = sized(50_000, 5, seed=1)
    model = fitted(case)
    assert (model.outliers_ != case.bad).sum() <= 2
    oracle = least_squares(case.X, case.y, ~case.bad)
    np.testing.assert_allclose(model.coef_, oracle[1:], atol=2e-3)


def test_rows_six_sds_off_are_found():
    cases = [family(100, 3, 0.1, shifted)(seed) for seed in range(20)]
    assert np.mean([fitted(case).outliers_[case.bad].mean() for case in cases]) > 0.93


def test_false_alarm_sets_how_often_a_clean_table_is_flagged():
    models = [fitted(family(60, 1)(seed), false_alarm=0.4) for seed in range(150)]
    assert 0.15 < np.mean([model.outliers_.any() for model in models]) <= 0.4


def test_flags_follow_from_the_studentised_residuals():
    model = fitted(LINEAR["shift_30"](0))
    assert (model.outliers_ == (np.abs(model.studentised_) > model.cutoff_)).all()
    assert not model.eta_[model.outliers_].any()
    assert not (model.outliers_ & model.doubtful_).any()


@pytest.mark.parametrize(
    "name", ["cluster_40", "cauchy", "binary_shift6_20", "wide_spikes_10", "large_shift6_30"]
)
def test_order_units_and_offsets_do_not_matter(name):
    case, rng = FAMILIES[name](3), np.random.default_rng(0)
    rows, columns = (rng.permutation(size) for size in case.X.shape)
    units = rng.choice([-1, 1], len(columns)) * 10 ** rng.uniform(-6, 6, len(columns))
    X = ((case.X + 1000) * units)[rows][:, columns]
    model, moved = fitted(case), RobustRegressor().fit(X, 50 - 0.01 * case.y[rows])
    np.testing.assert_allclose(moved.predict(X), 50 - 0.01 * model.predict(case.X)[rows], atol=1e-8)
    assert (moved.outliers_ == model.outliers_[rows]).all()
    assert (moved.doubtful_ == model.doubtful_[rows]).all()


def test_sample_weights_multiply_the_row_weights():
    case = family(100, 3, 0.1, spikes)(0)
    weights = np.random.default_rng(0).lognormal(size=100)
    model = RobustRegressor().fit(case.X, case.y, 1e6 * weights)
    expected = least_squares(case.X, case.y, weights * model.eta_)
    np.testing.assert_allclose([model.intercept_, *model.coef_], expected)
    assert (model.outliers_ == case.bad).all()


@pytest.mark.parametrize("weight", [0, 1e-9])
def test_rows_without_weight_are_judged_but_have_no_say(weight):
    case = family(100, 2, 0.6, lambda rng, X, y, truth: (X, y + 30))(0)
    model = RobustRegressor().fit(case.X, case.y, np.where(case.bad, weight, 1))
    alone = RobustRegressor().fit(case.X[~case.bad], case.y[~case.bad])
    np.testing.assert_allclose(model.coef_, alone.coef_, atol=0.02)
    assert (model.outliers_ == case.bad).all()


def test_trusted_rows_are_kept_whatever_they_show():
    case = family(60, 2, 0.1, spikes)(0)
    keep = np.arange(60) == np.flatnonzero(case.bad)[0]
    model = RobustRegressor().fit(case.X, case.y, trusted=keep)
    assert model.eta_[keep] == 1
    assert not (model.outliers_ | model.doubtful_)[keep]
    np.testing.assert_allclose(model.coef_, least_squares(case.X, case.y, model.eta_)[1:])


def test_theta_minimises_the_search_problem():
    model = fitted(LINEAR["cluster_20"](0))
    problem, theta = model.problem_, model.theta_
    assert problem.loss.name == "tukey"
    assert problem.lam > 0
    polished = optimize.minimize(problem.value, theta, method="Nelder-Mead")
    assert polished.fun == pytest.approx(problem.value(theta), rel=1e-7)


def test_refitting_from_the_minimiser_gives_the_same_flags_in_a_new_estimator():
    case = LINEAR["cluster_40"](0)
    model = fitted(case)
    again = model.refit_from(model.theta_, case.X, case.y)
    assert again is not model
    assert (again.outliers_ == case.bad).all()
    np.testing.assert_allclose(again.coef_, model.coef_)


def test_time_for_a_proof_rescues_a_search_that_was_misled(monkeypatch):
    def through_the_outliers(rows, halves):
        return np.linalg.lstsq(rows.design[bad], rows.y[bad])[0]

    x, bad = np.linspace(0, 10, 100), np.arange(100) % 5 < 2
    y = np.where(bad, 40 - 3 * x, 2 * x) + 0.1 * np.sin(37 * x)
    monkeypatch.setattr(SEstimator, "minimum", through_the_outliers)
    monkeypatch.setattr(SEstimator, "best_halves", lambda *_: bad[None])
    misled, proved = (RobustRegressor(proof_seconds=time).fit(x[:, None], y) for time in (0, 10))
    assert misled.problem_.value(misled.theta_) > 1.1 * misled.problem_.value(proved.theta_)
    assert misled.coef_ != pytest.approx([2], abs=0.5)
    assert proved.coef_ == pytest.approx([2], abs=0.02)
    assert (proved.outliers_ == bad).all()


def test_refitting_as_a_curve_leaves_no_coefficients():
    case = family(40, 1)(0)
    model = fitted(case).set_params(kernel="rbf").fit(case.X, case.y)
    assert not hasattr(model, "coef_")
    with pytest.raises(InputError, match="no coefficients"):
        model.summary()


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({"kernel": "poly"}, {}, "kernel must be one of"),
        ({"false_alarm": 0}, {}, "between 0 and 1"),
        ({"false_alarm": "5%"}, {}, "between 0 and 1"),
        ({}, {"trusted": [True]}, "there are 30 rows"),
    ],
)
def test_bad_settings_are_named(settings, arguments, message):
    case = family(30, 1)(0)
    with pytest.raises(InputError, match=message):
        RobustRegressor(**settings).fit(pd.DataFrame(case.X), case.y, **arguments)
