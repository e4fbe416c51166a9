"""A diagnosis's effects beside those of the classical fit, and how much each feature matters."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from robust_core.arrays import Array
from robust_core.columns.encodings import Category, Number
from robust_core.diagnosis import Diagnosis
from robust_core.figures import theme
from robust_core.figures.captions import classical_name, multiplied
from robust_core.figures.slices import log_ticks
from robust_core.wording import shown, to_within

MOST_EFFECTS, MOST_FEATURES = 16, 12
_SPAN = (0.1, 0.9)  # of a feature's values: those between which a curve's effect is averaged
_LINE_HEIGHT, _BAR_HEIGHT = 46, 28  # pixels
_LARGEST_LOG = 20.0
_LONGEST_LINE = 60  # letters
_GUIDE = {"color": theme.REGULAR, "width": 1.5}
_MARGIN = 0.05


def effects_figure(diagnosis: Diagnosis, effects: pd.DataFrame) -> go.Figure:
    """The first of `diagnosis.effects()` on one axis, each slope over its feature's span."""
    lines = effects.head(MOST_EFFECTS)
    changes = [_change(diagnosis, str(term), line) for term, line in lines.iterrows()]
    labels, steps = [label for label, _ in changes], [step for _, step in changes]
    values = lines[["estimate", "lower", "upper", "classical"]].astype(float).mul(steps, axis=0)
    values = values.where(np.isfinite(values))
    # One wild row can throw the classical fit so far that the intervals would shrink to nothing.
    robust = np.append(values[["estimate", "lower", "upper"]].to_numpy(), 0)
    low, high, classical = np.nanmin(robust), np.nanmax(robust), values["classical"]
    values["marked"] = classical.clip(2 * low - high, 2 * high - low)
    beyond = [classical < values["marked"], classical > values["marked"]]
    symbols = np.select(beyond, ["triangle-left-open", "triangle-right-open"], "triangle-up")
    subject = multiplied(diagnosis)
    if subject:
        values = np.exp(values.clip(-_LARGEST_LOG, _LARGEST_LOG))
    title = f"Factor on {subject}" if subject else f"Change in {diagnosis.response}"
    figure = theme.new_figure(title, height=130 + _LINE_HEIGHT * len(lines))
    places, estimate = np.arange(len(lines)), values["estimate"]
    shared = {
        "mode": "markers",
        "text": [theme.plain(label) for label in labels],
        "hovertemplate": "%{text}<br>%{x:.3~g}",
    }
    reach = {"array": values["upper"] - estimate, "arrayminus": estimate - values["lower"]}
    figure.add_scatter(
        x=estimate,
        y=places,
        name="Robust fit",
        marker={"color": theme.ROBUST, "size": 10},
        error_x=reach | {"color": theme.ROBUST, "thickness": 2.5, "width": 0},
        **shared,
    )
    if values["classical"].notna().any():
        marker = {"color": theme.LEAST_SQUARES, "size": 9, "symbol": symbols.tolist()}
        true = {
            "hovertext": values["classical"].map("{:.3g}".format),
            "hovertemplate": "%{text}<br>%{hovertext}",
        }
        name = classical_name(diagnosis)
        figure.add_scatter(
            x=values["marked"], y=places + 0.2, name=name, marker=marker, **shared | true
        )
    none = 1 if subject else 0
    for place, label in enumerate(labels):
        # Above its line, a label leaves the whole of a narrow screen to the intervals.
        above = {"xref": "paper", "x": 0, "xanchor": "left", "y": place, "yshift": 15}
        figure.add_annotation(text=theme.label(label, _LONGEST_LINE), showarrow=False, **above)
        figure.add_shape(
            type="line", x0=none, x1=none, y0=place - 0.15, y1=place + 0.45, line=_GUIDE
        )
    figure.update_xaxes(
        _effect_axis(np.append(values.drop(columns="classical"), none), bool(subject))
    )
    figure.update_yaxes(range=[len(lines) - 0.5, -0.7], tickvals=places, showticklabels=False)
    if len(effects) > len(lines):
        figure.layout.xaxis.title.text += (
            f"<br>(the first {len(lines)} of {len(effects):,} effects)"
        )
    return figure.update_layout(margin_l=10, showlegend=True, dragmode=False)


def importance_figure(effects: pd.DataFrame) -> go.Figure:
    """The features that matter most, by their share of what the model explains."""
    shares = effects.groupby("feature", sort=False)["importance"].first().head(MOST_FEATURES)
    figure = theme.new_figure(height=20 + _BAR_HEIGHT * len(shares))
    places = np.arange(len(shares))
    figure.add_bar(
        x=shares.to_numpy(),
        y=places,
        orientation="h",
        marker_color=theme.ROBUST,
        texttemplate="%{x:.0%}",
        textposition="outside",
        hoverinfo="skip",
    )
    names = [theme.label(name) for name in shares.index]
    figure.update_yaxes(
        autorange="reversed", tickvals=places, ticktext=names, showgrid=False, ticklabelstandoff=6
    )
    figure.update_xaxes(range=[0, 1.2], visible=False)
    return figure.update_layout(margin={"t": 10, "b": 10}, dragmode=False)


def _effect_axis(values: Array, factors: bool) -> dict[str, Any]:
    """The layout of an axis that holds all these values, some of which may be missing."""
    ends = np.array([np.nanmin(values), np.nanmax(values)])
    layout: dict[str, Any] = {"showgrid": False}
    if factors:
        ends = np.log10(ends)
        layout |= {"type": "log", "tickprefix": "×", **log_ticks(np.ptp(ends))}
    return layout | {"range": ends + _MARGIN * (np.ptp(ends) or 1) * np.array([-1, 1])}


def _change(diagnosis: Diagnosis, term: str, line: pd.Series) -> tuple[str, float]:
    """The change that an effect is drawn for: in words, and in the units of its estimate."""
    design, name = diagnosis.design, line["feature"]
    encoding = design.encodings[name]
    where = f", where {line['where']}" if pd.notna(line["where"]) else ""
    if isinstance(encoding, Category):
        if pd.isna(line["level"]):
            return term, 1.0
        return f"{name}: {encoding.levels[0]} → {line['level']}{where}", 1.0
    if term != encoding.names[0] + where:  # a season, from trough to peak
        return term, 1.0
    values = design.numbers[name]
    ends = np.quantile(values[~diagnosis.assessment.outlier], _SPAN, method="nearest")
    if ends[0] == ends[1]:
        ends = np.array([values.min(), values.max()])
    low, high = (
        to_within(end, float(np.ptp(ends))) if isinstance(encoding, Number) else shown(end)
        for end in encoding.cells(ends)
    )
    return f"{name}: {low} → {high}{where}", float(np.ptp(encoding.expand(ends)))
