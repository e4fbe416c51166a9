"""Bounds: how close the chosen fit is to the best that its objective allows."""

import inspect
from functools import partial

import streamlit as st

from pages.common.layout import chart, heading, open_tab
from pages.common.model import (
    choice,
    chosen_model,
    control_card,
    data_for_methods,
    model_controls,
    pilot,
)
from pages.common.proof import show_proof
from pages.common.state import Workspace
from robust_core.comparison import Fitted
from robust_core.estimators.penalised import PenalisedRegressor
from robust_core.figures.bounds import STAGES, closing_figure, number, path_figure
from robust_core.figures.bounds_landscape import Axes, landscape_figure
from robust_core.figures.bounds_rows import classes_figure, stages_figure, weights_figure
from robust_core.figures.models import Scene
from robust_core.figures.slices import within_reach
from robust_core.proof import why_no_certificate
from robust_core.proof.guarantee import RowClasses, assumptions
from robust_core.proof.landscape import MAX_ROWS, Landscape
from robust_core.proof.path import bounds_path
from robust_core.relaxation import checker


def was_relaxed(model: PenalisedRegressor) -> bool:
    """If it was not, says why in place of the numbers."""
    if model.relaxed_ is None:
        st.info(f"This fit has no R1 or R2. {model.bounds_.note}", icon=":material/info:")
    return model.relaxed_ is not None


def show_bounds(data: Workspace, model: PenalisedRegressor) -> None:
    if reason := why_no_certificate(model.problem_):
        st.info(reason, icon=":material/info:")
        st.metric("Objective at your fit", number(model.bounds_.r3))
        return
    certificate = show_proof(data, model)
    if was_relaxed(model):
        show_relaxation(model)
    if certificate.narrowed:
        chart(
            closing_figure(certificate),
            "The search splits all possible fits into regions, and rules out each region that "
            "cannot beat the best fit found.",
        )


def show_relaxation(model: PenalisedRegressor) -> None:
    st.markdown(
        f"The relaxation alone gives R1 ≤ R0 ≤ R3 ≤ R2, with a **gap of {model.bounds_.gap:.1%}** "
        "between R1 and R3. A wide gap does not mean a bad fit: R1 is loosest under light "
        f"smoothing, which often fits best. {model.bounds_.note or ''}"
    )
    with st.container(horizontal=True):
        download = partial(st.download_button, icon=":material/download:", on_click="ignore")
        download("Certificate of R1", model.solution_.certificate, "certificate.json")
        download("Script that rechecks it", inspect.getsource(checker), "checker.py")
    st.caption(
        "Anyone with NumPy can recompute R1: `python checker.py certificate.json`. "
        "The certificate contains your data."
    )


def show_stages(data: Workspace, model: PenalisedRegressor) -> None:
    if not was_relaxed(model):
        return
    design, features = data.design, data.design.features
    feature = st.selectbox("Feature shown", features) if len(features) > 1 else features[0]
    near = within_reach(design, ~pilot().outliers_)
    scene = Scene(design, [Fitted.of(None, "Fit", model)], model.eta_, near, data.sample)
    left_out = "" if near.all() else f" Rows too far out to draw: {(~near).sum():,}."
    chart(
        stages_figure(model, scene, feature),
        "The relaxation gives each row a weight and bounds the objective (R1). Rounding freezes "
        "those weights and refits (R2). Re-optimising lets both settle, from that fit and from "
        f"other starts such as the relaxed one, and keeps the best (R3).{left_out}",
    )
    chart(
        weights_figure(model.solution_, design.row_names),
        "The relaxation may hedge between trusting a row and rejecting it. A hedge on a wild row "
        "still drags the rounded fit, which is why R2 can be far above R3.",
    )


def show_path(data: Workspace, model: PenalisedRegressor) -> None:
    if not was_relaxed(model):
        return
    bar = st.empty()
    path = data.memo(
        "path",
        choice(),
        lambda: bounds_path(model.problem_, [model.theta_], bar.progress),
        working="Fitting at each λ",
    )
    bar.empty()
    chart(
        path_figure(path, model.lam_),
        "R0 lies in the green band. More smoothing narrows the band but flattens the fit, so a "
        "tight bound is no reason to choose a λ.",
    )


