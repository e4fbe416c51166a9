"""The card beside the charts: why the selected rows are off, and what to do about them."""

from collections.abc import Hashable, Iterable
from typing import Literal

import streamlit as st

from pages.analyst.downloads import download_menu, exclude_flagged_button
from pages.analyst.review import Review
from pages.common.layout import literal
from robust_core.diagnosis import Decision, Diagnosis
from robust_core.diagnosis.listing import list_rows
from robust_core.exports.readable import row_groups
from robust_core.wording import counted, shown


def show_inspector(diagnosis: Diagnosis, review: Review) -> None:
    with st.container(border=True, key="inspector"):
        if review.refusal:
            st.error(literal(review.refusal))
        if len(review.selected) == 1:
            _one_row(diagnosis, review, review.selected[0])
        elif review.selected:
            st.markdown(f"**{counted(len(review.selected))} selected**")
            _accept_button(diagnosis, review, review.selected)
        else:
            _all_rows(diagnosis, review)
        if review.selected:
            with st.container(horizontal=True):
                keep = "Count in full, whatever the fit says."
                _action_button("Keep", review, review.selected, "keep", keep)
                _action_button("Exclude", review, review.selected, "exclude", "Leave out.")
            st.button("Clear the selection", type="tertiary", on_click=review.select)
    with st.container(horizontal=True):
        download_menu(diagnosis, review)
        st.button("Undo", icon=":material/undo:", disabled=not review.steps, on_click=review.undo)


def _all_rows(diagnosis: Diagnosis, review: Review) -> None:
    st.markdown("**What next?**")
    st.caption(
        "Click a point, or tick rows in the table, to see why they are off and to keep, exclude "
        "or correct them. The chart's toolbar has a lasso. Your file is never changed."
    )
    _accept_button(diagnosis, review, None)
    for group in row_groups(diagnosis):
        st.button(
            f"Select the group of {len(group.positions):,}",
            help="Rows that stand apart together may well be right, and need not be excluded.",
            key=f"group{group.number}",
            on_click=review.select,
            args=(diagnosis.row_names.index[group.positions].tolist(),),
        )
    exclude_flagged_button(diagnosis, review, "exclude_flagged")


def _one_row(diagnosis: Diagnosis, review: Review, row: Hashable) -> None:
    listing = list_rows(diagnosis, most=1, first=[row])
    verdict, cells = listing.verdicts.iloc[0], listing.cells.astype(object).iloc[0]
    st.markdown(f"**{literal(verdict['name'])}** :gray-badge[{verdict['status']}]")
    st.markdown(literal(verdict["reason"] or "It fits"))
    texts = cells.map(shown).where(cells.notna(), "blank")
    st.caption("  \n".join(literal(f"{name}: {text}") for name, text in texts.items()))
    for number, repair in enumerate(diagnosis.repairs(row)):
        already_said = repair.sentence == verdict["reason"]
        accept = (
            "Make the cell blank" if repair.decisions[0].value is None else "Accept this repair"
        )
        st.button(
            accept if already_said else f"Accept: {literal(repair.sentence)}",
            type="primary" if already_said else "secondary",
            wrap=True,
            key=f"repair{number}",
            on_click=review.propose,
            args=(repair.decisions,),
        )
    with st.popover("Correct a cell"), st.form(f"correct{row}", border=False):
        columns = list(cells.index)
        suspect = diagnosis.rows.at[row, "suspect_column"]
        first = columns.index(suspect) if suspect in columns else 0
        st.selectbox("Column", columns, first, key=f"column{row}")
        st.text_input("Right value", placeholder="Blank", key=f"value{row}")
        st.form_submit_button("Apply", on_click=_correct, args=(review, row))


def _correct(review: Review, row: Hashable) -> None:
    column, value = st.session_state[f"column{row}"], st.session_state[f"value{row}"]
    review.propose([Decision(row, "correct", column, value)])


def _accept_button(diagnosis: Diagnosis, review: Review, rows: list[Hashable] | None) -> None:
    if decisions := diagnosis.suggested(rows):
        label = f"Accept {counted(len({each.row for each in decisions}), 'repair')}"
        st.button(label, type="primary", on_click=review.propose, args=(decisions,))


def _action_button(
    label: str,
    review: Review,
    rows: Iterable[Hashable],
    action: Literal["keep", "exclude"],
    hint: str,
) -> None:
    st.button(label, help=hint, on_click=lambda: review.propose(Decision(r, action) for r in rows))
