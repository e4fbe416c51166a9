"""Page furniture: headings, charts with their captions, messages and users' text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from robust_core.errors import InputError
from robust_core.figures import theme

# Options that keep a widget's value across pages: in the address, so that a link reproduces the
# view, or only in the session, for whatever comes from the user's own data.
IN_LINK: dict[str, Any] = {"bind": "query-params"}
IN_SESSION: dict[str, Any] = {"persist_state": "session"}

AUTOMATIC = "(automatic)"


def heading(title: str, question: str) -> None:
    """A page's title, and the question that it answers."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False, width="content")
        st.caption(question, width="content")


def chart(figure: go.Figure, caption: str, **options: Any) -> Any:
    """Draw a figure over a line of plain language. `options` go to `st.plotly_chart`."""
    event = st.plotly_chart(figure, config=theme.CONFIG, **options)
    st.caption(caption)
    return event


def open_tab(views: Mapping[str, Callable[..., None]], key: str, *arguments: Any) -> None:
    """Draw a tab for each view, and run only the open one, on `arguments`."""
    for tab, show in zip(st.tabs(list(views), key=key, **IN_LINK), views.values(), strict=True):
        if tab.open:
            with tab:
                show(*arguments)


def automatic_or_picked(
    label: str,
    names: Iterable[str],
    default: Iterable[str] | None,
    hint: str,
    key: str,
    **options: Any,
) -> tuple[str, ...] | None:
    """Some of the `names`, perhaps none of them; or None, which leaves the choice to the fit."""

    def last_pick_wins() -> None:
        picked = st.session_state[key]
        if AUTOMATIC in picked:
            named = [name for name in picked if name != AUTOMATIC]
            st.session_state[key] = [AUTOMATIC] if picked[-1] == AUTOMATIC else named

    picked = st.multiselect(
        label,
        dict.fromkeys([AUTOMATIC, *names]),
        [AUTOMATIC] if default is None else list(default),
        placeholder="None",
        select_all=False,
        help=hint,
        key=key,
        on_change=last_pick_wins,
        **options,
    )
    return None if AUTOMATIC in picked else tuple(picked)


def literal(text: object) -> str:
    """Users' text, made to stay text wherever Streamlit reads Markdown."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))
    # Streamlit makes links, arrows and emoji even of escaped text. A word joiner, which has no
    # width, breaks up the patterns that it looks for.
    return re.sub(r"(\\[@<]|\\:(?=\S)|www(?=\\\.)|\\-(?=\\[->])|\\>(?=\\=))", "\\1\u2060", escaped)


def bullets(sentences: Iterable[str]) -> str:
    """Sentences that may hold users' text, as a Markdown list."""
    return "\n".join(f"- {literal(sentence)}" for sentence in sentences)


@contextmanager
def explained() -> Iterator[None]:
    """Show an `InputError` as a message: that is how `robust_core` says what is wrong."""
    try:
        yield
    except InputError as error:
        st.error(literal(error), icon=":material/error:")
