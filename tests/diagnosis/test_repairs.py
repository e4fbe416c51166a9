import numpy as np
import pandas as pd
import pytest

from benchmarks.repairs import faulty_table, outcomes, scores
from robust_core import InputError, diagnose

ROW = 17


def with_cells(frame, kg, km, /, **wrong):
    """The table with known cells in one southern row, some of them then spoiled."""
    right = {"depot": "South", "kg": kg, "km": km, "cost": round(35 + 0.5 * kg + 0.8 * km, 2)}
    frame = frame.astype(object)
    frame.loc[ROW] = pd.Series(right | wrong)
    return frame.infer_objects()


@pytest.mark.parametrize(
    ("column", "written", "right", "cause"),
    [
        ("kg", 128_400.0, 128.4, "is 1,000 times too large"),
        ("kg", 1.284, 128.4, "is 100 times too small"),
        ("cost", 2_486.4, 248.64, "is 10 times too large"),
        ("cost", -248.64, 248.64, "has the wrong sign"),
        ("km", -186.8, 186.8, "has the wrong sign"),
        ("km", 816.8, 186.8, "has two digits swapped"),
        ("cost", 428.64, 248.64, "has two digits swapped"),
    ],
)
def test_a_lone_slip_is_undone(parcels, column, written, right, cause):
    rows = diagnose(with_cells(parcels, 128.4, 186.8, **{column: written}), "cost").rows
    assert list(rows.index[rows["outlier"]]) == [ROW]
    assert list(rows.loc[ROW, ["suspect_column", "suggestion"]]) == [column, right]
    assert rows.loc[ROW, "reason"] == f"{column} {cause}: {right} would fit"


def test_a_unit_with_an_offset():
    rng = np.random.default_rng(0)
    celsius = rng.uniform(5, 35, 80).round(1)
    frame = pd.DataFrame({"temp_c": celsius, "sold": (9 * celsius + rng.normal(0, 3, 80)).round()})
    frame.loc[3, "temp_c"] = round(1.8 * celsius[3] + 32, 1)
    row = diagnose(frame, "sold").rows.loc[3]
    assert row["suggestion"] == celsius[3]
    assert "Fahrenheit instead of Celsius" in row["reason"]


def test_two_cells_of_a_row_are_swapped_back(parcels):
    result = diagnose(with_cells(parcels, 288.1, 23.7, kg=23.7, km=288.1), "cost")
    assert {each.column: each.value for each in result.suggested()} == {"kg": 288.1, "km": 23.7}


def test_cells_of_neighbouring_rows_are_swapped_back(parcels):
    spoiled = parcels.copy()
    spoiled.loc[[40, 41], "cost"] = parcels.loc[[41, 40], "cost"].to_numpy()
    decisions = diagnose(spoiled, "cost").suggested()
    assert len(decisions) == 2
    assert diagnose(spoiled, "cost", decisions=decisions).cleaned()["cost"].equals(parcels["cost"])


@pytest.mark.parametrize(("column", "code"), [("kg", -999), ("km", 9999), ("cost", 0)])
def test_a_placeholder_is_blanked_and_not_guessed(parcels, column, code):
    parcels.loc[ROW, column] = code
    result = diagnose(parcels, "cost")
    row = result.rows.loc[ROW]
    assert row["suspect_column"] == column
    assert pd.isna(row["suggestion"])
    assert "placeholder" in row["reason"]
    blanked = diagnose(parcels, "cost", decisions=result.suggested()).rows.loc[ROW]
    assert blanked["kind"] == ("left out" if column == "cost" else "regular")


@pytest.mark.parametrize("wild", [-999, 41_300])
def test_a_wild_cell_is_flagged_even_where_its_feature_has_no_effect(parcels, wild):
    parcels["humidity"] = np.random.default_rng(0).uniform(30, 90, len(parcels)).round(1)
    parcels.loc[ROW, "humidity"] = wild
    rows = diagnose(parcels, "cost").rows
    assert list(rows.index[rows["outlier"]]) == [ROW]
    assert rows.loc[ROW, "suspect_column"] == "humidity"


def test_a_far_row_that_fits_is_let_back_in(parcels):
    row = diagnose(with_cells(parcels, 128.4, 18_680.0), "cost").rows.loc[ROW]
    assert (row["kind"], row["eta"]) == ("good leverage", 1)


def test_an_impossible_cell_is_named_even_with_no_repair(parcels):
    row = diagnose(with_cells(parcels, 128.4, 186.8, kg=53_117.3), "cost").rows.loc[ROW]
    assert row["suspect_column"] == "kg"
    assert pd.isna(row["suggestion"])
    low, high = map(float, row["reason"].split("expect ")[1].split(" to "))
    assert 120 < low < 128.4 < high < 137


