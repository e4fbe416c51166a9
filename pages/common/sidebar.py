"""The sidebar that picks the shared data and its columns."""

from typing import Any, NamedTuple
from weakref import ref

import streamlit as st

from pages.common.layout import IN_LINK, IN_SESSION, automatic_or_picked, literal
from pages.common.state import Workspace, latest, use
from pages.common.upload import UPLOADED, uploaded
from robust_core.datasets import CONTAMINATIONS, EXAMPLES, SHAPES, Dataset, generate, load_example
from robust_core.diagnosis import guess_columns, usable_features, usable_responses

GENERATED = "generated"
ASKED_RESPONSE = "asked_response"  # by another page

_SIZES = (20, 30, 50, 100, 200, 500, 1_000, 2_000, 10_000, 100_000)


class Source(NamedTuple):
    """A data set, the start of its controls' keys, and where those keep their values."""

    dataset: Dataset
    name: str
    keep: dict[str, Any]


def data_sidebar() -> Workspace:
    """Draw the data controls, and return what they choose."""
    source = source_sidebar()
    with st.sidebar:
        return _choose_columns(*source)


def source_sidebar() -> Source:
    """The same for a page that needs no response."""
    upload = uploaded()
    labels = {name: example.label for name, example in EXAMPLES.items()}
    labels[GENERATED] = "Generated data"
    if upload:
        labels[UPLOADED] = "Your table"
    with st.sidebar:
        source = st.selectbox("Data", labels, format_func=labels.__getitem__, key="data", **IN_LINK)
        if upload and source == UPLOADED:
            st.text(upload.dataset.table.name)
            # The user's column names must stay out of the address bar.
            return Source(upload.dataset, upload.id, IN_SESSION)
        if source == GENERATED:
            dataset = _generate()
            return Source(dataset, f"generated{len(dataset.features)}", IN_LINK)
        dataset = latest(f"example {source}", (), lambda: load_example(source))
        st.caption(literal(dataset.citation))
        return Source(dataset, source, IN_LINK)


def _generate() -> Dataset:
    shape = st.selectbox(
        "Shape", SHAPES, format_func=lambda name: SHAPES[name].label, key="shape", **IN_LINK
    )
    features = SHAPES[shape].features
    if SHAPES[shape].resizable:
        features = st.slider("Features", 1, 10, features, key=f"{shape}_features", **IN_LINK)
    settings: dict[str, Any] = {
        "shape": shape,
        "features": features,
        "contamination": st.selectbox(
            "Contamination",
            CONTAMINATIONS,
            format_func=lambda name: CONTAMINATIONS[name].label,
            key="contamination",
            **IN_LINK,
        ),
        "share": st.slider("Rows contaminated", 0, 49, 20, format="%d%%", key="share", **IN_LINK)
        / 100,
        "rows": st.select_slider("Rows", _SIZES, 100, key="rows", **IN_LINK),
        "noise": st.slider(
            "Noise (standard deviation)", 0.1, 3.0, 1.0, 0.1, key="noise", **IN_LINK
        ),
        "seed": st.number_input("Random seed", 0, 999_999, 0, key="seed", **IN_LINK),
    }
    return latest(
        "generated", tuple(settings.items()), lambda: Dataset.from_sample(generate(**settings))
    )


def _choose_columns(dataset: Dataset, name: str, keep: dict[str, Any]) -> Workspace:
    """Each data set's choices have keys of their own, so they are there on coming back to it."""
    table = dataset.table
    if not dataset.response:
        guess_columns(table)  # says why no column can be one
    if asked := st.session_state.pop(ASKED_RESPONSE, None):
        st.session_state[f"{name}_response"] = asked
    responses, candidates, amounts = latest(
        "columns",
        ref(table),
        lambda: (usable_responses(table), usable_features(table), dataset.amounts()),
    )
    response = st.selectbox(
        "Response",
        responses,
        responses.index(dataset.response),
        help="The column to explain.",
        key=f"{name}_response",
        **keep,
    )
    features = st.multiselect(
        "Features",
        [column for column in candidates if column != response],
        dataset.features
        if response == dataset.response
        else latest(
            "features", (ref(table), response), lambda: guess_columns(table, response).features
        ),
        help="The columns that explain it: numbers, categories or dates.",
        key=f"{name}_features_{responses.index(response)}",
        **keep,
    )
    log = automatic_or_picked(
        "On a log scale",
        amounts,
        dataset.log or None,
        "For amounts that vary by factors, such as prices or weights. Only Diagnose chooses "
        "automatically: the other pages take the logs that you name here.",
        f"{name}_log",
        **keep,
    )
    if log is not None:
        log = tuple(column for column in (response, *features) if column in log)
    return use(name, dataset, response, tuple(features), log, keep)
