import numpy as np
import pytest

from benchmarks import line_families as families
from benchmarks.accuracy_lines import score
from benchmarks.line_families import family
from robust_core import RobustRegressor
from robust_core.datasets import generate


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def raised(rng, X, y, truth):
    return X, y + 8


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(family(80, 4, 0.2, families.spikes, families.along_a_line), id="far groups"),
        pytest.param(family(40, 2, 0.3, raised, families.mostly_zero), id="shift on a level"),
        pytest.param(
            family(100, 2, 0.25, families.inner_clump, families.mostly_zero), id="clump at zero"
        ),
        pytest.param(
            family(120, 4, 0.15, families.placeholder_feature, families.correlated),
            id="placeholders among stand-ins",
        ),
        pytest.param(family(60, 20), id="flukes among many features"),
    ],
)
def test_the_features_shape_does_not_mislead_the_choice(make):
    assert score(make, range(40)) <= 1.3


@pytest.mark.parametrize("contamination", ["bad_leverage", "clump", "vertical"])
@pytest.mark.parametrize(("rows", "share"), [(20, 0.3), (20, 0.45), (30, 0.4), (100, 0.45)])
def test_a_bare_majority_of_good_rows_is_found(contamination, rows, share):
    wrong = 0
    for seed in range(20):
        sample = generate("line", rows, share=share, contamination=contamination, seed=seed)
        wrong += RobustRegressor().fit(sample.X, sample.y).eta_[sample.planted].mean() > 0.25
    assert wrong <= (2 if (rows, share) == (20, 0.45) else 0)


@pytest.mark.parametrize(("rows", "wrong"), [(8, 1), (8, 2), (10, 2), (12, 3), (15, 4)])
def test_gross_outliers_in_tiny_tables_are_flagged(rng, rows, wrong):
    x, found = np.arange(float(rows)), []
    for _ in range(20):
        bad = rng.permutation(rows) < wrong
        errors = bad * rng.choice([-1, 1], rows) * rng.uniform(30, 60, rows)
        y = 2 * x + rng.normal(size=rows) + errors
        found.append(RobustRegressor().fit(x[:, None], y).outliers_[bad].mean())
    assert np.mean(found) >= 0.95


def test_the_only_row_of_a_category_is_kept_in_an_exact_fit():
    X = np.c_[np.arange(40.0), np.arange(40) == 7]
    assert not RobustRegressor().fit(X, X @ [3, 500]).outliers_.any()


@pytest.mark.parametrize("seed", range(10))
def test_wild_cells_do_not_cost_a_category_its_rows(seed):
    case = family(400, 6, 0.03, families.placeholder_feature, families.categories)(seed)
    model = RobustRegressor().fit(case.X, case.y)
    assert model.eta_[~case.bad].mean() > 0.97


def test_the_noisy_end_of_a_dose_response_is_not_rejected():
    cases = map(family(40, 1, draw=families.doses, noise=families.growing), range(40))
    assert np.mean([RobustRegressor().fit(case.X, case.y).outliers_ for case in cases]) < 0.03


def test_repeating_every_row_does_not_make_clumps_of_them():
    cases = map(family(40, 2), range(20))
    fits = [RobustRegressor().fit(np.tile(case.X, (3, 1)), np.tile(case.y, 3)) for case in cases]
    assert np.mean([fit.outliers_.mean() for fit in fits]) < 0.01


def test_a_distant_group_that_varies_as_the_others_do_is_kept(rng):
    X = rng.normal(size=(100, 2))
    X[:25, 0] += 200
    bad = np.arange(100) % 10 == 0
    model = RobustRegressor().fit(X, 2 * X[:, 1] + rng.normal(size=100) + 20 * bad)
    assert (model.outliers_ == bad).all()
    assert model.eta_[:25].sum() > 20
