from sklearn.utils.estimator_checks import parametrize_with_checks

from robust_core import KernelGMRegressor, RobustRegressor, VariationalRegressor

WEIGHT_IS_NO_REPEAT = {
    RobustRegressor: "Copies of a row vouch for each other when each is judged against the rest, "
    "which a weighted row cannot do for itself; and the check has more features than rows.",
    VariationalRegressor: "The columns' medians and the automatic settings count each row once, "
    "and no outlier can be told among the check's fewer rows than features.",
    KernelGMRegressor: "m copies of a row share its leverage, about 1/m each, while a row of "
    "weight m keeps all of it.",
}


def expected_failures(estimator):
    return {"check_sample_weight_equivalence_on_dense_data": WEIGHT_IS_NO_REPEAT[type(estimator)]}


@parametrize_with_checks(
    [RobustRegressor(), VariationalRegressor(), KernelGMRegressor()],
    expected_failed_checks=expected_failures,
    xfail_strict=True,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
