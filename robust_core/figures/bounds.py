"""The bounds R1 ≤ R0 ≤ R3 ≤ R2: as a ladder, as a search closes them, and along a path of λ."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from robust_core.figures import theme
from robust_core.proof import Certificate
from robust_core.relaxation import Bounds

OBJECTIVE = "Objective (lower is better)"
STAGES = {  # how each stage is marked, in every figure
    "relaxed": {"color": theme.OTHER_FITS[2], "symbol": "diamond"},
    "rounded": {"color": theme.OTHER_FITS[0], "symbol": "square"},
    "final": {"color": theme.ROBUST, "symbol": "circle"},
}
_RUNGS = {
    "relaxed": "<b>R1</b> relaxed bound",
    "optimum": "<b>R0</b> true optimum",
    "final": "<b>R3</b> your fit",
    "rounded": "<b>R2</b> rounded fit",
}
_LOG_BEYOND = 5  # times R3; one outlier's leftover weight can put R2 a million times higher


def number(value: float) -> str:
    """A bound with five digits, enough to tell the ends of a closed gap apart."""
    return f"{value:,.0f}" if 1e4 <= value < 1e9 else f"{value:.5g}"


def ladder_figure(bounds: Bounds, certificate: Certificate | None = None) -> go.Figure:
    """One rung for each bound there is. R0 is known only to lie in an interval."""
    values = {"relaxed": bounds.r1, "final": bounds.r3, "rounded": bounds.r2}
    known = {stage: value for stage, value in values.items() if value is not None}
    low, high = (
        (certificate.lower, certificate.upper) if certificate else (bounds.r1 or 0, bounds.r3)
    )
    top = max(known.values()) or 1.0
    log = 0 < _LOG_BEYOND * bounds.r3 < top
    left = min(value for value in (low, *known.values()) if value > 0) / 2 if log else 0.0
    right = top * (top / left) ** 0.2 if log else 1.25 * top

    figure = theme.new_figure(OBJECTIVE + ", on a log scale" * log, height=125 + 45 * len(known))
    for stage, value in known.items():
        marker = STAGES[stage] | {"size": 14}
        _add_rung(figure, stage, [max(value, left)], number(value), left, marker=marker)
    ends = {"color": theme.TRUTH, "symbol": "line-ns", "size": 18}
    _add_rung(
        figure,
        "optimum",
        [max(low, left), high],
        f"{number(low)}<br>  to {number(high)}",
        left,
        marker=ends | {"line": {"color": theme.TRUTH, "width": 3}},
        line={"color": theme.faded(theme.TRUTH, 0.6), "width": 12},
    )
    order = [label for stage, label in _RUNGS.items() if stage in known or stage == "optimum"]
    span = np.log10([left, right]) if log else [left, right]
    return figure.update_layout(
        showlegend=False,
        margin_t=5,
        xaxis={
            "type": "log" if log else "linear",
            "range": span,
            "fixedrange": True,
            "minorloglabels": "none",
        },
        yaxis={"categoryarray": order, "showgrid": False, "fixedrange": True, "tickfont_size": 14},
    )


def _add_rung(
    figure: go.Figure, stage: str, x: list[float], text: str, left: float, **style: object
) -> None:
    y = _RUNGS[stage]
    stem = {"color": theme.faded(theme.REGULAR, 0.45), "width": 2}
    figure.add_scatter(x=[left, x[0]], y=[y, y], mode="lines", line=stem, hoverinfo="skip")
    figure.add_scatter(
        x=x,
        y=[y] * len(x),
        name=stage,
        mode="lines+markers+text",
        text=[""] * (len(x) - 1) + [f"  {text}"],
        textposition="middle right",
        textfont_size=14,
        cliponaxis=False,
        hoverinfo="skip",
        **style,
    )


def closing_figure(certificate: Certificate) -> go.Figure:
    """The interval for R0 as the search went on."""
    _, regions, lower, upper = np.array(certificate.history).T
    figure = theme.new_figure("Regions examined", "Objective", height=260)
    for name, values, colour, fill in (
        ("Best fit found", upper, theme.ROBUST, None),
        ("No fit can be below", lower, theme.TRUTH, "tonexty"),
    ):
        figure.add_scatter(
            x=regions,
            y=values,
            name=name,
            mode="lines",
            line={"color": colour, "shape": "hv", "width": 2.5},
            fill=fill,
            fillcolor=theme.faded(theme.TRUTH, 0.15),
        )
    return figure.update_layout(legend_traceorder="normal")


def path_figure(path: pd.DataFrame, lam: float) -> go.Figure:
    """The result of `bounds_path`, with the λ in use marked."""
    figure = theme.new_figure("Smoothing λ, on a log scale", "Objective, on a log scale", 440)
    for stage, column, fill in (
        ("relaxed", "r1", None),
        ("final", "r3", "tonexty"),
        ("rounded", "r2", None),
    ):
        figure.add_scatter(
            x=path.index,
            y=path[column],
            name=_RUNGS[stage],
            mode="lines+markers",
            marker=STAGES[stage] | {"size": 8},
            line={"color": STAGES[stage]["color"], "dash": "dot" if stage == "rounded" else None},
            fill=fill,
            fillcolor=theme.faded(theme.TRUTH, 0.15),
            customdata=path["gap"],
            hovertemplate="λ = %{x:.3g}<br>%{y:.5g}<br>gap %{customdata:.1%}<extra></extra>",
        )
    marked = {"mode": "lines", "line": {"color": theme.REGULAR, "dash": "dash", "width": 1.5}}
    values = path[["r1", "r2", "r3"]].where(lambda frame: frame > 0).stack()
    figure.add_scatter(x=[lam, lam], y=[values.min(), values.max()], name="λ in use", **marked)
    axis = {"type": "log", "minorloglabels": "none"}
    return figure.update_layout(
        xaxis=axis, yaxis={"type": "log", "minorloglabels": "complete"}, legend_traceorder="normal"
    )
