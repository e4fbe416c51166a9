"""The residual plots of a diagnosis: against leverage, the fit, a bell curve and robustness.

Residuals are in standard deviations, on an axis that is linear near zero and logarithmic beyond,
so that a row 4 off and a row 4,000 off can both be seen.
"""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.special import ndtr, ndtri

from robust_core.arrays import Array, Indices
from robust_core.columns.encodings import Number
from robust_core.diagnosis import Diagnosis
from robust_core.figures import theme
from robust_core.figures.diagnosis_rows import add_framed_rows, add_judged_rows
from robust_core.figures.rows import Markers, thin

_RESIDUAL = "Residual, in standard deviations"
_LINEAR_TO = 4.0
_LABEL_ROOM = 0.18  # of the width, kept clear of rows for the word "Regular"
_MOST_TICKS = 6  # on each side
_MOST_PATHS = 150  # of regular rows
_MOST_PATH_POINTS = 300_000
_GUIDE = {"color": theme.REGULAR, "width": 1, "dash": "dot"}
_NAME_ONLY = "%{text}<extra></extra>"


def outlier_map(diagnosis: Diagnosis, selected: Collection[Hashable] = ()) -> go.Figure:
    """Robust residual against robust leverage (Rousseeuw and van Zomeren, 1990)."""
    assessment = diagnosis.assessment
    figure = theme.new_figure("Leverage: how unusual the row's features are")
    edge = assessment.leverage_cutoff
    leverage = assessment.leverage.clip(min=edge / 1_000)
    _add_rows(figure, diagnosis, leverage, selected)
    _, top = _residual_axis(figure, diagnosis, assessment.studentised)
    ends = np.log10([min(leverage.min(), edge / 3) / 1.2, max(leverage.max(), edge * 3) * 1.2])
    ticks = np.outer(10.0 ** np.arange(-9, 1), [1, 3] if np.ptp(ends) < 2.5 else [1]).ravel()
    ticks = ticks[ticks <= 1]
    ends[0] -= _LABEL_ROOM * np.ptp(ends)
    figure.update_xaxes(type="log", range=ends, tickvals=ticks, ticktext=[f"{t:g}" for t in ticks])
    figure.add_shape(type="line", x0=edge, x1=edge, yref="paper", y0=0, y1=1, line=_GUIDE)
    inner = _squashed(assessment.limits[1])
    for text, x, y in (
        ("Regular", 0, inner),
        ("Good leverage", 1, inner),
        ("Vertical outliers", 0, top),
        ("Bad leverage", 1, top),
    ):
        place = {"xref": "paper", "x": x, "y": y, "yanchor": "top"}
        figure.add_annotation(text=text, showarrow=False, font={"color": theme.REGULAR}, **place)
    return figure


def residuals_figure(diagnosis: Diagnosis, selected: Collection[Hashable] = ()) -> go.Figure:
    """Residuals against the fit. A bend or a funnel here means that the model misses something."""
    assessment, target = diagnosis.assessment, diagnosis.design.target
    figure = theme.new_figure()
    fitted = Number(f"Fitted {target.column}", target.log), target.from_scale(assessment.fitted)
    residuals = Number(_RESIDUAL), _squashed(assessment.studentised)
    add_framed_rows(figure, diagnosis, selected, fitted, residuals, framed="x")
    _residual_axis(figure, diagnosis, assessment.studentised)
    return _names_only(figure)


def qq_figure(diagnosis: Diagnosis, selected: Collection[Hashable] = ()) -> go.Figure:
    """The residuals against those of Gaussian noise, with the line that the trusted rows follow."""
    assessment = diagnosis.assessment
    residuals = assessment.studentised
    ranks = np.argsort(np.argsort(residuals)) + 0.5
    figure = theme.new_figure("Expected from Gaussian noise, in standard deviations")
    # Flagged rows take up ranks, so even perfect noise in the others does not lie on the diagonal.
    below, trusted = (assessment.outlier & (residuals < 0)).sum(), (~assessment.outlier).sum()
    ideal = np.linspace(-1, 1, 50) * ndtri(1 - 0.5 / trusted)
    expected = ndtri((below + trusted * ndtr(ideal)) / len(ranks))
    line = {"color": theme.ROBUST, "width": 2}
    figure.add_scatter(
        x=expected, y=_squashed(ideal), name="Gaussian noise", mode="lines", line=line
    )
    _add_rows(figure, diagnosis, ndtri(ranks / len(ranks)), selected)
    _residual_axis(figure, diagnosis, residuals)
    return figure