def test_an_impossible_date_is_blamed_rather_than_the_response():
    level = 50 + 2 * np.arange(90) + np.random.default_rng(0).normal(0, 1, 90)
    frame = pd.DataFrame({"day": pd.date_range("2024", periods=90), "level": level.round(1)})
    frame.loc[45, "day"] = pd.Timestamp("2042-02-15")
    row = diagnose(frame, "level").rows.loc[45]
    assert row["suspect_column"] == "day"
    assert row["suggestion"] == pd.Timestamp("2024-02-15")


def test_a_slip_on_a_curve():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 9, 150).round(2)
    frame = pd.DataFrame({"x": x, "y": (50 + 20 * np.sin(x) + rng.normal(0, 1, 150)).round(1)})
    right = frame.copy()
    frame.loc[3, "x"] *= 1_000
    frame.loc[9, "y"] *= 10
    result = diagnose(frame, "y")
    assert result.model.kernel_ == "rbf"
    assert list(result.rows["suggestion"].dropna()) == [right.x[3], right.y[9]]


def test_a_slip_on_a_log_scale():
    rng = np.random.default_rng(0)
    size = np.exp(rng.normal(5, 0.6, 100)).round(1)
    price = (40 * size**0.7 * np.exp(rng.normal(0, 0.03, 100))).round()
    frame = pd.DataFrame({"size": size, "price": price})
    frame.loc[3, "price"] *= 100
    row = diagnose(frame, "price", log=["size", "price"]).rows.loc[3]
    assert row["suggestion"] == price[3]
    assert row["fitted"] == pytest.approx(40 * size[3] ** 0.7, rel=0.03)


@pytest.mark.parametrize(
    ("text", "suggestion"),
    [("l28.4", 128.4), ("about 128.4", 128.4), ("broken", None), ("about 500", None)],
)
def test_a_stray_word_is_reported_as_that_cell(parcels, text, suggestion):
    row = diagnose(with_cells(parcels, 128.4, 186.8, kg=text), "cost").rows.loc[ROW]
    assert list(row[["kind", "suspect_column", "suggestion"]]) == ["left out", "kg", suggestion]
    assert text in row["reason"]


@pytest.mark.parametrize("typo", ["Suoth", "Soutth", "Sout", "Siuth", "So-uth", "Sorth"])
def test_a_misspelt_category(parcels, typo):
    result = diagnose(with_cells(parcels, 128.4, 186.8, depot=typo), "cost")
    assert list(result.rows.loc[ROW, ["outlier", "suggestion"]]) == [True, "South"]
    assert len(result.design.terms["depot"]) == 2


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("East", "West"),
        ("Line 1", "Line 7"),
        ("Plan A", "Plan B"),
        ("PlanA", "PlanB"),
        ("Type II", "Type III"),
        ("AAA", "AA"),
        ("Northeast", "Northwest"),
        ("employed", "unemployed"),
        ("Jun", "Jul"),
    ],
)
def test_a_rare_category_is_not_misspelt_even_if_it_behaves_like_its_neighbour(
    parcels, common, rare
):
    frame = with_cells(parcels[parcels["depot"] != "East"], 128.4, 186.8, depot=rare)
    frame["depot"] = frame["depot"].replace("South", common)
    assert not diagnose(frame, "cost").rows["outlier"].any()


def test_a_lookalike_category_with_its_own_effect_is_genuine(parcels):
    result = diagnose(with_cells(parcels, 128.4, 186.8, depot="Louth", cost=400.0), "cost")
    assert not result.rows["outlier"].any()
    assert result.rows.loc[ROW, "fitted"] == pytest.approx(400, abs=0.01)


def test_a_lookalike_among_many_rare_names_is_genuine(parcels):
    frame = with_cells(parcels, 128.4, 186.8, depot="Louth")
    frame.loc[[0, 1, 4], "depot"] = ["Kerry", "Mayo", "Sligo"]
    assert not diagnose(frame, "cost").rows["outlier"].any()


def test_a_misspelling_in_a_column_that_is_otherwise_constant(parcels):
    parcels["country"] = ["Frnace"] + ["France"] * 119
    parcels.loc[5, "cost"] *= 10
    assert diagnose(parcels, "cost").rows["suggestion"].dropna().index.tolist() == [0, 5]
    with pytest.raises(InputError, match="“country” has the same value on every row, apart from"):
        diagnose(parcels, "cost", ["country"])


def test_a_family_of_similar_codes_is_genuine(parcels):
    parcels["engine"] = ["ohc"] * 100 + ["dohc"] * 10 + ["ohcv"] * 9 + ["ohcf"]
    assert not diagnose(parcels, "cost").rows["outlier"].any()


