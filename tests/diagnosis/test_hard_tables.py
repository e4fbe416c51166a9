"""Synthetic tables on which a plausible shortcut gives the wrong rows."""

import numpy as np
import pandas as pd
import pytest

from robust_core import diagnose, read_table


@pytest.fixture
def case(shared):
    def diagnosed(name, **choices):
        table = read_table(shared / "cases" / "more" / f"{name}.csv")
        return diagnose(table, table.frame.columns[-1], **choices)

    return diagnosed


def flagged(result):
    return set(np.flatnonzero(result.rows["outlier"]))


@pytest.mark.parametrize("log", [None, ["cost", "distance_km"]])
def test_repairs_survive_a_log_scale(case, log):
    result = case("orders", log=log)
    repairs = {each.row: (each.column, each.value) for each in result.suggested()}
    assert repairs == {17: ("weight_kg", 83.9), 88: ("distance_km", None), 150: ("cost", 118.96)}


def test_the_only_row_of_a_category_is_judged_against_the_others(case):
    result = case("lone_category")
    assert result.rows.loc[30, "reason"].startswith("cost is 1,000 times too large")
    assert "region = East" not in result.effects().index


@pytest.mark.parametrize("nights", [0, 0.3, 1, 5, 20])
def test_any_share_of_zeros(shared, nights):
    frame = read_table(shared / "cases" / "more" / "solar_nights.csv").frame
    dark = (frame.iloc[:, -2:] == 0).all(axis=1)
    extra = frame[dark].sample(frac=nights, replace=True, random_state=0)
    frame = pd.concat([frame[~dark], extra.set_axis(1000 + np.arange(len(extra)))]).iloc[:, -2:]
    rows = diagnose(frame, frame.columns[-1]).rows
    assert rows.loc[[58, 155, 157, 179], "outlier"].all()
    assert rows["outlier"].sum() <= 7


def test_a_spread_that_follows_a_feature(case):
    found = flagged(case("group_means"))
    assert found >= {67, 94}
    assert len(found) <= 3


def test_rows_with_a_blank_are_judged(case):
    result = case("blank_feature")
    assert result.rows["fitted"].notna().all()
    assert 3 in flagged(result)


def test_a_column_of_many_levels_is_used(case):
    result = case("many_levels")
    assert result.groups == ("shop",)
    assert result.held_out_r_squared > 0.9


def test_rows_that_stand_apart_together_are_one_group(case):
    result = case("second_group")
    assert (result.rows["group"][:60] == 1).all()
    assert result.rows["group"][60:].isna().all()
    assert "the row number is from 2 to 61: 60 of the 60 rows" in result.findings[0]
    assert len(result.cleaned()) == len(result.rows)