def monitoring_figure(diagnosis: Diagnosis, selected: Collection[Hashable] = ()) -> go.Figure:
    """One path for each row. Outliers hidden by least squares move off as the fit turns robust."""
    assessment, names = diagnosis.assessment, diagnosis.design.row_names
    figure = theme.new_figure("Rows the fit may ignore: from least squares to fully robust")
    chosen = names.index.isin(selected)
    marked = assessment.outlier | assessment.doubtful
    drawn = thin(figure, keep=marked | chosen, most=_MOST_PATHS)
    for name, rows, colour, width in (
        ("Regular", drawn & ~marked, theme.faded(theme.REGULAR, 0.35), 1),
        ("Doubtful", assessment.doubtful, theme.DOUBTFUL, 1.5),
        ("Flagged", assessment.outlier, theme.OUTLIER, 1.5),
        ("Selected", chosen, theme.SELECTED, 4),
    ):
        if rows.any():
            line = {"color": colour, "width": width}
            figure.add_trace(_paths(diagnosis, np.flatnonzero(rows)) | {"name": name, "line": line})
    _residual_axis(figure, diagnosis, diagnosis.monitoring.residuals)
    return figure.update_xaxes(tickformat=".0%")


def _paths(diagnosis: Diagnosis, rows: Indices) -> dict[str, Any]:
    """The rows' paths as one line, broken between them. Very many paths get fewer points each."""
    ignored, residuals = diagnosis.monitoring
    points = np.clip(_MOST_PATH_POINTS // len(rows), 2, len(ignored))
    steps = np.linspace(0, len(ignored) - 1, points).round().astype(int)
    x = np.tile(np.append(ignored[steps], np.nan), len(rows))
    y = np.vstack([_squashed(residuals[np.ix_(steps, rows)]), np.full(len(rows), np.nan)]).T.ravel()
    each = np.repeat(np.arange(len(rows)), points + 1)
    markers = Markers(diagnosis.design.row_names.iloc[rows[each]], x, y)
    # Invisible markers let a click or a lasso select a path.
    trace = markers.trace(np.arange(len(x)), "Rows", {"size": 4, "opacity": 0})
    return trace | {"mode": "lines+markers", "hovertemplate": _NAME_ONLY}


def _add_rows(
    figure: go.Figure, diagnosis: Diagnosis, x: Array, selected: Collection[Hashable]
) -> None:
    assessment = diagnosis.assessment
    markers = Markers(diagnosis.design.row_names, x, _squashed(assessment.studentised))
    add_judged_rows(figure, diagnosis, markers, selected)
    _names_only(figure)


def _names_only(figure: go.Figure) -> go.Figure:
    """Hovering would show the squashed residual, which means nothing to the reader."""
    return figure.update_traces(hovertemplate=_NAME_ONLY, selector={"mode": "markers"})


def _squashed(residuals: Array) -> Array:
    return np.arcsinh(residuals / _LINEAR_TO)


def _residual_axis(figure: go.Figure, diagnosis: Diagnosis, residuals: Array) -> Array:
    """Label the axis, draw the limits beyond which rows are flagged, and return its range."""
    limits = diagnosis.assessment.limits
    extremes = np.array(
        [min(residuals.min(), 1.3 * limits[0]), max(residuals.max(), 1.5 * limits[1])]
    )
    ends = _squashed(extremes)
    ends += np.ptp(ends) * np.array([-0.05, 0.1])
    decades = np.log10(np.abs(extremes).max())
    sizes = np.array([2, 5, 10, 20, 50, 100])
    if decades > 2:
        sizes = 10.0 ** np.arange(1, decades + 1, np.ceil(decades / _MOST_TICKS))
    ticks = np.concatenate([-sizes, [0], sizes])
    labels = [f"{tick:,g}".replace("-", "−") for tick in ticks]
    figure.update_yaxes(title=_RESIDUAL, range=ends, tickvals=_squashed(ticks), ticktext=labels)
    for limit in _squashed(limits):
        figure.add_shape(type="line", xref="paper", x0=0, x1=1, y0=limit, y1=limit, line=_GUIDE)
    return ends
