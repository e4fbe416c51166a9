"""The settings of the automatic fit, and the diagnosis that follows from them."""

from typing import Any

import streamlit as st

from pages.analyst.choices import ModelControls
from pages.analyst.review import Decisions, Review
from pages.common.layout import IN_LINK
from pages.common.model import ADOPT, adopted_estimator, show_design_notes
from pages.common.state import Workspace
from robust_core.diagnosis import Diagnosis, diagnose
from robust_core.errors import InputError
from robust_core.estimators.robust import RobustRegressor

_FALSE_ALARMS = (0.001, 0.01, 0.05, 0.1, 0.2, 0.5)


def reviewed_diagnosis(data: Workspace, review: Review) -> Diagnosis:
    """Draw the settings, and diagnose the data as the analyst has edited it."""
    adopted = st.session_state.get(ADOPT, False)
    controls = ModelControls(data, adopted)
    kernel, choices, false_alarm = controls.kernel, controls.choices, _sensitivity(adopted)
    estimator: Any = adopted_estimator()
    features = data.design.features if adopted else list(data.features)
    if adopted:
        show_design_notes()
    if estimator is None and review.proof_seconds:
        estimator = RobustRegressor(kernel, false_alarm, review.proof_seconds)

    def run(decisions: Decisions) -> Diagnosis:
        return data.memo(
            "diagnosis",
            (kernel, choices, false_alarm, decisions, repr(estimator)),
            lambda: diagnose(
                data.dataset.table,
                data.response,
                features,
                kernel,
                **choices._asdict(),
                false_alarm=false_alarm,
                decisions=decisions,
                estimator=estimator,
            ),
        )

    review.settle(run)
    try:
        diagnosis = run(review.decisions)
    except InputError:
        # With other columns, earlier decisions may leave too few rows: keep a way back.
        if review.steps and data.features:
            st.button("Undo the last decision", icon=":material/undo:", on_click=review.undo)
        raise
    controls.show_chosen(diagnosis)
    return diagnosis


def _sensitivity(adopted: bool) -> float:
    with st.sidebar:
        false_alarm = st.select_slider(
            "Sensitivity: chance of a false alarm",
            _FALSE_ALARMS,
            0.05,
            format_func=lambda chance: f"{100 * chance:g}%",
            help="The chance that a table with no wrong rows, and Gaussian noise, has any row "
            "flagged. Raise it to catch milder faults.",
            key="sensitivity",
            **IN_LINK,
        )
        if adopted:
            st.button(
                "Back to the automatic fit",
                on_click=st.session_state.update,
                args=({ADOPT: False},),
            )
    return false_alarm
