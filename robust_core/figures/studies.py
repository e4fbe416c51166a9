"""A study's errors, with error bars, and the data that it is run on."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from robust_core.figures import theme
from robust_core.figures.panels import side_by_side
from robust_core.studies import Run, Study
from robust_core.studies.summary import averages
from robust_core.studies.trial import Trial

_OWN_COLOURS = {
    "Least squares": theme.LEAST_SQUARES,
    "LS-SVR": theme.LEAST_SQUARES,
    "Automatic fit": theme.ROBUST,
    "Kernel GM": theme.ROBUST,
}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down", "star")
_LANE = 0.17  # how far ours and the published figure sit from a method's line
_SPREAD = 0.55  # the share of a step along the x axis over which the methods are fanned out
_PREVIEW_ROWS = 300


def errors_figure(run: Run) -> go.Figure:
    """The mean errors so far. Bars are SDs in a paper's table, and standard errors in a grid."""
    axis = run.study.axis
    return _table_figure(run) if axis is None else _grid_figure(run, axis)


def _table_figure(run: Run) -> go.Figure:
    """A line for each method and a panel for each condition, beside any published figures."""
    study, ours = run.study, averages(run.results())
    published = pd.DataFrame(study.published, ["mean", "std"]).T
    places = {method: place for place, method in enumerate(study.methods)}
    lane = _LANE * (len(ours) > 0 and len(published) > 0)
    sources: list[tuple[str, pd.DataFrame, float, dict[str, Any]]] = [
        ("Ours", ours, -lane, {"color": theme.ROBUST, "size": 12}),
        ("Published", published, lane, {"color": theme.REGULAR, "size": 12, "symbol": "diamond"}),
    ]
    panels = []
    for condition in study.conditions:
        panel = theme.new_figure(height=70 + 32 * len(places))
        for name, figures, shift, marker in sources:
            if condition in figures.index:
                found = figures.loc[condition]
                panel.add_scatter(
                    x=found["mean"],
                    y=found.index.map(places) + shift,
                    error_x=_bars(found["mean"], found["std"], marker["color"]),
                    mode="markers",
                    marker=marker,
                    name=name,
                    text=found.index,
                    hovertemplate="%{text}: %{x:.3g}",
                )
        panel.update_xaxes(_error_axis(pd.concat([ours, published])["mean"]))
        panel.update_yaxes(
            tickvals=list(places.values()), ticktext=list(places), range=[len(places) - 0.5, -0.5]
        )
        panels.append(panel.update_layout(showlegend=False))
    panels[len(panels) // 2].update_xaxes(title_text=study.measure)
    titles = [theme.plain(condition) for condition in study.conditions]
    return side_by_side(panels, height=32 * len(places), titles=titles, shared_y=True)


def _grid_figure(run: Run, axis: str) -> go.Figure:
    """A line for each method along the steps of the grid, in each of its panels."""
    study, found = run.study, averages(run.results())
    grid: dict[str, dict[str, str]] = {}
    for title, condition in study.conditions.items():
        grid.setdefault(condition.panel, {})[condition.step] = title
    fan = np.linspace(-_SPREAD / 2, _SPREAD / 2, len(study.methods) + 2)[1:-1]
    panels = []
    for steps in grid.values():
        panel, places = theme.new_figure(y_title=study.measure), np.arange(len(steps))
        for (method, marker), shift in zip(_markers(study).items(), fan, strict=True):
            own = found.reindex([(title, method) for title in steps.values()])
            panel.add_scatter(
                x=places + shift,
                y=own["mean"],
                error_y=_bars(own["mean"], own["sem"], marker["color"]),
                mode="lines+markers",
                line={"width": 1},
                marker=marker,
                name=method,
                hovertemplate="%{y:.3g}",
            )
        panel.update_xaxes(tickvals=places, ticktext=list(steps), range=[-0.5, len(steps) - 0.5])
        panels.append(panel.update_yaxes(_error_axis(found["mean"])))
    columns = 3 if len(panels) % 2 else 2
    for panel in panels[-columns:]:
        panel.update_xaxes(title_text=axis)
    titles = [title.replace("\n", "<br>") for title in grid]
    return side_by_side(panels, columns, 340, titles, shared_y=True).update_annotations(
        align="left"
    )


def data_figure(trial: Trial) -> go.Figure:
    """Some of a trial's rows, against their first feature."""
    shown = trial.on_rows(np.arange(len(trial.y)) < _PREVIEW_ROWS)
    x, y, planted = shown.X[:, 0], shown.y, shown.planted
    figure = theme.new_figure("First feature", "Response")
    for name, rows, marker in [
        ("Regular row", ~planted, {"color": theme.REGULAR}),
        ("Outlier", planted, {"color": theme.OUTLIER, "symbol": "x", "size": 8}),
    ]:
        figure.add_scatter(x=x[rows], y=y[rows], mode="markers", marker=marker, name=name)
    return figure


def _markers(study: Study) -> dict[str, dict[str, Any]]:
    """Colours repeat in a large study, so each method has a shape as well."""
    colours = cycle(theme.OTHER_FITS)
    markers: dict[str, dict[str, Any]] = {}
    for method, symbol in zip(study.methods, cycle(_SYMBOLS)):
        colour = _OWN_COLOURS.get(method) or next(colours)
        markers[method] = {"color": colour, "symbol": symbol, "size": 11}
    return markers


def _bars(means: pd.Series, spreads: pd.Series, colour: str) -> dict[str, Any]:
    """The lower bar stops short of zero, which a log axis cannot show."""
    lengths = {"array": spreads, "arrayminus": np.minimum(spreads, 0.99 * means)}
    return lengths | {"symmetric": False, "color": colour, "thickness": 1.5, "width": 0}


def _error_axis(means: pd.Series) -> dict[str, Any]:
    """One range for all panels: on a log scale with a few round ticks, unless it is narrow."""
    positive = means[means > 0].astype(float)
    if positive.empty:
        return {}
    low, high = np.log10([positive.min() / 1.5, positive.max() * 1.5])
    if high - low < 1:
        return {"range": [0, 10**high]}
    multiples = [1, 2, 5] if high - low < 1.7 else [1, 3] if high - low < 3 else [1]
    powers = 10 ** np.arange(np.floor(low), np.ceil(high), max(1, (high - low) // 4))
    ticks = np.outer(powers, multiples).ravel()
    words = [f"{tick:,.10g}" if 1e-3 <= tick < 1e6 else f"{tick:.0e}" for tick in ticks]
    return {"type": "log", "range": [low, high], "tickvals": ticks, "ticktext": words}
