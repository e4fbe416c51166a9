"""Lessons: one question, one control, one picture and one sentence to take away."""

import json
from typing import Any

import streamlit as st

from pages.common.layout import IN_LINK, heading
from pages.teaching.stage import LESSON, large_type_toggle, link, linked
from robust_core.figures.lessons import flipbook
from robust_core.teaching.lessons import LESSONS


@st.cache_resource(max_entries=len(LESSONS), show_spinner="Preparing the lesson…")
def every_step(name: str) -> dict[str, Any]:
    """The same for all visitors, so a whole class computes it once."""
    steps, panels = flipbook(name)
    return {
        "steps": [step._asdict() for step in steps],
        "panels": [
            {"backdrop": json.loads(panel.backdrop.to_json()), "steps": panel.steps}
            for panel in panels
        ],
    }


@st.fragment
def show_picture(name: str) -> None:
    data = every_step(name)
    steps = {str(step): step for step in range(len(data["steps"]))}
    LESSON.show(
        f"{name} picture",
        steps.get(linked(name) or "", LESSONS[name].opening),
        lambda step: link(name, str(step)),
        control=LESSONS[name].control,
        **data,
    )


with st.container(key="heading"):
    heading("Lessons", "Why does least squares break, and what can take its place?")
with st.container(horizontal=True, vertical_alignment="center"):
    name = st.pills(
        "Lesson",
        LESSONS,
        default=next(iter(LESSONS)),
        format_func=lambda name: LESSONS[name].title,
        required=True,
        wrap=True,
        label_visibility="collapsed",
        key="lesson",
        **IN_LINK,
    )
    large_type_toggle()
lesson = LESSONS[name]
st.header(lesson.question, anchor=False)
show_picture(name)
st.info(lesson.takeaway, icon=":material/lightbulb:")
with st.expander("Show the formula"):
    st.markdown(lesson.formula)
