"""Leverage: which rows have unusual inputs, as the chosen kernel sees them."""

from dataclasses import replace
from functools import partial

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from pages.common.layout import chart, heading, open_tab
from pages.common.model import (
    control_card,
    data_for_methods,
    features_shown,
    kernel_controls,
    leverage_control,
    pilot,
    tuning,
)
from pages.common.state import Workspace, latest
from robust_core.arrays import Array
from robust_core.figures import leverage as figures
from robust_core.figures.slices import ordered_features, within_reach
from robust_core.kernels import KERNELS, Kernel
from robust_core.models.basis import Recipe
from robust_core.models.hat import Components, Hat, high_leverage, leverage_against

MEASURING = "Measuring leverage"


def hat(data: Workspace, recipe: Recipe) -> Hat:
    """Only the latest is kept: it holds hundreds of features for every row."""
    return latest("hat", (data.design, recipe), lambda: Hat.fit(recipe, data.design.X.to_numpy()))


def diagonal(data: Workspace, recipe: Recipe, reg: float) -> Array:
    return data.memo("leverage", (recipe, reg), lambda: hat(data, recipe).diagonal(reg), MEASURING)


def components(data: Workspace, recipe: Recipe, distinct: bool = False) -> Components:
    fit = partial(Components.fit, recipe, data.design.X.to_numpy(), distinct)
    return data.memo("components", (recipe, distinct), fit, MEASURING)


def show_rows(data: Workspace, recipe: Recipe, reg: float) -> None:
    def measure() -> dict[str, Array]:
        X, trusted = data.design.X.to_numpy(), ~pilot().outliers_
        kinds = {"Plain": diagonal(data, recipe, 0)} if hat(data, recipe).space.has_plain else {}
        unmasked = leverage_against(recipe, X, trusted, reg)
        return kinds | {"Regularised": diagonal(data, recipe, reg), "Unmasked": unmasked}

    full_rank = "At full rank, as here, plain leverage is 1, or 1/m for m rows of equal inputs. "
    plain = full_rank if recipe.kernel.local else ""
    chart(
        figures.by_row_figure(data.design, data.memo("by row", (recipe, reg), measure, MEASURING)),
        f"Leverage is the share of a row's fitted value that comes from the row itself. {plain}"
        "Far rows that sit together share their leverage and mask each other; the last panel "
        "undoes that by measuring against only the rows that the automatic fit trusts.",
    )


def show_inputs(data: Workspace, recipe: Recipe, reg: float) -> None:
    design = data.design
    features = features_shown(ordered_features(design) or design.features[:1], most=2)
    near = within_reach(design, ~pilot().outliers_)

    def draw() -> go.Figure:
        of_new, leverage = partial(hat(data, recipe).of_new, reg=reg), diagonal(data, recipe, reg)
        return figures.over_inputs_figure(design, features, of_new, leverage, near)

    held = "" if features == design.features else " Other features are held at typical values."
    far = "" if near.all() else f" Far outliers ({np.sum(~near):,}) are off the chart."
    chart(
        data.memo("over inputs", (recipe, reg, tuple(features)), draw, MEASURING),
        "Blue is the regularised leverage that a new row would have at each place: low where many "
        f"rows would contradict it, high where it would decide the fit alone.{held}{far}",
    )


def show_spectrum(data: Workspace, recipe: Recipe, reg: float) -> None:
    eigenvalues = data.memo(
        "spectrum", recipe, lambda: hat(data, recipe).space.spectrum(), MEASURING
    )
    few = " The linear kernel has one for each column; choose another kernel to see more."
    chart(
        figures.spectrum_figure(eigenvalues, reg),
        "Each eigenvalue says how much the rows vary along one direction of feature space. "
        "Regularised leverage counts the directions above γ almost fully, and damps those below."
        + (few if recipe.kernel.kind == "linear" else ""),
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
    parts = components(data, replace(recipe, kernel=kernel, fit_intercept=False), distinct=True)
    name = KERNELS[str(kernel.kind)].label
    chart(
        figures.by_rank_figure(parts, data.design.row_names),
        "Plain leverage adds up a row's shares of the kernel's principal components, and its "
        f"shares of all of them make exactly 1. The {name} kernel, drawn here, has "
        "one component for each row with inputs of its own, so every line ends at 1: the fit could "
        "pass through them all, and none stands out. That is why leverage is regularised."
        + sampled(data, parts),
    )


def sampled(data: Workspace, parts: Components) -> str:
    count = len(parts.rows)
    return f" Computed among {count} of the rows." if count < len(data.design.y) else ""


VIEWS = {
    "By row": show_rows,
    "Over the inputs": show_inputs,
    "Spectrum": show_spectrum,
    "Effect of regularisation": show_regularisation,
    "Why h = 1 at full rank": show_full_rank,
}

heading("Leverage", "Which rows have such unusual inputs that they can pull the fit to themselves?")
data = data_for_methods()
card, view = st.columns([1, 3], gap="medium")
with control_card(card):
    kernel_controls()
    choice = leverage_control()
recipe = choice.recipe(tuning())
leverage = diagonal(data, recipe, choice.reg)
with control_card(card):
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
with view:
    open_tab(VIEWS, "leverage_tab", data, recipe, choice.reg)
