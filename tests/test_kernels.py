import numpy as np
import pytest
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics.pairwise import pairwise_kernels

from robust_core import InputError
from robust_core.kernels import KERNELS, FeatureMap, Kernel, pick_landmarks

RNG = np.random.default_rng(0)
X, Z = RNG.normal(size=(40, 3)), RNG.normal(size=(7, 3))


@pytest.mark.parametrize("gamma", [None, 0.7])
@pytest.mark.parametrize("kind", ["linear", "poly", "rbf", "laplacian"])
def test_gamma_means_what_it_means_in_scikit_learn(kind, gamma):
    expected = pairwise_kernels(X, Z, kind, filter_params=True, gamma=gamma)
    np.testing.assert_allclose(Kernel(kind, gamma)(X, Z), expected)


def test_matern_has_the_length_scale_of_the_rbf_kernel():
    expected = Matern(length_scale=1 / np.sqrt(2 * 0.7), nu=1.5)(X, Z)
    np.testing.assert_allclose(Kernel("matern", 0.7)(X, Z), expected)


@pytest.mark.parametrize("kind", [*KERNELS, Matern(nu=2.5)])
def test_features_reproduce_the_kernel(kind):
    kernel = Kernel(kind)
    repeated = np.vstack([X, X[:5]])
    features = FeatureMap.fit(kernel, repeated).transform(repeated)
    np.testing.assert_allclose(features @ features.T, kernel(repeated, repeated), atol=1e-8)


def test_a_remote_row_does_not_swamp_polynomial_features():
    kernel = Kernel("poly")
    features = FeatureMap.fit(kernel, np.vstack([X, [1e4, 0, 0]])).transform(X)
    np.testing.assert_allclose(features @ features.T, kernel(X, X), atol=1e-6)


def test_low_rank_features_approximate_the_kernel():
    many = np.random.default_rng(1).normal(size=(5_000, 2))
    kernel = Kernel("rbf", 0.2)
    features = FeatureMap.fit(kernel, many, max_rank=150)
    some = features.transform(many)[:300]
    assert not features.exact
    gram = kernel(many[:300], many[:300])
    assert np.linalg.norm(some @ some.T - gram) < 1e-3 * np.linalg.norm(gram)


def test_remote_rows_get_only_their_share_of_landmarks():
    rows = np.random.default_rng(2).normal(size=(1_000, 2))
    rows[:100] *= 1_000
    assert (pick_landmarks(rows, 50) < 100).sum() == 5


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (("gauss",), "Unknown kernel"),
        (("rbf", -1.0), "positive"),
        ((lambda a, b: 1.0,), "matrices"),
    ],
)
def test_impossible_kernels_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        Kernel(*settings)(X, Z)
