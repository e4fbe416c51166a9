"""Guessing, finding and encoding columns, and refusing those that allow no fit."""

import numpy as np
import pandas as pd
import pytest

from robust_core import InputError, diagnose
from robust_core.diagnosis import (
    build_design,
    guess_columns,
    usable_features,
    usable_responses,
)
from robust_core.limits import MAX_FEATURES, MAX_LEVELS


def test_identifiers_counters_and_free_text_are_not_features(parcels):
    rows = np.arange(len(parcels))
    parcels.insert(0, "n", rows + 1)
    parcels.insert(1, "Order no", 7_000 + 3 * rows)
    parcels.insert(2, "customerId", rows % 30)
    parcels["comment"] = [f"left with the neighbour at number {row % 20} today" for row in rows]
    parcels["tip"] = np.where(rows % 9, np.nan, rows)
    parcels["paid"] = rows % 2
    parcels["unit"] = "EUR"
    assert guess_columns(parcels) == (
        "cost",
        ["customerId", "depot", "kg", "km", "paid"],
        "Order no",
    )


@pytest.mark.parametrize(
    "time", [np.arange(1990, 2020), np.arange(30), pd.date_range("2020", periods=30)]
)
def test_time_is_a_feature_when_it_is_the_only_input(time):
    frame = pd.DataFrame({"t": time, "level": np.random.default_rng(0).normal(size=30)})
    assert guess_columns(frame)[:2] == ("level", ["t"])


def test_a_run_of_whole_numbers_that_drives_the_response_is_a_feature(parcels):
    parcels.insert(0, "dose", np.arange(len(parcels)))
    assert "dose" in guess_columns(parcels.assign(cost=parcels.cost + 5 * parcels.dose)).features


def test_a_rising_number_in_the_first_column_is_a_label_whatever_its_name(parcels):
    parcels.insert(0, "consignment", np.cumsum(np.arange(len(parcels)) % 4 + 1))
    assert guess_columns(parcels) == ("cost", ["depot", "kg", "km"], "consignment")


def test_a_column_called_y_is_the_response_wherever_it_is(parcels):
    assert guess_columns(parcels.rename(columns={"kg": "Y"})).response == "Y"


def test_usable_columns(parcels):
    parcels = parcels.assign(same=1, name=[f"parcel {'x' * n}" for n in parcels.index])
    assert usable_responses(parcels) == ["kg", "km", "cost"]
    assert usable_features(parcels) == ["depot", "kg", "km", "cost"]


def test_names_are_matched_forgivingly(parcels):
    design = build_design(parcels.rename(columns={"cost": "Net cost (€)"}), "net_cost", " KG")
    assert (design.response, design.features) == ("Net cost (€)", ["kg"])


def test_categories_dates_and_logs_are_encoded():
    frame = pd.DataFrame(
        {
            "kind": ["b", "a", "b", "c"] * 3,
            "day": pd.date_range("2024-02-27", periods=12, freq="36h"),
            "size": np.exp(np.arange(12.0) % 5),
            "y": np.arange(12.0),
        }
    )
    X = build_design(frame, "y", ["kind", "day", "size"], log=["size"]).X
    assert list(X) == ["kind = a", "kind = c", "day (days)", "log(size)"]
    np.testing.assert_allclose(
        X.head(4), [[0, 0, 0, 0], [1, 0, 1.5, 1], [0, 0, 3, 2], [0, 1, 4.5, 3]]
    )


@pytest.mark.parametrize(
    "index",
    [
        np.arange(120)[::-1],
        np.arange(120) // 2,
        [f"parcel {n}" for n in range(120)],
        pd.date_range("2020", periods=120),
        pd.MultiIndex.from_product([range(60), ["a", "b"]]),
    ],
)
def test_any_index_and_any_names(parcels, index):
    parcels.loc[5, "cost"] *= 10
    parcels.loc[2, "kg"] = np.inf
    frame = parcels.set_axis(index).set_axis([0, 1, ("a", 2), 3], axis=1)
    result = diagnose(frame, 3, [0, 1, ("a", 2)])
    assert result.rows.index.equals(frame.index)
    assert list(np.flatnonzero(result.rows["outlier"])) == [5]
    assert list(np.flatnonzero(result.rows["kind"] == "left out")) == [2]
    assert not diagnose(frame, 3, decisions=result.suggested()).rows["outlier"].any()


