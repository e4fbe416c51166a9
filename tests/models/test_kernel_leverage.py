"""The identities of Hwang et al. (2015), against dense linear algebra and other libraries."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import mahalanobis
from sklearn.decomposition import KernelPCA
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import KernelCenterer, PolynomialFeatures

from robust_core import InputError, kernel_leverage

X = np.random.default_rng(0).normal(size=(40, 3))


def dense(K, reg):
    return np.diag(K @ np.linalg.inv(K + reg * np.eye(len(K))))


def least_squares_hat(features):
    return sm.OLS(np.zeros(len(features)), features).fit().get_influence().hat_matrix_diag


def test_linear_leverage_is_the_hat_diagonal():
    assert kernel_leverage(X) == pytest.approx(least_squares_hat(X))
    with_intercept = least_squares_hat(sm.add_constant(X))
    assert kernel_leverage(X, center=True) + 1 / len(X) == pytest.approx(with_intercept)


def test_plain_leverage_is_the_hat_diagonal_in_feature_space():
    leverage = kernel_leverage(X, "poly", gamma=0.5, degree=2)
    assert leverage == pytest.approx(least_squares_hat(PolynomialFeatures(2).fit_transform(X)))
    assert leverage.sum() == pytest.approx(10)


@pytest.mark.parametrize("kernel, degree", [("linear", 1), ("poly", 2), ("poly", 3)])
def test_centred_leverage_is_the_mahalanobis_distance_in_feature_space(kernel, degree):
    features = PolynomialFeatures(degree, include_bias=False).fit_transform(X)
    precision = np.linalg.inv(np.cov(features.T))
    distances = [mahalanobis(row, features.mean(axis=0), precision) ** 2 for row in features]
    leverage = kernel_leverage(X, kernel, center=True, degree=degree)
    assert (len(X) - 1) * leverage == pytest.approx(distances)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "matern"])
def test_a_full_rank_kernel_gives_every_row_a_leverage_of_one(kernel):
    assert kernel_leverage(X, kernel, gamma=0.7) == pytest.approx(1)
    assert kernel_leverage(X, kernel, gamma=0.7, center=True) == pytest.approx(1 - 1 / len(X))


@pytest.mark.parametrize("center", [False, True])
def test_the_full_rank_shortcut_agrees_with_the_eigenvectors(center):
    repeated = np.vstack([X, X[:3], X[:1]])
    by_name = kernel_leverage(repeated, "laplacian", gamma=1.0, center=center)
    by_function = kernel_leverage(
        repeated, lambda A, B: pairwise_kernels(A, B, "laplacian", gamma=1.0), center=center
    )
    assert by_name == pytest.approx(by_function)
    assert by_name[0] + center / len(repeated) == pytest.approx(1 / 3)


@given(
    kernel=st.sampled_from(["linear", "poly", "rbf", "laplacian"]),
    gamma=st.floats(0.01, 5),
    reg=st.floats(1e-3, 100),
    center=st.booleans(),
)
def test_regularised_leverage_is_the_diagonal_of_the_smoother(kernel, gamma, reg, center):
    K = pairwise_kernels(X, metric=kernel, filter_params=True, gamma=gamma)
    K = KernelCenterer().fit_transform(K) if center else K
    assert kernel_leverage(X, kernel, gamma, reg, center) == pytest.approx(dense(K, reg), abs=1e-7)


def test_regularised_leverage_damps_the_minor_principal_components():
    pca = KernelPCA(kernel="rbf", gamma=0.3, remove_zero_eig=True)
    scores = pca.fit_transform(X)
    expected = (scores**2 / (pca.eigenvalues_ + 0.5)).sum(axis=1)
    assert kernel_leverage(X, "rbf", 0.3, reg=0.5, center=True) == pytest.approx(expected)


def test_regularised_leverage_falls_from_the_plain_value():
    path = [kernel_leverage(X, "poly", reg=reg, degree=2) for reg in (0, 1e-9, 0.1, 10)]
    assert path[1] == pytest.approx(path[0])
    assert (np.diff(path[1:], axis=0) < 0).all()


def test_units_offsets_and_redundant_columns_do_not_change_the_rank():
    awkward = np.column_stack(
        [1e-9 * X[:, 0], 1.7e9 + 1e3 * X[:, 1], X[:, 2], 3 * X[:, 2], np.full(len(X), 0.1)]
    )
    expected = kernel_leverage(X, center=True)
    assert kernel_leverage(awkward, center=True) == pytest.approx(expected)
    assert kernel_leverage(awkward) == pytest.approx(expected + 1 / len(X))


def test_low_rank_features_keep_the_leverage_of_rows_far_from_every_landmark():
    rng = np.random.default_rng(1)
    rows = np.vstack([rng.normal(size=(600, 2)), [[40, 0], [0, -60], [9, 9]]])
    exact = dense(pairwise_kernels(rows, metric="rbf", gamma=0.5), 1.0)
    approximate = kernel_leverage(rows, "rbf", 0.5, reg=1.0, max_rank=100)
    assert approximate[-3:] == pytest.approx(0.5)
    assert approximate == pytest.approx(exact, rel=0.15)


def test_what_the_landmarks_miss_in_a_crowd_is_not_counted_for_every_row():
    rows = np.random.default_rng(1).normal(size=(1_000, 3))
    exact = dense(pairwise_kernels(rows, metric="rbf", gamma=0.3), 0.02)
    approximate = kernel_leverage(rows, "rbf", 0.3, reg=0.02, max_rank=120)
    assert approximate.sum() == pytest.approx(exact.sum(), rel=0.2)


def test_a_polynomial_is_exact_on_few_landmarks_or_says_that_it_is_not():
    exact = kernel_leverage(X, "poly", degree=2)
    assert kernel_leverage(X, "poly", degree=2, max_rank=20) == pytest.approx(exact)
    with pytest.raises(InputError, match="rank is too high"):
        kernel_leverage(X, "poly", degree=2, max_rank=5)


@pytest.mark.parametrize("kernel", ["linear", "poly"])
@pytest.mark.parametrize("rows", [np.zeros((5, 2)), np.full((7, 2), 0.1), np.ones((1, 3))])
def test_identical_rows_have_no_centred_leverage(kernel, rows):
    assert kernel_leverage(rows, kernel, center=True) == pytest.approx(0)


@pytest.mark.parametrize(
    "rows, settings, message",
    [
        (X, {"reg": -1}, "reg"),
        (X, {"reg": np.nan}, "reg"),
        (X, {"kernel": "cosine"}, "Unknown kernel"),
        (X, {"kernel": "rbf", "gamma": 0}, "gamma"),
        ([[1.0], [np.nan]], {}, "NaN"),
        (X * 1e200, {"kernel": "poly"}, "too large"),
    ],
)
def test_bad_input_names_its_cause(rows, settings, message):
    with pytest.raises(InputError, match=message):
        kernel_leverage(rows, **settings)
