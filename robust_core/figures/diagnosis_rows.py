"""A diagnosis's rows in a figure: by verdict and group, within axes that suit most of them."""

from collections.abc import Collection, Hashable

import numpy as np
import plotly.graph_objects as go

from robust_core.arrays import Array, Mask
from robust_core.columns.encodings import Encoding
from robust_core.diagnosis import Diagnosis
from robust_core.figures import theme
from robust_core.figures.rows import Markers, add_rows
from robust_core.figures.slices import axis, near, shown, span
from robust_core.wording import counted

_ARROWS = {
    "x": ("triangle-left-open", "triangle-right-open"),
    "y": ("triangle-down-open", "triangle-up-open"),
}
_OFF_CHART = {"size": 11, "line": {"width": 2}}
_HALO = {"size": 19, "opacity": 0.25}


def add_judged_rows(
    figure: go.Figure,
    diagnosis: Diagnosis,
    markers: Markers,
    selected: Collection[Hashable],
    rows: Mask | slice = slice(None),
    colours: np.ndarray | None = None,
) -> None:
    """Draw the `markers` of these `rows`, with a halo behind those that stand apart together."""
    assessment = diagnosis.assessment
    groups = diagnosis.patterns.group
    for number in range(1, groups.max() + 1):
        name = f"A group of {counted(int(np.sum(groups == number)))}"
        halo = _HALO | {"color": theme.HALOS[(number - 1) % len(theme.HALOS)]}
        figure.add_trace(markers.trace(np.flatnonzero(groups[rows] == number), name, halo))
    add_rows(
        figure, markers, assessment.outlier[rows], assessment.doubtful[rows], selected, colours
    )


def add_framed_rows(
    figure: go.Figure,
    diagnosis: Diagnosis,
    selected: Collection[Hashable],
    x: tuple[Encoding, Array],
    y: tuple[Encoding, Array],
    framed: str = "xy",
    rows: Mask | slice = slice(None),
    colours: np.ndarray | None = None,
) -> None:
    """Draw these `rows` at `x` and `y`, with `framed` axes that one wild cell cannot stretch.

    Rows beyond the axes, as zero is on a log axis, are marked at the edge, where they can be
    pointed at and selected.
    """
    flagged, names = diagnosis.assessment.outlier[rows], diagnosis.design.row_names.iloc[rows]
    true, at_edge, arrows = [], [], np.full(len(names), "", dtype=object)
    for name, (encoding, every) in (("x", x), ("y", y)):
        numbers = every[rows]
        inside = numbers[near(encoding, numbers, ~flagged) | (name not in framed)]
        low, high = (inside.min(), inside.max()) if len(inside) else (1.0, 1.0)
        figure.update_layout({f"{name}axis": axis(encoding) | span(encoding, low, high)})
        true.append(shown(encoding, numbers))
        at_edge.append(shown(encoding, numbers.clip(low, high)))
        arrows[numbers < low], arrows[numbers > high] = _ARROWS[name]
    colours = None if colours is None else colours[rows]
    add_judged_rows(figure, diagnosis, Markers(names, *true), selected, rows, colours)
    if len(beyond := np.flatnonzero(arrows != "")):
        states = [names.index.isin(selected), flagged]
        colour = np.select(states, [theme.SELECTED, theme.OUTLIER], theme.REGULAR)
        marker = _OFF_CHART | {"color": colour[beyond].tolist(), "symbol": list(arrows[beyond])}
        trace = Markers(names, *at_edge).trace(beyond, "Off the chart", marker)
        figure.add_trace(trace | {"hovertemplate": "%{text}<br>off the chart<extra></extra>"})