def test_a_categorical_of_numbers_with_a_blank_cell(parcels):
    parcels["depot"] = pd.Categorical([None, *parcels["depot"].factorize()[0][1:]])
    design = build_design(parcels, "cost")
    assert design.terms["depot"] == ["depot = 1", "depot = 2"]
    assert design.X[design.terms["depot"]].sum().tolist() == [30, 30]


def test_a_value_with_no_logarithm_is_judged(parcels):
    parcels["cost"] = 3 * parcels["kg"] ** 0.7 * np.exp(np.sin(parcels.index) / 50)
    parcels.loc[4, "kg"], parcels.loc[9, "cost"] = 0, -999
    rows = diagnose(parcels, "cost", log=["kg", "cost"]).rows
    assert rows.loc[rows["outlier"], "suspect_column"].to_dict() == {4: "kg", 9: "cost"}


def test_a_constant_feature_is_dropped_with_a_note_and_costs_no_rows(parcels):
    parcels["vat"] = np.where(parcels.index % 2, 0.2, np.nan)
    result = diagnose(parcels, "cost", ["depot", "kg", "km", "vat"])
    assert "“vat” is the same on every usable row" in result.notes[-1]
    assert result.rows["fitted"].notna().all()


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({}, {"response": "cots"}, "no column “cots”. Did you mean “cost”"),
        ({}, {"features": ["weight"]}, "no column “weight”. The table has “depot”"),
        ({}, {"response": "depot"}, "“depot” must be a numeric column"),
        ({}, {"features": ["cost"]}, "“cost” is the response"),
        ({}, {"features": []}, "At least one feature"),
        ({}, {"log": ["depot"]}, "“depot” cannot go on a log scale"),
        ({}, {"kernel": "cubic"}, "kernel must be one of"),
        ({}, {"false_alarm": 5}, "false_alarm must be a probability"),
        ({"kg": -1.0}, {"log": ["kg"]}, "“kg”.*zero or negative"),
        ({"cost": 3.0}, {}, "“cost” is constant"),
        ({"km": np.nan}, {"features": ["kg", "km"]}, "Every value of “km” is missing"),
        ({"km": [1, 2] + [None] * 118}, {"features": ["km"]}, "Too few rows.*“km” is missing"),
        (
            {"tag": [f"t{n}" for n in range(120)]},
            {"features": ["tag"]},
            "“tag” cannot be a feature: it is text",
        ),
    ],
)
def test_refusals_name_the_cause_and_the_column(parcels, change, arguments, message):
    with pytest.raises(InputError, match=message):
        diagnose(parcels.assign(**change), **{"response": "cost"} | arguments)


def test_limits_on_levels_and_features():
    rows = np.arange(2_000)
    frame = pd.DataFrame({"y": rows, "many": [f"level {n % (MAX_LEVELS + 1)}" for n in rows]})
    assert diagnose(frame, "y", ["many"]).groups == ("many",)
    with pytest.raises(InputError, match="Too many categories in “many”"):
        build_design(frame, "y", ["many"])
    wide = {f"c{k}": [f"level {n % MAX_LEVELS}" for n in rows] for k in range(3)}
    with pytest.raises(InputError, match=f"Too many features.*{MAX_FEATURES}"):
        build_design(frame.assign(**wide), "y", list(wide))


def test_a_sum_of_money_is_the_response_unless_it_is_a_rate(parcels):
    assert guess_columns(parcels[["cost", "kg", "km"]]).response == "cost"
    for name in ("unit price", "price per kg", "total_rooms", "net weight"):
        assert guess_columns(parcels.rename(columns={"kg": name, "cost": "due"})).response == "due"


def test_a_column_is_not_explained_by_its_own_logarithm(parcels):
    both = parcels.assign(log_kg=np.log(parcels["kg"]), log_cost=np.log(parcels["cost"]))
    assert guess_columns(both)[:2] == ("log_cost", ["depot", "km", "log_kg"])
    assert guess_columns(both, "cost").features == ["depot", "kg", "km"]


@pytest.mark.parametrize("wrong", range(6))
def test_a_dilution_series_goes_on_a_log_scale_unless_the_response_is_proportional(wrong):
    dose = np.repeat(np.geomspace(0.01, 1_000, 6), 2)
    plate = pd.DataFrame({"dose": dose, "Replicate": [1, 2] * 6})
    for response, log in ((100 / (1 + dose / 5), ["dose"]), (0.1 * dose, [])):
        response[2 * wrong] += 40
        assert guess_columns(plate.assign(y=response)).features == ["dose"]
        assert ("dose" in diagnose(plate.assign(y=response), "y").log) == bool(log)
