"""The robust fit beside the classical one, and the rows around them, along one feature."""

from collections.abc import Collection, Hashable
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from robust_core.arrays import Mask
from robust_core.columns.encodings import Category, Outcome
from robust_core.diagnosis import Diagnosis
from robust_core.figures import theme
from robust_core.figures.captions import classical_name
from robust_core.figures.diagnosis_rows import add_framed_rows
from robust_core.figures.partial_view import PartialView
from robust_core.figures.slices import shown

_STROKE = 36  # pixels, of the dash that marks a level's fit
_ROOM_FOR_STROKES = 400


class _Curve(NamedTuple):
    """The fit for one `level` of the view's split, or for a typical one, over these `rows`."""

    name: str
    colour: str
    level: int | None = None
    rows: Mask | bool = True
    minor: bool = False  # drawn thin, and without a band or a classical fit


def fit_figure(
    diagnosis: Diagnosis, feature: str | None = None, selected: Collection[Hashable] = ()
) -> go.Figure:
    """The fits along one feature, by default the most telling, with the 95% band of the robust one.

    Any other features are held at typical values, and the rows are then partial residuals. A few
    levels of a group, or of a category that interacts with the feature, have a curve each.
    """
    view, target = PartialView.of(diagnosis, feature), diagnosis.design.target
    figure, curves = theme.new_figure(height=440), _curves(view)
    colours = np.full(len(view.x), theme.faded(theme.REGULAR, 0.5), object) if view.split else None
    for curve in curves:
        _add_fits(figure, view, curve)
        if colours is not None and curve.level is not None:
            colours[curve.rows] = curve.colour
    x, y = (view.encoding, view.x), (target, view.heights)
    add_framed_rows(figure, diagnosis, selected, x, y, rows=view.rows, colours=colours)
    if diagnosis.family == "binary":
        _add_shares(figure, view, curves)
    elif len(diagnosis.features) > 1 + (bool(view.split) and len(view.codes) == view.levels):
        figure.layout.yaxis.title.text += ", other features held fixed"
    return _listed_once(figure)


def _curves(view: PartialView) -> list[_Curve]:
    overall, split = _Curve("Robust fit", theme.ROBUST), view.split
    if split is None:
        return [overall]
    levels = [
        _Curve(
            theme.label(f"{split.column}: {split.levels[code]}"),
            colour,
            code,
            view.members(code),
            split.group,
        )
        for code, colour in zip(view.codes, theme.LEVELS, strict=False)
    ]
    return [*levels, overall] if split.group else levels


def _add_fits(figure: go.Figure, view: PartialView, curve: _Curve) -> None:
    grid, assessment = view.grid(curve.rows), view.diagnosis.assessment
    if not len(grid):
        return
    numbers, x = view.at(grid, curve.level), np.asarray(shown(view.encoding, grid))
    levels = len(grid) if isinstance(view.encoding, Category) else 0
    fit, style = view.robust(numbers), _style(curve.colour, 1.5 if curve.minor else 3, levels)
    if view.split:
        style["zorder"] = 1  # or a crowd of rows would hide the thin curves
    if assessment.automatic and not curve.minor:
        low, high = assessment.interval(numbers).T
        if levels:
            reach = {"array": high - fit, "arrayminus": fit - low}
            style["error_y"] = reach | {"color": curve.colour, "width": style["marker"]["size"] / 3}
        else:
            figure.add_scatter(
                x=np.concatenate([x, x[::-1]]),
                y=np.concatenate([low, high[::-1]]),
                name="95% band",
                mode="none",
                fill="toself",
                fillcolor=theme.faded(curve.colour, 0.18),
                hoverinfo="skip",
                showlegend=curve.level is None,
            )
    if not curve.minor:
        name, dashed = (
            classical_name(view.diagnosis),
            _style(theme.LEAST_SQUARES, 2.5, levels, "dash"),
        )
        figure.add_scatter(x=x, y=view.classical(numbers), name=name, legendgroup=name, **dashed)
    figure.add_scatter(x=x, y=fit, name=curve.name, **style)


def _style(colour: str, width: float, levels: int, dash: str = "solid") -> dict[str, Any]:
    """A line, or a stroke at each of so many `levels`."""
    line = {"color": colour, "width": width}
    if not levels:
        return {"mode": "lines", "line": line | {"dash": dash}}
    # The classical stroke is the longer, so that it shows where the two fits agree.
    size = min(_STROKE, _ROOM_FOR_STROKES / levels) * (1 if dash == "solid" else 1.4)
    return {
        "mode": "markers",
        "marker": {"symbol": "line-ew", "size": size, "line": line},
        "zorder": 1,
    }


def _add_shares(figure: go.Figure, view: PartialView, curves: list[_Curve]) -> None:
    """Rows of 0 and 1 cannot show whether a curve follows them, but their local shares can."""
    for curve in curves:
        if not curve.minor:
            x, shares = view.shares(curve.rows)
            figure.add_scatter(
                x=shown(view.encoding, x),
                y=shares,
                name="Observed share",
                legendgroup="shares",
                mode="markers",
                marker={
                    "symbol": "square-open",
                    "size": 9,
                    "color": curve.colour,
                    "line": {"width": 2},
                },
            )
    target = view.diagnosis.design.target
    event = target.levels[1] if isinstance(target, Outcome) else 1
    figure.update_yaxes(title_text=theme.plain(f"Chance that {target.column} is {event}"))


def _listed_once(figure: go.Figure) -> go.Figure:
    """Of the traces in one legend group, only the first is in the legend."""
    seen = set()
    for trace in figure.select_traces(lambda trace: trace.legendgroup):
        trace.showlegend = trace.legendgroup not in seen
        seen.add(trace.legendgroup)
    return figure.update_layout(legend_traceorder="normal")
