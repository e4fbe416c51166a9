"""The app's bare address. It opens Check on an example; with settings, it is a link to Diagnose."""

from pathlib import Path

import streamlit as st

from pages.common.upload import uploaded
from robust_core.datasets import EXAMPLES

if settings := {name: st.query_params.get_all(name) for name in st.query_params}:
    st.switch_page(Path(__file__).with_name("diagnose.py"), query_params=settings)
example = {} if uploaded() else {"data": EXAMPLES["shipments"].label}
st.switch_page(Path(__file__).with_name("check.py"), query_params=example)
