"""What `check` returns, and what it makes of single wrong cells."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import repairs
from benchmarks.shipments import KINDS, example, outcome, shipments
from robust_core import Decision, InputError, check, generate, load_example, read_table
from robust_core.tables import read_pasted

MENDABLE = ["decimal point", "pounds", "swapped digits", "misspelt", "day and month", "wrong year"]
MENDABLE += ["stretch in Fahrenheit", "stretch in grams"]


@pytest.fixture
def frame():
    return shipments(200, seed=1)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_fault(kind):
    found = pd.DataFrame(outcome(kind, seed, 250) for seed in range(6)).sum()
    assert found["flagged"] >= 0.9 * found["planted"] > 0
    assert found["other rows flagged"] <= 1
    assert found["suggested"] - found["right"] <= 1
    assert found["right"] >= 0.7 * found["planted"] * (kind in MENDABLE)


@pytest.mark.parametrize("shape", ["line", "plane"])
@pytest.mark.parametrize("share", [0.05, 0.1])
def test_many_errors_of_no_known_kind_do_not_pass_for_a_heavy_tail(shape, share):
    samples = [generate(shape, 200, share=share, seed=seed) for seed in range(10, 14)]
    flags = np.concatenate([check(each.frame).rows["outlier"] for each in samples])
    planted = np.concatenate([each.planted for each in samples])
    assert flags[planted].mean() > 0.85
    assert flags[~planted].sum() <= 3


def test_heavy_tails_do_not_pass_for_errors():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 100, 1_000).round(1)
    frame = pd.DataFrame({"x": x, "y": (50 + x + 2 * rng.standard_t(3, 1_000)).round(1)})
    assert check(frame).rows["outlier"].sum() <= 3


def test_clean_tables_are_quiet():
    flags = [check(shipments(200, seed)).rows["outlier"].sum() for seed in range(10)]
    assert sum(flags) <= 1


def test_the_rows_and_the_cells(frame):
    frame.index = frame.index * 10 + 5
    right = frame.at[75, "freight"]
    frame.loc[75, "freight"] *= 10
    before, result = frame.copy(), check(frame)
    assert frame.equals(before)
    assert result.rows.index.equals(frame.index)
    assert result.rows["outlier"].equals(result.rows["suspicion"] > 0)
    assert list(result.rows.loc[75, ["suspect_column", "suggestion"]]) == ["freight", right]
    cell = result.cells.iloc[0]
    assert list(cell[["row", "column"]]) == [75, "freight"]
    assert cell["low"] - 2 < right < cell["high"] + 2 < cell["value"] / 5
    assert cell["probability"] > 0.99
    assert result.verdict.startswith("1 of 200 rows looks wrong; 1 has a likely repair")


def test_a_reason_says_what_the_cell_was_held_against():
    x = np.random.default_rng(0).uniform(4, 9, 300).round(2)
    frame = pd.DataFrame({"x": x, "y": (x + np.resize([-0.04, 0, 0.05, 0.02], 300)).round(2)})
    frame.loc[7] = 8.09, 58.9
    start, ends = check(frame).rows.at[7, "reason"].split(", expect ")
    assert start == "y is 58.9; with x 8.09"
    assert [float(end) for end in ends.split(". ")[0].split(" to ")] == pytest.approx(
        [8.03, 8.17], abs=0.04
    )


def test_an_age_of_540_needs_no_other_column():
    ages = np.random.default_rng(0).integers(18, 85, 150)
    ages[20] = 540
    rows = check(pd.DataFrame({"age": ages})).rows
    assert list(rows.index[rows["outlier"]]) == [20]


def test_a_series_is_held_against_its_neighbours_who_are_not_accused():
    t = np.arange(240)
    level = (
        200 + t + 40 * np.sin(t * np.pi / 6) + np.random.default_rng(0).normal(0, 2, 240)
    ).round(1)
    level[100] = level[200]
    rows = check(pd.DataFrame({"level": level})).rows
    assert list(rows.index[rows["outlier"]]) == [100]
    assert "with the rows around it" in rows.at[100, "reason"]


def test_a_far_row_whose_cells_agree_is_not_flagged():
    rng = np.random.default_rng(0)
    people = np.append(rng.lognormal(8, 1, 150), 400_000).round()
    frame = pd.DataFrame({"people": people, "homes": (people / rng.normal(2.3, 0.1, 151)).round()})
    assert not check(frame).rows["outlier"].any()


def test_two_wrong_cells_in_a_row_are_both_mended(frame):
    spoilt = frame.copy()
    spoilt.loc[9, ["fridge_c", "total"]] *= [-100, 100]
    spoilt.loc[9, "fridge_c"] *= -1
    result = check(spoilt)
    assert set(result.cells.query("probability > 0.9")["column"]) == {"fridge_c", "total"}
    mended = check(spoilt, decisions=result.suggested()).cleaned()
    assert mended.loc[9].equals(frame.loc[9])


def test_a_cell_copied_from_its_neighbour_gets_no_invented_repair(frame):
    frame.loc[30, "weight_kg"] = frame.at[30, "total"]
    row = check(frame).rows.loc[30]
    assert list(row[["outlier", "suspect_column", "suggestion"]]) == [True, "weight_kg", None]


def test_many_rows_off_by_one_amount_get_no_repair():
    rng = np.random.default_rng(0)
    x = rng.uniform(10, 15, 1_000).round(2)
    y = (x + rng.normal(0, 0.3, 1_000)).round(2) + 40 * (np.arange(1_000) % 40 == 7)
    result = check(pd.DataFrame({"x": x, "y": y}))
    assert result.rows["outlier"].sum() == 25
    assert result.suggested() == ()


def test_deliveries_get_their_right_values(monkeypatch):
    monkeypatch.setattr(repairs, "diagnose", lambda frame, response: check(frame))
    measured = repairs.scores(range(25))
    assert measured["faulty rows flagged"] >= 0.98
    assert measured["identifiable faults given the right value"] >= 0.93
    assert measured["suggestions that are wrong"] <= 0.04


def test_rows_beyond_the_sample_are_judged_alike_and_progress_rises():
    frame, rows, told = shipments(12_000), np.arange(50, 12_000, 200), []
    right = frame.loc[rows, "freight"]
    frame.loc[rows, "freight"] *= 10
    result = check(frame, progress=told.append)
    assert result.rows["suggestion"].dropna().to_dict() == pytest.approx(right.to_dict())
    assert result.rows["outlier"].sum() <= len(rows) + 6
    assert told == sorted(told)
    assert told[-1] == 1


def test_a_wide_table_says_that_its_screen_is_cheaper():
    frame = pd.DataFrame(np.random.default_rng(0).normal(50, 5, (120, 70)).round(1))
    frame.iloc[3, 66] = 5_020
    result = check(frame)
    assert list(result.cells.iloc[0][["row", "column"]]) == [3, "66"]
    assert any("cheaper screen" in note for note in result.notes)


def test_decisions(frame):
    frame.loc[[3, 4, 5], "freight"] *= 100
    decisions = [Decision(3, "keep"), Decision(4, "exclude"), *check(frame).suggested([5])]
    result = check(frame, decisions=decisions)
    assert not result.rows["outlier"].any()
    assert list(result.rows["decision"][[3, 4, 5]]) == ["keep", "exclude", "correct"]
    assert list(result.cleaned()["freight"][[3, 5]]) == pytest.approx(
        frame["freight"][[3, 5]] / [1, 100]
    )
    assert len(result.cleaned()) == 199
    assert len(result.changes()) == 3


def test_only_the_chosen_columns_are_checked(frame):
    frame.loc[3, "freight"] *= 100
    assert not check(frame, columns=["Weight KG", "crates"]).rows["outlier"].any()
    with pytest.raises(InputError, match="no column “fraight”"):
        check(frame, columns=["fraight"])


def test_words_among_numbers_are_flagged_and_read_if_they_fit(frame):
    right, frame["freight"] = frame["freight"][8], frame["freight"].astype(object)
    frame.loc[[8, 9], "freight"] = [f"about {right}", "broken"]
    rows = check(read_pasted(frame.to_csv(index=False))).rows
    assert rows.loc[rows["outlier"], "suggestion"].to_dict() == {8: right, 9: None}


def test_dates_that_read_two_ways_are_left_out_with_a_note():
    days = [f"{1 + n * n % 11:02}/{1 + n % 7:02}/2024" for n in range(30)]
    table = read_pasted(pd.DataFrame({"day": days, "kg": np.arange(30) % 9}).to_csv(index=False))
    assert any("“day” is not checked" in note for note in check(table).notes)
    with pytest.raises(InputError, match="day"):
        check(table, columns=["day"])


def test_the_shipped_example_is_the_generated_one_and_shows_its_faults(tmp_path):
    example().to_csv(tmp_path / "made.csv", index=False)
    table = load_example("shipments").table
    assert table.frame.equals(read_table(tmp_path / "made.csv").frame)
    rows = check(table).rows
    planted = [22, 41, 77, 102, 118, *range(134, 141), 163, 199, 215, 233, 255, 282]
    assert list(rows.index[rows["outlier"]]) == planted
