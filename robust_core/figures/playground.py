"""The Playground's field, and the points and fits on it."""

import numpy as np
import plotly.graph_objects as go

from robust_core.figures import theme
from robust_core.figures.moving import STYLES, Trace, key, line, weight_key, weighted_dots
from robust_core.teaching.board import HEIGHT, METHODS, RELAXED, WIDTH
from robust_core.teaching.playground import Snapshot

_BORDER = 0.02  # of the field, so that a point at its edge is drawn whole
_LEVERAGE_KEY = key("Larger: more leverage", color=theme.REGULAR, size=15)


def field_figure() -> go.Figure:
    """The empty axes, which stay put whatever is dragged."""
    span = np.array([-_BORDER, 1 + _BORDER])
    figure = theme.new_figure("Input x", "Response y")
    return figure.update_xaxes(range=WIDTH * span).update_yaxes(range=HEIGHT * span)


def snapshot_traces(snapshot: Snapshot) -> list[Trace]:
    """The fits, the legend's keys and, last, the points with their weight and leverage as text."""
    traces = [_band(snapshot)] if RELAXED in snapshot.curves else []
    # The relaxed line is the widest. Drawn first, it shows through the dashes of those that agree.
    for name in sorted(snapshot.curves, key=lambda name: name != RELAXED):
        y, slope = snapshot.curves[name]
        # With its sign, a slope keeps its width, and the legend holds still during a drag.
        label = METHODS[name].label + ("" if slope is None else f": slope {slope:+z.2f}")
        traces.append(line(snapshot.grid, y, STYLES[name], label.replace("-", "−")))
    for name in snapshot.refused:
        label = f"{METHODS[name].label}: needs more points"
        traces.append(line([np.nan], [np.nan], STYLES[name], label))
    readings = [
        f"weight η {eta:.2f} · leverage {leverage:.2f}"
        for eta, leverage in zip(snapshot.eta, snapshot.leverage, strict=True)
    ]
    x, y = snapshot.points.T
    points = weighted_dots(x, y, snapshot.eta, snapshot.leverage) | {"text": readings}
    return [*traces, *weight_key(), _LEVERAGE_KEY, points]


def _band(snapshot: Snapshot) -> Trace:
    x, y, reach = snapshot.grid, snapshot.curves[RELAXED].y, snapshot.reach
    outline = line([*x, *x[::-1]], [*(y + reach), *(y - reach)[::-1]], {"width": 0})
    return outline | {"fill": "toself", "fillcolor": theme.faded(theme.ROBUST, 0.1)}
