import json

import pandas as pd
import pytest

from robust_core import RobustRegressor


@pytest.fixture
def classic(shared):
    """The documented facts about a textbook table, its rows' numbers and its default fit."""
    folder = shared / "data" / "classic"

    def load(name):
        facts = json.loads((folder / "reference.json").read_text())[name]
        frame = pd.read_csv(folder / facts["file"])[
            [facts["response"], *facts["features"]]
        ].dropna()
        model = RobustRegressor().fit(frame[facts["features"]], frame[facts["response"]])
        return facts, frame.index, model

    return load


@pytest.mark.parametrize("name", ["starsCYG", "hbk", "wood", "telef", "hills", "Animals2", "Davis"])
def test_documented_outliers_are_flagged_and_hardly_any_other_row(classic, name):
    facts, rows, model = classic(name)
    flagged, documented = set(rows[model.outliers_]), set(facts["documented_outliers"])
    assert documented <= flagged
    assert len(flagged - documented) <= 1


@pytest.mark.parametrize("name", ["stackloss", "Duncan"])
def test_mild_outliers_are_at_least_doubtful(classic, name):
    facts, rows, model = classic(name)
    expected = set(facts["documented_outliers"]) & set(facts["lmrob_outliers"])
    assert expected <= set(rows[model.outliers_ | model.doubtful_])


@pytest.mark.parametrize("name", ["hbk", "Duncan"])
def test_good_leverage_rows_are_remote_and_kept(classic, name):
    facts, _, model = classic(name)
    assert model.remote_[facts["good_leverage"]].all()
    assert (model.eta_[facts["good_leverage"]] == 1).all()


def test_good_leverage_rows_do_not_mask_the_bad_ones(classic):
    facts, _, model = classic("hbk")
    assert model.remote_[facts["documented_outliers"]].all()
