"""Leverage by row, over the inputs, and as a sum over the kernel's spectrum."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from robust_core.arrays import Array, Mask
from robust_core.columns.encodings import Category
from robust_core.diagnosis import Design
from robust_core.figures import theme
from robust_core.figures.panels import REGULAR_ROWS_IN_ALL, side_by_side
from robust_core.figures.rows import Markers, thin
from robust_core.figures.slices import Slice, axis, shown
from robust_core.models.hat import Components, high_leverage

_LEVERAGE = "Leverage h"
_ORDINARY = {"color": theme.REGULAR, "size": 6, "opacity": 0.75}
_HIGH = {"color": theme.HIGH_LEVERAGE, "size": 9, "symbol": "triangle-up"}
_GUIDE = {"color": theme.REGULAR, "dash": "dot", "width": 1.5}
_MOST_EIGENVALUES = 60
_MOST_LINES = 40
_LOG_BEYOND = 5  # times the lowest panel: plain leverage of 1 would flatten the others


def by_row_figure(design: Design, kinds: Mapping[str, Array]) -> go.Figure:
    """One panel for each named kind of leverage, all on one scale."""
    numbers = design.table.file_rows[design.positions]
    tops = [leverage.max() for leverage in kinds.values()]
    y_axis = {"rangemode": "tozero", "exponentformat": "power"}
    if max(tops) > _LOG_BEYOND * min(tops):
        y_axis |= {"type": "log", "minorloglabels": "none"}
    panels = []
    for leverage in kinds.values():
        panel = theme.new_figure("Row", _LEVERAGE).update_yaxes(y_axis)
        cutoff = high_leverage(leverage)
        _add_rows(
            panel, Markers(design.row_names, numbers, leverage), leverage > cutoff, len(kinds)
        )
        if cutoff < 1:
            _add_guide(panel, "Cutoff", numbers[[0, -1]], [cutoff, cutoff])
        panels.append(panel)
    return side_by_side(panels, height=380, titles=list(kinds), shared_y=True)


def over_inputs_figure(
    design: Design,
    features: list[str],
    of_new: Callable[[Array], Array],
    leverage: Array,
    rows: Mask,
) -> go.Figure:
    """The leverage that a new row would have, along one feature or over two, around `rows`."""
    encodings = [design.encodings[name] for name in features]
    places = [np.asarray(shown(each, design.numbers[each.column]))[rows] for each in encodings]
    grid = Slice.over(design, features, rows, 300 if len(features) == 1 else 60)
    values = grid.shaped(of_new(grid.X.to_numpy()))
    figure = theme.new_figure(y_title=_LEVERAGE, height=460).update_xaxes(axis(encodings[0]))
    if len(features) == 1:
        style = {"mode": "lines", "line": {"color": theme.ROBUST, "width": 3}}
        if isinstance(encodings[0], Category):
            style = {"type": "bar", "marker": {"color": theme.faded(theme.ROBUST, 0.6)}}
        figure.add_trace({"x": grid.ticks[0], "y": values, "name": "A new row", **style})
        figure.update_yaxes(rangemode="tozero")
        places.append(leverage[rows])
    else:
        figure.add_contour(
            x=grid.ticks[0],
            y=grid.ticks[1],
            z=values,
            colorscale=[(0, theme.faded(theme.ROBUST, 0)), (1, theme.faded(theme.ROBUST, 0.75))],
            contours={"coloring": "heatmap"},
            line={"color": theme.faded(theme.ROBUST, 0.4)},
            colorbar={"title": {"text": _LEVERAGE, "side": "right"}, "thickness": 10, "len": 0.7},
            hovertemplate="leverage %{z:.3f}<extra></extra>",
        ).update_yaxes(axis(encodings[1]))
    high = leverage[rows] > high_leverage(leverage)
    _add_rows(figure, Markers(design.row_names[rows], *places), high)
    return figure


def spectrum_figure(eigenvalues: Array, reg: float) -> go.Figure:
    """The kernel matrix's leading eigenvalues, and how much of each the regularisation counts."""
    values = eigenvalues[:_MOST_EIGENVALUES]
    numbers = np.arange(1, len(values) + 1)
    size = theme.new_figure("Principal component")
    marker = {"color": theme.ROBUST, "size": 10}
    size.add_scatter(x=numbers, y=values, mode="markers", marker=marker, showlegend=False)
    _add_guide(size, "Regularisation γ", [0, len(values) + 1], [reg, reg])
    size.update_yaxes(type="log", exponentformat="power", dtick=1 if values[-1] > 1e-6 else None)
    counted = theme.new_figure("Principal component")
    counted.add_bar(x=numbers, y=values / (values + reg), width=0.6, marker_color=theme.ROBUST)
    counted.update_traces(showlegend=False).update_yaxes(range=[0, 1.02])
    titles = ["Eigenvalue d", "Share counted, d / (d + γ)"]
    figure = side_by_side([size, counted], height=380, titles=titles)
    return figure.update_xaxes(range=[0, len(values) + 1], dtick=1 if len(values) <= 10 else None)


def by_reg_figure(components: Components, names: pd.Series, reg: float) -> go.Figure:
    """Each row's leverage as the regularisation grows from almost nothing."""
    regs = np.logspace(-6, 3, 46)
    figure = theme.new_figure("Leverage regularisation γ", _LEVERAGE)
    paths, now = components.by_reg(regs), components.by_reg(np.array([reg]))[:, 0]
    _add_paths(figure, regs, paths, names.iloc[components.rows], now)
    _add_guide(figure, "Chosen γ", [reg, reg], [0, paths.max()])
    return figure.update_xaxes(type="log", exponentformat="power", dtick=1)


def by_rank_figure(components: Components, names: pd.Series) -> go.Figure:
    """Each row's plain leverage as the kernel's rank grows to the number of rows."""
    paths = components.by_rank()
    figure = theme.new_figure("Principal components counted (the rank)", "Plain leverage h")
    ranks = np.arange(1.0, len(paths) + 1)
    _add_paths(figure, ranks, paths, names.iloc[components.rows], paths.mean(axis=1))
    return figure


def _add_rows(figure: go.Figure, markers: Markers, high: Mask, panels: int = 1) -> None:
    ordinary = thin(figure, high, REGULAR_ROWS_IN_ALL // panels) & ~high
    figure.add_trace(markers.trace(np.flatnonzero(ordinary), "Ordinary", _ORDINARY))
    if high.any():
        figure.add_trace(markers.trace(np.flatnonzero(high), "High leverage", _HIGH))


def _add_guide(figure: go.Figure, name: str, x: object, y: object) -> None:
    figure.add_scatter(x=x, y=y, name=name, mode="lines", line=_GUIDE, hoverinfo="skip")


def _add_paths(figure: go.Figure, x: Array, paths: Array, names: pd.Series, by: Array) -> None:
    """Lines for rows from the lowest to the highest `by`, of which the last is named."""
    order = np.argsort(by)
    *others, highest = order[np.unique(np.linspace(0, len(order) - 1, _MOST_LINES).astype(int))]
    figure.add_scatter(
        x=np.tile([*x, np.nan], len(others)),
        y=np.pad(paths[others], [(0, 0), (0, 1)], constant_values=np.nan).ravel(),
        name="Other rows",
        mode="lines",
        line={"color": theme.faded(theme.REGULAR, 0.45), "width": 1},
        hoverinfo="skip",
    )
    name, line = f"Highest: {theme.plain(names.iloc[highest])}", {"color": theme.HIGH_LEVERAGE}
    figure.add_scatter(x=x, y=paths[highest], name=name, mode="lines", line=line | {"width": 3})
