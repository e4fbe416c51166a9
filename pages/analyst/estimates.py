"""The fit in numbers: its coefficients, and its prediction for typed values."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from pages.common.layout import IN_SESSION, explained, literal
from pages.common.state import Workspace
from robust_core.diagnosis import Diagnosis
from robust_core.diagnosis.encodings import Category, Encoding
from robust_core.diagnosis.partial import typical_numbers
from robust_core.tables import Table
from robust_core.wording import about, listed, shown, to_within

_COEFFICIENT_COLUMNS = {
    "coefficient": ("Robust fit", "%.4g"),
    "least_squares": ("Least squares", "%.4g"),
    "moved": ("Moved by", "%+.3g"),
    "std_error": ("Std. error", "%.3g"),
    "lower": ("95% from", "%.4g"),
    "upper": ("95% to", "%.4g"),
    "p_value": ("p-value", "%.2g"),
    "moved_in_errors": ("Moved by, in std. errors", "%+.1f"),
}


def show_coefficients(diagnosis: Diagnosis) -> None:
    if diagnosis.assessment.automatic:
        with st.container(horizontal=True):
            model = diagnosis.model
            st.metric("Robust R²", f"{model.r_squared_:.3f}", help="Of the trusted rows.")
            st.metric("Noise (standard deviation)", about(model.scale_))
    table = diagnosis.coefficients()
    if table.empty:
        st.info("A curve has no coefficients. Predict gives its value and uncertainty anywhere.")
        return
    columns = {
        name: st.column_config.NumberColumn(label, format=digits)
        for name, (label, digits) in _COEFFICIENT_COLUMNS.items()
    }
    st.dataframe(table.filter(columns), column_config=columns, placeholder="")
    st.caption(
        "Each coefficient is the change in the response for one unit of its feature. “Moved by” "
        "is how far the flagged rows had pulled it in least squares."
    )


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
        with st.container(horizontal=True):
            st.metric(f"Predicted {literal(diagnosis.response)}", written(prediction.value))
            for label, interval in (
                ("The average there (95%)", prediction.confidence),
                ("One new row (95%)", prediction.prediction),
            ):
                if interval:
                    st.metric(label, " to ".join(map(written, interval)))
        if prediction.outside:
            beyond = literal(listed(prediction.outside))
            st.warning(f"This is extrapolation: no trusted row goes this far in {beyond}.")


def _value_input(table: Table, encoding: Encoding, typical: float, key: str) -> str:
    label = literal(encoding.column)
    options: dict[str, Any] = {"key": key, "width": 200, **IN_SESSION}
    if isinstance(encoding, Category):
        return st.selectbox(label, encoding.levels, **options)
    middle = encoding.cells(np.array([typical]))[0]
    decimal = table.format_of(encoding.column).decimal
    return st.text_input(label, shown(middle).replace(".", decimal), **options)
