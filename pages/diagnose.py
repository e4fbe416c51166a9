"""Diagnose: which rows are wrong, why, and what the fit is without them."""

import streamlit as st

from pages.analyst.inspector import show_inspector
from pages.analyst.review import Review
from pages.analyst.rows import show_rows
from pages.analyst.settings import reviewed_diagnosis
from pages.analyst.verdict import show_proof, show_verdict
from pages.analyst.views import show_views
from pages.common.layout import literal
from pages.common.sidebar import data_sidebar
from pages.common.upload import heading_with_upload

heading_with_upload("Diagnose", "Which rows are wrong, why, and what is the fit without them?")
data = data_sidebar()
review = Review.of(data.dataset.table)
diagnosis = reviewed_diagnosis(data, review)

if data.dataset.story:
    st.caption(literal(data.dataset.story))
show_verdict(diagnosis)
views, inspector = st.columns([5, 2], gap="medium")
with views:
    show_views(data, diagnosis, review)
with inspector:
    show_inspector(diagnosis, review)
    proof = st.container()
show_rows(diagnosis, review)
with proof:  # last, so that nothing above waits for it
    show_proof(data, diagnosis, review)
