"""A table's rows as markers, drawn the same way in every figure."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from robust_core.arrays import Array, Indices, Mask
from robust_core.figures import theme
from robust_core.objective.losses import REJECTED_BELOW

MAX_REGULAR_ROWS = 2_000  # more only overplot, and slow the browser
MAX_SVG_ROWS = 5_000  # past this, markers are drawn by WebGL, and without their names

_REGULAR = {"color": theme.REGULAR, "size": 7, "opacity": 0.75}
_DOUBTFUL = {"color": theme.DOUBTFUL, "size": 9, "symbol": "diamond"}
_FLAGGED = {"color": theme.OUTLIER, "size": 9, "symbol": "x"}
_SELECTED = {"color": theme.SELECTED, "size": 17, "symbol": "circle-open", "line": {"width": 3}}


@dataclass(frozen=True)
class Markers:
    """Where rows go in a figure. `names` holds what hovering shows, indexed by row id."""

    names: pd.Series
    x: ArrayLike
    y: ArrayLike
    z: ArrayLike | None = None

    def trace(self, rows: Indices, name: str, marker: dict[str, Any]) -> dict[str, Any]:
        """The rows at these positions. A selection reports their ids through `customdata`."""
        crowded = len(rows) > MAX_SVG_ROWS
        trace = {
            "type": "scattergl" if crowded else "scatter",
            "mode": "markers",
            "name": name,
            "x": np.asarray(self.x)[rows],
            "y": np.asarray(self.y)[rows],
            "customdata": [_plain_id(row) for row in self.names.index[rows].tolist()],
            "text": name if crowded else [theme.plain(text) for text in self.names.iloc[rows]],
            "hovertemplate": "%{text}<br>%{x}, %{y}<extra></extra>",
            "marker": marker,
        }
        if self.z is not None:
            small = marker | {"size": marker["size"] / 2}
            trace |= {"type": "scatter3d", "z": np.asarray(self.z)[rows], "marker": small}
        return trace


def add_rows(
    figure: go.Figure,
    markers: Markers,
    flagged: ArrayLike,
    doubtful: ArrayLike = False,
    selected: Collection[Hashable] = (),
    colours: np.ndarray | None = None,
) -> None:
    """Draw rows by their verdict, with a ring around those whose id is `selected`.

    The regular rows are grey, unless each has one of the `colours`.
    """
    is_flagged = np.asarray(flagged, dtype=bool)
    is_doubtful = np.asarray(doubtful, dtype=bool) & ~is_flagged
    is_selected = markers.names.index.isin(selected)
    shown = thin(figure, keep=is_flagged | is_doubtful | is_selected)
    for name, members, marker in (
        ("Regular", shown & ~is_flagged & ~is_doubtful, _REGULAR),
        ("Doubtful", is_doubtful, _DOUBTFUL),
        ("Flagged", is_flagged, _FLAGGED),
        ("Selected", is_selected, _SELECTED),
    ):
        if members.any():
            trace = markers.trace(np.flatnonzero(members), name, marker)
            if marker is _REGULAR and colours is not None:
                trace |= {"marker": marker | {"color": colours[members]}, "showlegend": False}
            figure.add_trace(trace)


def add_weighted_rows(
    figure: go.Figure, markers: Markers, weights: Array, title: str = "Weight η"
) -> None:
    """Draw rows shaded by their weight, from 0 (rejected) to 1 (trusted)."""
    rows = np.flatnonzero(thin(figure, keep=weights < REJECTED_BELOW))
    marker = {
        "size": 8,
        "color": weights[rows],
        "colorscale": theme.WEIGHT_SCALE,
        "cmin": 0,
        "cmax": 1,
        "colorbar": {"title": {"text": title, "side": "right"}, "thickness": 10, "len": 0.7},
    }
    trace = markers.trace(rows, "Rows", marker)
    hover = "%{text}<br>%{x}, %{y}<br>weight %{marker.color:.2f}<extra></extra>"
    figure.add_trace(trace | {"showlegend": False, "hovertemplate": hover})


def thin(figure: go.Figure, keep: Mask, most: int = MAX_REGULAR_ROWS) -> Mask:
    """The rows to draw: all of `keep`, and `most` of the rest. The figure says if any are cut."""
    others = np.flatnonzero(~keep)
    if len(others) <= most:
        return np.ones_like(keep)
    shown = keep.copy()
    # A random sample, since every k-th row would alias with a periodic table.
    shown[np.random.default_rng(0).choice(others, most, replace=False)] = True
    figure.add_annotation(
        text=f"Showing {most:,} of {len(others):,} regular rows, and all the others",
        xref="paper",
        yref="paper",
        x=1,
        y=0,
        showarrow=False,
        font={"size": 11, "color": theme.REGULAR},
    )
    return shown


def _plain_id(row: Any) -> Any:
    """Plotly cannot write a period or an interval."""
    return str(row) if isinstance(row, pd.Period | pd.Interval) else row
