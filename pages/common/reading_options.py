"""The form that overrides the reader's decisions."""

from functools import partial
from typing import Any

import streamlit as st

from pages.common.layout import IN_SESSION, literal
from robust_core.errors import InputError
from robust_core.tables import Table
from robust_core.tables.notes import reworded
from robust_core.tables.options import SEPARATORS
from robust_core.tables.table import Format

_LABELS = {
    "sheet": "Sheet or table",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "day_first": "Dates",
    "encoding": "Encoding",
    "header_row": "Header row",
    "first_row": "First row of data",
    "last_row": "Last row of data",
    "row_names": "Header one name short",
    "text_columns": "Keep as text",
    "number_columns": "Read as numbers",
    "keep_totals": "Keep rows of totals",
}
_DECIMALS = {".": "Point, as in 1,234.5", ",": "Comma, as in 1.234,5"}
_DATE_ORDERS = {True: "Day first, as in 31/01", False: "Month first, as in 01/31"}
_UNNAMED = {True: "First column has none", False: "Last column has none"}
_AUTOMATIC: dict[str, Any] = {"placeholder": "Automatic", "width": 200, **IN_SESSION}


def reading_options(table: Table | None, key: str) -> dict[str, Any] | None:
    """The overrides for `read_table` when the form was just sent, and otherwise None."""
    choose = partial(st.selectbox, index=None, **_AUTOMATIC)
    number = partial(st.number_input, value=None, min_value=1, **_AUTOMATIC)
    columns = partial(
        st.multiselect, options=list(table.frame.columns) if table else [], **_AUTOMATIC
    )
    fields: dict[str, Any] = {
        "sheet": partial(
            choose, options=table.sheets if table else [], accept_new_options=not table
        ),
        "separator": partial(choose, options=SEPARATORS, format_func=str.title),
        "decimal": partial(choose, options=_DECIMALS, format_func=_DECIMALS.get),
        "day_first": partial(choose, options=_DATE_ORDERS, format_func=_DATE_ORDERS.get),
        "encoding": partial(choose, options=("utf-8", "utf-16", "cp1252"), accept_new_options=True),
        "header_row": partial(number, min_value=0, help="0 if there is none."),
        "first_row": number,
        "last_row": number,
        "row_names": partial(choose, options=_UNNAMED, format_func=_UNNAMED.get),
        "text_columns": columns,
        "number_columns": columns,
        "keep_totals": partial(st.checkbox, **IN_SESSION),
    }
    if table and not table.sheets:
        del fields["sheet"]
    if table and table.origin and table.origin.format is not Format.TEXT:
        del fields["separator"], fields["encoding"], fields["row_names"]
    with st.form(f"{key}_form", border=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            overrides = {
                name: draw(_LABELS[name], key=f"{key}_{name}") for name, draw in fields.items()
            }
        sent = st.form_submit_button("Read again", help="Decisions about rows start afresh.")
        return overrides if sent else None


def in_form_words(message: str | InputError) -> str:
    """A sentence of the reader's as Markdown, with its options named as in the form."""
    return literal(reworded(message, lambda name: f"“{_LABELS[name]}”"))
