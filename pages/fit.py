"""Fit: choose a loss and a kernel, and compare the result with other methods."""

import streamlit as st

from pages.common.layout import chart, heading
from pages.common.model import ADOPT, chosen_model, fitted, model_controls, pilot
from pages.common.sidebar import IN_LINK, IN_SESSION, data_sidebar
from pages.common.state import Workspace
from robust_core.comparison import AUTOMATIC, RIVALS, Choice, Fitted, scores
from robust_core.figures.losses import loss_figure
from robust_core.figures.models import Scene, curves_figure, surface_figure
from robust_core.figures.slices import ordered_features, within_reach
from robust_core.figures.theme import OTHER_FITS
from robust_core.objective.losses import LOSSES

MOST_PANELS = 6


def compared_fits(choice: Choice, rivals: list[str]) -> list[Fitted]:
    fits = [Fitted.of(None, choice.label, chosen_model())]
    for name in rivals:
        if name == AUTOMATIC:
            fits.append(Fitted.automatic(pilot()))
        elif (rival := choice.rival(name)) != choice:
            fits.append(Fitted.of(name, rival.label, fitted(rival)))
    return fits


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
    design, fits = data.design, compared_fits(choice, rivals)
    near = within_reach(design, ~pilot().outliers_)
    if far := int((~near).sum()):
        near |= st.toggle(f"Include the far outliers ({far:,})", key="far", **IN_LINK)
    convex = LOSSES[choice.loss].convex
    title = "Row weight" if choice.method == "gm" else "IRLS weight" if convex else "Weight η"
    show_scene(Scene(design, fits, chosen_model().weights_, near, data.sample, title))
    show_scores(data, choice, fits)


def show_scene(scene: Scene) -> None:
    features = scene.design.features
    shading = "Grey rows count in full; the redder a row, the less it counts."
    if len(features) == 1:
        chart(curves_figure(scene, features), f"The blue line is your model. {shading}")
    elif len(features) == len(ordered_features(scene.design)) == 2:
        chart(surface_figure(scene), f"The blue surface is your model: drag to turn it. {shading}")
    else:
        if len(features) > MOST_PANELS:
            first = features[:MOST_PANELS]
            picked = st.multiselect("Features shown", features, first, max_selections=MOST_PANELS)
            features = picked or first
        chart(
            curves_figure(scene, features),
            "Each panel varies one feature and holds the others at typical values; a row lies as "
            f"far from the blue line as it does from your model (a partial residual). {shading}",
        )


def show_scores(data: Workspace, choice: Choice, fits: list[Fitted]) -> None:
    table = data.memo(
        "scores",
        (choice, tuple(fit.name for fit in fits)),
        lambda: scores(fits, data.design.X, data.design.y, data.sample),
    )
    digits = st.column_config.NumberColumn(format="%.3g")
    st.dataframe(table, hide_index=True, column_config={"Error": digits, "Median miss": digits})
    measure = (
        "The median miss is the typical distance of a row from the fit."
        if data.sample is None
        else "The error is the root mean square distance from the truth, on fresh inputs."
    )
    st.caption(f"{measure} A row is rejected if it gets under half its weight.")


def show_loss(choice: Choice) -> None:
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


def show_settings() -> None:
    model = chosen_model()
    gamma = "" if model.gamma_ is None else f", gamma = {model.gamma_:.3g}"
    st.caption(f"In use: λ = {model.lam_:.3g}, σ = {model.scale_:.3g}{gamma}")


heading("Fit", "How does the fit change with the loss, the kernel and the method?")
data = data_sidebar()
card, view = st.columns([1, 3], gap="medium")
with card.container(border=True):
    choice = model_controls()
    settings = st.empty()
    st.toggle(
        "Use on Diagnose",
        help="Diagnose then judges the rows by this model, in place of the automatic fit.",
        key=ADOPT,
        **IN_SESSION,
    )
with view:
    fit_tab, loss_tab = st.tabs(["The fit", "The loss"], key="fit_tab", on_change="rerun")
    if fit_tab.open:
        with fit_tab:
            show_fits(data, choice)
        with settings:
            show_settings()
    if loss_tab.open:
        with loss_tab:
            show_loss(choice)
