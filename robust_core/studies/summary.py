"""A run's results averaged over the repeats, laid out as the papers' tables are."""

import numpy as np
import pandas as pd

from robust_core.studies.running import Run
from robust_core.studies.study import Figures

GAP_ROWS = {"CvxBndL2": "Gap(Cvx2)", "CvxBndL1": "Gap(Cvx1)"}
_RELATIVE = "Ratio"


def averages(results: pd.DataFrame, score: str = "rmse") -> pd.DataFrame:
    """The score's `mean`, `std` and `sem`, by condition and method, wherever it was recorded."""
    scored = results.reindex(columns=["condition", "method", score]).dropna()
    return scored.groupby(["condition", "method"], sort=False)[score].agg(["mean", "std", "sem"])


def summary_table(run: Run) -> pd.DataFrame:
    """Cells such as "0.52 (0.01)". Where there is anything to set beside them, methods run down."""
    study, results = run.study, run.results()
    gaps = {(c, GAP_ROWS[m]): each for (c, m), each in _figures(results, "gap").items()}
    ours = figures_table(_figures(results, "rmse") | gaps)
    ours = ours.reindex([*study.methods, *(GAP_ROWS.values() if gaps else ())])
    beside = {"Published": study.published, _RELATIVE: _figures(results, "relative_rmse")}
    parts = {title: figures_table(figures) for title, figures in beside.items() if figures}
    if not (parts or gaps):
        return ours.T.fillna("")
    columns = {
        (condition, title): part[condition]
        for condition in study.conditions
        for title, part in ({"Ours": ours} | parts).items()
        if condition in part
    }
    return pd.DataFrame(columns, index=ours.index).fillna("")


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
    """One row per fit."""
    return run.results().to_csv(index=False).encode()


def figures_table(figures: Figures) -> pd.DataFrame:
    """As text, with a row for each method and a column for each condition."""
    columns: dict[str, dict[str, str]] = {}
    for (condition, method), (mean, sd) in figures.items():
        spread = "" if np.isnan(sd) else f" ({_digits(sd, 2)})"
        columns.setdefault(condition, {})[method] = _digits(mean, 3) + spread
    return pd.DataFrame(columns)


def _figures(results: pd.DataFrame, score: str) -> Figures:
    return {row.Index: (row.mean, row.std) for row in averages(results, score).itertuples()}


def _digits(value: float, digits: int) -> str:
    return f"{value:,.0f}" if 10**digits <= value < 1e9 else f"{value:.{digits}g}"