def test_a_shifted_group_is_not_mistaken_for_a_unit_that_mimics_the_shift():
    rng = np.random.default_rng(0)
    x = rng.uniform(5, 15, 5_000)
    frame = pd.DataFrame({"x": x, "y": x + rng.normal(size=5_000) + 40 * (rng.random(5_000) < 0.2)})
    assert diagnose(frame, "y", kernel="linear").suggested() == ()


def test_generated_tables():
    measured = scores(range(40))
    assert measured["faulty rows flagged"] >= 0.995
    assert measured["identifiable faults given the right value"] >= 0.9
    assert measured["suggestions that are wrong"] <= 0.03
    assert measured["tables with a sound row flagged"] <= 0.1


def test_errors_of_no_known_kind_seldom_get_a_suggestion():
    tables = (faulty_table(seed, kinds=("unknown",)) for seed in range(25))
    found = pd.DataFrame(outcome for table in tables for outcome in outcomes(table))
    assert found["suggested"].mean() <= 0.03


@pytest.fixture
def invoices():
    hours = np.random.default_rng(0).integers(2, 60, 50).astype(float)
    return pd.DataFrame({"hours": hours, "net": 85 * hours, "gross": 102 * hours})


def test_a_row_that_the_fit_would_bend_to_is_checked_without_it(invoices):
    invoices.loc[ROW, ["net", "gross"]] = invoices.loc[ROW, ["gross", "net"]].to_numpy()
    diagnosis = diagnose(invoices, "gross")
    assert list(diagnosis.rows.index[diagnosis.rows["outlier"]]) == [ROW]
    assert "net and gross have been swapped" in diagnosis.rows.at[ROW, "reason"]


def test_columns_that_move_together_exactly_are_pointed_out(invoices):
    invoices["gross"] += np.resize([1, -2, 3, -1, 0], len(invoices))
    assert any("hours and net cannot be told" in note for note in diagnose(invoices, "gross").notes)


def test_a_row_that_is_merely_unlike_the_others_is_not_flagged(invoices, parcels):
    invoices.loc[ROW, ["net", "gross"]] *= 0.87  # a discount
    parcels.loc[ROW, "depot"] = "Overseas"
    for rows in (diagnose(invoices, "gross").rows, diagnose(parcels, "cost").rows):
        assert not rows["outlier"].any()
        assert "cannot check" in rows.at[ROW, "reason"]


@pytest.mark.parametrize("name", ["Sqft", "floor (sq ft)", "size_ft2"])
def test_square_metres_among_square_feet_are_not_taken_for_a_power_of_ten(parcels, name):
    houses = parcels.assign(kg=(10 * parcels["kg"]).round())
    right = houses.at[ROW, "kg"]
    houses.loc[ROW, "kg"] = round(right / 10.764)
    rows = diagnose(houses.rename(columns={"kg": name}), "cost").rows
    assert rows.at[ROW, "suggestion"] == pytest.approx(right, abs=6)


def test_no_value_is_estimated_for_a_feature_that_has_no_effect(parcels):
    parcels["built"] = np.random.default_rng(0).integers(1920, 2020, len(parcels))
    parcels.loc[ROW, "built"] = -999
    reason = diagnose(parcels, "cost").rows.at[ROW, "reason"]
    assert reason == "built is -999, a placeholder for a missing value"


def test_units_that_no_name_hints_at_are_not_offered_as_guesses(parcels):
    frame = parcels.set_axis(["group", "a", "b", "y"], axis="columns")
    for factor in (1.6, 2.2, 2.5, 3.3):
        rows = diagnose(
            frame.assign(y=frame.y.mask(frame.index == ROW, factor * frame.y)), "y"
        ).rows
        reason = rows.at[ROW, "reason"]
        assert "instead of" not in reason or not ("Perhaps" in reason or "Several" in reason)


@pytest.mark.parametrize("seed", [14, 77])
def test_a_far_row_that_fits_is_not_flagged_because_a_swap_would_fit_too(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.lognormal(0, 1.5, (15, 2)).round(2))
    frame["y"] = (frame.sum(axis=1) + rng.normal(0, 0.3, 15)).round(2)
    assert not diagnose(frame, "y", kernel="linear").rows["outlier"].any()


def test_a_capped_value_that_sound_rows_share_is_not_called_a_slip():
    rng = np.random.default_rng(0)
    size = rng.uniform(200, 310, 2_000).round(1)
    size[:2] = 211.1
    value = np.minimum(7e4 + 4_400 * (size - 200) + rng.normal(0, 8e3, 2_000), 500_001).round()
    value[:2] = 500_001  # 4.184 times a value that would fit, as if it were in kilojoules
    rows = diagnose(pd.DataFrame({"size": size, "value": value}), "value").rows
    assert rows["outlier"][:2].all()
    assert rows["suggestion"].isna().all()
