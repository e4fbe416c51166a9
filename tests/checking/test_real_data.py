"""Published tables, which may not be shipped."""

import numpy as np
import pytest

from benchmarks.checking import checker
from benchmarks.yardstick import realtables
from robust_core import check, read_table


@pytest.fixture
def job(shared):
    return lambda name: check(read_table(shared / "data" / "jobs" / f"{name}.csv.gz"))


def test_impossible_stones(job):
    result = job("diamonds")
    frame, rows = result.table.frame, result.rows
    zeros = np.flatnonzero((frame[["x", "y", "z"]] == 0).any(axis=1))
    others = [14635, 20694, 21654, 24067, 48410, 49189, 49905]
    assert rows["outlier"][[*zeros, *others]].all()
    assert all(frame.at[row, rows.at[row, "suspect_column"]] == 0 for row in zeros)
    assert rows["suspect_column"][others].isin(["y", "z"]).all()
    assert rows["outlier"].mean() < 0.01


def test_percentages_over_100(job):
    rows = job("college").rows
    assert rows.loc[rows["outlier"], "suspect_column"][[95, 582]].tolist() == ["Grad.Rate", "PhD"]


def test_an_identity_and_the_row_that_breaks_it(job):
    result = job("cps1985")
    assert result.findings == ["age = education + experience + 6 holds in all but 1 row."]
    assert result.rows.at[443, "outlier"]


@pytest.mark.parametrize(
    "name", ["affairs", "mammals", "dnase", "sacramento", "default01", "quine"]
)
def test_sound_tables_are_quiet(job, name):
    result = job(name)
    assert result.rows["outlier"].sum() <= max(2, 0.02 * len(result.rows))
    assert result.suggested() == ()


def test_the_yardstick(shared):
    tables = realtables.tables(shared / "realtables" / "tables")
    found = realtables.summary([realtables.score(checker, *table) for table in tables])
    assert found["average_precision"] >= 0.86
    assert found["f1"] >= 0.76
    assert found["noisy_tables"] <= 3 / 97
    assert found["mended"] >= 0.35
    assert found["suggestions_right"] >= 0.95
