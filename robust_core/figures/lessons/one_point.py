"""Lesson 1: the lines as the stray point leaves, and their sensitivity curves."""

import numpy as np
from numpy.typing import ArrayLike

from robust_core.arrays import Array
from robust_core.figures import theme
from robust_core.figures.moving import STYLES, Panel, Trace, dots, line, loss_line, marked
from robust_core.teaching.lessons.one_point import DISTANCES, ROUTES, Route, Sensitivity

_ACROSS, _UP = np.array([-3, 11.5]), np.array([-11.5, 4])
_EDGE = 10.5  # past this the stray point is drawn as an arrow
_ROUTE_WIDTH = 3.7  # on the sensitivity axis: three powers of ten, and a gap
_CHANGES = {0: "0", 1: "1", 1e2: "10²", 1e4: "10⁴", 1e6: "10⁶"}


def panels(result: Sensitivity) -> list[Panel]:
    steps = list(np.ndindex(len(ROUTES), len(DISTANCES)))
    return [_lines(result, steps), _sensitivity(result, steps)]


def _lines(result: Sensitivity, steps: list[tuple[int, ...]]) -> Panel:
    figure = theme.new_figure("Input x", "Response y")
    figure.update_layout(xaxis_range=_ACROSS, yaxis_range=_UP)

    def at(route: int, step: int) -> list[Trace]:
        return [
            *(
                loss_line(_ACROSS, _ACROSS * by[route, step], loss)
                for loss, by in result.slopes.items()
            ),
            dots(result.x, result.y, color=theme.REGULAR, size=7),
            *_stray(ROUTES[route], DISTANCES[step]),
        ]

    return Panel(figure, [at(*step) for step in steps])


def _stray(route: Route, distance: float) -> list[Trace]:
    """The route as far as it is in view, and the point or, once it has left, an arrow."""
    way = np.array([route.point(each) for each in np.geomspace(1, _EDGE, 40)])
    way = way[np.abs(way).max(axis=1) <= _EDGE]
    x, y = route.point(distance)
    marker = dots([x], [y], color=theme.OUTLIER, size=13)
    if max(x, -y) > _EDGE:
        heading = "triangle-se" if x == -y else "triangle-down"
        marker = dots(way[-1:, 0], way[-1:, 1], color=theme.OUTLIER, size=16, symbol=heading)
    return [line(way[:, 0], way[:, 1], STYLES["guide"] | {"color": theme.OUTLIER}), marker]


def _sensitivity(result: Sensitivity, steps: list[tuple[int, ...]]) -> Panel:
    """The three routes side by side, on one axis that runs as the slider does."""
    places = np.log10(DISTANCES) + _ROUTE_WIDTH * np.arange(len(ROUTES))[:, None]
    heights = {
        loss: _height(np.abs(slopes - result.undisturbed[loss]))
        for loss, slopes in result.slopes.items()
    }
    figure = theme.new_figure("Distance gone, on a log scale", "Change in the slope")
    for loss, height in heights.items():
        figure.add_trace(loss_line(_apart(places), _apart(height), loss) | {"showlegend": False})
    for route, (start, end) in zip(ROUTES, places[:, [0, -1]], strict=True):
        figure.add_vrect(start, end, fillcolor=theme.faded(theme.REGULAR, 0.1), line_width=0)
        title = route.label.replace(" ", "<br>", 1)
        figure.add_annotation(
            text=title, x=start, y=1, yref="paper", xanchor="left", align="left", showarrow=False
        )
    ticks = {"tickvals": places[:, [0, -1]].ravel(), "ticktext": ["1", "10³"] * len(ROUTES)}
    figure.update_xaxes(ticks, range=[-0.2, places.max() + 0.3], showgrid=False, tickangle=0)
    figure.update_yaxes(
        tickvals=_height([*_CHANGES]), ticktext=[*_CHANGES.values()], range=[-0.3, 8.3]
    )

    def at(step: tuple[int, ...]) -> list[Trace]:
        return [marked(places[step], {loss: height[step] for loss, height in heights.items()})]

    return Panel(figure, [at(step) for step in steps])


def _height(change: ArrayLike) -> Array:
    """Logarithmic for large changes, yet with room for no change at all."""
    return np.log10(1 + 10 * np.asarray(change))


def _apart(rows: Array) -> Array:
    """The rows as one line, with a gap after each."""
    return np.pad(rows, [(0, 0), (0, 1)], constant_values=np.nan).ravel()
