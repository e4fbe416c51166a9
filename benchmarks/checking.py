"""`check` on 97 published tables, told nothing; and its speed on large ones.

`yardstick/realtables.py` plants the errors and defines each score; `real_tables.py` says where the
tables are read from. Seed 0 is the one that the peers ran on. Seeds 0 to 2 were used in tuning, and
3 to 7 were not. The unknown kinds of error were not used in tuning either.

The forest recipe is outForest's: 60 trees for each numeric column, on the others, and out-of-bag
residuals. It runs in turn with `check` on each table as published.
"""

import warnings
from collections.abc import Iterable
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits

from benchmarks.real_tables import FOLDER
from benchmarks.timing import seconds
from benchmarks.yardstick import realtables
from robust_core import check

# Each takes the right value, its column, the row's other measurements and a generator.
UNKNOWN_KINDS = {
    "shifted": lambda v, column, row, rng: (
        v + rng.choice([-1, 1]) * rng.uniform(2, 8) * column.std()
    ),
    "scaled": lambda v, column, row, rng: v * rng.uniform(1.3, 7) ** rng.choice([-1, 1]),
    "added": lambda v, column, row, rng: v + rng.choice(column),
    "mirrored": lambda v, column, row, rng: column.min() + column.max() - v,
    "squared": lambda v, column, row, rng: v**2,
}


def checker(table: pd.DataFrame) -> pd.DataFrame:
    names = {"suspicion": "score", "outlier": "flagged", "suspect_column": "column"}
    return check(table).rows.rename(columns=names)


def scores(seeds: Iterable[int], slips: dict = realtables.SLIPS) -> dict[str, float]:
    """The yardstick's figures, and how many of the cells given 0.5 to 0.9 were planted."""
    results, chances, planted = [], [], []
    for name, frame, measured in realtables.tables(FOLDER / "tables"):
        for seed in seeds:
            results.append(realtables.score(checker, name, frame, measured, seed, slips))
            spoilt, faults = realtables.spoil(name, frame, measured, seed, slips)
            cells = check(spoilt).cells.query("0.5 <= probability <= 0.9")
            chances += cells["probability"].tolist()
            planted += (cells["row"].map(faults["column"]) == cells["column"]).tolist()
    totals = pd.DataFrame(results).sum()
    return realtables.summary(results) | {
        "given_a_suggestion": totals["suggested"] / totals["planted"],
        "mean_chance_from_0.5_to_0.9": np.mean(chances),
        "of_those_planted": np.mean(planted),
    }


def forest_residuals(frame: pd.DataFrame) -> pd.DataFrame:
    X = frame.apply(lambda c: c if c.dtype.kind in "iuf" else pd.Series(c.factorize()[0]))
    X, residuals = X.fillna(X.median()).fillna(0), {}
    for name in frame.select_dtypes("number").loc[:, lambda f: f.nunique() > 2]:
        forest = RandomForestRegressor(60, min_samples_leaf=5, max_features=1 / 3, oob_score=True)
        with warnings.catch_warnings(action="ignore"):
            residuals[name] = X[name] - forest.fit(X.drop(columns=name), X[name]).oob_prediction_
    return pd.DataFrame(residuals)


def large_table(rows: int, columns: int) -> pd.DataFrame:
    """Correlated amounts, every other one skewed, and a category; 1% of the rows have a slip."""
    rng = np.random.default_rng(0)
    z = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, columns - 1)) / 2
    z += 0.3 * rng.normal(size=z.shape)
    values = np.where(np.arange(columns - 1) % 2, 50 * np.exp(z / 2), 200 + 20 * z).round(2)
    spoilt = rng.choice(rows, rows // 100, replace=False)
    values[spoilt, rng.integers(columns - 1, size=len(spoilt))] *= rng.choice([10, -1], len(spoilt))
    return pd.DataFrame(values).add_prefix("x").assign(site=rng.choice(list("ABCDE"), rows))


def _everything(frame: pd.DataFrame) -> object:
    result = check(frame)
    return result.verdict, result.rows, result.cells


def _side_by_side() -> dict[str, float]:
    totals = {"check": 0.0, "the forest recipe": 0.0}
    for _, frame, _ in realtables.tables(FOLDER / "tables"):
        for name, work in zip(totals, (_everything, forest_residuals), strict=True):
            start = perf_counter()
            work(frame)
            totals[name] += perf_counter() - start
    return {f"seconds for the 97 tables: {name}": total for name, total in totals.items()}


@threadpool_limits.wrap(1)
def run() -> pd.DataFrame:
    times = _side_by_side()
    for rows, columns in ((100_000, 10), (100_000, 20), (1_000_000, 10), (10_000, 200)):
        frame = large_table(rows, columns)
        times[f"seconds for {rows:,} × {columns}"] = seconds(lambda: _everything(frame), most=1)  # noqa: B023
    figures = {
        "seed 0": scores([0]) | times,
        "seeds 3 to 7": scores(range(3, 8)),
        "unknown kinds": scores([0], UNKNOWN_KINDS),
    }
    return pd.DataFrame(figures).rename_axis("measure").reset_index()
