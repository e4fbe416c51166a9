"""Several figures as the panels of one, which a browser draws much faster than several charts."""

import math
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from robust_core.figures import theme

REGULAR_ROWS_IN_ALL = 1_000  # shared among the panels: a browser redraws that many at once
_ROW_GAP = 75  # pixels, for an axis's ticks and title
_TITLE_ROOM = 28  # pixels
_FOOTNOTE = {"y": 0, "yanchor": "top", "yshift": 10 - _ROW_GAP}  # small panels have no free corner
_MARKER_SHRINK = 0.75
# Plotly draws every row a second time if it must widen a margin, so these are wide enough at once.
_MARGIN = {"l": 80, "r": 30, "t": 52, "b": 64}
_COLOUR_BAR_MARGIN = 92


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
    margin = _MARGIN | {"t": _MARGIN["t"] + bool(titles) * _TITLE_ROOM}
    if any(trace.marker.colorbar.len for trace in panels[0].data):
        margin["r"] = _COLOUR_BAR_MARGIN
    if len(panels) == 1:
        return panels[0].update_layout(margin=margin)
    columns = min(columns, len(panels))
    rows = math.ceil(len(panels) / columns)
    gaps = {"xgap": 0.08 if shared_y else 0.1 + 0.04 * columns, "ygap": _ROW_GAP / height}
    notes = panels[-1].layout.annotations
    layout: dict[str, Any] = {
        "grid": {"rows": rows, "columns": columns, "pattern": "independent", **gaps},
        "annotations": [note.to_plotly_json() | _FOOTNOTE for note in notes],
        "margin": margin | {"b": _ROW_GAP + 15} if notes else margin,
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
    return theme.new_figure(height=rows * height + 60).add_traces(traces).update_layout(layout)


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
