"""Check: which cells are wrong, with no response to choose."""

import streamlit as st

from pages.analyst.review import Review
from pages.checker.card import show_card
from pages.checker.overview import show_findings, show_list, show_map, show_verdict
from pages.checker.settings import check_sidebar
from pages.checker.worklist import Worklist
from pages.common.layout import literal
from pages.common.sidebar import source_sidebar
from pages.common.upload import ask_what_is_unsettled, heading_with_upload

heading_with_upload("Check", "Which cells are wrong, why, and what should they be?")
source = source_sidebar()
table = source.dataset.table
review = Review.of(table)
ask_what_is_unsettled(table)
work = Worklist.of(table, check_sidebar(source, review), review)

if source.dataset.story:
    st.caption(literal(source.dataset.story))
show_verdict(work, review)
overview, card = st.columns([6, 5], gap="medium")
with overview:
    show_map(work, review)
    show_findings(work.check)
    show_list(work, review)
with card:
    show_card(work, review)
