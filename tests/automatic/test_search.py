import numpy as np
import pytest
import statsmodels.api as sm
from scipy import integrate, optimize, stats

from benchmarks import line_families as families
from benchmarks.line_families import family
from robust_core.arrays import Standardiser
from robust_core.automatic.inliers import cutoff, leverage_cutoff, next_inliers
from robust_core.automatic.outliers import largest_as_outliers, outlier_log_likelihood, unknown_sd
from robust_core.automatic.row_weights import crowding, extreme_features, outlyingness
from robust_core.automatic.scale import s_scale
from robust_core.automatic.search import search_line
from robust_core.automatic.search.partition import Table
from robust_core.automatic.search.s_estimate import SEstimator


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def searched(X, y):
    """For features that are uncorrelated, and so need no whitening."""
    Z, y = Standardiser.fit(X).transform(X), Standardiser.fit(y[:, None]).transform(y)
    return search_line(np.c_[np.ones(len(y)), Z], Z, y, np.ones(len(y)))


def test_the_minimum_alone_finds_plain_outliers():
    case = family(100, 3, 0.2, families.spikes)(1)
    search = searched(case.X, case.y)
    assert search.conclusive
    assert (search.inliers == ~case.bad).all()
    assert (search.minimum_inliers == search.inliers).all()


def test_a_sample_is_extended_to_the_ordinary_good_rows():
    case = family(5000, 3, 0.3, families.clumps(1, 10, 30, 1))(0)
    search = searched(case.X, case.y)
    assert not search.conclusive
    assert search.contested is False
    for inliers in (search.inliers, search.minimum_inliers):
        assert not inliers[case.bad].any()
        assert inliers[~case.bad].mean() > 0.97


@pytest.fixture
def two_lines():
    x, bad = np.linspace(0, 10, 100), np.arange(100) % 5 < 2
    return x[:, None], np.where(bad, 40 - 3 * x, 2 * x) + 0.1 * np.sin(37 * x), bad


def test_a_rival_that_overrules_the_minimum_shows_in_the_masks(two_lines):
    X, y, bad = two_lines
    search = searched(X, y)
    overruled = search.restarted(np.linalg.lstsq(search.design[bad], search.y[bad])[0])
    assert (overruled.inliers == ~bad).all()
    assert overruled.minimum_inliers[bad].any()


def test_a_restart_rescues_a_search_whose_halves_were_all_wrong(two_lines, monkeypatch):
    X, y, bad = two_lines
    _, theta = searched(X, y).objective()
    monkeypatch.setattr(SEstimator, "best_halves", lambda *_: bad[None])
    monkeypatch.setattr(SEstimator, "minimum", lambda *_: np.zeros(2))
    misled = searched(X, y)
    assert misled.inliers[bad].any()
    rescued = misled.restarted(theta)
    assert (rescued.inliers == ~bad).all()
    assert (rescued.minimum_inliers == ~bad).all()


def test_placeholders_in_just_under_half_the_rows_are_no_exact_fit():
    case = family(100, 2, 0.48, families.placeholder_response(-999))(0)
    assert not searched(case.X, case.y).inliers[case.bad].any()


def test_a_wild_response_does_not_move_the_minimum():
    case = family(80, 2, 0.2, families.spikes)(0)
    y = np.where(np.arange(80) == case.bad.argmax(), 1e20, case.y)
    assert (searched(case.X, y).minimum_inliers == ~case.bad).all()


def test_a_coarse_scale_raises_the_resolution(rng):
    X = rng.normal(size=(100, 1))
    search = searched(X, np.round(0.3 * X[:, 0] + 0.35 * rng.normal(size=100)))
    assert search.resolution > 0.1
    assert search.inliers.all()


def test_partitions_match_statsmodels_inside_and_outside_the_fit(rng):
    design, y = sm.add_constant(rng.normal(size=(20, 2))), rng.normal(size=20)
    influence = sm.OLS(y, design).fit().get_influence()
    batch = Table(design, y, np.ones(20), 1e-9).fit(np.arange(20) >= np.c_[[0, 1]])
    np.testing.assert_allclose(batch.at(0).studentised, influence.resid_studentized_external)
    np.testing.assert_allclose(1 - batch.at(0).slack, influence.hat_matrix_diag)
    assert batch.at(1).studentised[0] == pytest.approx(batch.at(0).studentised[0])


