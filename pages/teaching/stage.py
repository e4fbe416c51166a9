"""The browser components of the teaching pages, and the values that they keep in the link."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.common.layout import IN_LINK
from robust_core.locations import ASSETS


class Stage:
    """The component in assets/`name`.js, which shows one value and lets the visitor edit it."""

    def __init__(self, name: str) -> None:
        shared, own, style = (
            (ASSETS / file).read_text("utf-8") for file in ("stage.js", f"{name}.js", "stage.css")
        )
        self._mount = st.components.v2.component(
            name, html='<div class="stage"></div>', js=shared + own, css=style, isolate_styles=False
        )

    def show(self, key: str, value: object, on_edit: Callable[[Any], None], **data: Any) -> None:
        """`data` goes to the script, with the number of the last edit that `value` includes."""
        counter = f"{key} edits"

        def edited() -> None:
            edit = st.session_state[key].edit
            st.session_state[counter] = edit["number"]
            on_edit(edit["value"])

        data |= {"value": value, "edits": st.session_state.get(counter, 0)}
        self._mount(key=key, data=data, on_edit_change=edited)


PLAYGROUND = Stage("playground")
LESSON = Stage("lesson")


def linked(name: str) -> str | None:
    """A value from the link or else, as after a visit to another page, from the session."""
    link(name, value := st.query_params.get(name, last_linked(name)))
    return value


def last_linked(name: str) -> str | None:
    """The session's copy of a value, which the browser's address may not have caught up with."""
    return st.session_state.get(f"linked {name}")


def link(name: str, value: str | None) -> None:
    """Keep a value that is no widget's in the link and the session; None removes it."""
    st.session_state[f"linked {name}"] = value
    if value is None:
        st.query_params.pop(name, None)
    elif st.query_params.get(name) != value:
        st.query_params[name] = value


def large_type_toggle() -> None:
    if st.toggle("Large type", help="For a projector.", key="large", **IN_LINK):
        st.html(ASSETS / "large_type.css")
