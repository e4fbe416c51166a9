"""Fit: choose a loss and a kernel, and compare the result with other methods."""

from collections.abc import Hashable
from functools import partial

import streamlit as st

from pages.common.layout import IN_LINK, IN_SESSION, chart, heading, open_tab
from pages.common.model import (
    ADOPT,
    control_card,
    data_for_methods,
    features_shown,
    hurried_model,
    model_controls,
    pilot,
    rival_fit,
)
from pages.common.state import Workspace
from robust_core.comparison import AUTOMATIC, RIVALS, Choice, Fitted, scores
from robust_core.figures.losses import loss_figure
from robust_core.figures.models import Scene, curves_figure, surface_figure
from robust_core.figures.slices import ordered_features, within_reach
from robust_core.figures.theme import OTHER_FITS
from robust_core.objective.losses import LOSSES

MOST_PANELS = 6


def show_fits(data: Workspace, choice: Choice) -> None:
    rivals = st.multiselect(
        "Compare with",
        RIVALS,
        ["l2"],
        format_func=RIVALS.__getitem__,
        max_selections=len(OTHER_FITS),
        placeholder="Another method or loss",
        help="The automatic fit tunes itself. The others share your kernel and settings.",
        key="compare",
        **IN_LINK,
    )
    model = hurried_model()
    fits = [Fitted.of(None, choice.label, model)]
    fits += [
        rival_fit(name) for name in rivals if name == AUTOMATIC or choice.rival(name) != choice
    ]
    rows = within_reach(data.design, ~pilot().outliers_)
    far = int((~rows).sum())
    everyone = bool(far) and st.toggle(f"Show the far outliers ({far:,})", key="far", **IN_LINK)
    convex = LOSSES[choice.loss].convex
    title = "Row weight" if choice.method == "gm" else "IRLS weight" if convex else "Weight η"
    settings = (choice, model.bounds_, tuple(rivals))
    scene = Scene(data.design, fits, model.weights_, rows | everyone, data.sample, title)
    show_scene(data, scene, (settings, everyone))
    show_scores(data, fits, settings)


def show_scene(data: Workspace, scene: Scene, settings: Hashable) -> None:
    features = features_shown(data.design.features, MOST_PANELS)
    draw = partial(curves_figure, scene, features)
    if len(data.design.features) == 1:
        caption = "The blue line is your model."
    elif len(data.design.features) == len(ordered_features(data.design)) == 2:
        draw, caption = partial(surface_figure, scene), "The blue surface is your model. Drag it."
    else:
        caption = (
            "Each panel varies one feature and holds the others at typical values. A row lies as "
            "far from the blue line as it does from your model (a partial residual)."
        )
    chart(
        data.memo("fit figure", (settings, tuple(features)), draw, working="Drawing"),
        f"{caption} Grey rows count in full; the redder a row, the less it counts.",
    )


def show_scores(data: Workspace, fits: list[Fitted], settings: Hashable) -> None:
    X, y = data.design.X, data.design.y
    table = data.memo("scores", settings, lambda: scores(fits, X, y, data.sample), "Scoring")
    digits = st.column_config.NumberColumn(format="%.3g")
    st.dataframe(table, hide_index=True, column_config={"Error": digits, "Median miss": digits})
    units = ", in natural logarithms" if data.response in data.design.log else ""
    measure = (
        f"The median miss is the typical distance of a row from the fit{units}."
        if data.sample is None
        else "The error is the root mean square distance from the truth, on fresh inputs."
    )
    st.caption(f"{measure} A row is rejected if it gets under half its weight.")


def show_loss(data: Workspace, choice: Choice) -> None:
    loss = LOSSES[choice.loss]
    if loss.convex:
        caption = (
            "A convex loss keeps rising, so no row is ever ignored: η stays at 1 and there is no "
            "penalty ψ. The IRLS weight is how much a row counts, compared with least squares."
        )
    elif loss.trimmed:
        caption = (
            "Trimming is the clipped loss with a fixed number of rows kept. The scale here is the "
            "largest kept residual, which the data decides."
        )
    else:
        caption = (
            "A row may take a weight η below 1 by paying the penalty ψ(η). The middle panel shows "
            "its cheapest choice at each residual, and the loss ρ is what it then costs in all."
        )
    chart(loss_figure(loss), caption)


heading("Fit", "How does the fit change with the loss, the kernel and the method?")
data = data_for_methods()
card, view = st.columns([1, 3], gap="medium")
with control_card(card):
    choice = model_controls()
    st.toggle(
        "Use on Diagnose",
        help="Diagnose then judges the rows by this model, in place of the automatic fit.",
        key=ADOPT,
        **IN_SESSION,
    )
with view:
    open_tab({"The fit": show_fits, "The loss": show_loss}, "fit_tab", data, choice)
