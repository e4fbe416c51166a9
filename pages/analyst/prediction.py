"""The fit's prediction for typed values."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from pages.common.layout import IN_SESSION, explained, literal
from pages.common.state import Workspace
from robust_core.columns.encodings import Category, Encoding
from robust_core.diagnosis import Diagnosis
from robust_core.diagnosis.description import event
from robust_core.diagnosis.partial import typical_numbers
from robust_core.tables import Table
from robust_core.wording import listed, shown, to_within

_MOST_LEVELS_LISTED = 1_000  # the commonest; any other can be typed


def show_prediction(data: Workspace, diagnosis: Diagnosis) -> None:
    typical = typical_numbers(diagnosis.design)
    with st.container(horizontal=True):
        values = {
            name: _value_input(diagnosis.table, encoding, typical[name], f"{data.name}_at_{name}")
            for name, encoding in diagnosis.design.encodings.items()
        }
    with explained():
        prediction = diagnosis.predict(values)
        written = partial(to_within, margin=np.ptp(prediction.confidence or 0))
        title = f"Predicted {diagnosis.response}"
        intervals = {
            "The average there (95%)": prediction.confidence,
            "One new row (95%)": prediction.prediction,
        }
        if diagnosis.family == "binary":  # of which a new row's interval is 0 to 1
            title = f"Chance that {event(diagnosis.design)}"
            intervals = {"That chance (95%)": prediction.confidence}
        with st.container(horizontal=True):
            st.metric(literal(title), written(prediction.value))
            for label, interval in intervals.items():
                if interval:
                    st.metric(label, " to ".join(map(written, interval)))
        if outside := [name for name in prediction.outside if name not in diagnosis.groups]:
            beyond = literal(listed(outside))
            st.warning(f"This is extrapolation: no trusted row goes this far in {beyond}.")


def _value_input(table: Table, encoding: Encoding, typical: float, key: str) -> str | None:
    label = literal(encoding.column)
    options: dict[str, Any] = {"key": key, "width": 200, **IN_SESSION}
    if isinstance(encoding, Category) and encoding.group:
        levels = encoding.levels[:_MOST_LEVELS_LISTED]
        options.update(placeholder="A new one", accept_new_options=True, key=f"{key} (group)")
        return st.selectbox(label, levels, None, **options)
    if isinstance(encoding, Category):
        return st.selectbox(label, encoding.levels, **options)
    middle = encoding.cells(np.array([typical]))[0]
    decimal = table.format_of(encoding.column).decimal
    return st.text_input(label, shown(middle).replace(".", decimal), **options)
