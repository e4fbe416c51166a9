"""Parts of the figures that move, in the Playground and the Lessons.

Their traces are plain dicts: Plotly's classes take longer to check a trace than we take to fit it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from robust_core.arrays import Array
from robust_core.figures import theme
from robust_core.objective.losses import LOSSES

Trace = dict[str, Any]

_DECIMALS = 4  # finer than a pixel, at a third of the text
_AREAS = (9**2, 32**2)  # of a point at leverage 0 and 1, in square pixels
_ROBUST = {"color": theme.ROBUST, "width": 3.5}

OTHER_LINES = [
    {"color": colour, "dash": dash, "width": 2.5}
    for colour, dash in zip(theme.OTHER_FITS, theme.DASHES, strict=True)
]
# By loss or method. Those that share a look never share a figure.
STYLES = {
    "l2": {"color": theme.LEAST_SQUARES, "dash": "dash", "width": 2.5},
    "relaxed": _ROBUST,
    "clipped_l1": _ROBUST,
    "huber": OTHER_LINES[0],
    "tukey": OTHER_LINES[0],
    "alternate": OTHER_LINES[1],
    "automatic": OTHER_LINES[2],
    "l1": OTHER_LINES[2],
    "gm": OTHER_LINES[3],
    "truth": {"color": theme.faded(theme.TRUTH, 0.45), "width": 7},
    "guide": {"color": theme.REGULAR, "dash": "dot", "width": 1.5},
}


class Panel(NamedTuple):
    """A figure that stays still, and the traces drawn over it at each step of a control."""

    backdrop: go.Figure
    steps: Sequence[list[Trace]]

    def at(self, step: int) -> go.Figure:
        """One step as an ordinary figure, for a notebook or a slide."""
        return go.Figure(self.backdrop).add_traces(self.steps[step])


def line(x: ArrayLike, y: ArrayLike, style: dict[str, Any], name: str = "") -> Trace:
    """A line, which the legend lists if it has a name."""
    return _trace(x, y, name) | {"mode": "lines", "line": style}


def loss_line(x: ArrayLike, y: ArrayLike, loss: str) -> Trace:
    return line(x, y, STYLES[loss], LOSSES[loss].label)


def marked(x: float, y_by_loss: Mapping[str, float]) -> Trace:
    """A dot on each loss's line at x."""
    colours = [STYLES[loss]["color"] for loss in y_by_loss]
    return dots([x] * len(colours), [*y_by_loss.values()], color=colours, size=11)


def dots(x: ArrayLike, y: ArrayLike, name: str = "", **marker: Any) -> Trace:
    return _trace(x, y, name) | {"mode": "markers", "marker": marker}


def weighted_dots(
    x: ArrayLike, y: ArrayLike, weights: ArrayLike, leverage: Array | float = 0.0
) -> Trace:
    """Points coloured by weight; their area grows with their leverage."""
    area = np.interp(leverage, (0, 1), _AREAS)
    return dots(
        x,
        y,
        size=_short(np.sqrt(area)),
        color=_short(weights),
        colorscale=theme.WEIGHT_SCALE,
        cmin=0,
        cmax=1,
        opacity=0.9,
        line={"width": 0},
    )


def weight_key(weight: str = "η") -> list[Trace]:
    """Legend entries for the two ends of `weighted_dots`' colours."""
    (_, rejected), (_, trusted) = theme.WEIGHT_SCALE
    return [
        key(f"Trusted, {weight} = 1", color=trusted, size=9),
        key(f"Rejected, {weight} = 0", color=rejected, size=9),
    ]


def key(name: str, **marker: Any) -> Trace:
    """A marker that is in the legend alone."""
    return dots([np.nan], [np.nan], name, **marker)


def _trace(x: ArrayLike, y: ArrayLike, name: str) -> Trace:
    return {
        "type": "scatter",
        "x": _short(x),
        "y": _short(y),
        "name": name,
        "showlegend": bool(name),
    }


def _short(values: ArrayLike) -> Any:
    """As JSON holds numbers, with None for a gap."""
    values = np.asarray(values, dtype=float)
    return np.where(np.isnan(values), np.array(None), values.round(_DECIMALS)).tolist()
