"""The result in words: the verdict, what the flagged rows share, and whether it is proved."""

import streamlit as st

from pages.common.layout import literal
from pages.common.sidebar import put_on_log_scale
from pages.common.state import Workspace
from robust_core.diagnosis import Diagnosis

_PROOF_SECONDS = 1


def show_verdict(diagnosis: Diagnosis) -> None:
    st.subheader(literal(diagnosis.verdict), anchor=False)
    lines = [f":orange[:material/lightbulb:] {literal(each)}" for each in diagnosis.findings]
    lines += [f":gray[:material/info:] {literal(note)}" for note in diagnosis.notes]
    if lines:
        st.markdown("  \n".join(lines))
    if diagnosis.log_helps:
        st.button(
            f"Put {literal(diagnosis.response)} on a log scale",
            on_click=put_on_log_scale,
            args=(diagnosis.response,),
        )


def show_proof(data: Workspace, diagnosis: Diagnosis) -> None:
    """Say that the search was optimal, if that can be proved in a moment."""
    model, design = diagnosis.model, diagnosis.design
    if not (diagnosis.assessment.automatic and model.quick_to_certify()):
        return
    note = st.empty()
    certificate = data.memo(
        "search proof",
        diagnosis,
        # Any call to Streamlit stops the proof as soon as the visitor wants something else.
        lambda: model.certify(design.X, design.y, _PROOF_SECONDS, lambda _: note.empty()),
        working="Checking the search",
    )
    if certificate.proved and not certificate.improved:
        note.caption(
            ":green[:material/verified: **The search was proved optimal.**] No line scores better "
            "in the search that chose the rows to trust; the line shown is refitted to those rows."
        )
