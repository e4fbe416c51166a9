"""Several figures as the panels of one, which a browser draws much faster than several charts."""

import math
from collections.abc import Sequence

import plotly.graph_objects as go

from robust_core.figures import theme

_ROW_GAP = 75  # pixels, for an axis's ticks and title


def side_by_side(panels: Sequence[go.Figure], columns: int = 3, height: int = 300) -> go.Figure:
    """The panels' traces, axes and notes in a grid with one legend. `height` is that of a row."""
    if len(panels) == 1:
        return panels[0]
    columns = min(columns, len(panels))
    rows = math.ceil(len(panels) / columns)
    figure = theme.new_figure(height=rows * height + 60)
    gaps = {"xgap": 0.11 * columns, "ygap": _ROW_GAP / height}
    layout = {"grid": {"rows": rows, "columns": columns, "pattern": "independent", **gaps}}
    traces, listed = [], set()
    for number, panel in enumerate(panels, start=1):
        suffix = str(number) if number > 1 else ""
        layout[f"xaxis{suffix}"] = panel.layout.xaxis.to_plotly_json()
        layout[f"yaxis{suffix}"] = panel.layout.yaxis.to_plotly_json()
        for trace in panel.data:
            placed = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "legendgroup": trace.name}
            placed["showlegend"] = trace.showlegend is not False and trace.name not in listed
            traces.append(trace.to_plotly_json() | placed)
            listed.add(trace.name)
        figure.layout.annotations = figure.layout.annotations or panel.layout.annotations
    return figure.add_traces(traces).update_layout(layout)
