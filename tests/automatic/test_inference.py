import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from benchmarks import calibration
from benchmarks.line_families import family, growing, spikes
from robust_core import InputError, RobustRegressor


def coverage(make, measures, tables=300):
    fits = [(RobustRegressor().fit(case.X, case.y), case) for case in map(make, range(tables))]
    return [np.mean([measure(*fit) for fit in fits]) for measure in measures]


@pytest.mark.parametrize("make", [family(30, 3), family(60, 3, 0.15, spikes)])
def test_95_per_cent_intervals_cover_93_to_97(make):
    for share in coverage(make, calibration.COVERAGE):
        assert 0.93 <= share <= 0.97


def test_coefficients_are_covered_under_a_growing_spread():
    assert coverage(family(60, 2, noise=growing), [calibration.coefficients])[0] >= 0.92


def test_summary_agrees_with_statsmodels_on_the_good_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(50, 10, (300, 2)), columns=["dose", "age"])
    y = 4 + 0.2 * X["dose"] + rng.uniform(-2, 2, 300) + 100 * (X.index < 30)
    table = RobustRegressor().fit(X, y).summary()
    reference = sm.OLS(y[30:], sm.add_constant(X[30:])).fit(cov_type="HC2", use_t=True)
    assert list(table.index) == ["intercept", "dose", "age"]
    np.testing.assert_allclose(table["coefficient"], reference.params)
    np.testing.assert_allclose(table["std_error"], reference.bse, rtol=0.01)
    np.testing.assert_allclose(table[["lower", "upper"]], reference.conf_int(), atol=0.02)
    np.testing.assert_allclose(table["p_value"], reference.pvalues, atol=0.01)
    assert table.attrs["r_squared"] == pytest.approx(reference.rsquared)
    assert table.attrs["scale"] == pytest.approx(np.sqrt(reference.scale))


@pytest.mark.parametrize(
    ("arguments", "message"), [({"level": 95}, "between 0 and 1"), ({"kind": "band"}, "one of")]
)
def test_impossible_intervals_are_refused(arguments, message):
    case = family(30, 1)(0)
    with pytest.raises(InputError, match=message):
        RobustRegressor().fit(case.X, case.y).predict_interval(case.X, **arguments)
