"""A loss in its three forms: cost ρ(r), weight η(r) and penalty ψ(η)."""

import numpy as np
import plotly.graph_objects as go

from robust_core.arrays import Array
from robust_core.figures import theme
from robust_core.figures.panels import side_by_side
from robust_core.objective.losses import LOSSES, Loss

_WIDEST_RESIDUAL = 3.0  # in scales: every loss has bent by then


def loss_figure(loss: Loss) -> go.Figure:
    """The loss beside least squares. A convex loss has no penalty, and shows its IRLS weight."""
    r = np.linspace(-_WIDEST_RESIDUAL, _WIDEST_RESIDUAL, 801)
    squares, residual = LOSSES["l2"], "Residual r / σ"
    weight = "IRLS weight" if loss.convex else "Weight η(r)"
    panels = {
        "Loss ρ(r)": _panel(loss, residual, r, loss.rho(r), squares.rho(r)),
        weight: _panel(loss, residual, r, loss.weight(r), squares.weight(r)),
    }
    if not loss.convex:
        eta = np.linspace(0 if np.isfinite(loss.psi(0.0)) else 0.01, 1, 201)
        panels["Penalty ψ(η)"] = _panel(loss, "Weight η", eta, loss.psi(eta))
    return side_by_side(list(panels.values()), height=280, titles=list(panels))


def _panel(loss: Loss, x_title: str, x: Array, y: Array, squares: Array | None = None) -> go.Figure:
    figure = theme.new_figure(x_title)
    line = {"color": theme.ROBUST, "width": 3.5}
    figure.add_scatter(x=x, y=y, name=loss.label, mode="lines", line=line)
    if squares is not None and loss.name != "l2":
        line = {"color": theme.LEAST_SQUARES, "dash": "dash", "width": 2}
        figure.add_scatter(x=x, y=squares, name=LOSSES["l2"].label, mode="lines", line=line)
    return figure.update_yaxes(range=[-0.04 * y.max(), 1.15 * y.max()])
