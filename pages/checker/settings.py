"""The sidebar of Check: the columns, and the visitor's own rules."""

from typing import Any

import streamlit as st

from pages.analyst.review import Review
from pages.common.layout import literal
from pages.common.sidebar import Source
from robust_core.checking import Rule
from robust_core.errors import InputError
from robust_core.tables import Table

_KINDS = ("A range", "Allowed values", "Unique", "At most another column")


def check_sidebar(source: Source, review: Review) -> tuple[str, ...] | None:
    """Draw the controls, and return the columns to check, or None for all."""
    table = source.dataset.table
    with st.sidebar:
        columns = st.multiselect(
            "Columns",
            list(table.frame),
            placeholder="All",
            help="Each is held against the others that are chosen.",
            key=f"{source.name}_checked",
            **source.keep,
        )
        with st.expander("Your rules", icon=":material/rule:"):
            _rule_form(table, review)
        for rule in review.rules:
            st.button(
                literal(rule),
                icon=":material/close:",
                help="Remove this rule.",
                type="tertiary",
                wrap=True,
                on_click=_remove,
                args=(review, rule),
            )
    return tuple(columns) or None


def _rule_form(table: Table, review: Review) -> None:
    kind = st.selectbox("Kind of rule", _KINDS)
    with st.form("rule", border=False):
        column = st.selectbox("Column", list(table.frame))
        asked: dict[str, Any] = {}
        if kind == "A range":
            ends = st.columns(2)
            asked["low"] = ends[0].text_input("At least").strip() or None
            asked["high"] = ends[1].text_input("At most").strip() or None
        elif kind == "Allowed values":
            lines = st.text_area("Values, one to a line").splitlines()
            asked["allowed"] = [line.strip() for line in lines if line.strip()]
        elif kind == "Unique":
            asked["unique"] = True
        else:
            asked["at_most"] = st.selectbox("Never above", list(table.frame))
        if st.form_submit_button("Add the rule"):
            try:
                review.rules = (
                    *dict.fromkeys([*review.rules, Rule(column, **asked).settled(table)]),
                )
            except InputError as error:
                st.error(literal(error))


def _remove(review: Review, rule: Rule) -> None:
    review.rules = tuple(each for each in review.rules if each != rule)
