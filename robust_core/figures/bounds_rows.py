"""The rows behind the bounds: their weights at each stage, and Definition 2's verdict on them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from robust_core.estimators.penalised import PenalisedRegressor
from robust_core.figures import theme
from robust_core.figures.bounds import STAGES
from robust_core.figures.models import Scene, curves_figure
from robust_core.figures.panels import REGULAR_ROWS_IN_ALL, side_by_side
from robust_core.figures.rows import Markers, thin
from robust_core.objective.losses import REJECTED_BELOW
from robust_core.proof.guarantee import RowClasses
from robust_core.relaxation import Solution

_TITLES = {"relaxed": "1. Relaxed", "rounded": "2. Rounded", "final": "3. Re-optimised"}
_SMALLEST_SHOWN = 1e-2  # a log axis has no place for 0


def stages_figure(model: PenalisedRegressor, scene: Scene, feature: str) -> go.Figure:
    """The fit along `feature` at each stage, over the rows of `scene` shaded by that stage's η."""
    panels = []
    for stage in _TITLES:
        fit = scene.fits[0]._replace(label="Fit", predict=partial(model.predict, stage=stage))
        staged = replace(scene, fits=[fit], weights=getattr(model.solution_, stage).eta)
        panels.append(curves_figure(staged, [feature], len(_TITLES)))
    return side_by_side(panels, height=330, titles=list(_TITLES.values()), shared_y=True)


def weights_figure(solution: Solution, names: pd.Series) -> go.Figure:
    """Each row's η in the relaxation, which rounding freezes, and in the final fit."""
    relaxed, final = (solution.relaxed or solution.final).eta, solution.final.eta
    figure = theme.new_figure("Rows, in order of their relaxed weight", "Weight η", height=280)
    rank = np.argsort(np.argsort(relaxed)) + 1
    rows = np.flatnonzero(thin(figure, final < REJECTED_BELOW, REGULAR_ROWS_IN_ALL // 2))
    for name, stage, eta in (
        ("Relaxed and rounded", "relaxed", relaxed),
        ("Final", "final", final),
    ):
        figure.add_trace(Markers(names, rank, eta).trace(rows, name, STAGES[stage] | {"size": 7}))
    return figure.update_yaxes(range=[-0.2, 1.06], tickvals=[0, 0.5, 1])  # with room for a note


def classes_figure(classes: RowClasses, names: pd.Series) -> go.Figure:
    """The two sides of Definition 2 for every row, with the regions where it gives a verdict."""
    figure = theme.new_figure(
        "The most that a fit could lower that loss, after paying for smoothing",
        "The row's loss under a flat fit",
    )
    sway, cost = (np.maximum(part, _SMALLEST_SHOWN) for part in (classes.sway, classes.cost))
    edge, right, top = _SMALLEST_SHOWN / 2, 3 * max(sway.max(), 1), 3 * max(cost.max(), 1)
    if classes.rejected_above < np.inf:
        x = np.geomspace(edge, right, 100)
        border = x + classes.rejected_above
        _shade(figure, [*x, right, edge], [*border, *[max(top, border[-1])] * 2], theme.OUTLIER)
        _label(figure, "Outliers", y=0.97)
    if classes.trusted_below > 0:
        x = np.linspace(edge, classes.trusted_below - edge, 200)
        _shade(figure, [*x, edge], [*(classes.trusted_below - x), edge], theme.TRUTH)
        _label(figure, "Inliers", y=0.03)

    markers, settled = Markers(names, sway, cost), classes.inliers | classes.outliers
    shown = thin(figure, keep=classes.outliers)
    for name, members, marker in (
        ("Neither", ~settled, {"color": theme.REGULAR, "size": 7, "opacity": 0.75}),
        ("Inlier", classes.inliers, {"color": theme.TRUTH, "size": 8}),
        ("Outlier", classes.outliers, {"color": theme.OUTLIER, "size": 9, "symbol": "x"}),
    ):
        label = f"{name} ({members.sum():,})"
        figure.add_trace(markers.trace(np.flatnonzero(members & shown), label, marker))
    log = {"type": "log", "minorloglabels": "none"}
    return figure.update_layout(
        xaxis=log | {"range": np.log10([edge, right])},
        yaxis=log | {"range": np.log10([edge, top])},
        showlegend=True,
    )


def _label(figure: go.Figure, text: str, y: float) -> None:
    figure.add_annotation(text=text, x=0.02, y=y, xref="paper", yref="paper", showarrow=False)


def _shade(figure: go.Figure, x: list[float], y: list[float], colour: str) -> None:
    style = {"fill": "toself", "fillcolor": theme.faded(colour, 0.14), "mode": "none"}
    figure.add_scatter(x=x, y=y, showlegend=False, hoverinfo="skip", **style)
