"""Lesson 2: the parabolas under which a loss runs, and the weight that each stands for."""

import numpy as np

from robust_core.figures import theme
from robust_core.figures.moving import STYLES, Panel, dots, line
from robust_core.teaching.lessons.envelope import LOSS, Envelope, bill

_RESIDUAL = "Residual r, in scales"
_RESIDUALS = np.linspace(-3.2, 3.2, 129)
_FAMILY = np.linspace(0, 1, 11) ** 2  # weights whose parabolas are evenly spread
_FAINT = {"color": theme.faded(theme.REGULAR, 0.5), "width": 1}
_CHOSEN = theme.OTHER_FITS[2]


def panels(result: Envelope) -> list[Panel]:
    r = _RESIDUALS
    bills = theme.new_figure(_RESIDUAL, "Cost")
    for eta in _FAMILY[:-1]:
        bills.add_trace(line(r, bill(eta, r), _FAINT, "" if eta else "Cost at a fixed weight"))
    bills.add_trace(line(r, bill(1, r), STYLES["l2"], "Full weight: least squares"))
    bills.add_trace(line(r, LOSS.rho(r), STYLES["relaxed"], "The cheapest: the loss ρ"))
    weights = theme.new_figure(_RESIDUAL, "Weight η")
    weights.add_trace(line(r, np.ones_like(r), STYLES["l2"], "Least squares"))
    weights.add_trace(line(r, LOSS.weight(r), STYLES["relaxed"], "The cheapest weight"))
    for figure in (bills, weights):
        figure.update_layout(xaxis_range=r[[0, -1]], yaxis_range=[-0.05, 1.3])

    chosen = list(zip(result.residuals, result.weights, strict=True))
    parabolas = [
        [
            line(r, bill(eta, r), {"color": _CHOSEN, "width": 2.5}, f"Cost at weight {eta:.2f}"),
            dots([at], [LOSS.rho(at)], color=_CHOSEN, size=13),
        ]
        for at, eta in chosen
    ]
    marks = [[dots([at], [eta], color=_CHOSEN, size=13)] for at, eta in chosen]
    return [Panel(bills, parabolas), Panel(weights, marks)]
