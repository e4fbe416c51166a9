"""Each study draws the data that it describes, and its methods reach the known results."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from robust_core import InputError, generate, read_table
from robust_core.diagnosis import build_design
from robust_core.studies import Run, custom_study, kernel_gm_study, table1_study, table2_study
from robust_core.studies.summary import summary_table


def only(study, methods, conditions=None):
    """The finished run of a part of the study."""
    part = replace(
        study,
        methods={name: study.methods[name] for name in methods},
        conditions={name: study.conditions[name] for name in conditions or study.conditions},
    )
    run = Run(part)
    run.advance(jobs=1)
    return run


def mean_errors(run):
    return run.results().groupby("method")["rmse"].mean()


def plane(rows, noise=1.0, features=3):
    frame = generate("plane", rows, share=0, noise=noise, features=features).frame
    return build_design(frame, "y")


def test_table1_draws_the_papers_process():
    trial = table1_study().trial("40% outliers", 0)
    bad, (X, y) = trial.planted, trial.test
    assert (trial.X.shape, bad.sum(), X.shape) == ((100, 5), 40, (10_000, 5))
    assert trial.X[~bad].min() >= 0 and trial.X[~bad].max() <= 1
    assert trial.X[bad].std() == pytest.approx(1e2, rel=0.3)
    assert trial.y[bad].std() == pytest.approx(1e4, rel=0.3)
    assert np.std(y - X @ np.linalg.lstsq(X, y)[0]) == pytest.approx(0.5, rel=0.03)
    assert not np.isin(trial.validation[1], y).any()


def test_seeds_and_repeats_share_no_data():
    firsts = {table1_study(seed=s).trial("No outliers", r).y[0] for s in range(3) for r in range(3)}
    assert len(firsts) == 9


def test_the_relaxed_estimators_reach_the_papers_error():
    run = only(table1_study(seed=1), ["CvxBndL2", "CvxBndL1"], ["40% outliers"])
    assert mean_errors(run).between(0.5, 0.55).all()
    assert run.results()["gap"].between(0, 1).all()


def test_only_the_convex_baselines_break():
    study = table1_study(repeats=2, seed=1)
    errors = mean_errors(only(study, study.methods, ["20% outliers"]))
    convex = ["L2", "L1", "Huber"]
    assert (errors[convex] > 0.7).all() and (errors.drop(convex) < 0.6).all()
    assert (mean_errors(only(study, convex, ["No outliers"])) < 0.56).all()


def test_table2_inflates_five_training_rows_and_leaves_the_table_alone():
    design = plane(1_500)
    before = design.X.copy(), design.y.copy()
    trial = table2_study({"plane": design}).trial("plane", 0)
    X, y = trial.test
    assert (len(trial.y), trial.planted.sum(), len(y)) == (108, 5, 1_000)
    restored = np.c_[trial.X, trial.y] / np.where(trial.planted[:, None], [100] * 3 + [1e4], 1)
    drawn = {tuple(row) for row in np.r_[restored, np.c_[X, y]].round(8)}
    assert len(drawn) == 1_108 and drawn <= {tuple(row) for row in np.c_[before].round(8)}
    assert design.X.equals(before[0]) and design.y.equals(before[1])

    clean = np.c_[np.ones(103), trial.X[~trial.planted]]
    coef = np.linalg.lstsq(clean, trial.y[~trial.planted])[0]
    assert trial.reference_rmse == pytest.approx(
        np.sqrt(np.mean((coef[0] + X @ coef[1:] - y) ** 2))
    )


def test_cross_validation_sees_past_the_outliers_in_any_units():
    frame = generate("plane", 400, share=0, features=3).frame
    moved = frame * [1e-3, 1, 1e4, 1e5]
    designs = {"plain": build_design(frame, "y"), "moved": build_design(moved, "y")}
    run = only(table2_study(designs, repeats=1), ["L2", "CvxBndL2"])
    ratios = run.results().pivot(index="dataset", columns="method", values="relative_rmse")
    assert (ratios["CvxBndL2"] < 1.05).all() and (ratios["L2"] > 2).all()
    assert ratios.loc["plain"].tolist() == pytest.approx(ratios.loc["moved"].tolist(), rel=1e-4)
    assert summary_table(run).loc["Gap(Cvx2)", ("plain", "Error")] != ""


def test_an_exact_table_gets_no_ratio():
    results = only(table2_study({"exact": plane(60, noise=0)}, repeats=1), ["Automatic"]).results()
    assert results["rmse"].max() < 1e-6 and "relative_rmse" not in results


@pytest.mark.parametrize("name", ["abalone", "bank-8fh", "cal-housing", "pumadyn-32nm"])
def test_the_automatic_line_matches_clean_least_squares_on_the_papers_data(shared, name):
    table = read_table(shared / "data" / "paper" / f"{name}.csv.gz")
    study = table2_study({name: build_design(table, table.frame.columns[-1])}, repeats=30)
    assert only(study, ["Automatic"]).results()["relative_rmse"].mean() <= 1.03


def test_both_kinds_of_outlier_are_planted_on_separate_rows():
    study = kernel_gm_study()
    clean, both = (study.trial(f"RBF kernel, {kind}", 0) for kind in ("Neither", "Both"))
    moved, wrong = both.X[:, 0] != clean.X[:, 0], both.y != clean.y
    assert (moved.sum(), wrong.sum()) == (10, 20) and (wrong == both.planted).all()
    assert both.X[moved].min() > clean.X.max()


def test_leverage_weights_help_against_x_space_outliers():
    study = kernel_gm_study(repeats=3)
    names = ["LS-SVR", "SVR", "Weighted LS-SVR", "Kernel GM"]
    in_x = mean_errors(only(study, names, ["Linear kernel, X-space"]))
    assert in_x["Kernel GM"] < 0.8 * in_x.drop("Kernel GM").min()
    in_y = mean_errors(only(study, names, ["RBF kernel, Y-space"]))
    assert in_y.drop("LS-SVR").max() < 0.5 * in_y["LS-SVR"]


def test_a_custom_study_finds_the_error_that_theory_gives():
    run = only(custom_study(["l2"], ["vertical"], [0], [50, 800], repeats=30), ["Least squares"])
    squared = (run.results().set_index("rows")["rmse"] ** 2).groupby("rows").mean()
    expected = pd.Series({50: 3 / 50, 800: 3 / 800})  # coefficients over rows, at unit noise
    assert (squared / expected).between(0.7, 1.6).all()


def test_a_curved_shape_is_fitted_by_curves():
    study = custom_study(["automatic", "gm"], ["vertical"], [0.1], [100], "curve", repeats=1)
    assert (mean_errors(only(study, study.methods)) < 1).all()


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: table1_study(repeats=10**9), "Too many fits"),
        (lambda: table1_study(repeats=0), "at least one repeat"),
        (lambda: table1_study(seed=-1), "seed"),
        (lambda: table2_study({}), "at least one"),
        (lambda: table2_study({"short": plane(12)}), "Too few rows"),
        (lambda: table2_study({"wide": plane(500, features=60)}), "61 coefficients"),
        (lambda: custom_study(sizes=[10**9]), "Too many rows"),
        (lambda: custom_study(sizes=range(10, 50_000)), "Too many conditions"),
        (lambda: custom_study(sizes=[2]), "at least 10 rows"),
        (lambda: custom_study(methods=[]), "at least one method"),
        (lambda: custom_study(methods=["magic"]), "Unknown method 'magic'"),
        (lambda: custom_study(contaminations=["rust"]), "Unknown contamination"),
        (lambda: custom_study(rates=[float("nan")]), "from 0 to 1"),
        (lambda: custom_study(shape="cube"), "Unknown shape"),
    ],
)
def test_an_impossible_study_is_refused_before_it_starts(build, words):
    with pytest.raises(InputError, match=words):
        build()
