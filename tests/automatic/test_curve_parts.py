import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

from robust_core.automatic.curve import fit_curve
from robust_core.automatic.curve.basis import Smoothness
from robust_core.automatic.curve.evidence import best_smoothness, deviance
from robust_core.automatic.curve.points import Points
from robust_core.automatic.curve.start import core
from robust_core.automatic.curve.warp import Warp
from robust_core.automatic.neighbours import neighbours
from robust_core.automatic.ridge import Ridge

SMOOTHNESS = Smoothness(np.array([0.4, 0.7]), 0.05)


def surface(rows=40, seed=0):
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(rows, 2))
    y = np.sin(2 * Z[:, 0]) + rng.normal(0, 0.2, rows)
    return Points(Z, y, np.ones(rows), np.arange(rows), max_rank=400, rounding=1e-8)


def test_the_features_reproduce_the_kernel_with_far_fewer_columns_than_rows():
    points, smoothness = surface(1_000), Smoothness(np.array([1.0, 3.0]), 0.01)
    basis = points.basis(smoothness)
    features = basis.design(points.Z)[:, 1:]
    assert basis.rank < 100
    np.testing.assert_allclose(features @ features.T, RBF([1.0, 3.0])(points.Z), atol=1e-5)


def test_the_ridge_fit_is_the_exact_gaussian_process_even_far_from_the_data():
    points, new = surface(), np.array([[0.1, 0.2], [2.5, -2.5], [40.0, 0.0]])
    basis = points.basis(SMOOTHNESS)
    fit = Ridge.fit(basis.design(points.Z), points.y, points.weights, basis.penalty)
    design = basis.design(new)
    variance = np.diag(design @ fit.covariance @ design.T) + basis.unexplained(design)

    free_constant = 1e6
    kernel = RBF(SMOOTHNESS.lengths) + free_constant
    exact = GaussianProcessRegressor(kernel, alpha=SMOOTHNESS.ridge, optimizer=None)
    mean, sd = exact.fit(points.Z, points.y).predict(new, return_std=True)
    np.testing.assert_allclose(design @ fit.coef, mean, atol=5e-3)
    np.testing.assert_allclose(variance * SMOOTHNESS.ridge, sd**2, rtol=1e-2)


def test_the_deviance_is_that_of_the_dense_restricted_likelihood():
    points = surface()
    rows = len(points)
    covariance = RBF(SMOOTHNESS.lengths)(points.Z) / SMOOTHNESS.ridge + np.eye(rows)
    inverse = np.linalg.inv(covariance)
    centred = points.y - (inverse @ points.y).sum() / inverse.sum()
    variance = centred @ inverse @ centred / (rows - 1)
    expected = (rows - 1) * np.log(2 * np.pi * np.e * variance)
    expected += np.linalg.slogdet(covariance)[1] + np.log(inverse.sum())
    assert deviance(points, SMOOTHNESS)[0] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("rows", [40, 300])
def test_the_slope_of_the_deviance_matches_finite_differences(rows):
    points = surface(rows)

    def value(logs):
        return deviance(points, Smoothness(np.exp(logs[:-1]), np.exp(logs[-1])))[0]

    expected = approx_fprime(np.log([*SMOOTHNESS.lengths, SMOOTHNESS.ridge]), value, 1e-6)
    np.testing.assert_allclose(deviance(points, SMOOTHNESS)[1], expected, rtol=1e-3)


def test_tuning_switches_off_an_irrelevant_column():
    lengths = best_smoothness(surface(200), SMOOTHNESS).lengths
    assert lengths[1] > 10 * lengths[0]


def test_outliers_do_not_capture_the_landmarks():
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, (3_000, 2))
    y = np.sin(X[:, 0]) * X[:, 1] + rng.normal(0, 0.2, len(X))
    X[:600], y[:600] = rng.normal(0, 300, (600, 2)), rng.normal(50, 10, 600)
    curve = fit_curve(X, y, np.ones(len(y)))
    lengths = curve.smoothness.lengths * curve.table.inputs.spread
    far = np.abs(curve.features.landmarks * lengths).max(axis=1) > 4
    assert far.sum() <= 1  # a nearby row can fit by chance


def test_the_core_stops_at_the_gap_before_a_large_shifted_group():
    residuals = np.random.default_rng(0).normal(size=1_000) + 6 * (np.arange(1_000) < 350)
    inside = core(residuals, resolution=0)
    assert inside[350:].mean() > 0.97
    assert inside[:350].mean() < 0.01


def test_the_warp_evens_out_skewed_columns_and_leaves_the_others():
    rng = np.random.default_rng(0)
    even = rng.normal(size=500)
    Z = np.column_stack([even, np.exp(even), -np.exp(even), even > 1])
    Z -= np.median(Z, axis=0)
    warped = Warp.fit(Z, np.ones(500, bool))(Z)
    np.testing.assert_array_equal(warped[:, [0, 3]], Z[:, [0, 3]])
    assert np.corrcoef(warped[:, 1], even)[0, 1] > 0.995
    np.testing.assert_allclose(warped[:, 2], -warped[:, 1])


def test_neighbours_leave_out_the_row_itself_and_prefer_earlier_rows_in_a_tie():
    Z = np.array([[0.0], [1], [1], [2], [5]])
    found = neighbours(Z, np.array([False, True, False, False, True]), 2)
    assert np.sort(found).tolist() == [[0, 2], [1, 3]]
