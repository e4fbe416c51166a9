"""Several figures as the panels of one, which a browser draws much faster than several charts."""

import math
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from robust_core.figures import theme

REGULAR_ROWS_IN_ALL = 1_000  # shared among the panels: a browser redraws that many at once
_ROW_GAP = 75  # pixels, for an axis's ticks and title
_TITLE_ROOM, _NOTE_ROOM, _BAR_ROOM = 28, 26, 44  # pixels
_FOOTNOTE = {"y": 0, "yanchor": "top", "yshift": 10 - _ROW_GAP}  # small panels have no free corner
_MARKER_SHRINK = 0.75
# At the side, a colour bar would take a third of a phone's width.
_BAR_BELOW = {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "ypad": 0}


def side_by_side(
    panels: Sequence[go.Figure],
    columns: int = 3,
    height: int = 300,
    titles: Sequence[str] = (),
    shared_y: bool = False,
) -> go.Figure:
    """The panels' traces, axes and notes in a grid with one legend. `height` is that of a row.

    With `shared_y`, all panels take the first one's y axis, and only those on the left label it.
    """
    if len(panels) == 1:
        return _with_room(panels[0])
    columns = min(columns, len(panels))
    rows = math.ceil(len(panels) / columns)
    gaps = {"xgap": 0.08 if shared_y else 0.1 + 0.04 * columns, "ygap": _ROW_GAP / height}
    notes = panels[-1].layout.annotations
    layout: dict[str, Any] = {
        "grid": {"rows": rows, "columns": columns, "pattern": "independent", **gaps},
        "annotations": [note.to_plotly_json() | _FOOTNOTE for note in notes],
        "legend": {"y": 1.02 + bool(titles) * _TITLE_ROOM / (rows * height)},
    }
    traces: list[dict[str, Any]] = []
    for place, panel in enumerate(panels):
        suffix = str(place + 1) if place else ""
        y_axis = (panels[0] if shared_y else panel).layout.yaxis.to_plotly_json()
        if shared_y and place:
            y_axis |= {"matches": "y"}
        if shared_y and place % columns:
            y_axis |= {"title": None, "showticklabels": False}
        layout |= {f"xaxis{suffix}": panel.layout.xaxis.to_plotly_json(), f"yaxis{suffix}": y_axis}
        if titles:
            layout["annotations"].append(_title(titles[place], suffix))
        listed = {trace.get("name") for trace in traces}
        traces += [
            _placed(each.to_plotly_json(), suffix, each.name in listed) for each in panel.data
        ]
    figure = theme.new_figure(height=rows * height + 60).add_traces(traces).update_layout(layout)
    return _with_room(figure, bool(titles) * _TITLE_ROOM, bool(notes) * _NOTE_ROOM)


def _with_room(figure: go.Figure, above: int = 0, below: int = 0) -> go.Figure:
    """Set the margins, with these pixels to spare, and move any colour bar under the axes."""
    for trace in figure.select_traces(lambda trace: trace.marker.colorbar.len):
        trace.marker.colorbar.update(_BAR_BELOW)
        below += _BAR_ROOM
    return figure.update_layout(
        margin_t=theme.MARGIN["t"] + above, margin_b=theme.MARGIN["b"] + below
    )


def _placed(trace: dict[str, Any], suffix: str, listed: bool) -> dict[str, Any]:
    """The trace on the axes of this suffix. One that is `listed` has its legend entry already."""
    trace |= {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "legendgroup": trace.get("name")}
    marker = trace.get("marker", {})
    if "size" in marker:
        marker["size"] *= _MARKER_SHRINK
    if listed:
        trace["showlegend"] = False
        marker.pop("colorbar", None)
    return trace


def _title(text: str, suffix: str) -> dict[str, Any]:
    across = {"xref": f"x{suffix} domain", "x": 0, "xanchor": "left"}
    up = {"yref": f"y{suffix} domain", "y": 1, "yanchor": "bottom"}
    return {"text": f"<b>{text}</b>", "showarrow": False, **across, **up}
