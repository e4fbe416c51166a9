"""The guessed roles of columns, on tables built with known roles and on published ones."""

import json

import numpy as np
import pandas as pd
import pytest

from robust_core import read_table
from robust_core.diagnosis import (
    guess_columns,
    guess_groups,
    is_binary,
    unused_columns,
    usable_features,
    usable_responses,
)

ROWS = np.arange(120)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def groups_of(frame, response):
    return guess_groups(frame, response, guess_columns(frame, response).features)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Subject", 308 + ROWS**2 // 700),
        ("zip", 90_000 + ROWS**2 % 97),
        ("zone", np.random.default_rng(0).choice([1, 2, 3, 4], 120, p=[0.5, 0.3, 0.1, 0.1])),
        ("litter", 500 + 3 * (ROWS // 3)),
        ("conc", np.resize([0.1, 0.3, 1, 3, 10], 120)),
        ("minute", 2.5 * (ROWS % 50)),
        ("k", ROWS + 1),
        ("late", np.where(ROWS % 7, "No", "Yes")),
    ],
)
def test_a_measurement_is_the_response_though_something_else_comes_last(parcels, name, values):
    frame = parcels.rename(columns={"cost": "due"}).assign(**{name: values})
    assert guess_columns(frame).response == "due"


@pytest.mark.parametrize(("name", "mean", "least"), [("falls", 0.4, 0), ("rating", 1, 1)])
def test_a_count_or_a_rating_of_few_values_can_be_the_response(parcels, rng, name, mean, least):
    frame = parcels[["kg", "km"]].assign(**{name: least + rng.poisson(mean, 120).clip(0, 3)})
    assert guess_columns(frame).response == name


def test_an_outcome_of_two_levels_is_guessed_before_a_dose_or_where_it_is_called_so(parcels, rng):
    died = rng.choice(["Yes", "No"], 120)
    trial = pd.DataFrame({"died": died, "dose": ROWS % 6 * 10})
    assert guess_columns(trial)[:2] == ("died", ["dose"])
    assert guess_columns(parcels.assign(outcome=died)).response == "outcome"
    assert usable_responses(parcels.assign(died=died, paid=ROWS > 9))[-2:] == ["died", "paid"]


@pytest.mark.parametrize(
    ("cells", "binary"),
    [
        ([0, 1, np.nan], True),
        ([True, False], True),
        (["Yes", "No", None], True),
        (pd.array([True, None, False]), True),
        (pd.Categorical(["a", "b"], categories=["a", "b", "c"]), True),
        ([1, 2], False),
        ([1, 1], False),
        (["a", "b", "c"], False),
        (pd.to_datetime(["2020", "2021"]), False),
    ],
)
def test_is_binary(cells, binary):
    assert is_binary(pd.Series(cells)) is binary


@pytest.mark.parametrize("rows", [40, 300, 20_000])
@pytest.mark.parametrize("wrong", [0, 0.025])
@pytest.mark.parametrize(
    "restate",
    [
        np.log,
        lambda wage: np.log1p(wage).round(2),
        lambda wage: (wage * 0.9137).round(1),
        lambda wage: np.array([float(f"{1 / value:.4g}") for value in wage]),
        lambda wage: np.tanh(wage / 50).astype("float32").astype(float),
    ],
)
def test_a_restatement_is_set_aside_while_other_features_remain(rng, restate, wrong, rows):
    wage = rng.lognormal(3, 0.5, rows).round(2)
    frame = pd.DataFrame({"other": restate(wage), "tenure": rng.gamma(2, size=rows), "wage": wage})
    for name in ("other", "wage"):
        frame.loc[rng.choice(rows, int(wrong * rows), replace=False), name] *= 10
    assert guess_columns(frame, "wage").features == ["tenure"]
    assert guess_columns(frame, "other").features == ["tenure"]
    assert guess_columns(frame[["other", "wage"]], "wage").features == ["other"]


@pytest.mark.parametrize("rows", [15, 60, 3_000])
@pytest.mark.parametrize(
    "relation",
    [
        lambda x, z, noise: 2 * x + 0.05 * noise,
        lambda x, z, noise: np.sqrt(x) + 0.005 * noise,
        lambda x, z, noise: 5 * x + (z > 1.5),
        lambda x, z, noise: x + z,
        lambda x, z, noise: x * (1 + z / 50),
    ],
)
def test_a_tight_relation_is_no_restatement(rng, relation, rows):
    x, z = rng.uniform(1, 300, rows).round(2), rng.uniform(1, 2, rows).round(2)
    frame = pd.DataFrame({"z": z, "x": x, "y": relation(x, z, rng.normal(size=rows)).round(3)})
    assert guess_columns(frame).features == ["z", "x"]


def test_an_exact_count_that_drives_the_response_is_no_restatement(parcels, rng):
    items = rng.integers(1, 60, 120)
    frame = parcels.assign(items=items, cost=(5 * items + rng.normal(0, 0.3, 120)).round(2))
    assert "items" in guess_columns(frame).features


