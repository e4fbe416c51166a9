"""Lesson 5: each fit's error against the share of outliers, and against the sample's size."""

import numpy as np
import plotly.graph_objects as go

from robust_core.figures import theme
from robust_core.figures.moving import Panel, Trace, loss_line, marked
from robust_core.teaching.lessons.breakdown import SHARES, SHOWN_SIZE, SIZES, Breakdown

_ERRORS = (0.01, 0.03, 0.1, 0.3, 1)


def panels(result: Breakdown) -> list[Panel]:
    by_share = _error_figure(f"Share of outliers, among {SIZES[SHOWN_SIZE]} points")
    by_share.update_xaxes(range=[-2, SHARES[-1] + 2], ticksuffix="%")
    for loss, errors in result.errors.items():
        by_share.add_trace(loss_line(SHARES, errors[:, SHOWN_SIZE], loss))
    by_size = _error_figure("Points in the sample, at this share")
    span = np.log10([SIZES[0] / 1.15, SIZES[-1] * 1.15])
    by_size.update_xaxes(type="log", tickvals=SIZES, range=span)

    def here(x: float, at: int) -> Trace:
        return marked(x, {loss: errors[at, SHOWN_SIZE] for loss, errors in result.errors.items()})

    def curves(at: int) -> list[Trace]:
        lines = [loss_line(SIZES, errors[at], loss) for loss, errors in result.errors.items()]
        return [*(each | {"showlegend": False} for each in lines), here(SIZES[SHOWN_SIZE], at)]

    return [
        Panel(by_share, [[here(share, at)] for at, share in enumerate(SHARES)]),
        Panel(by_size, [curves(at) for at in range(len(SHARES))]),
    ]


def _error_figure(x_title: str) -> go.Figure:
    figure = theme.new_figure(x_title, "Error in the slope, log scale")
    return figure.update_yaxes(type="log", tickvals=_ERRORS, range=np.log10([0.004, 2.8]))
