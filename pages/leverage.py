"""Leverage: which rows have unusual inputs, as the chosen kernel sees them."""

from dataclasses import replace

import numpy as np
import streamlit as st

from pages.common.layout import IN_LINK, chart, heading
from pages.common.model import features_shown, kernel_controls, leverage_control, pilot, tuning
from pages.common.sidebar import data_sidebar
from pages.common.state import Workspace
from robust_core.arrays import Array
from robust_core.figures import leverage as figures
from robust_core.figures.slices import ordered_features, within_reach
from robust_core.kernels import KERNELS, Kernel
from robust_core.models.basis import Recipe
from robust_core.models.hat import Components, Hat, high_leverage, leverage_against

MEASURING = "Measuring leverage"


def hat(data: Workspace, recipe: Recipe) -> Hat:
    return data.memo("hat", recipe, lambda: Hat.fit(recipe, data.design.X.to_numpy()), MEASURING)


def diagonal(data: Workspace, recipe: Recipe, reg: float) -> Array:
    return data.memo("leverage", (recipe, reg), lambda: hat(data, recipe).diagonal(reg), MEASURING)


def components(data: Workspace, recipe: Recipe) -> Components:
    X = data.design.X.to_numpy()
    return data.memo("components", recipe, lambda: Components.fit(recipe, X), MEASURING)


def show_rows(data: Workspace, recipe: Recipe, reg: float) -> None:
    X, trusted = data.design.X.to_numpy(), ~pilot().outliers_
    kinds = {"Plain": diagonal(data, recipe, 0)} if hat(data, recipe).space.has_plain else {}
    kinds["Regularised"] = diagonal(data, recipe, reg)
    kinds["Unmasked"] = data.memo(
        "unmasked", (recipe, reg), lambda: leverage_against(recipe, X, trusted, reg), MEASURING
    )
    plain = (
        "This kernel has full rank, so plain leverage is 1 for every distinct row. "
        if hat(data, recipe).space.full_rank
        else ""
    )
    chart(
        figures.by_row_figure(data.design, kinds),
        f"Leverage is the share of a row's fitted value that comes from the row itself. {plain}"
        "Far rows that sit together share their leverage and mask each other; the last panel "
        "undoes that by measuring against only the rows that the automatic fit trusts.",
    )


def show_inputs(data: Workspace, recipe: Recipe, reg: float) -> None:
    design = data.design
    features = features_shown(ordered_features(design) or design.features[:1], most=2)
    near = within_reach(design, ~pilot().outliers_)
    measure, leverage = hat(data, recipe), diagonal(data, recipe, reg)
    figure = figures.over_inputs_figure(
        design, features, lambda X: measure.of_new(X, reg), leverage, near
    )
    held = " The other features are held at typical values." * (
        len(design.features) > len(features)
    )
    far = f" Far outliers ({np.sum(~near):,}) are off the chart." * (not near.all())
    chart(
        figure,
        "Blue is the regularised leverage that a new row would have at each place: low where many "
        f"rows would contradict it, high where it would decide the fit alone.{held}{far}",
    )


def show_spectrum(data: Workspace, recipe: Recipe, reg: float) -> None:
    eigenvalues = data.memo("spectrum", recipe, hat(data, recipe).space.spectrum, MEASURING)
    chart(
        figures.spectrum_figure(eigenvalues, reg),
        "Each eigenvalue says how much the rows vary along one direction of feature space. "
        "Regularised leverage counts the directions above γ almost fully, and damps those below."
        + (recipe.kernel.kind == "linear")
        * " The linear kernel has only one for each column.",
    )


def show_regularisation(data: Workspace, recipe: Recipe, reg: float) -> None:
    parts = components(data, recipe)
    chart(
        figures.by_reg_figure(parts, data.design.row_names, reg),
        "Each line is a row. With little regularisation its leverage nears the plain value; with "
        "a lot, all rows look alike. A useful γ lies where the unusual rows stand apart."
        + sampled(data, parts),
    )


def show_full_rank(data: Workspace, recipe: Recipe, reg: float) -> None:
    kernel = recipe.kernel if recipe.kernel.local else Kernel("laplacian")
    parts = components(data, replace(recipe, kernel=kernel, fit_intercept=False))
    name = KERNELS[str(kernel.kind)].label
    chart(
        figures.by_rank_figure(parts, data.design.row_names),
        "Plain leverage adds up a row's shares of the kernel's principal components, and its "
        f"shares of all of them make exactly 1. The {name} kernel, drawn here, has "
        "as many components as rows, so every line ends at 1: the fit could pass through every "
        "row, and none stands out. That is why leverage is regularised." + sampled(data, parts),
    )


def sampled(data: Workspace, parts: Components) -> str:
    count = len(parts.rows)
    return f" Computed among a sample of {count} rows." if count < len(data.design.y) else ""


VIEWS = {
    "By row": show_rows,
    "Over the inputs": show_inputs,
    "Spectrum": show_spectrum,
    "Effect of regularisation": show_regularisation,
    "Why h = 1 at full rank": show_full_rank,
}

heading("Leverage", "Which rows have such unusual inputs that they can pull the fit to themselves?")
data = data_sidebar()
card, view = st.columns([1, 3], gap="medium")
with card.container(border=True):
    kernel_controls()
    choice = leverage_control()
recipe = choice.recipe(tuning())
leverage = diagonal(data, recipe, choice.reg)
with card.container(border=True):
    st.metric(
        "Rows of high leverage",
        f"{np.sum(leverage > high_leverage(leverage)):,}",
        help="Those past the cutoff, to which the kernel GM-estimator gives less weight.",
    )
    st.metric(
        "Effective coefficients",
        f"{leverage.sum():,.1f}",
        help="The sum of the regularised leverages: how many numbers such a fit really uses.",
    )
tabs = view.tabs(list(VIEWS), key="leverage_tab", on_change="rerun", **IN_LINK)
for tab, show in zip(tabs, VIEWS.values(), strict=True):
    if tab.open:
        with tab:
            show(data, recipe, choice.reg)