def test_cutoffs():
    assert cutoff(0.05, 11) == pytest.approx(stats.t.isf(0.025, 10))
    assert leverage_cutoff(np.ones(1000), np.full(1000, 0.001)) == pytest.approx(0.003, rel=0.01)


def test_a_round_drops_the_worst_inliers_first_and_never_a_forced_one():
    studentised, rows = np.r_[30, 5, np.zeros(48)], np.arange(50)
    everyone, nowhere = rows >= 0, rows < 0
    assert (next_inliers(studentised, everyone, nowhere, 48) == (rows != 0)).all()
    assert (next_inliers(studentised, everyone, nowhere, 48, rows == 0) == (rows != 1)).all()


def test_a_round_is_stricter_on_the_side_of_a_shifted_group():
    studentised = np.r_[3, -3, np.full(30, 6), np.linspace(-1, 1, 68)]
    inliers, nowhere = np.abs(studentised) < 2, np.zeros(100, bool)
    single = next_inliers(studentised, inliers, nowhere, 66)
    assert list(single[:2]) == [False, True]
    batch = np.array([studentised, -studentised]), np.array([inliers] * 2), np.array([nowhere] * 2)
    assert (next_inliers(*batch, np.full(2, 66)) == single).all()


def test_outliers_that_agree_are_likelier_than_unrelated_ones():
    agreeing, unrelated = (
        largest_as_outliers(np.array(residuals), np.ones(6), 50)
        for residuals in ([9, 8, 8, 8, 7, 7.0], [16, -12, 8, -7, 5, -4.0])
    )
    assert agreeing[0] == unrelated[0] == 0
    assert agreeing[-1] > unrelated[-1] + 5


def test_outliers_are_likelier_if_they_share_a_place(rng):
    outliers, ones = np.arange(60) < 12, np.ones(60)
    design, residuals = rng.normal(size=(60, 2)), rng.normal(size=60) + 10 * outliers
    apart, clumped = (
        outlier_log_likelihood(points, residuals, residuals, ones, outliers, ones)
        for points in (design, design * np.where(outliers, 0.02, 1)[:, None])
    )
    assert clumped > apart + 10


def test_the_unknown_sd_is_integrated_out(rng):
    residuals = rng.normal(0, 3, 7)
    area, _ = integrate.quad(
        lambda sd: stats.norm.pdf(residuals, scale=sd).prod() * 2 / sd, 0.1, 500, epsabs=0
    )
    assert unknown_sd(residuals @ residuals, 7) == pytest.approx(np.log(area))


def test_s_scale_solves_its_equation(rng):
    residuals, weights = rng.standard_cauchy(200), rng.random(200)

    def excess(scale):
        loss = 1 - np.maximum(1 - (residuals / (1.547645 * scale)) ** 2, 0) ** 3
        return np.average(loss, weights=weights) - 0.5

    assert s_scale(residuals, weights) == pytest.approx(optimize.brentq(excess, 0.01, 100))


def test_s_scale_of_gaussian_noise_is_its_sd():
    noise = 3 * stats.norm.ppf(np.linspace(0, 1, 20001)[1:-1])
    assert s_scale(noise, np.ones(len(noise))) == pytest.approx(3, rel=1e-3)


def test_a_tight_clump_counts_as_a_few_rows(rng):
    weights = crowding(np.vstack([rng.normal(size=(60, 4)), 3 + 0.02 * rng.normal(size=(40, 4))]))
    assert weights[:60].sum() > 50
    assert weights[60:].sum() < 2


def test_outlyingness_sees_correlation_and_ignores_rare_categories(rng):
    Z = rng.normal(size=(200, 1)) + 0.1 * rng.normal(size=(200, 2))
    Z[:2] = [1, -1], [0, 0]
    distance = outlyingness(np.column_stack([Z, np.arange(200) == 1]))
    assert distance[0] > 10
    assert distance[1] < 1


def test_outlyingness_survives_collinear_columns_of_huge_values(rng):
    column = np.r_[rng.normal(size=5), 1e12 * rng.normal(size=15)]
    assert np.isfinite(outlyingness(np.c_[column, column])).all()


def test_extreme_features_lie_beyond_a_gap_and_not_in_a_long_tail(rng):
    Z = rng.lognormal(0, 2, (300, 2))
    assert Z.max() > 100
    assert not extreme_features(Z).any()
    Z[:20, 0] = -1e5
    assert list(np.flatnonzero(extreme_features(Z))) == list(range(20))
