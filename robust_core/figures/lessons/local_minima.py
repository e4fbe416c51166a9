"""Lesson 3: each line on the way, over the points and on the landscape."""

from itertools import groupby

import numpy as np

from robust_core.figures import theme
from robust_core.figures.bounds import STAGES
from robust_core.figures.bounds_landscape import Axes, backdrop_figure
from robust_core.figures.moving import Panel, Trace, dots, key, line, weight_key, weighted_dots
from robust_core.teaching.lessons.local_minima import Journey, Move

_MARKERS = {"stuck": {"color": theme.LEAST_SQUARES, "symbol": "circle"}, **STAGES}
_NAMES = {
    "stuck": "From least squares",
    "relaxed": "Relaxed",
    "rounded": "Rounded",
    "final": "Re-optimised",
}
_MARGIN = 0.8  # of the map, around the steps
_OUTLINE = {"color": "white", "width": 1.5}


def panels(result: Journey) -> list[Panel]:
    return [_lines(result), _map(result)]


def _lines(result: Journey) -> Panel:
    problem = result.landscape.problem
    x, y = problem.features[:, 0], problem.y
    across = np.array([x.min() - 1, x.max() + 1])
    figure = theme.new_figure("Input x", "Response y")
    figure.update_layout(xaxis_range=across, yaxis_range=[y.min() - 1.5, y.max() + 3])

    def drawn(move: Move, opacity: float, name: str = "") -> Trace:
        style = {"color": theme.faded(_MARKERS[move.stage]["color"], opacity), "width": 3}
        return line(across, np.polyval(move.theta, across), style, name)

    steps = [
        [
            drawn(before, 0.25, "The step before"),
            drawn(move, 1, "This step"),
            weighted_dots(x, y, move.eta),
            *weight_key(),
        ]
        for before, move in zip([result.moves[0], *result.moves], result.moves, strict=False)
    ]
    return Panel(figure, steps)


def _map(result: Journey) -> Panel:
    figure = backdrop_figure(
        result.landscape, Axes(("Slope (the darker the map, the lower the cost)", "Intercept"))
    )
    figure.data = [each for each in figure.data if each.type == "contour"]
    thetas = np.array([move.theta for move in result.moves])
    across, up = np.column_stack([thetas.min(axis=0) - _MARGIN, thetas.max(axis=0) + _MARGIN])
    figure.update_traces(showscale=False).update_layout(xaxis_range=across, yaxis_range=up)
    for stage, name in _NAMES.items():
        figure.add_trace(key(name, **_MARKERS[stage], size=11))
    return Panel(figure, [_trail(result.moves[:end]) for end in range(1, len(result.moves) + 1)])


def _trail(moves: list[Move]) -> list[Trace]:
    """Each attempt as a path, with each stage's marker on it and a ring where it now stands."""
    traces = []
    for _, attempt in groupby(moves, key=lambda move: move.stage == "stuck"):
        slopes, intercepts = np.array([move.theta for move in attempt]).T
        traces.append(line(slopes, intercepts, _OUTLINE))
    for stage, group in groupby(moves, key=lambda move: move.stage):
        slopes, intercepts = np.array([move.theta for move in group]).T
        traces.append(dots(slopes, intercepts, **_MARKERS[stage], size=12, line=_OUTLINE))
    slope, intercept = moves[-1].theta
    ring = dots(
        [slope], [intercept], color="white", size=24, symbol="circle-open", line={"width": 2}
    )
    return [*traces, ring]
