import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import curve_families as families
from benchmarks.curve_families import MORE_CURVES, family
from benchmarks.yardstick.scenarios import LINEAR, NONLINEAR, excess_error, sized
from robust_core import RobustRegressor, diagnose, read_table
from robust_core.datasets import generate

CASES = Path(__file__).parent.parent / "data" / "cases"
LINEAR_CASES = [c for c in json.loads((CASES / "cases.json").read_text()) if "truth" in c["expect"]]
STRAIGHT = ["starsCYG", "telef", "hbk", "wood", "hills", "Animals2", "stackloss", "Duncan", "Davis"]


def chosen(X, y):
    return RobustRegressor("auto").fit(X, y).kernel_


@pytest.mark.parametrize(
    ("name", "kernel"), [*((n, "linear") for n in STRAIGHT), ("mcycle", "rbf")]
)
def test_the_textbook_tables(shared, name, kernel):
    folder = shared / "data" / "classic"
    facts = json.loads((folder / "reference.json").read_text())[name]
    frame = pd.read_csv(folder / facts["file"])[[facts["response"], *facts["features"]]].dropna()
    assert chosen(frame[facts["features"]], frame[facts["response"]]) == kernel


@pytest.mark.parametrize("case", LINEAR_CASES, ids=lambda case: case["name"])
def test_awkward_linear_tables_get_the_line(case):
    result = diagnose(read_table(CASES / case["file"]), case["response"], case["features"])
    assert result.model.kernel_ == "linear"


def test_outliers_seldom_pass_for_a_bend():
    cases = [(name, seed, *make(seed)[:2]) for name, make in LINEAR.items() for seed in range(4)]
    assert len([(name, seed) for name, seed, X, y in cases if chosen(X, y) != "linear"]) <= 1


@pytest.mark.parametrize("name", NONLINEAR | MORE_CURVES)
def test_curves_are_recognised_whatever_their_outliers(name):
    assert chosen(*(NONLINEAR | MORE_CURVES)[name](1)[:2]) == "rbf"


def test_a_slight_bend_gets_the_curve_once_there_are_rows_enough_to_show_it():
    def slight(X):
        return 3 * X[:, 0] + 0.1 * X[:, 0] ** 2

    few, many = (family(slight, families.uniform(1), rows)(0) for rows in (25, 5_000))
    assert (chosen(few.X, few.y), chosen(many.X, many.y)) == ("linear", "rbf")


def test_a_short_dose_response_series_gets_the_curve():
    dose = 2.0 ** np.arange(10)
    response = 100 * dose / (dose + 20) + np.random.default_rng(0).normal(0, 2, 10)
    assert chosen(dose[:, None], response) == "rbf"


@pytest.mark.parametrize("truth", [families.logistic, families.bowl, families.wave])
@pytest.mark.parametrize(
    ("rows", "replicates", "bad"), [(15, 1, 0), (18, 3, 0), (18, 3, 1), (42, 6, 4), (40, 1, 4)]
)
def test_a_small_and_plainly_curved_table_gets_the_curve(truth, rows, replicates, bad):
    cases = map(family(truth, families.replicated(replicates), rows, bad / rows), range(6))
    assert sum(chosen(case.X, case.y) == "rbf" for case in cases) >= 5


@pytest.mark.parametrize(("rows", "replicates"), [(12, 1), (18, 3), (40, 1)])
def test_a_small_straight_table_keeps_the_line(rows, replicates):
    make = family(lambda X: 3 * X[:, 0], families.replicated(replicates), rows, 0.1)
    assert sum(chosen(*make(seed)[:2]) == "rbf" for seed in range(20)) <= 1


@pytest.mark.parametrize(("rows", "share"), [(20, 0.2), (30, 0.2), (50, 0.2), (500, 0.02)])
def test_a_loose_group_beyond_a_gap_is_no_bend(rows, share):
    samples = [
        generate("line", rows, share=share, contamination="bad_leverage", seed=s) for s in range(4)
    ]
    assert {chosen(sample.X, sample.y) for sample in samples} == {"linear"}


@pytest.mark.parametrize(
    ("departure", "kernel"), [(lambda x: 15 * (x - 1.5), "rbf"), (lambda x: 15, "linear")]
)
def test_rows_that_leave_the_line_gradually_are_a_bend_but_a_jump_is_not(departure, kernel):
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 200)
    assert chosen(x[:, None], 2 * x + (x > 1.5) * departure(x) + rng.normal(size=200)) == kernel


def test_repeated_records_earn_the_curve_nothing():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 40)
    assert chosen(np.repeat(x, 3)[:, None], np.repeat(x + rng.normal(size=40), 3)) == "linear"


def test_a_line_is_the_one_that_naming_the_kernel_gives():
    case = sized(5_000, 4, seed=0)
    auto, told = (RobustRegressor(name).fit(case.X, case.y) for name in ("auto", "linear"))
    np.testing.assert_allclose(auto.predict(case.X_test), told.predict(case.X_test), atol=1e-6)


@pytest.mark.parametrize(
    "case",
    [NONLINEAR["sinc_spikes_20"](0), family(families.saddle, families.uniform(3), 5_000, 0.1)(0)],
)
def test_a_curve_is_about_as_good_as_when_the_kernel_is_named(case):
    fits = (RobustRegressor(name).fit(case.X, case.y) for name in ("auto", "rbf"))
    auto, told = (excess_error(fit.predict(case.X_test), case) for fit in fits)
    assert auto < 1.15 * told
