"""What shows across rows: repeats, units, relations and rules; and what merely looks like them."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.shipments import shipments
from robust_core import InputError, Rule, check


@pytest.fixture
def frame():
    return shipments(200, seed=1)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def flagged(result):
    return result.rows.index[result.rows["outlier"]].tolist()


def test_a_file_that_holds_itself_twice(rng):
    once = pd.DataFrame({"x": rng.normal(50, 9, 80).round(1), "y": rng.integers(1, 9, 80)})
    assert len(flagged(check(pd.concat([once, once])))) == 80


@pytest.mark.parametrize("keyed", [True, False])
def test_rows_pasted_twice_are_flagged_and_accepting_drops_them(frame, keyed):
    frame = frame if keyed else frame.drop(columns="order_no")
    doubled = pd.concat([frame, frame[50:60]], ignore_index=True)
    result = check(doubled)
    assert flagged(result) == list(range(200, 210))
    assert result.rows.at[200, "reason"] == "It repeats row 51 in every cell"
    assert check(doubled, decisions=result.suggested()).cleaned().equals(frame)


def test_rows_that_match_by_chance_are_not_copies(rng):
    survey = pd.DataFrame(rng.integers(1, 6, (400, 5)))
    assert survey.duplicated().sum() > 10
    assert not flagged(check(survey))


def test_the_repeated_id_that_is_out_of_order_is_the_wrong_one(frame):
    frame.loc[10, "order_no"] = frame.at[150, "order_no"]
    assert flagged(check(frame)) == [10]


def test_a_customer_may_order_twice(frame):
    frame["customer_id"] = np.append(np.arange(500, 698), [500, 510])
    assert not flagged(check(frame))


@pytest.mark.parametrize("share", [0.02, 0.3])
@pytest.mark.parametrize(
    ("column", "code"), [("weight_kg", -999), ("crates", 9999), ("ordered", pd.Timestamp("1900"))]
)
def test_a_placeholder_does_not_vouch_for_itself(frame, rng, column, code, share):
    rows = np.sort(rng.choice(200, int(200 * share), replace=False)).tolist()
    frame.loc[rows, column] = code
    result = check(frame)
    assert flagged(result) == rows
    assert {(each.column, each.value) for each in result.suggested()} == {(column, None)}


@pytest.mark.parametrize("share", [0.03, 0.6])
def test_zeros_beside_small_values_are_a_floor(rng, share):
    balance = rng.gamma(2, 400, 1_000).round(2) * (rng.random(1_000) > share)
    assert not flagged(check(pd.DataFrame({"balance": balance})))


def test_nights_and_constants_of_a_subject_are_not_stuck(rng):
    hour = np.arange(480) % 24
    sun = (np.sin((hour - 6) * np.pi / 12).clip(0) * rng.uniform(600, 900, 480)).round(1)
    height = np.repeat(rng.normal(170, 9, 20).round(1), 24)
    assert not any(
        "stuck" in each for each in check(pd.DataFrame({"sun": sun, "cm": height})).findings
    )


def test_a_group_in_another_unit(frame):
    right, porto = frame["weight_kg"].copy(), frame["city"] == "Porto"
    frame.loc[porto, "weight_kg"] *= 1_000
    result = check(frame)
    assert "weight_kg is 1,000 times too large where" in result.findings[0]
    assert result.rows["suggestion"].dropna().to_dict() == pytest.approx(right[porto].to_dict())


def test_a_sorted_column_and_a_large_group_are_in_no_other_unit(rng):
    kind = np.repeat(["mouse", "rat"], [150, 50])
    grams = np.where(kind == "rat", 10, 1) * rng.lognormal(3.2, 0.1, 200)
    frame = pd.DataFrame({"kind": kind, "mass": grams.round(1), "day": np.arange(1, 201)})
    frame["tail"] = (3 * grams**0.33 * rng.lognormal(0, 0.02, 200)).round(2)
    assert not flagged(check(frame))


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        (lambda t: t.a + t.b + 6, "c = a + b + 6"),
        (lambda t: t.a * t.b, "c = a × b"),
        (lambda t: (100 * t.b / t.a).round(1), "c = 100 × b / a"),
        (lambda t: (0.19 * t.a + 2.5 * t.b).round(2), "c = 0.19 × a + 2.5 × b"),
    ],
)
def test_an_exact_relation_is_found_and_enforced_even_for_a_small_miss(rng, formula, said):
    frame = pd.DataFrame({"a": rng.integers(20, 400, 300), "b": rng.integers(30, 90, 300)})
    frame["c"] = formula(frame)
    frame.loc[40, "c"] += 3
    result = check(frame)
    assert result.findings == [f"{said} holds in all but 1 row."]
    assert flagged(result) == [40]


def test_a_part_that_is_nearly_always_zero_belongs_to_the_sum(rng):
    frame = pd.DataFrame({"net": rng.integers(200, 900, 400), "tax": rng.integers(10, 90, 400)})
    frame["fee"] = rng.integers(20, 60, 400) * (rng.random(400) < 0.02)
    result = check(frame.assign(due=frame.sum(axis=1)))
    assert result.findings == ["due = net + tax + fee holds in every row."]


def test_a_tight_fit_is_no_exact_relation(rng):
    a = rng.uniform(20, 400, 300).round(2)
    result = check(pd.DataFrame({"a": a, "b": (2 * a + rng.normal(0, 0.1, 300)).round(2)}))
    assert (result.findings, flagged(result)) == ([], [])


@pytest.mark.parametrize(("name", "centre"), [("graduated", 85), ("share_pct", 60)])
def test_a_percentage_is_known_by_its_ceiling_or_its_name(rng, name, centre):
    values = rng.normal(centre, 15, 2_000).round()
    values = np.append(values[(values <= 100) & (values > 0)][:400], 103)
    assert (
        check(pd.DataFrame({name: values}))
        .rows["reason"]
        .iloc[-1]
        .startswith(f"{name} is 103, but a percentage is at most 100")
    )


def test_an_age_of_101_is_no_percentage(rng):
    ages = np.append(rng.normal(75, 9, 400).round().clip(max=99), 101)
    assert not flagged(check(pd.DataFrame({"age": ages})))


def test_a_level_like_no_other(rng):
    sex = np.append(rng.choice(["female", "male"], 600), "Oslo")
    assert flagged(check(pd.DataFrame({"sex": sex}))) == [600]


@pytest.mark.parametrize(
    ("rule", "broken"),
    [
        (Rule("crates", low=6, high="57"), lambda t: ~t.crates.between(6, 57)),
        ({"column": "Ordered", "high": "2026-10-25"}, lambda t: t.ordered > "2026-10-25"),
        (Rule("product", allowed=["Cheese", "butter"]), lambda t: t["product"] == "yoghurt"),
        (Rule("crates", allowed=range(4, 59)), lambda t: t.crates == 59),
        (Rule("price", at_most="weight_kg"), lambda t: t.price > t.weight_kg),
    ],
)
def test_a_rule_flags_the_rows_that_break_it(frame, rule, broken):
    result = check(frame, rules=[rule])
    assert flagged(result) == frame.index[broken(frame)].tolist() != []
    assert f"is broken in {broken(frame).sum()} row" in result.findings[0]


def test_a_unique_column_keeps_one_row_of_each_value(frame):
    assert (
        len(flagged(check(frame, rules=[Rule("crates", unique=True)])))
        == frame["crates"].duplicated().sum()
        > 0
    )


def test_no_suggestion_breaks_a_rule(frame):
    right = frame.at[3, "freight"]
    frame.loc[3, "freight"] *= 100
    assert check(frame, rules=[Rule("freight", high=right + 1)]).rows.at[3, "suggestion"] == right
    assert check(frame, rules=[Rule("freight", high=right - 1)]).rows.at[3, "suggestion"] is None


def test_a_broken_rule_hides_no_other_wrong_cell(frame):
    frame.loc[3, "total"] *= 100
    cells = check(frame, rules=[Rule("crates", low=frame.at[3, "crates"] + 1)]).cells
    assert set(cells.query("row == 3 and probability > 0.9")["column"]) == {"crates", "total"}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("crates < 60", "A rule is a Rule"),
        ({"column": "crates", "max": 3}, "A rule is a Rule"),
        ({"column": "crates"}, "asks nothing"),
        ({"column": "crates", "low": "__import__('os')"}, "needs a number"),
        ({"column": "crates", "low": 9, "high": 2}, "cannot be at least 9"),
        ({"column": "city", "low": 1}, "holds text"),
        ({"column": "crates", "at_most": "ordered"}, "cannot be compared"),
        ({"column": "crate", "unique": True}, "no column"),
    ],
)
def test_a_bad_rule_is_refused_by_its_cause(frame, rule, message):
    with pytest.raises(InputError, match=message):
        check(frame, rules=[rule])
