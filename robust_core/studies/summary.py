"""A run's results averaged over the repeats, laid out as the papers' tables are."""

import numpy as np
import pandas as pd

from robust_core.exports.csv_files import inert
from robust_core.studies.running import Run
from robust_core.studies.study import Figures

GAP_ROWS = {"CvxBndL2": "Gap(Cvx2)", "CvxBndL1": "Gap(Cvx1)"}
_RELATIVE = "Ratio"


def averages(results: pd.DataFrame, score: str = "rmse") -> pd.DataFrame:
    """The score's `mean`, `std` and `sem`, by condition and method, wherever it was recorded."""
    scored = results.reindex(columns=["condition", "method", score]).dropna()
    return scored.groupby(["condition", "method"], sort=False)[score].agg(["mean", "std", "sem"])


def summary_table(run: Run) -> pd.DataFrame:
    """Cells such as "0.521 (0.012)". The methods run down, or across a grid of conditions."""
    study, results = run.study, run.results()
    gaps = _measured(results, "gap").filter(list(GAP_ROWS), axis="index").rename(GAP_ROWS)
    errors = pd.concat([_measured(results, "rmse").reindex(list(study.methods)), gaps])
    if study.axis:
        return errors.T.filter(list(study.conditions), axis="index").fillna("")
    parts = {
        "Ours" if study.published else "Error": errors,
        "Published": published_table(study.published),
        _RELATIVE: _measured(results, "relative_rmse"),
    }
    columns = {
        (condition, title): part[condition]
        for condition in study.conditions
        for title, part in parts.items()
        if condition in part
    }
    return pd.DataFrame(columns, index=errors.index).fillna("")


def legend(run: Run) -> str:
    """How to read `summary_table`."""
    recorded = run.results().columns
    sentences = {
        "rmse": f"{run.study.measure}: the mean over the repeats, and in brackets their SD.",
        "relative_rmse": f"{_RELATIVE} is the error over that of least squares on the "
        "uncontaminated rows.",
        "gap": "The gap rows give (R3 − R1) / R3: the most by which CvxBnd can miss its optimum.",
    }
    return " ".join(sentence for score, sentence in sentences.items() if score in recorded)


def results_csv(run: Run) -> bytes:
    """One row per fit. File names are made safe to open in a spreadsheet."""
    results = run.results()
    texts = {name: inert(cells) for name, cells in results.select_dtypes("str").items()}
    return results.assign(**texts).to_csv(index=False).encode(errors="replace")


def published_table(figures: Figures) -> pd.DataFrame:
    """With the digits that the paper prints."""
    return _by_method({place: f"{mean:g} ({sd:g})" for place, (mean, sd) in figures.items()})


def _measured(results: pd.DataFrame, score: str) -> pd.DataFrame:
    found = averages(results, score).itertuples()
    return _by_method({row.Index: _cell(row.mean, row.std) for row in found})


def _by_method(cells: dict[tuple[str, str], str]) -> pd.DataFrame:
    """A row for each method and a column for each condition."""
    columns: dict[str, dict[str, str]] = {}
    for (condition, method), text in cells.items():
        columns.setdefault(condition, {})[method] = text
    return pd.DataFrame(columns)


def _cell(mean: float, sd: float) -> str:
    style = ".3f" if 0.01 <= mean < 10 else ",.0f" if 100 <= mean < 1e9 else ".3g"
    return f"{mean:{style}}" + ("" if np.isnan(sd) else f" ({sd:{style}})")
