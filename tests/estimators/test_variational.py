import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV

from robust_core import InputError, VariationalRegressor, generate

INSTANCES = json.loads((Path(__file__).parents[1] / "data" / "bounds.json").read_text())
PAPER = {"scale": 1.0, "fit_intercept": False}


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.fixture(scope="module")
def line():
    return generate("line", 60)


@pytest.mark.parametrize("case", INSTANCES, ids=lambda c: f"{c['loss']}-{c['kernel']}-{c['lam']}")
def test_the_bounds_match_a_conic_solver_and_enclose_the_enumerated_optimum(case):
    model = VariationalRegressor(case["loss"], case["kernel"], case["gamma"], case["lam"], **PAPER)
    bounds = model.fit(case["X"], case["y"]).bounds_
    assert bounds.r1 == pytest.approx(case["r1"], rel=1e-4)
    assert bounds.r1 <= bounds.r3 <= bounds.r2
    if case["r0"] is not None:
        assert bounds.r1 - 1e-6 <= case["r0"] <= bounds.r3 + 1e-6


def test_r3_is_equation_16_at_the_fitted_coefficients():
    sample = generate("plane", 40)
    model = VariationalRegressor(lam=0.02, **PAPER).fit(sample.X, sample.y)
    terms = (sample.y - sample.X @ model.coef_) ** 2 + 0.01 * model.coef_ @ model.coef_
    assert model.intercept_ == 0
    assert model.bounds_.r3 == pytest.approx(np.minimum(terms, 1).sum())
    assert (model.eta_ == (terms < 1)).all()


@pytest.mark.parametrize("loss", ["clipped_l2", "clipped_l1"])
def test_table_1_at_forty_percent_outliers(loss):
    errors = []
    for seed in range(10):
        sample = generate("table1", noise=0.5, share=0.4, contamination="redrawn", seed=seed)
        models = [
            VariationalRegressor(loss, lam=lam, **PAPER).fit(sample.X, sample.y)
            for lam in (1e-3, 1e-2, 1e-1)
        ]
        validation = sample.clean_rows(100, seed=100 + seed)
        best = min(models, key=lambda model: rmse(model, *validation))
        errors.append(rmse(best, *sample.clean_rows(10_000, seed=200 + seed)))
    assert np.mean(errors) <= 0.56


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "laplacian"])
def test_gamma_and_lambda_have_their_usual_meaning_on_x_as_given(kernel):
    sample = generate("surface", 50)
    X, y = 3 + sample.X * [1, 0.2], sample.y
    model = VariationalRegressor("l2", kernel, 0.3, 0.01, **PAPER).fit(X, y)
    peer = KernelRidge(alpha=0.01 * len(y) / 2, kernel=kernel, gamma=0.3).fit(X, y)
    assert model.predict(X + 0.1) == pytest.approx(peer.predict(X + 0.1), abs=1e-4)


def test_a_kernel_may_be_a_function():
    sample = generate("curve", 40)
    named, function = (
        VariationalRegressor("tukey", kernel, 1.0, 0.01, 2.0).fit(sample.X, sample.y)
        for kernel in ("rbf", lambda A, B: rbf_kernel(A, B, 1.0))
    )
    assert function.predict(sample.X) == pytest.approx(named.predict(sample.X), abs=1e-4)
    assert not hasattr(named, "coef_")


def test_coefficients_are_in_the_units_of_the_data():
    sample = generate("plane", 80)
    X = pd.DataFrame(sample.X * [1e-3, 50] + [0, 1.7e9], columns=["km", "seconds"])
    model = VariationalRegressor().fit(X, sample.y)
    assert model.predict(X) == pytest.approx(
        X.to_numpy() @ model.coef_ + model.intercept_, abs=1e-6
    )
    assert not model.eta_[sample.planted].any()


def test_each_stage_predicts_with_its_own_coefficients(line):
    model = VariationalRegressor(lam=0.01, **PAPER).fit(line.X, line.y)
    for stage, theta in [("relaxed", model.relaxed_.theta), ("rounded", model.rounded_.theta)]:
        assert model.predict(line.X, stage) == pytest.approx(line.X @ theta)


@pytest.mark.parametrize("settings", [{"loss": "huber"}, {"method": "alternate"}, {"lam": 0}])
def test_where_nothing_is_relaxed_it_says_why(line, settings):
    model = VariationalRegressor(**settings).fit(line.X, line.y)
    assert model.bounds_.r1 is model.bounds_.gap is model.relaxed_ is None
    with pytest.raises(InputError, match=model.bounds_.note):
        model.predict(line.X, "relaxed")


