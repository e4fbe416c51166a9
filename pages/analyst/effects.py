"""What each feature does: in sentences, in charts, and for a straight model as coefficients."""

import streamlit as st

from pages.common.layout import bullets, chart, literal
from pages.common.state import Workspace
from robust_core.diagnosis import Diagnosis
from robust_core.figures import captions
from robust_core.figures.effects import effects_figure, importance_figure
from robust_core.wording import about

_SENTENCES_IN_VIEW = 6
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


def show_effects(data: Workspace, diagnosis: Diagnosis) -> None:
    effects = data.memo("effects", diagnosis, diagnosis.effects, working="Measuring the effects")
    sentences = list(effects["sentence"])
    st.markdown(bullets(sentences[:_SENTENCES_IN_VIEW]))
    if rest := sentences[_SENTENCES_IN_VIEW:]:
        st.expander(f"{len(rest):,} more", type="compact").markdown(bullets(rest))
    if sentences:
        chart(effects_figure(diagnosis, effects), literal(captions.effects_caption(diagnosis)))
    if effects["feature"].nunique() > 1:
        st.markdown("**What matters most**")
        chart(importance_figure(effects), captions.IMPORTANCE)
    if diagnosis.assessment.automatic:
        _show_quality(diagnosis)
    if diagnosis.assessment.straight:
        _show_coefficients(data, diagnosis)


def _show_quality(diagnosis: Diagnosis) -> None:
    model = diagnosis.model
    with st.container(horizontal=True):
        hint = "Of the trusted rows, each predicted from the others."
        st.metric("Held-out R²", f"{diagnosis.held_out_r_squared:.3f}", help=hint)
        st.metric("Robust R²", f"{model.r_squared_:.3f}", help="Of the trusted rows.")
        if diagnosis.family in ("continuous", "bounded"):
            scale = " of the log" if diagnosis.response in diagnosis.log else ""
            st.metric(f"Noise (SD{scale})", about(model.scale_))


def _show_coefficients(data: Workspace, diagnosis: Diagnosis) -> None:
    table = data.memo("coefficients", diagnosis, diagnosis.coefficients)
    classical = captions.classical_name(diagnosis)
    columns = {
        name: st.column_config.NumberColumn(
            classical if name == "least_squares" else label, format=digits
        )
        for name, (label, digits) in _COEFFICIENT_COLUMNS.items()
    }
    st.markdown("**Coefficients**")
    st.dataframe(table.filter(columns), column_config=columns, placeholder="")
    moved = f"“Moved by” is how far the flagged rows pull the value under “{classical}”."
    st.caption(f"{literal(captions.coefficients_caption(diagnosis))} {moved}")
