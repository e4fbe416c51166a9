"""The form that overrides the reader's decisions."""

from functools import partial
from typing import Any

import streamlit as st

from pages.common.layout import IN_SESSION
from robust_core.tables import Table
from robust_core.tables.options import SEPARATORS

_DECIMALS = {".": "Point, as in 1,234.5", ",": "Comma, as in 1.234,5"}
_DATE_ORDERS = {True: "Day first, as in 31/01", False: "Month first, as in 01/31"}
_AUTOMATIC: dict[str, Any] = {"placeholder": "Automatic", "width": 200, **IN_SESSION}


def reading_options(table: Table | None, key: str) -> dict[str, Any] | None:
    """The overrides for `read_table` when the form was just sent, and otherwise None."""
    choose = partial(st.selectbox, index=None, **_AUTOMATIC)
    number = partial(st.number_input, value=None, **_AUTOMATIC)
    columns = partial(
        st.multiselect, options=list(table.frame.columns) if table else [], **_AUTOMATIC
    )
    fields: dict[str, Any] = {
        "sheet": partial(
            choose, "Sheet", table.sheets if table else [], accept_new_options=table is None
        ),
        "separator": partial(choose, "Separator", SEPARATORS, format_func=str.title),
        "decimal": partial(choose, "Decimal mark", _DECIMALS, format_func=_DECIMALS.get),
        "day_first": partial(choose, "Dates", _DATE_ORDERS, format_func=_DATE_ORDERS.get),
        "encoding": partial(
            choose, "Encoding", ("utf-8", "utf-16", "cp1252"), accept_new_options=True
        ),
        "header_row": partial(number, "Header row (0 for none)", 0),
        "first_row": partial(number, "First row of data", 1),
        "last_row": partial(number, "Last row of data", 1),
        "text_columns": partial(columns, "Keep as text"),
        "number_columns": partial(columns, "Read as numbers"),
        "keep_totals": partial(st.checkbox, "Keep rows of totals", **IN_SESSION),
    }
    if table and not table.sheets:
        del fields["sheet"]
    with st.form(f"reading_{key}", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            overrides = {name: draw(key=f"{name}_{key}") for name, draw in fields.items()}
        return overrides if st.form_submit_button("Read again") else None
