"""The ladder of bounds, with the search that closes the interval for R0 as one watches."""

import itertools
from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common.layout import chart
from pages.common.model import choice, replace_chosen_model
from pages.common.state import Workspace
from robust_core.estimators.penalised import PenalisedRegressor
from robust_core.figures.bounds import closing_figure, ladder_figure, number
from robust_core.proof import Certificate, why_no_certificate

FIRST_SECONDS = 2  # spent unasked, where a proof is likely within them
LONGER_SECONDS = 60
REDRAW_SECONDS = 0.4  # a browser cannot redraw a chart much more often


@dataclass
class Attempt:
    """The narrowest interval so far. It outlives a search that the visitor interrupts."""

    certificate: Certificate | None = None

    def note(self, certificate: Certificate) -> None:
        if self.certificate is None or certificate.gap <= self.certificate.gap:
            self.certificate = certificate


def show_proof(data: Workspace, model: PenalisedRegressor) -> None:
    if reason := why_no_certificate(model.problem_):
        value = number(model.bounds_.r3)
        st.info(f"{reason} Its objective is {value}.", icon=":material/info:")
        return
    attempt = data.memo("proof", choice(), Attempt)
    verdict, ladder = st.empty(), st.empty()
    if st.session_state.get("search_longer"):
        _search(data, model, attempt, LONGER_SECONDS, verdict, ladder)
    elif attempt.certificate is None and model.quick_to_certify():
        _search(data, model, attempt, FIRST_SECONDS, verdict, ladder)
    with verdict.container():
        _show_verdict(data, model, attempt.certificate)
    _show_ladder(ladder, model, attempt.certificate, key="ladder")
    if attempt.certificate and attempt.certificate.regions:
        chart(
            closing_figure(attempt.certificate),
            "The search splits all possible fits into regions, and rules out each region that "
            f"cannot beat the best fit found. It has examined {attempt.certificate.regions:,}.",
        )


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
        if seconds > FIRST_SECONDS:
            st.button("Stop here", icon=":material/stop:")  # any rerun ends the search
    frames, drawn = itertools.count(), 0.0

    def watch(certificate: Certificate) -> None:
        nonlocal drawn
        attempt.note(certificate)
        text = (
            f"Searching… no fit can be more than {certificate.gap:.1%} better than the best found"
        )
        bar.progress(min(certificate.seconds / seconds, 1.0), text)
        if certificate.seconds >= drawn + REDRAW_SECONDS:
            _show_ladder(ladder, model, certificate, key=f"ladder_{next(frames)}")
            drawn = certificate.seconds

    model.certify(data.design.X, data.design.y, seconds, watch)


def _show_ladder(
    slot: DeltaGenerator, model: PenalisedRegressor, certificate: Certificate | None, key: str
) -> None:
    with slot.container():
        chart(
            ladder_figure(model.bounds_, certificate),
            "R1 ≤ R0 ≤ R3 ≤ R2. The true optimum R0, the least value that any fit can reach, "
            "lies in the green interval.",
            key=key,
        )


def _show_verdict(data: Workspace, model: PenalisedRegressor, found: Certificate | None) -> None:
    r3 = model.bounds_.r3
    if found and found.improved and found.upper < r3 - abs(r3) * 1e-9:
        best = "It is proved optimal." if found.proved else "A better one still may exist."
        st.warning(
            f"**The search found a better fit:** its objective is {number(found.upper)}, and yours "
            f"is {number(r3)}. {best}",
            icon=":material/trending_down:",
        )
        st.button(
            "Use the better fit",
            type="primary",
            on_click=lambda: replace_chosen_model(
                model.refit_from(found.theta, data.design.X, data.design.y)
            ),
        )
    elif found and found.proved:
        st.success(
            f"**Proved optimal.** No fit with this loss and these settings has an objective more "
            f"than {found.tolerance:.1%} below yours.",
            icon=":material/verified:",
        )
    else:
        gap = found.gap if found else model.bounds_.gap
        known = "" if gap is None else f" No fit can have an objective over {gap:.1%} below yours."
        coefficients = model.problem_.features.shape[1]
        st.info(
            f"**Not proved optimal.**{known} A proof usually closes for up to about eight "
            f"coefficients, or for very few rows; this fit has {coefficients:,}.",
            icon=":material/hourglass_empty:",
        )
    if not (found and found.proved):
        st.button(
            f"Search for up to {LONGER_SECONDS} s", key="search_longer", icon=":material/search:"
        )
    st.caption(
        "A proof concerns the objective, not the truth. It says that the search missed nothing, "
        "not that the model suits the data or that the rejected rows are wrong."
    )
