"""The card beside the map: one cell, the picture that convicts it, and what to do about it."""

from collections.abc import Hashable

import streamlit as st

from pages.analyst.review import Review
from pages.checker.worklist import Worklist, decide, go_to
from pages.common.layout import chart, literal
from robust_core.audit.blame import Blame
from robust_core.audit.decisions import Decision
from robust_core.checking.listing import list_suspects, row_cells
from robust_core.checking.pictures import picture_of
from robust_core.figures.check_cell import cell_figure

# The card stays in sight beside the list. On a phone, where the columns stack, it comes first.
_PLACE = """<style>
[data-testid="stColumn"]:has(.st-key-card) { order: -1; }
@media (min-width: 641px) {
  [data-testid="stColumn"]:has(.st-key-card) {
    order: 0; position: sticky; top: 4rem; align-self: start;
  }
}
</style>"""


def show_card(work: Worklist, review: Review) -> None:
    st.html(_PLACE)
    with st.container(border=True, key="card", gap="xsmall"):
        if review.refusal:
            st.error(literal(review.refusal))
        if not (suspect := work.current):
            st.markdown("**No cell is left to look at.**")
            st.caption("A slip too small to stand out is not seen. Add a rule for what you know.")
            return
        check, (finding, blame) = work.check, suspect
        line = list_suspects(check, [suspect]).iloc[0]
        colour = "red" if line["status"] == "Flagged" else "violet"
        badge = f":{colour}-badge[{line['status']}, {line['chance']}]"
        with st.container(horizontal=True, vertical_alignment="center"):
            place = f":gray[{work.place + 1:,} of {len(work.suspects):,}]"
            st.markdown(f"**{literal(line['name'])}** {badge} {place}", width="stretch")
            for label, key, steps in (("Back", "P", -1), ("Next", "N", 1)):
                to = work.key_after(steps)
                st.button(label, type="tertiary", shortcut=key, on_click=go_to, args=(review, to))
        st.markdown(literal(blame.reason))
        _actions(review, blame, check.row_names.index[finding.position], work.key_after(1))
        if picture := picture_of(check, finding):
            chart(cell_figure(picture, 240), literal(picture.caption), key="cell_picture")
        with st.expander("The whole row", expanded=not picture, type="compact"):
            cells = row_cells(check, finding.position).items()
            st.caption(" · ".join(f"{literal(name)}: **{literal(text)}**" for name, text in cells))


def _actions(review: Review, blame: Blame, row: Hashable, then: tuple[int, int]) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        for number, repair in enumerate(blame.repairs):
            st.button(
                literal(repair.action),
                type="primary" if blame.cause and not number else "secondary",
                shortcut=None if number else "A",
                key=f"accept{number}",
                on_click=decide,
                args=(review, repair.decisions, then),
            )
        keep, exclude = [Decision(row, "keep")], [Decision(row, "exclude")]
        st.button("Keep", shortcut="K", on_click=decide, args=(review, keep, then))
        if not any(list(each.decisions) == exclude for each in blame.repairs):
            st.button("Exclude", shortcut="X", on_click=decide, args=(review, exclude, then))
        if blame.column is not None and st.button("Correct", shortcut="E"):
            _correction(review, row, blame.column, blame.reason, then)


@st.dialog("Correct the cell")
def _correction(
    review: Review, row: Hashable, column: str, reason: str, then: tuple[int, int]
) -> None:
    st.markdown(literal(reason))
    with st.form("correction", border=False):
        value = st.text_input(literal(f"Right value of {column}"), placeholder="Blank")
        if st.form_submit_button("Apply", type="primary"):
            decide(review, [Decision(row, "correct", column, value)], then)
            st.rerun()
