"""The result in words: the verdict, the model, what flagged rows share, and any proof."""

import streamlit as st

from pages.analyst.review import Review
from pages.common.layout import bullets, literal
from pages.common.state import Workspace
from robust_core.diagnosis import Diagnosis

_PROOF_SECONDS = 1
_NOTES_IN_VIEW = 2  # more are folded away, to leave the chart on the first screen


def show_verdict(diagnosis: Diagnosis) -> None:
    st.subheader(literal(diagnosis.verdict), anchor=False)
    description, *notes = diagnosis.notes
    lines = [f":blue[:material/function:] {literal(description)}"]
    lines += [f":orange[:material/lightbulb:] {literal(each)}" for each in diagnosis.findings]
    if len(notes) <= _NOTES_IN_VIEW:
        lines += [f":gray[:material/info:] {literal(note)}" for note in notes]
    st.markdown("  \n".join(lines))
    if len(notes) > _NOTES_IN_VIEW:
        title = f"{len(notes)} notes on the model and the columns"
        with st.expander(title, icon=":material/info:", type="compact"):
            st.markdown(bullets(notes))


def show_proof(data: Workspace, diagnosis: Diagnosis, review: Review) -> None:
    """Say that the search was optimal, if it decided the flags and can be proved in a moment."""
    model, design, assessment = diagnosis.model, diagnosis.design, diagnosis.assessment
    decided = assessment.automatic and model.decided_by_search_
    if not (decided and (assessment.outlier == model.outliers_).all() and model.quick_to_certify()):
        return
    note = st.empty()
    certificate = data.memo(
        "search proof",
        diagnosis,
        # Any call to Streamlit stops the proof as soon as the visitor wants something else.
        lambda: model.certify(
            design.stacked(design.numbers),
            design.numbers[design.response],
            _PROOF_SECONDS,
            lambda _: note.empty(),
        ),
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
