"""The result in words: the verdict, what the flagged rows share, and whether it is proved."""

import streamlit as st

from pages.analyst.review import Review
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


def show_proof(data: Workspace, diagnosis: Diagnosis, review: Review) -> None:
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
    if certificate.improved and (certificate.model.outliers_ != model.outliers_).any():
        with note.container():
            st.caption("A longer search found a better optimum, which flags other rows.")
            if st.button("Use the better fit"):
                review.proof_seconds = 3 * _PROOF_SECONDS  # ample to find it again
                st.rerun()
    elif certificate.proved:
        searched = len(model.problem_.y)
        scope = f", looking at {searched:,} of them" if searched < len(design.y) else ""
        claim = (
            "**The search's proved optimum flags the same rows.**"
            if certificate.improved
            else "**The search was proved optimal.**"
        )
        note.caption(
            f":green[:material/verified: {claim}] That search chose which rows to trust{scope}; "
            "the line shown is refitted to the trusted rows."
        )
