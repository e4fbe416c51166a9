"""The model that the Fit, Leverage and Bounds pages share: its controls, and its fits."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common.layout import IN_LINK, IN_SESSION, literal
from pages.common.sidebar import data_sidebar
from pages.common.state import Result, Workspace, workspace
from robust_core.comparison import AUTOMATIC, METHODS, Choice, Fitted, hurried
from robust_core.estimators.penalised import PenalisedRegressor
from robust_core.estimators.robust import RobustRegressor
from robust_core.kernels import KERNELS
from robust_core.models.tuning import Tuning, fit_pilot
from robust_core.objective.losses import LOSSES

ADOPT = "adopt_model"

_DEFAULT = Choice()
_SMOOTHINGS = (0.001, 0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 1000.0)
_SCALES = (0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0)
_SHARPNESSES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
_REGS = (0.001, 0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)


def choice() -> Choice:
    """The settings as the controls last stood, on whichever page that was."""
    return st.session_state.get("model_choice", _DEFAULT)


def control_card(column: DeltaGenerator) -> DeltaGenerator:
    """Its controls stack in a narrow column, and pair up on a phone to leave the chart in view."""
    return column.container(border=True, horizontal=True)


def data_for_methods() -> Workspace:
    """Draw the data controls, for a page that fits the papers' methods."""
    data = data_sidebar()
    if data.log is None:
        st.sidebar.caption("This page takes no log unless you name its column.")
    show_design_notes()
    return data


def show_design_notes() -> None:
    """Say what the papers' methods cannot make of the table."""
    if notes := workspace().design.notes:
        st.info(literal(" ".join(notes)), icon=":material/info:")


def model_controls() -> Choice:
    """Draw the model's controls, and return what they choose."""
    method = st.selectbox(
        "Method",
        METHODS,
        format_func=METHODS.__getitem__,
        help="**Relax and round** starts from a convex relaxation, which also bounds the optimum. "
        "**Alternate only** descends from a convex fit, and can get stuck. "
        "**Kernel GM** also gives less weight to rows with unusual inputs.",
        key="method",
        **IN_LINK,
    )
    loss = st.selectbox(
        "Loss",
        LOSSES,
        list(LOSSES).index(_DEFAULT.loss),
        format_func=lambda name: LOSSES[name].label,
        help="What a row costs, given how far it lies from the fit.",
        key="loss",
        **IN_LINK,
    )
    kernel_controls()
    smoothing = _multiple(
        "Smoothing λ", _SMOOTHINGS, "smoothing", "More gives a flatter fit and a tighter bound."
    )
    scale = _multiple(
        "Scale σ", _SCALES, "scale", "The residual at which the loss bends. Less rejects more rows."
    )
    if LOSSES[loss].trimmed:
        share = round(100 * _DEFAULT.keep)
        _choose(
            keep=st.slider("Rows kept", 50, 100, share, format="%d%%", key="keep", **IN_LINK) / 100
        )
    if method == "gm":
        leverage_control()
    _choose(method=method, loss=loss, smoothing=smoothing, scale=scale)
    model = chosen_estimator()
    values = {"λ": model.lam, "σ": model.scale, "gamma": model.gamma}
    st.caption(
        ", ".join(f"{name}&nbsp;=&nbsp;{value:.3g}" for name, value in values.items() if value)
    )
    return choice()


def kernel_controls() -> Choice:
    kernel = st.selectbox(
        "Kernel",
        KERNELS,
        format_func=lambda name: KERNELS[name].label,
        help="The shapes that the fit can take: a line, a polynomial or a free curve.",
        key="kernel",
        **IN_LINK,
    )
    if kernel == "poly":
        _choose(degree=st.slider("Degree", 2, 6, _DEFAULT.degree, key="degree", **IN_LINK))
    if KERNELS[kernel].local:
        hint = "The kernel's gamma. A sharper kernel is narrower, so the curve can turn faster."
        _choose(sharpness=_multiple("Kernel sharpness", _SHARPNESSES, "sharpness", hint))
    return _choose(kernel=kernel)


