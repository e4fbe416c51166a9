"""The HTML report: one file, with its charts and their script inside it."""

from typing import Any, NamedTuple

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from robust_core.audit.result import Audit
from robust_core.checking import Check
from robust_core.checking.listing import list_suspects
from robust_core.checking.pictures import picture_of
from robust_core.diagnosis import Diagnosis
from robust_core.diagnosis.listing import list_rows
from robust_core.exports.contents import change_log
from robust_core.exports.readable import (
    readable_choices,
    readable_coefficients,
    readable_fitted,
    row_groups,
)
from robust_core.exports.summary import count_rows, still_flagged
from robust_core.figures import captions, theme
from robust_core.figures.check_cell import cell_figure
from robust_core.figures.check_map import map_caption, map_figure
from robust_core.figures.diagnosis_fit import fit_figure
from robust_core.figures.diagnosis_residuals import outlier_map, qq_figure, residuals_figure
from robust_core.figures.effects import effects_figure, importance_figure
from robust_core.wording import counted, rows_named, shown

MOST_ROWS = 300  # in each of the report's tables; the CSV files have them all
_MOST_PICTURES = 6
_CHOICE_LABELS = {"log": "On a log scale", "spread": "Noise"}


class Chart(NamedTuple):
    """A figure, with the words above and below it."""

    title: str
    caption: str
    figure: go.Figure


def html_report(audit: Audit) -> bytes:
    """A report for a colleague. It opens in any browser and asks nothing of the network."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"cell": _cell, "beside": readable_fitted, "count": "{:,}".format}
    if isinstance(audit, Check):
        template, own = "check.html", _of_check(audit)
    else:
        assert isinstance(audit, Diagnosis)
        template, own = "diagnosis.html", _of_diagnosis(audit)
    page = environment.get_template(template).render(
        audit=audit,
        counts=count_rows(audit),
        still_flagged=still_flagged(audit),
        changes=change_log(audit),
        reading=[f"{note.fact}." for note in audit.table.notes],
        most_rows=MOST_ROWS,
        theme=theme,
        plotly=get_plotlyjs(),
        **own,
    )
    return page.encode(errors="replace")


def _of_check(check: Check) -> dict[str, Any]:
    charts = [Chart("Map of the table", map_caption(check), map_figure(check))]
    for finding, _ in check.to_review[:_MOST_PICTURES]:
        if picture := picture_of(check, finding):
            title = f"{check.row_names.iat[finding.position]}: {check.columns[finding.column]}"
            charts.append(Chart(title, picture.caption, cell_figure(picture)))
    return {
        "title": "check",
        "eyebrow": "Check of every column",
        "subtitle": f"{counted(len(check.rows))}, {counted(len(check.columns), 'column')}",
        "findings": check.findings,
        "suspects": list_suspects(check, check.to_review[:MOST_ROWS]),
        "all_charts": charts,
    }


def _of_diagnosis(diagnosis: Diagnosis) -> dict[str, Any]:
    effects, file_rows = diagnosis.effects(), diagnosis.table.file_rows
    charts, effect_charts = _charts(diagnosis), _effect_charts(diagnosis, effects)
    return {
        "title": f"diagnosis of {diagnosis.response}",
        "eyebrow": "Robust regression report",
        "subtitle": diagnosis.design.formula,
        "findings": [diagnosis.description, *diagnosis.findings],
        "choices": {
            _CHOICE_LABELS.get(name, name.capitalize()): said
            for name, said in readable_choices(diagnosis).items()
        },
        "groups": [
            f"{rows_named(file_rows[group.positions]).capitalize()}. {group.reason}."
            for group in row_groups(diagnosis)
        ],
        "effects": list(effects["sentence"]),
        "effect_charts": effect_charts,
        "charts": charts,
        "all_charts": charts + effect_charts,
        "listing": list_rows(diagnosis, MOST_ROWS),
        "coefficients": readable_coefficients(diagnosis),
        "coefficients_caption": captions.coefficients_caption(diagnosis),
    }


def _charts(diagnosis: Diagnosis) -> list[Chart]:
    remark = captions.residual_remark(diagnosis)
    return [
        Chart("The fit", captions.fit_caption(diagnosis), fit_figure(diagnosis)),
        Chart(
            "Outlier map",
            "Height is how far a row misses the fit; further right, its features are more unusual.",
            outlier_map(diagnosis),
        ),
        Chart(
            "Residuals",
            f"If the model suits the data, the grey rows form a level band of even width. {remark}",
            residuals_figure(diagnosis),
        ),
        Chart(
            "Against Gaussian noise",
            "Ordinary noise follows the line. Errors leave it abruptly, heavy tails gradually.",
            qq_figure(diagnosis),
        ),
    ]


def _effect_charts(diagnosis: Diagnosis, effects: pd.DataFrame) -> list[Chart]:
    if effects.empty:
        return []
    caption = captions.effects_caption(diagnosis)
    charts = [Chart("Size of the effects", caption, effects_figure(diagnosis, effects))]
    if effects["feature"].nunique() > 1:
        charts.append(Chart("What matters most", captions.IMPORTANCE, importance_figure(effects)))
    return charts


def _cell(value: Any) -> str:
    return "" if pd.isna(value) else shown(value)
