"""Starting, watching, cancelling and showing one study."""

import itertools
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

import joblib
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.common.layout import IN_LINK, chart, explained, literal
from pages.common.state import latest
from robust_core.errors import InputError
from robust_core.figures.studies import errors_figure
from robust_core.studies import Run, Study
from robust_core.studies.summary import legend, results_csv, summary_table

# All visitors share these processes, a fit at a time. With one, joblib would use the server's own.
WORKERS = min(max(joblib.cpu_count(), 2), 4)
REDRAW_SECONDS = 2.0
DRAWING_SHARE = 0.1  # of the time, at most: a large chart is drawn in the server that all share


@dataclass(frozen=True)
class Plan:
    """What a tab's controls ask for, and what to say about it."""

    build: Callable[..., Study]  # from `repeats` and `seed`
    preview: Callable[[Study], None]  # shown until there are results
    caption: str
    differences: str = ""  # from the paper
    settings: Hashable = ()


@dataclass
class Attempt:
    """A run, kept in the session. While `going`, it advances whenever its tab is on screen."""

    settings: Hashable
    run: Run
    going: bool = True
    failure: str = ""


def study_panel(name: str, controls: Callable[[], Plan]) -> None:
    """A card with the study's `controls` and buttons, beside its results."""
    attempts: dict[str, Attempt] = st.session_state.setdefault("studies", {})
    card, view = st.columns([1, 3], gap="medium")
    with card.container(border=True):
        plan, study = controls(), None
        repeats, seed = _repeats_and_seed()
        settings = (plan.settings, repeats, seed)
        with explained():
            study = plan.build(repeats=repeats, seed=seed)
        _buttons(attempts, name, settings, study)

    attempt, status, results = attempts.get(name), view.empty(), view.empty()
    if plan.differences:
        view.expander("Where we differ from the paper").markdown(plan.differences)
    if attempt and attempt.run.done:
        _show_results(results, plan, attempt.run, key="results")
    elif study:
        with results.container():
            st.markdown(literal(study.description))
            plan.preview(study)
    if attempt and attempt.going:
        _advance(attempt, plan, status, results)
    elif attempt:
        _show_status(status, attempt, settings)


def _repeats_and_seed() -> tuple[int, int]:
    left, right = st.columns(2)
    return (
        left.number_input("Repeats", 1, None, 10, key="repeats", **IN_LINK),
        right.number_input("Seed", 0, 999_999, 0, key="study_seed", **IN_LINK),
    )


def _buttons(
    attempts: dict[str, Attempt], name: str, settings: Hashable, study: Study | None
) -> None:
    attempt = attempts.get(name)
    button = partial(st.button, width="stretch")
    if attempt and attempt.going:
        button("Cancel", icon=":material/stop:", on_click=setattr, args=(attempt, "going", False))
        return
    if study:
        current = attempt is not None and attempt.settings == settings
        run = attempt.run if attempt and current else Run(study)
        button(
            "Finished" if run.finished else "Continue" if run.done else f"Run {study.fits:,} fits",
            type="primary",
            icon=":material/check:" if run.finished else ":material/play_arrow:",
            disabled=run.finished,
            on_click=attempts.update,
            args=({name: Attempt(settings, run)},),
        )
    if attempt and attempt.run.done:
        st.download_button(
            "Download CSV",
            partial(results_csv, attempt.run),
            f"{name.lower().replace(' ', '-')}.csv",
            "text/csv",
            help="One row per fit.",
            on_click="ignore",
            icon=":material/download:",
            width="stretch",
        )


def _advance(attempt: Attempt, plan: Plan, status: DeltaGenerator, results: DeltaGenerator) -> None:
    """Streamlit raises in `watch` once the visitor cancels, moves on or leaves."""
    run, frames, due = attempt.run, itertools.count(), 0.0

    def show_progress() -> None:
        text = f"{run.done:,} of {run.study.fits:,} fits. The study pauses if you go elsewhere."
        status.progress(run.done / run.study.fits, text)

    def watch() -> None:
        nonlocal due
        show_progress()
        if (began := time.monotonic()) >= due:
            _show_results(results, plan, run, key=f"results_{next(frames)}")
            due = began + max(REDRAW_SECONDS, (time.monotonic() - began) / DRAWING_SHARE)

    show_progress()
    try:
        run.advance(watch, WORKERS, polite=True)
    except InputError as error:
        attempt.failure = str(error)
    attempt.going = False
    st.rerun()


def _show_status(status: DeltaGenerator, attempt: Attempt, settings: Hashable) -> None:
    run = attempt.run
    if attempt.failure:
        status.error(literal(attempt.failure), icon=":material/error:")
    elif attempt.settings != settings:
        status.info("These results are from your earlier settings.", icon=":material/history:")
    elif run.done and not run.finished:
        stopped = f"Stopped after {run.done:,} of {run.study.fits:,} fits, which are shown."
        status.info(stopped, icon=":material/pause:")


def _show_results(slot: DeltaGenerator, plan: Plan, run: Run, key: str) -> None:
    figure, table = latest(
        "study results", (run, run.done), lambda: (errors_figure(run), summary_table(run))
    )
    with slot.container():
        st.markdown(literal(run.study.description))
        chart(figure, plan.caption, key=key)
        st.dataframe(table, height="content")
        st.caption(legend(run))
