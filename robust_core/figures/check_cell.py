"""The picture that convicts a cell."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from robust_core.checking.pictures import Picture
from robust_core.figures import theme

_RANGE = "Expected range"
_FAR = 4.0  # times the others' span: a cell further out is drawn at the edge


def cell_figure(picture: Picture, height: int = 300) -> go.Figure:
    figure = theme.new_figure(picture.x_title, picture.y_title, height)
    figure.update_layout(
        margin={"t": 20, "b": 48, "l": 64, "r": 16}, dragmode=False, showlegend=False
    )
    levels = picture.style in ("levels", "counts")

    def across(x: Any) -> Any:
        return [theme.label(str(each)) for each in x] if levels else x

    if levels:
        figure.update_xaxes(type="category")
    if picture.style == "counts":
        for name, points, colour in (
            ("Other values", picture.others, theme.REGULAR),
            ("This cell", picture.cell, theme.OUTLIER),
        ):
            bars = {
                "x": across(points.x),
                "y": points.y,
                "text": points.y,
                "textposition": "outside",
            }
            figure.add_bar(**bars, name=name, marker_color=colour, cliponaxis=False)
        return figure.update_layout(barmode="overlay")
    if picture.band:
        x, low, middle, high = picture.band
        _add_band(figure, across(x), low, middle, high, separate=levels)
    figure.add_scatter(
        x=across(picture.others.x),
        y=picture.others.y,
        name="Other rows",
        mode="lines+markers" if picture.style == "series" else "markers",
        marker={"color": theme.faded(theme.REGULAR, 0.6), "size": 5},
        line={"color": theme.faded(theme.REGULAR, 0.4), "width": 1},
        hoverinfo="x+y",
    )
    _add_cell(figure, picture, across(picture.cell.x))
    return figure


def _add_band(figure: go.Figure, x: Any, low: Any, middle: Any, high: Any, separate: bool) -> None:
    colour = theme.faded(theme.ROBUST, 0.22)
    if separate:
        ends = [end for pair in zip(low, high, strict=True) for end in (*pair, None)]
        line = {"color": colour, "width": 22}
        figure.add_scatter(
            x=np.repeat(x, 3), y=ends, mode="lines", line=line, name=_RANGE, hoverinfo="skip"
        )
        return
    edge = {"x": x, "mode": "lines", "line_width": 0, "hoverinfo": "skip"}
    figure.add_scatter(y=low, **edge)
    figure.add_scatter(y=high, **edge, fill="tonexty", fillcolor=colour, name=_RANGE)
    line = {"color": theme.ROBUST, "width": 1.5}
    figure.add_scatter(x=x, y=middle, mode="lines", line=line, hoverinfo="skip")


def _add_cell(figure: go.Figure, picture: Picture, x: Any) -> None:
    """A value that would flatten all the others stands at the edge, as an arrow with its number."""
    y, others = np.asarray(picture.cell.y), np.asarray(picture.others.y)
    marker, text = {"color": theme.OUTLIER, "size": 12, "symbol": "circle"}, ""
    if y.dtype.kind == "f" and len(rest := others[others != y[0]]):
        low, high = np.quantile(rest, [0.02, 0.98])
        if abs(y[0] - (low + high) / 2) > _FAR * (high - low) > 0:
            marker["symbol"], text = (
                "triangle-up" if y[0] > high else "triangle-down",
                f"{y[0]:,.7g}",
            )
            y = y.clip(low - (high - low) / 2, high + (high - low) / 2)
            reach = 0.12 * (high - low)
            figure.update_yaxes(range=[min(low, y[0]) - reach, max(high, y[0]) + reach])
    figure.add_scatter(
        x=x,
        y=y if text else picture.cell.y,
        name="This cell",
        mode="markers+text",
        marker=marker,
        text=[text],
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="text" if text else "x+y",
    )
