"""A model and its rivals over the rows: as curves, as a surface, or feature by feature."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from robust_core.arrays import Array, Mask
from robust_core.columns.encodings import Category
from robust_core.comparison import Fitted
from robust_core.datasets import Sample
from robust_core.diagnosis import Design
from robust_core.diagnosis.design import Numbers
from robust_core.diagnosis.partial import partial_residuals
from robust_core.figures import theme
from robust_core.figures.moving import OTHER_LINES, STYLES
from robust_core.figures.panels import REGULAR_ROWS_IN_ALL, side_by_side
from robust_core.figures.rows import Markers, add_weighted_rows, thin
from robust_core.figures.slices import Slice, axis, drawable, shown, span

_CURVE_POINTS = 300
_SURFACE_POINTS = 37
_WIRE_EVERY = 6  # of a surface's grid lines, so that both edges are among them
_MISSED = {"color": theme.OUTLIER, "size": 15, "symbol": "square-open", "line": {"width": 2}}


class _Curve(NamedTuple):
    label: str
    predict: Callable[[pd.DataFrame], Array]
    line: dict[str, Any]


@dataclass(frozen=True)
class Scene:
    """What a figure of fits shows.

    Attributes:
        fits: The chosen model, then its rivals.
        weights: The chosen model's weight for each row.
        rows: The rows to draw; the axes span these.
        sample: The truth, if the data was generated.
    """

    design: Design
    fits: Sequence[Fitted]
    weights: Array
    rows: Mask
    sample: Sample | None = None
    weight_title: str = "Weight η"

    def curves(self) -> Iterator[_Curve]:
        """From back to front, which is from broad to thin, so that equal fits all stay visible."""
        chosen, *rivals = self.fits
        if (sample := self.sample) is not None:
            yield _Curve("Truth", lambda X: sample.truth(X.to_numpy()), STYLES["truth"])
        yield _Curve(chosen.label, chosen.predict, STYLES["relaxed"])
        # A rival looks as it does on the other pages, unless another fit has taken that look.
        usual = [STYLES.get(rival.name or "", STYLES["relaxed"]) for rival in rivals]
        spare = (line for line in OTHER_LINES if line not in usual)
        taken = [STYLES["relaxed"]]
        for rival, line in zip(rivals, usual, strict=True):
            taken.append(next(spare) if line in taken else line)
            yield _Curve(rival.label, rival.predict, taken[-1])

    def add_rows(self, figure: go.Figure, *coordinates: Any, panels: int = 1) -> None:
        rows = np.flatnonzero(self.rows)
        rows = rows[thin(figure, self.fits[0].rejected[rows], REGULAR_ROWS_IN_ALL // panels)]
        markers = Markers(
            self.design.row_names.iloc[rows], *(np.asarray(c)[rows] for c in coordinates)
        )
        add_weighted_rows(figure, markers, self.weights[rows], self.weight_title)
        if self.sample is not None:
            missed = np.flatnonzero((self.sample.planted & ~self.fits[0].rejected)[rows])
            if len(missed):
                figure.add_trace(markers.trace(missed, "Outlier missed", _MISSED))


def curves_figure(scene: Scene, features: Sequence[str], copies: int = 1) -> go.Figure:
    """The fits along each of `features`. Among several features, the rows are partial residuals.

    A figure that will stand among several `copies` draws only its share of the regular rows.
    """
    design = scene.design

    def predict(numbers: Numbers) -> Array:
        return scene.fits[0].predict(design.expand(numbers))

    heights = design.target.from_scale(
        np.array([partial_residuals(design, predict, feature) for feature in features])
    )
    y_axis = _response_axis(design, heights[:, scene.rows])
    panels = [
        _curves(scene, feature, y, copies * len(features)).update_layout(yaxis=y_axis)
        for feature, y in zip(features, heights, strict=True)
    ]
    columns = 2 if len(panels) in (2, 4) else 3
    return side_by_side(panels, columns, 390 if len(panels) <= columns else 250, shared_y=True)


def _curves(scene: Scene, feature: str, heights: Array, panels: int) -> go.Figure:
    design, encoding = scene.design, scene.design.encodings[feature]
    grid = Slice.over(design, [feature], scene.rows, _CURVE_POINTS)
    figure = theme.new_figure(height=460)
    scene.add_rows(figure, shown(encoding, design.numbers[feature]), heights, panels=panels)
    renderer = figure.data[0].type  # that of the rows, since WebGL would cover an SVG line
    for label, predict, line in scene.curves():
        style = {"mode": "lines", "line": line}
        if isinstance(encoding, Category):
            stroke = {"color": line["color"], "width": line["width"]}
            style = {"mode": "markers", "marker": {"symbol": "line-ew", "size": 26, "line": stroke}}
        y = design.target.from_scale(predict(grid.X))
        figure.add_trace({"type": renderer, "x": grid.ticks[0], "y": y, "name": label, **style})
    return figure.update_layout(xaxis=axis(encoding))


def surface_figure(scene: Scene) -> go.Figure:
    """The chosen model over two features as a surface, and the other fits as wire frames."""
    design, response = scene.design, scene.design.target
    grid = Slice.over(design, design.features, scene.rows, _SURFACE_POINTS)
    figure = theme.new_figure(height=480)
    columns = [*design.encodings.values(), response]
    scene.add_rows(figure, *(shown(each, design.numbers[each.column]) for each in columns))
    chosen = scene.fits[0]
    others = [curve for curve in scene.curves() if curve.predict is not chosen.predict]
    x, y = np.meshgrid(*(np.asarray(ticks) for ticks in grid.ticks))
    for label, predict, line in others:
        z = grid.shaped(response.from_scale(predict(grid.X)))
        wires = {"x": _wires(x), "y": _wires(y), "z": _wires(z)}
        stroke = {"color": line["color"], "width": 2.5}
        figure.add_scatter3d(**wires, mode="lines", line=stroke, name=label, hoverinfo="skip")
    figure.add_surface(
        x=grid.ticks[0],
        y=grid.ticks[1],
        z=grid.shaped(response.from_scale(chosen.predict(grid.X))),
        colorscale=[(0, theme.ROBUST), (1, theme.ROBUST)],
        opacity=0.55,
        name=chosen.label,
        showscale=False,
        showlegend=True,
        hoverinfo="skip",
    )
    axes = {f"{name}axis": axis(each) for name, each in zip("xyz", columns, strict=True)}
    axes["zaxis"] = _response_axis(design, design.numbers[design.response][scene.rows])
    for layout in axes.values():
        layout.pop("minorloglabels", None)  # which an axis in three dimensions does not take
    view = {"eye": {"x": -1.25, "y": -1.45, "z": 0.45}, "center": {"z": -0.15}}
    return figure.update_layout(scene=axes | {"camera": view, "aspectmode": "cube"})


def _wires(values: Array) -> list[Any]:
    """Some rows and columns of a grid as one line, which None breaks between them."""
    lines = [*values[::_WIRE_EVERY], *values.T[::_WIRE_EVERY]]
    return [point for line in lines for point in (*line, None)]


def _response_axis(design: Design, heights: Array) -> dict[str, Any]:
    heights = heights[drawable(design.target, heights)]
    return axis(design.target) | span(design.target, heights.min(), heights.max())