def test_a_convex_loss_keeps_eta_at_one_and_reports_its_irls_weight(line):
    model = VariationalRegressor("huber").fit(line.X, line.y)
    residuals = np.abs(line.y - model.predict(line.X))
    assert (model.eta_ == 1).all()
    assert model.weights_ == pytest.approx(np.minimum(model.scale_ / residuals, 1))


@pytest.mark.parametrize("keep", [42, 0.7])
def test_trimming_keeps_a_count_or_a_share(line, keep):
    assert VariationalRegressor("trimmed", keep=keep).fit(line.X, line.y).eta_.sum() == 42


def test_a_sample_weight_acts_as_repeating_the_row(line):
    counts = np.arange(len(line.y)) % 4
    model = VariationalRegressor("tukey", lam=0.01, scale=3.0, fit_intercept=False)
    weighted = model.fit(line.X, line.y, counts).bounds_, model.coef_, model.eta_
    model.fit(line.X.repeat(counts, axis=0), line.y.repeat(counts))
    assert weighted[0].r3 == pytest.approx(model.bounds_.r3)
    assert weighted[1] == pytest.approx(model.coef_, rel=1e-5)
    assert weighted[2].repeat(counts) == pytest.approx(model.eta_, abs=1e-4)


def test_a_trusted_row_counts_in_full(line):
    row = np.flatnonzero(line.planted)[0]
    usual = VariationalRegressor().fit(line.X, line.y)
    vouched = VariationalRegressor().fit(line.X, line.y, trusted=np.arange(len(line.y)) == row)
    assert (usual.eta_[row], vouched.eta_[row]) == (0, 1)
    misses = [abs(line.y[row] - model.predict(line.X)[row]) for model in (usual, vouched)]
    assert misses[1] < misses[0]


def test_the_bounds_are_those_of_the_low_rank_objective():
    sample = generate("curve", 120)
    model = VariationalRegressor(kernel="laplacian", gamma=1.0, lam=1e-3, scale=3.0, max_rank=12)
    model.fit(sample.X, sample.y)
    misses = (sample.y - model.predict(sample.X)) / 3.0
    value = np.minimum(misses**2 + 1e-3 / 2 * model.theta_ @ model.theta_, 1).sum()
    assert len(model.theta_) == 12 + 1
    assert model.bounds_.r1 <= model.bounds_.r3 == pytest.approx(value)


@pytest.mark.parametrize("shape", ["line", "plane"])
@pytest.mark.parametrize("seed", range(3))
def test_a_far_group_does_not_hold_the_fit_in_a_poor_basin(shape, seed):
    sample = generate(shape, share=0.35, contamination="bad_leverage", seed=seed)
    model = VariationalRegressor().fit(sample.X, sample.y)
    assert rmse(model, *sample.clean_rows(1_000)) < 1.1


def test_isolated_rows_do_not_use_up_a_low_rank():
    sample = generate("surface", 400, contamination="redrawn")
    model = VariationalRegressor(kernel="rbf", max_rank=40).fit(sample.X, sample.y)
    assert rmse(model, *sample.clean_rows(1_000)) < 1.15


def test_certifying_rescues_a_stuck_alternation():
    sample = generate("line", 40, share=0.3, contamination="bad_leverage")
    stuck = VariationalRegressor(method="alternate").fit(sample.X, sample.y)
    slope = stuck.coef_[0]
    certificate = stuck.certify(sample.X, sample.y)
    assert stuck.coef_[0] == slope < 1
    assert certificate.model.coef_[0] == pytest.approx(1.5, abs=0.2)
    assert certificate.model.bounds_.r3 == pytest.approx(certificate.upper)


def test_a_grid_search_picks_the_lambda_that_fits(line):
    search = GridSearchCV(
        VariationalRegressor(scale=3.0), {"lam": [1e-3, 10]}, scoring="neg_median_absolute_error"
    )
    assert search.fit(line.X, line.y).best_params_ == {"lam": 1e-3}


@pytest.mark.parametrize(
    "name, value",
    [
        ("loss", "hinge"),
        ("kernel", "cosine"),
        ("gamma", "scale"),
        ("lam", -1),
        ("lam", np.nan),
        ("scale", 0),
        ("method", "anneal"),
        ("solver", "mosek"),
        ("max_rank", 0),
        ("degree", 0),
        ("keep", 1.5),
        ("standardise", "yes"),
    ],
)
def test_a_bad_setting_is_named(line, name, value):
    with pytest.raises(InputError, match=name):
        VariationalRegressor(**{name: value}).fit(line.X, line.y)
