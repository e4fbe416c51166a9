"""Published tables with only the response named. Estimates and standard errors are R 4.2's."""

import numpy as np
import pytest

from robust_core import diagnose, read_table


@pytest.fixture
def job(shared):
    def diagnosed(name, response, *features, **choices):
        table = read_table(shared / "data" / "jobs" / f"{name}.csv.gz")
        return diagnose(table, response, features or None, **choices)

    return diagnosed


def is_quiet(result):
    flagged = result.rows["outlier"].sum()
    return flagged <= max(2, 0.02 * len(result.rows)) and not result.suggested()


def agrees(effect, estimate, error):
    return abs(effect["estimate"] - estimate) <= error / 2


def test_a_rare_event_is_no_outlier(job):
    result = job("default01", "default", kernel="linear")
    assert result.family == "binary"
    assert not result.rows["outlier"].any()
    assert agrees(result.effects().loc["balance"], 0.00590, 0.00061)
    assert not job("default01", "default").rows["outlier"].any()


@pytest.mark.parametrize(("name", "response"), [("affairs", "naffairs"), ("pneumon", "agepn")])
def test_a_floor_or_a_ceiling_is_ordinary(job, name, response):
    assert is_quiet(job(name, response))


def test_counts_by_category(job):
    result = job("insects", "count")
    predictions = [result.predict({"spray": spray}) for spray in "ABCDEF"]
    means = [each.value for each in predictions]
    assert means == pytest.approx([14.5, 15.3, 2.1, 4.9, 3.5, 16.7], abs=0.06)
    assert min(min(*each.confidence, *each.prediction) for each in predictions) >= 0


def test_counts_with_an_exposure(shared):
    frame = read_table(shared / "data" / "jobs" / "ships.csv.gz").frame
    frame = frame.astype({"year": "category", "period": "category"})
    result = diagnose(frame, "incidents", exposure="service")
    assert (result.rows["kind"] == "left out").sum() == 6
    assert agrees(result.effects().loc["period = 60"], -0.384, 0.118)


def test_a_power_law(job):
    result = job("mammals", "brain")
    assert set(result.log) == {"brain", "body"}
    assert agrees(result.effects().iloc[0], 0.752, 0.028)
    assert is_quiet(result)


def test_a_trend_and_a_season(job):
    result = job("airpass", "value")
    assert result.log == ("value",)
    assert "season" in result.description
    assert result.rows["residual"].abs().mean() < 11


def test_standard_errors_respect_subjects(job):
    result = job("sleepstudy", "Reaction")
    days = result.effects().loc["Days"]
    assert result.groups == ("Subject",)
    assert agrees(days, 10.47, 1.55)
    assert days["std_error"] == pytest.approx(1.55, rel=0.25)


def test_runs_coded_as_numbers_are_groups(job):
    result = job("dnase", "density")
    assert result.groups == ("Run",)
    assert is_quiet(result)


def test_a_slope_for_each_category(job):
    effects = job("whiteside", "Gas").effects()
    assert agrees(effects.loc["Temp, where Insul is Before"], -0.393, 0.022)
    assert agrees(effects.loc["Temp, where Insul is After"], -0.278, 0.023)


def test_a_difference_that_depends_on_the_dose(job):
    effects = job("toothgrowth", "len").effects().query("feature == 'supp'").set_index("where")
    by_dose = effects.loc[["dose is 0.5", "dose is 1", "dose is 2"], "estimate"].abs()
    assert by_dose.tolist() == pytest.approx([5, 5, 0], abs=1.5)


def test_an_interaction_is_not_so_many_errors(job):
    result = job("insurance", "charges")
    frame = result.table.frame
    assert "Effects that depend on each other: smoker × bmi." in result.notes
    assert result.rows["outlier"][(frame["smoker"] == "yes") & (frame["bmi"] > 30)].mean() < 0.15
    assert result.rows["group"].isna().all()


def test_nested_groups_stay_within_reason(job):
    result = job("sacramento", "price")
    assert result.rows["fitted"].max() < 2 * result.table.frame["price"].max()
    assert is_quiet(result)


def test_the_fit_does_not_bend_to_the_unfinished_houses(job):
    rows = job("ames", "Sale_Price").rows.loc[[1498, 2180, 2181]]
    assert (rows["outlier"] | rows["doubtful"]).all()
    assert (rows["residual"] < -150_000).all()


def test_a_heavy_tail_does_not_excuse_a_gross_error(job):
    assert job("biomass", "HHV").rows.loc[232, "outlier"]


def test_labels_that_look_like_numbers(job):
    result = job("blackmore", "exercise")
    assert not (result.rows["kind"] == "left out").any()
    assert not result.suggested()


def test_impossible_stones_are_flagged_at_a_wrong_cell(job):
    result = job("diamonds", "price")
    frame, rows = result.table.frame, result.rows
    zeros = np.flatnonzero((frame[["x", "y", "z"]] == 0).any(axis=1))
    assert all(frame.at[row, rows.at[row, "suspect_column"]] == 0 for row in zeros)
    others = rows.loc[[14635, 20694, 21654, 24067, 48410, 49189, 49905]]
    assert others["outlier"].all()
    assert rows.loc[zeros, "outlier"].all()
    assert others["suspect_column"].isin(["y", "z"]).all()
