"""The landscape of an objective with two coefficients, and the paths that descend it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import plotly.graph_objects as go

from robust_core.arrays import Array
from robust_core.figures import theme
from robust_core.figures.bounds import STAGES
from robust_core.models.basis import Basis
from robust_core.objective.problem import Stage
from robust_core.proof.landscape import Landscape

_CLICK_EVERY = 3  # grid points; a contour plot reports no clicks, so unseen markers cover it
_OUTLINE = {"color": "white", "width": 1.5}  # reads on every colour of the scale
_MINIMUM = {"color": "white", "size": 8, "line": {"color": "black", "width": 1}}


@dataclass(frozen=True)
class Axes:
    """How θ is shown: as `offset + factor · θ`, under these titles."""

    titles: tuple[str, str] = ("First coefficient", "Second coefficient")
    factor: tuple[float, float] = (1.0, 1.0)
    offset: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def of_line(cls, basis: Basis, feature: str, response: str) -> Self:
        """The slope and the height of a line with an intercept, in the data's units."""
        titles = (f"Slope for {feature}", f"Fitted {response} at the median {feature}")
        return cls(titles, (1 / basis.columns.spread[0], basis.constant), (0.0, basis.offset))

    def shown(self, theta: Array) -> Array:
        return np.add(self.offset, np.multiply(self.factor, theta))

    def theta(self, x: float, y: float) -> Array:
        """The coefficients at a point of the figure."""
        return np.subtract([x, y], self.offset) / self.factor


PLAIN_AXES = Axes()


def landscape_figure(
    landscape: Landscape,
    stages: Mapping[str, Array],
    axes: Axes = PLAIN_AXES,
    descent: Stage | None = None,
) -> go.Figure:
    """`stages` maps any of "relaxed", "rounded" and "final" to its θ; `descent` adds a path."""
    figure = backdrop_figure(landscape, axes)
    add_path(figure, "From least squares", landscape.from_least_squares, theme.LEAST_SQUARES, axes)
    if descent is not None:
        add_path(figure, "From your click", descent, theme.SELECTED, axes)
    for stage, theta in stages.items():
        add_stage(figure, stage, theta, axes)
    return figure


def backdrop_figure(landscape: Landscape, axes: Axes = PLAIN_AXES) -> go.Figure:
    """The objective's contours and its local minima."""
    figure = theme.new_figure(*axes.titles, height=500)
    x, y = axes.shown(np.column_stack([landscape.first, landscape.second])).T
    _add_ground(figure, x, y, landscape.values)
    minima = np.array([stage.theta for stage in landscape.minima])
    _add_points(figure, "Local minimum", axes.shown(minima), _MINIMUM)
    return figure.update_layout(
        xaxis={"range": [x[0], x[-1]], "showgrid": False, "fixedrange": True},
        yaxis={"range": [y[0], y[-1]], "showgrid": False, "fixedrange": True},
        hoverdistance=40,
    )


def add_path(
    figure: go.Figure, name: str, descent: Stage, colour: str, axes: Axes = PLAIN_AXES
) -> None:
    """The steps of an alternation, which ends in a cross."""
    points, marker = axes.shown(descent.path), {"color": colour, "line": _OUTLINE}
    line = {"mode": "lines+markers", "line": {"color": colour, "width": 3}, "legendgroup": name}
    _add_points(figure, name, points, marker | {"size": 7, "line": {"width": 0}}, **line)
    unlisted = {"showlegend": False, "legendgroup": name}
    _add_points(figure, f"{name}: start", points[:1], marker | {"size": 11}, **unlisted)
    _add_points(
        figure, f"{name}: end", points[-1:], marker | {"size": 16, "symbol": "x"}, **unlisted
    )


def add_stage(figure: go.Figure, stage: str, theta: Array, axes: Axes = PLAIN_AXES) -> None:
    marker = STAGES[stage] | {"size": 12, "line": _OUTLINE}
    _add_points(figure, stage.title(), axes.shown(theta[None]), marker)


def _add_points(
    figure: go.Figure, name: str, points: Array, marker: dict[str, Any], **style: Any
) -> None:
    style = {"mode": "markers", "hoverinfo": "skip", "unselected_marker_opacity": 1} | style
    figure.add_scatter(x=points[:, 0], y=points[:, 1], name=name, marker=marker, **style)


def _add_ground(figure: go.Figure, x: Array, y: Array, values: Array) -> None:
    # Colouring by the root of each value's rank shows wide bowls and narrow valleys alike.
    levels = np.unique(values.astype(np.float32))
    depth = np.sqrt(np.searchsorted(levels, values.astype(np.float32)) / len(levels))
    ticks = np.linspace(0, 1, 5)
    scale = {"tickvals": ticks, "ticktext": [f"{at:.3g}" for at in np.quantile(levels, ticks**2)]}
    figure.add_contour(
        x=x,
        y=y,
        z=depth.astype(np.float32),
        colorscale=theme.AMOUNT_SCALE,
        ncontours=22,
        opacity=0.85,
        line={"width": 0.5, "color": theme.faded(theme.REGULAR, 0.4)},
        colorbar=scale | {"title": {"text": "Objective", "side": "right"}, "thickness": 10},
        hoverinfo="skip",
    )
    sparse = slice(None, None, _CLICK_EVERY)
    across, up = np.meshgrid(x[sparse], y[sparse])
    figure.add_scatter(
        x=across.ravel(),
        y=up.ravel(),
        customdata=values[sparse, sparse].ravel(),
        name="Starts",
        mode="markers",
        marker={"color": theme.faded(theme.REGULAR, 0)},
        showlegend=False,
        hovertemplate="Objective %{customdata:.4g}<br>Click to start here<extra></extra>",
    )
