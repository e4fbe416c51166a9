"""The visitor's own table: uploading or pasting it, and overriding how it was read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple

import streamlit as st

from pages.common.layout import heading, literal
from pages.common.reading_options import in_form_words, reading_options
from robust_core.datasets import Dataset
from robust_core.errors import InputError
from robust_core.tables import Table, read_pasted, read_table
from robust_core.tables.notes import note_in
from robust_core.wording import counted, quoted

UPLOADED = "uploaded"


class Upload(NamedTuple):
    """The last table that could be used. A later file that cannot be used leaves it in place."""

    id: str
    dataset: Dataset
    read: partial[Table]


class Attempt(NamedTuple):
    """The last file or paste, usable or not, kept so that it can be read with other options."""

    id: str
    read: partial[Table]
    table: Table | None = None
    problem: str = ""  # as Markdown


def uploaded() -> Upload | None:
    return st.session_state.get("upload")


def heading_with_upload(title: str, question: str) -> None:
    """The top of a page that takes a table. Draw it before the sidebar, whose choice it sets."""
    left, right = st.columns([3, 4], vertical_alignment="bottom")
    with left:
        heading(title, question)
    with right:
        _upload_box()
    _show_reading()


def _upload_box() -> None:
    """Take a file or pasted cells."""
    row = st.container(horizontal=True, vertical_alignment="bottom")
    file = row.file_uploader(
        "Your own table: CSV, text, Excel, ODS or Parquet",
        key="file",
        on_change=lambda: st.session_state.update(file_is_new=True),
    )
    if st.session_state.pop("file_is_new", False) and file:
        _take(partial(_read_file, file.name, file.getvalue()))
    with (
        row.popover("Paste cells", icon=":material/content_paste:"),
        st.form("paste", border=False),
    ):
        text = st.text_area("Cells copied from a spreadsheet", height=180, width=360)
        if st.form_submit_button("Read these cells", type="primary"):
            _take(partial(read_pasted, text))


def _take(read: partial[Table]) -> None:
    """The same file again is not read afresh, which would lose the decisions made on it."""
    last = st.session_state.get("attempt")
    if last and not last.problem and last.read.args == read.args:
        st.session_state["data"] = UPLOADED
    else:
        _read(Attempt(_fresh_id("reading", last), read))


def _fresh_id(stem: str, last: Upload | Attempt | None) -> str:
    """A start for the keys of controls that hold nothing yet.

    Two are used in turn, because Streamlit remembers every key that a session has ever had.
    """
    fresh = f"{stem}B" if last and last.id == f"{stem}A" else f"{stem}A"
    for key in st.session_state:
        if str(key).startswith(fresh):
            del st.session_state[key]
    return fresh


def _read_file(name: str, content: bytes, **overrides: Any) -> Table:
    file = BytesIO(content)
    file.name = name
    return read_table(file, **overrides)


def _read(attempt: Attempt, **overrides: Any) -> None:
    table = attempt.table
    try:
        with st.spinner("Reading…", show_time=True):
            table = attempt.read(**overrides)
            dataset = Dataset.guessed(table)
    except InputError as error:
        st.session_state["attempt"] = attempt._replace(table=table, problem=in_form_words(error))
        return
    st.session_state.update(
        attempt=attempt._replace(table=table, problem=""),
        upload=Upload(_fresh_id("table", uploaded()), dataset, attempt.read),
        data=UPLOADED,
    )


def _show_reading() -> None:
    """What went wrong with the last file or how it was read, and the way to overrule that."""
    if not (attempt := st.session_state.get("attempt")):
        return
    table = attempt.table
    if attempt.problem:
        st.error(attempt.problem, icon=":material/error:")
        title = "Read it another way"
    elif table and st.session_state.get("data") == UPLOADED:
        # A question waits until its column is used: see `asking_how_to_read`.
        if doubts := [note for note in table.ambiguities if not note.readings]:
            st.warning("  \n".join(map(in_form_words, doubts)), icon=":material/help:")
        rows, columns = table.frame.shape
        title = f"How it was read: {counted(rows)}, {counted(columns, 'column')}"
        if len(table.sheets) > 1:
            title += (
                f" from {literal(quoted(str(table.options.sheet)))}, one of {len(table.sheets)}"
            )
    else:
        return
    with st.expander(title, icon=":material/table_view:", type="compact"):
        if table and table.notes and not attempt.problem:
            st.markdown("\n".join(f"- {in_form_words(note)}" for note in table.notes))
        if (overrides := reading_options(table, attempt.id)) is not None:
            _read(attempt, **overrides)
            st.rerun()


@contextmanager
def asking_how_to_read() -> Iterator[None]:
    """Where the work needs a column that reads two ways, show both and let the visitor choose."""
    try:
        yield
    except InputError as error:
        question = note_in(error)
        if not (question and question.readings and uploaded()):
            raise
        with st.container(border=True):
            st.subheader("Which comes first, the day or the month?", anchor=False)
            st.markdown(literal(f"{question.fact}. Nothing in the file says which."))
            with st.container(horizontal=True):
                for value, reading in question.readings.items():
                    answer = {str(question.option): value}
                    st.button(reading, type="primary", on_click=_answer, kwargs=answer)


def ask_what_is_unsettled(table: Table) -> None:
    """For a page that would use every column, and goes on without those."""
    for column in [name for name, note in table.unsettled.items() if note.readings][:1]:
        with asking_how_to_read():
            table.check_settled(column)


def _answer(**answer: Any) -> None:
    """Read the table again. Its rows and names stay, so the choices and decisions do too."""
    upload, attempt = st.session_state["upload"], st.session_state["attempt"]
    old = upload.dataset.table
    table = upload.read(**old.overrides.chosen() | answer)
    if old in (reviews := st.session_state.get("reviews", {})):
        reviews[table] = reviews[old]
    st.session_state["upload"] = upload._replace(dataset=replace(upload.dataset, table=table))
    if attempt.table is old:
        st.session_state["attempt"] = attempt._replace(table=table)
        st.session_state.update({f"{attempt.id}_{name}": value for name, value in answer.items()})
