"""The table of rows under the charts. Its ticks and the charts' rings are one selection."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.analyst.review import Review
from pages.common.layout import IN_SESSION
from robust_core.diagnosis import Diagnosis
from robust_core.diagnosis.listing import list_rows

_MOST_ROWS = 2_000


def show_rows(diagnosis: Diagnosis, review: Review) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Rows to look at", anchor=False, width="content")
        everything = st.toggle("Show every row", key="every_row", **IN_SESSION)
    verdicts, cells, total = list_rows(diagnosis, _MOST_ROWS, everything, review.selected)
    if not total:
        st.caption("No row is flagged, doubtful or left out.")
        return
    # The user's columns go under neutral keys, since they may be called anything.
    labels = {f"cell{number}": name for number, name in enumerate(cells.columns)}
    table = verdicts.join(cells.set_axis(list(labels), axis="columns"))
    days = [
        name
        for name, dates in table.select_dtypes("datetime").items()
        if dates.dt.normalize().equals(dates)
    ]
    ticked = np.flatnonzero(table.index.isin(review.selected)).tolist()
    key, ids = "rows_table", table.index
    st.session_state[key] = {"selection": {"rows": ticked}}
    st.dataframe(
        table,
        hide_index=True,
        column_order=["name", "status", "reason", *labels, "fitted", "eta"],
        column_config={
            "name": _wide_enough("Row", table["name"]),
            "status": _wide_enough("Verdict", table["status"]),
            "reason": "Why",
            **labels,
            **{name: st.column_config.DateColumn(labels[name]) for name in days},
            "fitted": st.column_config.NumberColumn("Fitted", format="%.5g"),
            "eta": st.column_config.NumberColumn("Weight η", format="%.2f"),
        },
        placeholder="",
        key=key,
        on_select=lambda: review.select(ids[st.session_state[key].selection.rows]),
    )
    if total > len(table):
        st.caption(f"Showing {len(table):,} of {total:,} rows. The annotated table has them all.")


def _wide_enough(label: str, texts: pd.Series) -> Any:
    """The grid would otherwise keep the widths that suited the table before."""
    letters = min(max(texts.str.len().max(), len(label)), 36)
    return st.column_config.TextColumn(label, width=int(24 + 6.5 * letters))
