"""The HTML report: one file, with its charts and their script inside it."""

from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from robust_core.diagnosis import Diagnosis
from robust_core.diagnosis.listing import list_rows
from robust_core.exports.contents import change_log
from robust_core.exports.readable import readable_coefficients, readable_fitted
from robust_core.exports.summary import count_rows, fitted_shape, still_flagged
from robust_core.figures import theme
from robust_core.figures.diagnosis_fit import fit_figure
from robust_core.figures.diagnosis_residuals import outlier_map, qq_figure, residuals_figure
from robust_core.wording import shown

MOST_ROWS = 300  # in each of the report's tables; the CSV files have them all


class Chart(NamedTuple):
    """A figure, with the words above and below it."""

    title: str
    caption: str
    figure: go.Figure


def html_report(diagnosis: Diagnosis) -> bytes:
    """A report for a colleague. It opens in any browser and asks nothing of the network."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"cell": _cell, "beside": readable_fitted, "count": "{:,}".format}
    template = environment.from_string(
        files(__package__).joinpath("report.html").read_text("utf-8")
    )
    return template.render(
        diagnosis=diagnosis,
        counts=count_rows(diagnosis),
        still_flagged=still_flagged(diagnosis),
        shape=fitted_shape(diagnosis),
        charts=_charts(diagnosis),
        listing=list_rows(diagnosis, MOST_ROWS),
        coefficients=readable_coefficients(diagnosis),
        changes=change_log(diagnosis),
        reading=[f"{note.fact}." for note in diagnosis.table.notes],
        most_rows=MOST_ROWS,
        theme=theme,
        plotly=get_plotlyjs(),
    ).encode(errors="replace")


def _charts(diagnosis: Diagnosis) -> list[Chart]:
    others = " The other features' effects are taken out." * (len(diagnosis.features) > 1)
    return [
        Chart(
            "The fit",
            f"Crosses are flagged rows. They pull least squares, but not the robust fit.{others}",
            fit_figure(diagnosis),
        ),
        Chart(
            "Outlier map",
            "Height is how far a row misses the fit; further right, its features are more unusual.",
            outlier_map(diagnosis),
        ),
        Chart(
            "Residuals",
            "If the model suits the data, the grey rows form a level band of even width.",
            residuals_figure(diagnosis),
        ),
        Chart(
            "Against Gaussian noise",
            "Ordinary noise follows the line. Errors leave it abruptly, heavy tails gradually.",
            qq_figure(diagnosis),
        ),
    ]


def _cell(value: Any) -> str:
    return "" if pd.isna(value) else shown(value)
