import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from robust_core import RobustRegressor
from robust_core.automatic.families.tails import Tails
from robust_core.automatic.outliers import largest_as_outliers
from robust_core.automatic.ridge import Ridge
from robust_core.automatic.sample import sample_rows


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_leave_one_out_equals_refitting(rng):
    design, y, weights = rng.normal(size=(15, 4)), rng.normal(size=15), rng.random(15)
    penalty = np.array([0, 1, 2, 3.0])
    fit = Ridge.fit(design, y, weights, penalty)
    for row in range(15):
        others = design.T * weights * (np.arange(15) != row)
        inverse = np.linalg.inv(others @ design + np.diag(penalty))
        assert fit.loo_residuals[row] == pytest.approx(y[row] - design[row] @ inverse @ others @ y)
        assert fit.loo_variance[row] == pytest.approx(design[row] @ inverse @ design[row])


def test_a_batch_of_fits_equals_its_members(rng):
    design, y, weights = rng.normal(size=(9000, 3)), rng.normal(size=9000), rng.random((4, 9000))
    batch, last = Ridge.fit(design, y, weights), Ridge.fit(design, y, weights[-1])
    np.testing.assert_allclose(batch.coef[-1], last.coef)
    np.testing.assert_allclose(batch.variance[-1], last.variance)


def test_studentised_residuals_match_statsmodels_inside_and_outside_the_fit(rng):
    design, y = sm.add_constant(rng.normal(size=(20, 2))), rng.normal(size=20)
    influence = sm.OLS(y, design).fit().get_influence()
    inside = RobustRegressor().fit(design[:, 1:], y)
    without_first = RobustRegressor().fit(design[:, 1:], y, sample_weight=np.arange(20) > 0)
    np.testing.assert_allclose(inside.studentised_, influence.resid_studentized_external)
    np.testing.assert_allclose(inside.leverage_, influence.hat_matrix_diag)
    assert without_first.studentised_[0] == pytest.approx(inside.studentised_[0])
    assert without_first.leverage_[0] == pytest.approx(inside.leverage_[0])


def test_the_sample_ignores_order_units_and_signs(rng):
    X = rng.integers(0, 4, (3000, 3)).astype(float)
    y = X @ [1, 2, 3] + rng.normal(size=3000)
    order = rng.permutation(3000)
    moved = sample_rows((X * [-2, 10, 0.1] + 7)[order][:, ::-1], 3 - y[order], 200)
    assert sorted(order[moved]) == list(sample_rows(X, y, 200))


def test_outliers_that_agree_are_likelier_than_unrelated_ones():
    def likelihood(residuals):
        return largest_as_outliers(np.array(residuals), np.ones(6), 50)[-1]

    assert likelihood([9, 8, 8, 8, 7, 7.0]) > likelihood([16, -12, 8, -7, 5, -4.0]) + 5


def test_tails_match_scipys_johnson_distribution():
    shape, reference = (
        Tails(0.8, 0.0, 0.0, 1.3, np.inf, np.zeros(0)),
        stats.johnsonsu(0, 1 / 0.8, scale=1.3),
    )
    assert shape.quantile(stats.norm.ppf(0.99)) == pytest.approx(reference.ppf(0.99))
    residuals = np.array([1e-3, 1, 5, 20])
    pull = (reference.logpdf(residuals - 1e-5) - reference.logpdf(residuals + 1e-5)) / residuals
    np.testing.assert_allclose(shape.weights(residuals), pull / pull[0], rtol=1e-4)
