import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.metrics.pairwise import rbf_kernel

from robust_core import InputError, KernelGMRegressor, generate, kernel_leverage

AS_GIVEN = {"kernel": "rbf", "gamma": 1.0, "lam": 1e-3, "scale": 2.0, "fit_intercept": False}


@pytest.fixture(scope="module")
def curve():
    sample = generate("curve", 80, share=0.1)
    return np.vstack([sample.X, [[6.0]]]), np.r_[sample.y, 30.0]


def test_without_either_weight_it_is_kernel_ridge_regression(curve):
    X, y = curve
    model = KernelGMRegressor("l2", leverage=None, **AS_GIVEN).fit(X, y)
    ridge = KernelRidge(alpha=1e-3 * 2.0**2 * len(y) / 2, kernel="rbf", gamma=1.0).fit(X, y)
    assert model.predict(X) == pytest.approx(ridge.predict(X), abs=1e-6)


@pytest.mark.parametrize("loss", ["l2", "huber", "tukey", "cauchy", "clipped_l2"])
def test_the_fit_is_a_fixed_point_of_the_papers_iteration(curve, loss):
    X, y = curve
    model = KernelGMRegressor(loss, **AS_GIVEN).fit(X, y)
    K, Q = rbf_kernel(X, gamma=1.0), np.diag(model.weights_)
    c = 1e-3 * 2.0**2 * (model.leverage_weights_ @ model.eta_) / 2
    alpha = np.linalg.solve(Q @ K + c * np.eye(len(y)), Q @ y)
    assert model.predict(X) == pytest.approx(K @ alpha, abs=1e-3)
    assert model.leverage_weights_[-1] < 0.2


def test_the_leverage_is_the_papers(curve):
    X, y = curve
    model = KernelGMRegressor(reg=0.3, **AS_GIVEN).fit(X, y)
    assert model.leverage_ == pytest.approx(kernel_leverage(X, "rbf", 1.0, reg=0.3))


def test_plain_leverage_adds_nothing_under_a_full_rank_kernel(curve):
    plain = KernelGMRegressor(leverage="plain", **AS_GIVEN).fit(*curve)
    assert (plain.leverage_weights_ == 1).all()


def test_a_line_under_squared_loss_is_weighted_least_squares(curve):
    X, y = curve
    weights = np.linspace(0.5, 4, len(y))
    model = KernelGMRegressor("l2", "linear", lam=0, scale=1.0, leverage="plain").fit(X, y, weights)
    peer = LinearRegression().fit(X, y, weights * model.leverage_weights_)
    assert (model.coef_[0], model.intercept_) == pytest.approx((peer.coef_[0], peer.intercept_))


@pytest.mark.parametrize("leverage", ["plain", "regularised"])
@pytest.mark.parametrize("distance", [1e3, 1e5, 1e8])
def test_leverage_weights_bound_the_pull_that_breaks_huber(leverage, distance):
    sample = generate("line", 50, share=0)
    X, y = np.vstack([sample.X, [[distance]]]), np.r_[sample.y, -distance]
    assert KernelGMRegressor("huber", "linear", leverage=None).fit(X, y).coef_[0] < 0.5
    model = KernelGMRegressor("huber", "linear", leverage=leverage).fit(X, y)
    assert model.coef_[0] == pytest.approx(1.5, abs=0.15)


def test_far_rows_that_mask_each_other_do_not_capture_the_start():
    sample = generate("line", 100, share=0.35, contamination="bad_leverage")
    model = KernelGMRegressor(kernel="linear").fit(sample.X, sample.y)
    assert np.median(model.leverage_weights_[sample.planted]) == 1
    assert (model.eta_[sample.planted] == 0).all()


def test_it_claims_no_lower_bound(curve):
    bounds = KernelGMRegressor(**AS_GIVEN).fit(*curve).bounds_
    assert bounds.r1 is None
    assert "no lower bound" in bounds.note


@pytest.mark.parametrize("settings", [{"leverage": "robust"}, {"reg": -1.0}])
def test_bad_settings_are_named(curve, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        KernelGMRegressor(**AS_GIVEN, **settings).fit(*curve)
