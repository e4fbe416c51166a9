"""Lesson 4: the curves as a group gathers in the gap, and the group's leverage."""

from robust_core.figures import theme
from robust_core.figures.moving import STYLES, Panel, dots, line, weight_key, weighted_dots
from robust_core.teaching.lessons.masking import GRID, Intrusion, Masking, truth


def panels(result: Masking) -> list[Panel]:
    return [_curves(result.intrusions), _leverage(result.intrusions)]


def _curves(intrusions: list[Intrusion]) -> Panel:
    figure = theme.new_figure("Input x", "Response y")
    figure.add_trace(line(GRID, truth(GRID), STYLES["truth"], "Truth"))
    figure.update_layout(xaxis_range=[-5.3, 5.3], yaxis_range=[-4, 2.5])
    steps = [
        [
            weighted_dots(each.x, each.y, each.gm.weights_) | {"opacity": 0.8},
            line(GRID, each.gm.predict(GRID[:, None]), STYLES["relaxed"], "GM: leverage too"),
            line(GRID, each.by_residual.predict(GRID[:, None]), STYLES["tukey"], "Residuals only"),
            *weight_key("GM weight"),
        ]
        for each in intrusions
    ]
    return Panel(figure, steps)


def _leverage(intrusions: list[Intrusion]) -> Panel:
    counts = [each.intruders for each in intrusions]
    figure = theme.new_figure("Wrong points in the gap", "Their leverage h")
    for name, style, values in (
        ("In feature space", "relaxed", [each.leverage for each in intrusions]),
        ("Against the good points", "automatic", [each.against_trusted for each in intrusions]),
        ("For a straight line", "l2", [each.for_a_line for each in intrusions]),
        ("Cutoff", "guide", [each.cutoff for each in intrusions]),
    ):
        figure.add_trace(line(counts, values, STYLES[style], name))
    figure.update_layout(xaxis_range=[0.6, counts[-1] + 0.4], yaxis_range=[0, 0.6])
    marks = [
        dots([one.intruders], [one.leverage], color=theme.ROBUST, size=13) for one in intrusions
    ]
    return Panel(figure, [[mark] for mark in marks])
