"""The files that an analyst takes away. Each is made only when its button is pressed."""

from functools import partial
from pathlib import PurePath

import streamlit as st

from robust_core import exports
from robust_core.diagnosis import Diagnosis

_FILES = {
    "Cleaned table (CSV)": (exports.cleaned_csv, "cleaned.csv"),
    "Cleaned table (Excel)": (exports.cleaned_xlsx, "cleaned.xlsx"),
    "Annotated table": (exports.annotated_csv, "annotated.csv"),
    "Change log": (exports.change_log_csv, "changes.csv"),
    "Report": (exports.html_report, "report.html"),
    "Python script": (exports.python_script, "analysis.py"),
}


def download_menu(diagnosis: Diagnosis) -> None:
    stem = PurePath(diagnosis.table.name).stem
    with st.popover("Download", icon=":material/download:"):
        for label, (export, ending) in _FILES.items():
            st.download_button(
                label,
                partial(export, diagnosis),
                f"{stem}-{ending}",
                key=ending,
                on_click="ignore",
                width="stretch",
            )
        st.caption(
            "The cleaned table has your corrections, and lacks the rows that are excluded or "
            "still flagged. The change log lists them all.",
            width=260,
        )
