"""The table as a whole: the verdict, the map and the list."""

from pathlib import Path

import streamlit as st

from pages.analyst.downloads import download_menu
from pages.analyst.review import Review
from pages.checker.worklist import LAST_CHECK, Worklist, key_of
from pages.common.layout import bullets, chart, literal
from pages.common.sidebar import ASKED_RESPONSE
from robust_core.audit.decisions import Decision
from robust_core.checking import Check
from robust_core.checking.listing import list_suspects
from robust_core.columns import usable_responses
from robust_core.figures.check_map import map_caption, map_figure
from robust_core.wording import counted

_MOST_LISTED = 1_000
_FINDINGS_IN_VIEW = 3
_WRAPPING_HEIGHT = 76  # the grid wraps text only in rows taller than four lines of type


def show_verdict(work: Worklist, review: Review) -> None:
    check = work.check
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(literal(check.verdict), anchor=False)
        if work.pending:
            label = f"Check again with {counted(work.pending, 'decision')}"
            st.button(label, type="primary", on_click=st.session_state.pop, args=(LAST_CHECK,))
        else:
            if sure := check.suggested():
                _accept_all(sure, review)
            download_menu(check, review)
        st.button(
            "Undo",
            icon=":material/undo:",
            shortcut="U",
            disabled=not review.steps,
            on_click=review.undo,
        )


def show_findings(check: Check) -> None:
    shown, rest = check.findings[:_FINDINGS_IN_VIEW], check.findings[_FINDINGS_IN_VIEW:]
    if shown:
        st.markdown("  \n".join(f":orange[:material/lightbulb:] {literal(each)}" for each in shown))
    if rest := rest + check.notes:
        title = f"{counted(len(rest), 'note')} on what was checked"
        with st.expander(title, icon=":material/info:", type="compact"):
            st.markdown(bullets(rest))


def _accept_all(decisions: tuple[Decision, ...], review: Review) -> None:
    rows = len({each.row for each in decisions})
    blanked = sum(each.action == "correct" and each.value is None for each in decisions)
    copies = sum(each.action == "exclude" for each in decisions)
    hint = f"It blanks {counted(blanked, 'cell')} and excludes {counted(copies, 'repeated row')}."
    st.button(
        f"Accept {counted(rows, 'repair')}", help=hint, on_click=review.propose, args=(decisions,)
    )


def show_map(work: Worklist, review: Review) -> None:
    check = work.check
    figure = map_figure(check, work.current and work.current.finding)
    caption = f"{map_caption(check)} Click a mark to see why, or a column's name to diagnose it."
    chart(figure, caption, key="map", on_select=lambda: _picked(review), selection_mode="points")
    if (column := st.session_state.pop("header", None)) is not None:
        diagnose_column(check, check.columns[column])


def _picked(review: Review) -> None:
    points = st.session_state["map"].selection.points
    for number in (point["customdata"] for point in points if "customdata" in point):
        if number < 0:
            st.session_state["header"] = -1 - number
        else:
            review.cell = key_of(st.session_state[LAST_CHECK].to_review[number])


def diagnose_column(check: Check, name: str) -> None:
    """Open Diagnose with this column as the response."""
    if name not in usable_responses(check.table):
        st.toast(literal(f"Diagnose explains numbers, or two levels, and “{name}” is neither."))
        return
    st.session_state[ASKED_RESPONSE] = name
    st.switch_page(Path(__file__).parents[1] / "diagnose.py")


def show_list(work: Worklist, review: Review) -> None:
    if not work.suspects:
        return
    st.subheader("Cells to look at, the worst first", anchor=False)
    start = work.place // _MOST_LISTED * _MOST_LISTED
    listed = work.suspects[start : start + _MOST_LISTED]
    keys = list(map(key_of, listed))

    def picked() -> None:
        for row, _ in st.session_state["cells_table"].selection.cells:
            review.cell = keys[row]

    st.session_state["cells_table"] = {"selection": {"cells": [(work.place - start, "name")]}}
    st.dataframe(
        list_suspects(work.check, listed),
        hide_index=True,
        column_order=["name", "chance", "reason"],
        column_config={
            "name": st.column_config.TextColumn("Row", width=80, pinned=True),
            "chance": st.column_config.TextColumn("Wrong?", width=58, pinned=True),
            "reason": st.column_config.TextColumn("Why", width=200),  # it grows to fill the rest
        },
        height=min(len(listed), 7) * _WRAPPING_HEIGHT + 38,
        row_height=_WRAPPING_HEIGHT,
        key="cells_table",
        on_select=picked,
        selection_mode="single-cell",
    )
    if len(listed) < len(work.suspects):
        span = f"{start + 1:,} to {start + len(listed):,} of {len(work.suspects):,}"
        st.caption(f"Showing {span}. The annotated table has them all.")
