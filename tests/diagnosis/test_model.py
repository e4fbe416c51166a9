"""What `diagnose` finds by itself, against the truth of generated tables and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from benchmarks.repairs import faulty_table
from benchmarks.table_families import KINDS, SLOPE
from robust_core import InputError, diagnose
from robust_core.columns.blanks import filled


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def flagged(result):
    return np.flatnonzero(result.rows["outlier"]).tolist()


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_table_is_recognised_and_its_choices_repeat(name):
    kind = KINDS[name]
    table = kind.table(400, 2)
    result = diagnose(table, "y", exposure=kind.exposure)
    effect = result.effects().loc["x"]
    assert result.family == kind.family
    assert abs(effect["estimate"] - SLOPE) < 3 * effect["std_error"]
    assert flagged(result) == []
    again = diagnose(table, "y", **result.choices._asdict())
    np.testing.assert_allclose(again.rows["fitted"], result.rows["fitted"], atol=1e-6)


@pytest.mark.parametrize("name", KINDS)
def test_a_gross_error_is_flagged_in_every_kind_of_table(name):
    table = KINDS[name].table(400, 1).astype({"y": float})
    table.loc[7, "y"] = -999
    assert flagged(diagnose(table, "y", exposure=KINDS[name].exposure)) == [7]


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("floor", 0, np.inf), ("proportion", 0, 1), ("Poisson", 0, np.inf), ("binary", 0, 1)],
)
def test_fits_and_intervals_stay_within_what_is_possible(name, low, high):
    result = diagnose(KINDS[name].table(200, 0), "y")
    for x in (-8, 0, 8):
        value, confidence, prediction, _ = result.predict({"x": x, "z": 0})
        assert low <= min(value, *confidence, *prediction)
        assert max(value, *confidence, *prediction) <= high


@pytest.mark.parametrize(
    ("name", "family"), [("exposure", sm.families.Poisson()), ("binary", sm.families.Binomial())]
)
def test_clean_counts_and_outcomes_agree_with_maximum_likelihood(name, family):
    table = KINDS[name].table(1_000, 0)
    theirs = smf.glm("y ~ x + z", table, family=family, exposure=table.get("hours")).fit()
    ours = diagnose(table, "y", kernel="linear", exposure=KINDS[name].exposure).effects()
    for term in "xz":
        estimate, error, classical = ours.loc[term, ["estimate", "std_error", "classical"]]
        assert estimate == pytest.approx(theirs.params[term], abs=theirs.bse[term] / 2)
        assert classical == pytest.approx(theirs.params[term], abs=theirs.bse[term] / 5)
        assert error == pytest.approx(theirs.bse[term], rel=0.15)


def test_a_count_that_is_mostly_0_or_1_is_no_binary_outcome(rng):
    x = rng.normal(size=500)
    result = diagnose(pd.DataFrame({"x": x, "y": rng.poisson(np.exp(x / 2 - 1))}), "y")
    assert (result.family, flagged(result)) == ("count", [])


def test_words_for_an_outcome_give_an_odds_ratio():
    table = KINDS["binary"].table(400, 0)
    effect = diagnose(table.assign(y=table["y"].map({0: "No", 1: "Yes"})), "y").effects().loc["x"]
    assert effect["ratio"] == pytest.approx(np.exp(effect["estimate"]))
    assert f"the odds that y is “Yes” are multiplied by {effect['ratio']:.2f}" in effect["sentence"]


def test_a_feature_of_the_group_has_a_mixed_models_standard_error(rng):
    shop = np.arange(600) // 15
    size, own = rng.normal(size=(2, 40))[:, shop]
    table = pd.DataFrame({"shop": 700 + shop, "x": size, "y": size + own + rng.normal(0, 0.5, 600)})
    theirs = smf.mixedlm("y ~ x", table, groups=table["shop"]).fit()
    result = diagnose(table, "y", kernel="linear")
    estimate, error = result.effects().loc["x", ["estimate", "std_error"]]
    assert result.groups == ("shop",)
    assert estimate == pytest.approx(theirs.params["x"], abs=0.01)
    assert error == pytest.approx(theirs.bse["x"], rel=0.2)


def test_thousands_of_levels_are_used(rng):
    shop, x = np.arange(20_000) % 5_000, rng.normal(size=20_000)
    y = x + 10 * rng.normal(size=5_000)[shop] + rng.normal(size=20_000)
    y[123] += 15  # ordinary for the table, but not for its shop
    result = diagnose(pd.DataFrame({"shop": [f"S{n}" for n in shop], "x": x, "y": y}), "y")
    assert flagged(result) == [123]


def test_a_difference_on_a_log_scale_is_a_percentage(rng):
    district = np.resize(["Centre", "Centre", "Harbour"], 300)
    area = rng.lognormal(4, 0.7, 300)
    price = 3e3 * area * np.where(district == "Harbour", 0.85, 1) * rng.lognormal(0, 0.02, 300)
    table = pd.DataFrame({"district": district, "area": area, "price": price})
    result = diagnose(table, "price")
    assert result.log == ("price", "area")
    assert result.effects().loc["district = Harbour", "ratio"] == pytest.approx(0.85, abs=0.006)
    assert "“Harbour” in place of “Centre”, price is 1" in result.effects()["sentence"].iloc[1]
    assert diagnose(table, "price", log=[]).log == ()


@pytest.mark.parametrize(
    "extra", [lambda x: 3 * x, lambda x: 40 * (x > 6), lambda x: 12 * np.sin(x / 1.5)]
)
def test_what_one_category_adds_is_an_interaction_and_no_error(rng, extra):
    x, member = rng.uniform(0, 10, 500), rng.random(500) < 0.25
    y = 2 * x + member * extra(x) + rng.normal(size=500)
    table = pd.DataFrame({"x": x, "member": np.where(member, "yes", "no"), "y": y})
    result = diagnose(table, "y")
    assert [set(pair) for pair in result.interactions] == [{"x", "member"}]
    assert len(flagged(result)) <= 1
    assert diagnose(table, "y", kernel="linear").interactions == ()


def test_weekends_are_a_season_unless_seasons_are_turned_off():
    table = KINDS["daily series"].table(400, 0)
    assert "a weekly pattern" in diagnose(table, "y").description
    assert "weekly" not in diagnose(table, "y", seasons=False).description


def test_an_uneven_spread_can_be_turned_off():
    table = KINDS["growing spread"].table(400, 0)
    assert "spread of the noise grows with z" in " ".join(diagnose(table, "y").notes)
    assert "spread" not in " ".join(diagnose(table, "y", spread=False).notes)


def test_a_wide_table_with_blanks_everywhere_is_judged_whole(rng):
    X = rng.normal(size=(2_000, 30))
    y = X.sum(axis=1) + rng.normal(0, 0.5, 2_000) + 25 * (np.arange(2_000) < 5)
    table = pd.DataFrame(X).add_prefix("x").mask(rng.random(X.shape) < 0.1).assign(y=y)
    assert flagged(diagnose(table, "y")) == [0, 1, 2, 3, 4]


def test_a_blank_gets_its_conditional_mean_and_variance(rng):
    X = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 20_000)
    X[0] = 1, np.nan
    values, unknown = filled(X)
    assert (values[0, 1], unknown[0, 1]) == pytest.approx((0.8, 0.36), abs=0.03)


def test_an_exact_relation_is_reported_with_the_rows_that_break_it(rng):
    table = pd.DataFrame(rng.integers(5, 40, (200, 2)), columns=["school", "work"])
    table["age"] = table["school"] + table["work"] + 6 + 4 * (table.index == 43)
    result = diagnose(table, "age")
    assert flagged(result) == [43]
    assert "An exact relation holds in all but 1 row: age = school + work + 6." in result.notes


def test_a_useless_model_says_so(rng):
    result = diagnose(pd.DataFrame(rng.normal(size=(200, 3)), columns=list("xzy")), "y")
    assert result.held_out_r_squared < 0.05
    assert "hardly predict y" in result.verdict


def test_a_size_that_contradicts_the_others_is_flagged_whatever_the_response(rng):
    length = rng.uniform(4, 9, 400)
    width, depth = length * rng.normal(1, 0.005, (2, 400))
    table = pd.DataFrame({"length": length, "width": width, "depth": depth})
    table["price"] = 100 * length + rng.normal(0, 60, 400)
    table.loc[table["length"].idxmin(), "width"] = 8.7
    rows = diagnose(table, "price").rows
    assert rows.loc[rows["outlier"], "suspect_column"].to_dict() == {length.argmin(): "width"}


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"family": "gamma"}, "The family must be auto, continuous"),
        ({"family": "binary"}, "needs 0 or 1"),
        ({"exposure": "x", "family": "continuous"}, "exposure goes with counts"),
        ({"interactions": [("x", "x")]}, "pair of different columns"),
        ({"groups": ["shop"]}, "no column “shop”"),
    ],
)
def test_choices_that_cannot_hold_are_refused(choices, message):
    with pytest.raises(InputError, match=message):
        diagnose(KINDS["continuous"].table(100, 0), "y", **choices)


def test_an_identity_that_one_category_is_exempt_from_flags_none_of_it(rng):
    own, joint = rng.lognormal(10, 0.4, 200).round(), np.arange(200) < 40
    total = own + joint * rng.lognormal(10, 0.4, 200).round() + 5_000 * (np.arange(200) == 99)
    table = pd.DataFrame({"own": own, "joint": np.where(joint, "yes", "no"), "total": total})
    assert set(flagged(diagnose(table, "total"))) <= {99}


@pytest.mark.parametrize("seed", [1219, 1273])
def test_large_group_effects_do_not_hide_wrong_features(seed):
    table = faulty_table(seed)
    result = diagnose(table.frame, "cost")
    assert result.groups == ("site",)
    assert flagged(result) == sorted(fault.row for fault in table.faults)