def leverage_control() -> Choice:
    reg = st.select_slider(
        "Leverage regularisation γ",
        _REGS,
        _DEFAULT.reg,
        format_func="{:g}".format,
        help="Directions of feature space that vary less than this hardly count towards leverage.",
        key="reg",
        **IN_LINK,
    )
    return _choose(reg=reg)


def features_shown(features: list[str], most: int) -> list[str]:
    """All of `features`, or the user's pick of them where a chart has no room for all."""
    if len(features) <= most:
        return features
    picked = st.multiselect(
        "Features shown",
        features,
        features[:most],
        max_selections=most,
        key=f"{most} shown of {features}",
        **IN_SESSION,
    )
    return picked or features[:most]


def _multiple(label: str, options: tuple[float, ...], key: str, hint: str) -> float:
    return st.select_slider(
        label,
        options,
        1.0,
        format_func=lambda times: "automatic" if times == 1 else f"{times:g}×",
        help=f"{hint} Set as a multiple of the automatic value.",
        key=key,
        **IN_LINK,
    )


def _choose(**settings: Any) -> Choice:
    st.session_state["model_choice"] = replace(choice(), **settings)
    return choice()


def pilot() -> RobustRegressor:
    """The automatic fit that the chosen kernel's settings are taken from."""
    data, kernel = workspace(), choice().kernel
    X, y = data.design.X.to_numpy(), data.design.y.to_numpy()
    return data.memo("pilot", kernel == "linear", lambda: fit_pilot(kernel, X, y, np.ones(len(y))))


def tuning() -> Tuning:
    """The automatic settings for the chosen kernel."""
    data, recipe = workspace(), choice().untuned
    X, y = data.design.X.to_numpy(), data.design.y.to_numpy()
    return data.memo(
        "tuning",
        recipe,
        lambda: Tuning.fit(recipe, X, y, np.ones(len(y)), pilot(), recipe.kernel.kind != "linear"),
        working="Choosing the settings",
    )


def chosen_estimator() -> PenalisedRegressor:
    """The chosen model, unfitted: a `VariationalRegressor` or a `KernelGMRegressor`."""
    return choice().estimator(tuning())


def adopted_estimator() -> PenalisedRegressor | None:
    """The chosen model, unfitted, if the user has adopted it in place of the automatic fit."""
    return chosen_estimator() if st.session_state.get(ADOPT) else None


def hurried_model() -> PenalisedRegressor:
    """The chosen model, fitted to the shared data, for a page that shows no bounds."""
    return _slot()[0]


def chosen_model() -> PenalisedRegressor:
    """The chosen model, fitted to the shared data, with the time that its bounds need."""
    design, model = workspace().design, hurried_model()
    was_hurried = model.get_params().get("effort") is not None
    if was_hurried and model.relaxed_ is not None and not model.relaxed_.converged:
        bar = st.progress(0.0, "Tightening the bound…")
        model = chosen_estimator().fit(design.X, design.y, progress=bar.progress)
        bar.empty()
        replace_chosen_model(model)
    return model


def replace_chosen_model(model: PenalisedRegressor) -> None:
    """Put a better solution of the same objective in the chosen model's place."""
    _slot()[0] = model


def rival_fit(name: str) -> Fitted:
    """The fit of one of `RIVALS` to the shared data."""
    if name == AUTOMATIC:
        return Fitted.automatic(pilot())
    rival = choice().rival(name)
    return _memo(f"rival {name}", rival, lambda model: Fitted.of(name, rival.label, model))


def _slot() -> list[PenalisedRegressor]:
    return _memo("model", choice(), lambda model: [model])


def _memo(name: str, model: Choice, keep: Callable[[PenalisedRegressor], Result]) -> Result:
    """What to `keep` of a hurried fit. A control that the estimator ignores costs no refit."""
    data, estimator = workspace(), model.estimator(tuning())
    X, y, settings = data.design.X, data.design.y, tuple(estimator.get_params().items())
    return data.memo(name, settings, lambda: keep(hurried(estimator, len(y)).fit(X, y)))
