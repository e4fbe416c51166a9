"""The ladder of bounds, with the search that closes the interval for R0 as one watches."""

from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common.layout import chart
from pages.common.model import choice, replace_chosen_model
from pages.common.state import Workspace
from robust_core.estimators.penalised import PenalisedRegressor
from robust_core.figures.bounds import ladder_figure, number
from robust_core.proof import Certificate

LIKELY_SECONDS = 2  # spent unasked, where a proof is likely within them
GLANCE_SECONDS = 0.3  # and where it is not
LONGER_SECONDS = 60
REDRAW_SECONDS = 0.4  # a browser cannot redraw a chart much more often


@dataclass
class Attempt:
    """The narrowest interval so far. It outlives a search that the visitor interrupts."""

    certificate: Certificate | None = None
    tried: bool = False

    def note(self, certificate: Certificate) -> None:
        if self.certificate is None or certificate.gap <= self.certificate.gap:
            self.certificate = certificate


def show_proof(data: Workspace, model: PenalisedRegressor) -> Certificate:
    """Draw the verdict over the ladder, searching first if that is due."""
    attempt = data.memo("proof", choice(), Attempt)
    verdict, ladder = st.empty(), st.empty()
    if st.session_state.get("search_longer"):
        _search(data, model, attempt, LONGER_SECONDS, verdict, ladder)
    elif not attempt.tried:
        seconds = LIKELY_SECONDS if model.quick_to_certify() else GLANCE_SECONDS
        _search(data, model, attempt, seconds, verdict, ladder)
    attempt.tried = True
    assert attempt.certificate is not None  # every search reports at least once
    with verdict.container():
        _show_verdict(data, model, attempt.certificate)
    _show_ladder(ladder, model, attempt.certificate, key="ladder")
    return attempt.certificate


def _search(
    data: Workspace,
    model: PenalisedRegressor,
    attempt: Attempt,
    seconds: float,
    verdict: DeltaGenerator,
    ladder: DeltaGenerator,
) -> None:
    with verdict.container():
        bar = st.progress(0.0, "Searching…")
        if seconds == LONGER_SECONDS:
            st.button("Stop here", icon=":material/stop:")  # any rerun ends the search
    drawn = 0.0

    def watch(certificate: Certificate) -> None:
        nonlocal drawn
        attempt.note(certificate)
        text = f"Searching… the interval for R0 is down to {certificate.gap:.1%}"
        bar.progress(min(certificate.seconds / seconds, 1.0), text)
        if certificate.seconds >= drawn + REDRAW_SECONDS:
            drawn = certificate.seconds
            _show_ladder(ladder, model, certificate, key=f"ladder at {drawn}")

    model.certify(data.design.X, data.design.y, seconds, watch)


def _show_ladder(
    slot: DeltaGenerator, model: PenalisedRegressor, certificate: Certificate, key: str
) -> None:
    with slot.container():
        chart(
            ladder_figure(model.bounds_, certificate),
            "R0, the least value that any fit can reach, lies in the green interval. A proof "
            "concerns this objective and not the truth: it does not say that the model suits the "
            "data, or that the rejected rows are wrong.",
            key=key,
        )


def _show_verdict(data: Workspace, model: PenalisedRegressor, found: Certificate) -> None:
    offered = found.beats(model.bounds_.r3)
    if offered:
        st.warning(
            f"**The search found a better fit:** its objective is {number(found.upper)}, and yours "
            f"is {number(model.bounds_.r3)}. "
            + ("It is proved optimal." if found.proved else "A still better one may exist."),
            icon=":material/trending_down:",
        )
    elif found.proved:
        st.success(
            "**Proved optimal.** With these settings, no fit has an objective more than "
            f"{found.tolerance:.1%} below yours.",
            icon=":material/verified:",
        )
    else:
        st.info(
            f"**Not proved optimal yet.** The best fit is at most {found.gap:.1%} below yours, and "
            "may well be yours. A proof usually closes for up to eight coefficients or for very "
            f"few rows; this fit has {model.problem_.features.shape[1]:,} coefficients.",
            icon=":material/hourglass_empty:",
        )

    def accept() -> None:
        replace_chosen_model(model.refit_from(found.theta, data.design.X, data.design.y))

    if offered or not found.proved:
        buttons = st.container(horizontal=True)
        if offered:
            buttons.button("Use the better fit", type="primary", on_click=accept)
        if not found.proved:
            label = f"Search for up to {LONGER_SECONDS} s"
            buttons.button(label, key="search_longer", icon=":material/search:")