def show_landscape(data: Workspace, model: PenalisedRegressor) -> None:
    design = data.design
    if choice().kernel != "linear" or design.X.shape[1] != 1:
        st.info(
            "A landscape can be drawn for two coefficients, a slope and an intercept. Choose the "
            "linear kernel, and one numeric feature in the sidebar.",
            icon=":material/info:",
        )
        return
    stages = {name: s.theta for name in STAGES if (s := getattr(model.solution_, name))}
    landscape = data.memo(
        "landscape",
        (choice(), model.bounds_),
        lambda: Landscape.of(model.problem_, list(stages.values())),
        working="Mapping the objective",
    )
    axes = Axes.of_line(model.basis_, design.X.columns[0], design.y.name)
    clicks = data.memo("clicks", choice(), dict)

    def remember_click() -> None:
        for point in st.session_state["landscape"].selection.points:
            clicks["descent"] = landscape.descend(axes.theta(point["x"], point["y"]))

    clicked = clicks.get("descent")
    fits = {"least squares": landscape.from_least_squares.path[0], **stages}
    hidden = ", ".join(name for name, theta in fits.items() if not landscape.shows(theta))
    chart(
        landscape_figure(landscape, stages, axes, clicked),
        "Every point is a line through the data, and darker is better. **Click anywhere** to "
        "alternate between weights and fit from there: it goes downhill, and stops at the cross."
        + (f" Too far out to draw: {hidden}." if hidden else "")
        + (f" Drawn from {MAX_ROWS:,} of the rows." if len(design.y) > MAX_ROWS else ""),
        key="landscape",
        on_select=remember_click,
        selection_mode="points",
    )
    st.markdown(f"**From least squares**, {landscape.outcome(landscape.from_least_squares)}")
    if clicked:
        st.markdown(f"**From your click**, {landscape.outcome(clicked)}")


def show_guarantee(data: Workspace, model: PenalisedRegressor) -> None:
    conditions = assumptions(model.problem_)
    promise = "one row, however wild, cannot carry the relaxed and rounded fit off to infinity"
    if all(condition.holds for condition in conditions):
        st.success(
            f"**Theorem 3's assumptions hold:** {promise}, provided that its inputs or its "
            "response stay bounded, or that its loss outgrows its kernel value.",
            icon=":material/verified:",
        )
    else:
        st.info(
            f"**Theorem 3's assumptions do not all hold.** It would promise that {promise}. "
            "The fit may well be robust without that promise.",
            icon=":material/info:",
        )
    marks = {True: ":green[:material/check: Yes]", False: ":red[:material/close: No]"}
    st.table(
        [
            {"Assumption": each.statement, "Holds": marks[each.holds], "Why": each.reason}
            for each in conditions
        ],
        border="horizontal",
    )
    if classes := RowClasses.of(model.problem_):
        chart(
            classes_figure(classes, data.design.row_names),
            "Definition 2 judges each row alone. An outlier costs too much for any fit to keep it; "
            "an inlier is cheap to keep even under a flat fit. Most rows are neither unless "
            "smoothing is heavy.",
        )
    else:
        st.caption(
            "Definition 2 marks inliers and outliers only for a bounded loss built on the absolute "
            "residual."
        )
        st.button(
            "Switch to the clipped absolute loss",
            on_click=st.session_state.update,
            kwargs={"loss": "clipped_l1"},
        )
    st.caption("The theorem and the definition are those of Yu, Aslan and Schuurmans (2012).")


VIEWS = {
    "The proof": show_bounds,
    "Three stages": show_stages,
    "Along smoothing λ": show_path,
    "Landscape": show_landscape,
    "Guarantee": show_guarantee,
}

heading("Bounds", "Is this the best fit that the objective allows, and how can we know?")
data = data_for_methods()
card, view = st.columns([1, 3], gap="medium")
with control_card(card):
    model_controls()
with view:
    open_tab(VIEWS, "bounds_tab", data, chosen_model())
