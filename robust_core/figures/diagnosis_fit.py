"""The robust fit beside least squares, and its residuals, along a feature or along the fit."""

from collections.abc import Collection, Hashable

import numpy as np
import plotly.graph_objects as go

from robust_core.arrays import Array
from robust_core.diagnosis import Diagnosis
from robust_core.diagnosis.columns import find_column
from robust_core.diagnosis.encodings import Category, Encoding
from robust_core.diagnosis.partial import partial_residuals
from robust_core.errors import InputError
from robust_core.figures import theme
from robust_core.figures.rows import Markers, add_rows
from robust_core.figures.slices import Slice, axis, near, shown, span

_CURVE_POINTS = 200
_ARROWS = {
    "x": ("triangle-left-open", "triangle-right-open"),
    "y": ("triangle-down-open", "triangle-up-open"),
}
_OFF_CHART = {"size": 11, "line": {"width": 2}}


def fit_figure(
    diagnosis: Diagnosis, feature: str | None = None, selected: Collection[Hashable] = ()
) -> go.Figure:
    """The fits along one feature, by default the most telling, with the 95% band of the robust one.

    Any other features are held at typical values, and the rows are then partial residuals.
    """
    design, assessment = diagnosis.design, diagnosis.assessment
    feature = (
        leading_feature(diagnosis) if feature is None else find_column(design.table.frame, feature)
    )
    if feature not in design.encodings:
        raise InputError(f"“{feature}” is not one of the fit's features.")
    encoding, x = design.encodings[feature], design.numbers[feature]
    y = design.target.from_scale(partial_residuals(design, assessment.predict, feature))
    figure = theme.new_figure(height=440)
    grid = Slice.over(design, [feature], near(encoding, x, ~assessment.outlier), _CURVE_POINTS)
    draw = _add_levels if isinstance(encoding, Category) else _add_curves
    draw(figure, diagnosis, grid)
    add_framed_rows(figure, diagnosis, selected, x=(encoding, x), y=(design.target, y))
    if len(design.features) > 1:
        figure.layout.yaxis.title.text += ", other features held fixed"
    return figure


def leading_feature(diagnosis: Diagnosis) -> str:
    """The feature along which the fit changes most, taking numbers and dates before categories."""
    design, assessment = diagnosis.design, diagnosis.assessment

    def interest(name: str) -> tuple[bool, float]:
        fits = assessment.predict(Slice.over(design, [name], ~assessment.outlier, 20).X)
        return not isinstance(design.encodings[name], Category), np.ptp(fits)

    return max(design.features, key=interest)


def add_framed_rows(
    figure: go.Figure,
    diagnosis: Diagnosis,
    selected: Collection[Hashable],
    framed: str = "xy",
    **coordinates: tuple[Encoding, Array],
) -> None:
    """Draw the rows at `x` and `y`, with `framed` axes that one wild cell cannot stretch.

    Rows beyond the axes are marked again at the edge, where they can be pointed at and selected.
    """
    assessment, names = diagnosis.assessment, diagnosis.design.row_names
    true, at_edge, arrows = [], [], np.full(len(names), "", dtype=object)
    for name, (encoding, numbers) in coordinates.items():
        inside = near(encoding, numbers, ~assessment.outlier) | (name not in framed)
        low, high = numbers[inside].min(), numbers[inside].max()
        layout = axis(encoding) | span(encoding, low, high)
        figure.update_layout({f"{name}axis": layout})
        true.append(shown(encoding, numbers))
        at_edge.append(shown(encoding, numbers.clip(low, high)))
        arrows[numbers < low], arrows[numbers > high] = _ARROWS[name]
    add_rows(figure, Markers(names, *true), assessment.outlier, assessment.doubtful, selected)
    chosen, beyond = names.index.isin(selected), arrows != ""
    for rows, colour in ((beyond & ~chosen, theme.OUTLIER), (beyond & chosen, theme.SELECTED)):
        if rows.any():
            marker = _OFF_CHART | {"color": colour, "symbol": list(arrows[rows])}
            trace = Markers(names, *at_edge).trace(np.flatnonzero(rows), "Off the chart", marker)
            figure.add_trace(trace | {"hovertemplate": "%{text}<br>off the chart<extra></extra>"})


def _fits(diagnosis: Diagnosis, grid: Slice) -> tuple[Array, Array, Array | None]:
    """The robust fit, least squares, and the band if there is one, in the response's units."""
    in_units, assessment = diagnosis.design.target.from_scale, diagnosis.assessment
    band = in_units(assessment.model.predict_interval(grid.X)) if assessment.automatic else None
    ordinary = in_units(diagnosis.least_squares.predict(grid.X))
    return in_units(assessment.predict(grid.X)), ordinary, band


def _add_curves(figure: go.Figure, diagnosis: Diagnosis, grid: Slice) -> None:
    robust, ordinary, band = _fits(diagnosis, grid)
    x = np.asarray(grid.ticks[0])
    if band is not None:
        figure.add_scatter(
            x=np.concatenate([x, x[::-1]]),
            y=np.concatenate([band[:, 0], band[::-1, 1]]),
            name="95% band",
            mode="none",
            fill="toself",
            fillcolor=theme.faded(theme.ROBUST, 0.18),
            hoverinfo="skip",
        )
    dashed = {"color": theme.LEAST_SQUARES, "dash": "dash", "width": 2.5}
    figure.add_scatter(x=x, y=ordinary, name="Least squares", mode="lines", line=dashed)
    solid = {"color": theme.ROBUST, "width": 3}
    figure.add_scatter(x=x, y=robust, name="Robust fit", mode="lines", line=solid)


def _add_levels(figure: go.Figure, diagnosis: Diagnosis, grid: Slice) -> None:
    robust, ordinary, band = _fits(diagnosis, grid)
    for name, y, colour in (
        ("Least squares", ordinary, theme.LEAST_SQUARES),
        ("Robust fit", robust, theme.ROBUST),
    ):
        marker = {"symbol": "line-ew", "size": 36, "line": {"color": colour, "width": 3}}
        figure.add_scatter(x=grid.ticks[0], y=y, name=name, mode="markers", marker=marker, zorder=1)
    if band is not None:
        reach = {"array": band[:, 1] - robust, "arrayminus": robust - band[:, 0]}
        figure.data[-1].error_y = reach | {"color": theme.ROBUST, "width": 12}
