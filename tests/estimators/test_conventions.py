from sklearn.utils.estimator_checks import parametrize_with_checks

from robust_core import KernelGMRegressor, RobustRegressor, VariationalRegressor


@parametrize_with_checks([RobustRegressor(), VariationalRegressor(), KernelGMRegressor()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
