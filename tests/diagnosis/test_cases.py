"""Tables whose right diagnosis is known."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from robust_core import InputError, diagnose, read_table

CASES = Path(__file__).parent.parent / "data" / "cases"
DELIVERIES = json.loads((CASES / "deliveries.json").read_text())


def flagged(result):
    return set(np.flatnonzero(result.rows["outlier"]))


@pytest.mark.parametrize(
    "case", json.loads((CASES / "cases.json").read_text()), ids=lambda case: case["name"]
)
def test_awkward_tables(case):
    table, expect = read_table(CASES / case["file"]), case["expect"]
    if "error_mentions" in expect:
        with pytest.raises(InputError, match="|".join(expect["error_mentions"])):
            diagnose(table, case["response"], case["features"])
        return
    result = diagnose(table, case["response"], case["features"])
    truth = np.array(expect["truth"], dtype=float)
    errors = (result.rows["fitted"].to_numpy() - truth)[~np.isnan(truth)]
    assert np.sqrt(np.mean(errors**2)) <= expect["rmse_at_most"]
    assert flagged(result) >= set(expect["must_flag"])
    assert len(flagged(result)) - len(expect["must_flag"]) <= expect["max_other_flags"]


def test_exactly_the_faulty_deliveries_are_flagged(deliveries):
    assert flagged(deliveries) == {fault["row"] for fault in DELIVERIES["faults"]}


@pytest.mark.parametrize("fault", DELIVERIES["faults"], ids=lambda fault: fault["kind"])
def test_a_delivery_gets_its_right_value_or_none(deliveries, fault):
    row = deliveries.rows.loc[fault["row"]]
    if fault["identifiable"] or pd.notna(row["suggestion"]):
        assert (row["suspect_column"], row["suggestion"]) == (fault["column"], fault["right_value"])
    else:
        assert row["reason"].startswith("Several repairs fit")
        offered = [repair.decisions[0].value for repair in deliveries.repairs(fault["row"])]
        assert fault["right_value"] in offered


def test_harmless_and_blank_deliveries(deliveries):
    rows = deliveries.rows
    for harmless in DELIVERIES["harmless"]:
        assert list(rows.loc[harmless["row"], ["kind", "reason"]]) == ["regular", ""]
    for blank in DELIVERIES["blank"]:
        row, judged = rows.loc[blank["row"]], blank["column"] != "cost"
        assert row["kind"] == ("regular" if judged else "left out")
        assert row["reason"].startswith(f"{blank['column']} is missing")


def test_deliveries_in_words(deliveries):
    assert deliveries.rows.loc[127, "reason"] == "kg is 1,000 times too large: 322 would fit"
    assert deliveries.verdict.startswith("9 of 149 rows do not fit the straight line")
    assert "1 more is left out" in deliveries.verdict
    assert deliveries.row_names[13] == "00346 (row 15)"


@pytest.fixture
def classic(shared):
    folder = shared / "data" / "classic"
    reference = json.loads((folder / "reference.json").read_text())

    def diagnosed(name):
        known = reference[name]
        table = read_table(folder / known["file"])
        return diagnose(table, known["response"], known["features"]), known

    return diagnosed


@pytest.mark.parametrize("name", ["starsCYG", "hbk", "wood", "telef", "hills", "Animals2"])
def test_documented_outliers_are_flagged_and_given_no_invented_repair(classic, name):
    result, known = classic(name)
    assert flagged(result) >= set(known["documented_outliers"])
    assert (result.rows.loc[known["good_leverage"], "kind"] == "good leverage").all()
    assert result.suggested() == ()


@pytest.mark.parametrize("name", ["stackloss", "Duncan"])
def test_mild_outliers_are_at_least_doubtful(classic, name):
    result, known = classic(name)
    agreed = list(set(known["documented_outliers"]) & set(known["lmrob_outliers"]))
    assert result.rows.loc[agreed, ["outlier", "doubtful"]].any(axis=1).all()
    assert not result.rows.loc[known["good_leverage"], "outlier"].any()


def test_a_swap_with_a_column_outside_the_fit_is_found(classic):
    result, _ = classic("Davis")
    assert {each.column: each.value for each in result.suggested([11])} == {
        "weight": 57,
        "height": 166,
    }