@pytest.mark.parametrize(
    ("name", "code", "group"),
    [
        ("Run", lambda unit: unit % 5 + 1, True),
        ("shop_no", lambda unit: unit * 37 % 101, True),
        ("place", lambda unit: [f"p{n}" for n in unit], True),
        ("litter", lambda unit: 300 + 2 * unit, True),
        ("litter", lambda unit: 1 + unit * 7 % 40, True),
        ("place", lambda unit: [f"p{n % 4}" for n in unit], False),
        ("year", lambda unit: 1980 + unit, False),
        ("patient age", lambda unit: 20 + unit, False),
        ("dose", lambda unit: 1 + unit, False),
        ("distance to school", lambda unit: 5 + unit * 37 % 101, False),
    ],
)
def test_groups_are_told_by_name_or_by_their_values(rng, name, code, group):
    unit = np.arange(240) // 6
    frame = pd.DataFrame({name: code(unit), "y": rng.normal(0, 3, 40)[unit] + rng.normal(size=240)})
    assert guess_columns(frame).features == [name]
    assert groups_of(frame, "y") == [name] * group


@pytest.mark.parametrize("effect", [np.zeros_like, np.sqrt, lambda kg: np.sin(kg / 4)])
def test_a_measurement_that_the_table_is_sorted_by_is_no_group(rng, effect):
    kg = np.sort(rng.integers(1, 60, 600))
    assert groups_of(pd.DataFrame({"kg": kg, "y": effect(kg) + rng.normal(0, 0.2, 600)}), "y") == []


def test_a_long_table_tells_pairs_from_names(rng):
    rows = rng.permutation(60_000)
    frame = pd.DataFrame(
        {
            "ticket": [f"t{n}" for n in rows],
            "couple": [f"c{n // 2}" for n in rows],
            "rare": 1.0 * (rows == 7),
            "y": rng.normal(size=len(rows)),
        }
    )
    assert guess_columns(frame) == ("y", ["couple", "rare"], "ticket")
    assert usable_features(frame) == ["couple", "rare", "y"]
    assert groups_of(frame, "y") == ["couple"]


def test_long_identifiers_do_not_repeat_for_want_of_digits(parcels, rng):
    frame = parcels.assign(id=10**18 + rng.permutation(120))
    assert guess_columns(frame) == ("cost", ["depot", "kg", "km"], "id")


def test_every_column_left_out_is_named_with_its_reason(parcels, rng):
    frame = parcels.assign(
        name=[f"parcel {n}x" for n in ROWS],
        n=ROWS,
        invoice=rng.permutation(120),
        comment=[f"left with the neighbour at number {n % 20} today" for n in ROWS],
        unit="EUR",
        vat=0.2,
        tip=np.where(ROWS < 61, np.nan, rng.random(120)),
        humidity=np.where(ROWS < 55, np.nan, rng.random(120)),
        dollars=(parcels["cost"] * 1.0831).round(2),
        log_km=np.log(parcels["km"]),
    )
    guess = guess_columns(frame, "cost")
    assert guess.features == ["depot", "kg", "km", "humidity"]
    assert unused_columns(frame, *guess) == [
        "“name” labels the rows.",
        "“dollars” is not used: it restates the response.",
        "“log_km” is not used: it repeats a column on another scale.",
        "“tip” is not used: it is mostly blank.",
        "“n” is not used: it counts the rows.",
        "“comment” is not used: it is free text.",
        "“invoice” is not used: it is an identifier.",
        "“unit” and “vat” are not used: they are constant.",
    ]
    assert unused_columns(frame, "cost", list(frame.columns.drop("cost")), None) == []


@pytest.mark.parametrize(
    ("file", "response", "groups"),
    [
        ("data/jobs/sleepstudy.csv.gz", "Reaction", ["Subject"]),
        ("data/jobs/dnase.csv.gz", "density", ["Run"]),
        ("data/jobs/blackmore.csv.gz", "exercise", ["subject"]),
        ("data/jobs/sacramento.csv.gz", "price", ["city", "zip"]),
        ("data/jobs/toothgrowth.csv.gz", "len", []),
        ("data/jobs/ryegrass.csv.gz", "rootl", []),
        ("data/jobs/diamonds.csv.gz", "price", []),
        ("data/jobs/pneumon.csv.gz", "agepn", []),
        ("cases/more/many_levels.csv", "y", ["shop"]),
    ],
)
def test_real_jobs(shared, file, response, groups):
    table = read_table(shared / file)
    guess = guess_columns(table)
    assert guess.response == response
    assert guess_groups(table.frame, response, guess.features) == groups


def test_on_published_tables_measurements_are_responses_and_never_groups(shared):
    folder = shared / "realtables" / "tables"
    index = json.loads((folder / "index.json").read_text())
    right = 0
    for name, measured in index.items():
        table = read_table(next(folder.glob(f"{name}.csv*")))
        response = guess_columns(table).response
        right += response in measured
        assert not guess_groups(table.frame, response, [c for c in measured if c != response])
    assert right >= 0.9 * len(index)
