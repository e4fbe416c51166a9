import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import median_abs_deviation

from robust_core.arrays import Standardiser, robust_spread, weighted_median


def test_spread_is_the_gaussian_consistent_mad():
    X = np.random.default_rng(0).normal(size=(101, 3))
    np.testing.assert_allclose(robust_spread(X), median_abs_deviation(X, scale="normal"))


def test_spread_of_mostly_tied_values_ignores_a_wild_cell():
    assert robust_spread(np.array([0.0] * 20 + [1.0] * 5 + [1e9])) == 1


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(1, 4)), min_size=1))
def test_whole_weights_act_as_repeated_values(pairs):
    values, weights = np.array(pairs).T
    expected = np.median(np.repeat(values, weights))
    assert weighted_median(values * 1.0, weights * 1.0) == pytest.approx(expected)


@pytest.mark.parametrize("shape", [(30,), (31, 2)])
def test_standardised_vectors_and_matrices_have_median_0_and_spread_1(shape):
    values = np.random.default_rng(1).lognormal(size=shape)
    standard = Standardiser.fit(values).transform(values)
    np.testing.assert_allclose(np.median(standard, axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(median_abs_deviation(standard, scale="normal"), 1)
