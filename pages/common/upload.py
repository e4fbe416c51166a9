"""The visitor's own table."""

from typing import NamedTuple

import streamlit as st

from robust_core.datasets import Dataset

UPLOADED = "uploaded"


class Upload(NamedTuple):
    id: str
    dataset: Dataset


def uploaded() -> Upload | None:
    return st.session_state.get("upload")
