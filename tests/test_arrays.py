import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import median_abs_deviation

from robust_core.arrays import robust_spread, weighted_median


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
