import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from benchmarks.yardstick.scenarios import LINEAR
from robust_core import (
    InputError,
    KernelGMRegressor,
    RobustRegressor,
    VariationalRegressor,
    load_example,
)
from robust_core.diagnosis import build_design

PATIENT = 120


def example(name):
    data = load_example(name)
    design = build_design(data.table, data.response, data.features, data.log)
    return design.X, design.y


def flags_after_certifying(X, y):
    """Both the fit's own flags, and those that follow from the proved optimum."""
    model = RobustRegressor().fit(X, y)
    certificate = model.certify(X, y, PATIENT)
    assert certificate.proved
    return model.outliers_, model.refit_from(certificate.theta, X, y).outliers_


@pytest.mark.parametrize("name", ["starsCYG", "telef", "hills", "stackloss"])
def test_the_automatic_fits_of_textbook_tables_are_proved(name):
    X, y = example(name)
    model = RobustRegressor().fit(X, y)
    certificate = model.certify(X, y, PATIENT)
    assert model.quick_to_certify()
    assert certificate.proved
    assert not certificate.improved
    assert certificate.model is None


def test_certifying_keeps_the_flags_of_hbk(shared):
    table = pd.read_csv(shared / "data" / "classic" / "hbk.csv")
    for flags in flags_after_certifying(table[["X1", "X2", "X3"]], table["Y"]):
        assert list(np.flatnonzero(flags)) == list(range(10))


def test_certifying_keeps_the_flags_of_a_large_clump():
    case = LINEAR["cluster_40"](0)
    for flags in flags_after_certifying(case.X, case.y):
        assert (flags == case.bad).all()


def test_a_better_optimum_comes_with_its_model_and_leaves_the_original_alone():
    X, y = example("starsCYG")
    stuck = VariationalRegressor(method="alternate", lam=1e-3, scale=0.8).fit(X, y)
    certificate = stuck.certify(X, y, PATIENT)
    assert certificate.improved
    assert stuck.coef_[0] < 0 < certificate.model.coef_[0]
    assert certificate.model.bounds_.r3 == pytest.approx(certificate.upper)
    assert not certificate.model.certify(X, y, PATIENT).improved


@pytest.mark.parametrize("model", [VariationalRegressor(), KernelGMRegressor(kernel="linear")])
def test_sample_weights_of_any_size_are_certified(model):
    X, y = example("telef")
    weights = np.linspace(1, 500, len(y))
    certificate = model.fit(X, y, sample_weight=weights).certify(X, y, PATIENT)
    assert certificate.proved
    assert certificate.upper == pytest.approx(model.problem_.value(certificate.theta))
    assert certificate.upper > len(y)


@pytest.mark.parametrize("model", [VariationalRegressor(), RobustRegressor()])
def test_other_data_is_refused(model):
    X, y = example("telef")
    with pytest.raises(NotFittedError):
        model.certify(X, y)
    model.fit(X, y)
    for other in ((X, y + 1e-9), (X[::-1], y[::-1]), (X[1:], y[1:]), (X + 1, y), (X, None)):
        with pytest.raises(InputError, match="data that the model was fitted to"):
            model.certify(*other)


def test_a_convex_loss_has_nothing_to_certify():
    X, y = example("telef")
    model = VariationalRegressor(loss="l1").fit(X, y)
    assert not model.quick_to_certify()
    with pytest.raises(InputError, match="nothing to certify"):
        model.certify(X, y)
