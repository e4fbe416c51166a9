"""One visitor's data and results. They live in the session alone, and go when it ends."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from robust_core.comparison import plain_design
from robust_core.datasets import Dataset, Sample
from robust_core.diagnosis import Design

Result = TypeVar("Result")

_RESULTS_KEPT = 4  # of each name: enough to step back and forth without refitting


@dataclass(frozen=True)
class Workspace:
    """The data set that all pages share, with the columns chosen from it."""

    name: str  # starts the keys of the controls that belong to this data set
    dataset: Dataset
    response: str
    features: tuple[str, ...]
    log: tuple[str, ...] | None  # None leaves the scales to the automatic fit
    keep: dict[str, Any]  # where the controls that name its columns keep their values
    _results: dict[str, dict[Hashable, Any]] = field(default_factory=dict, repr=False)

    def memo(
        self, name: str, settings: Hashable, compute: Callable[[], Result], working: str = "Fitting"
    ) -> Result:
        """`compute()`, done once for this data and these `settings`, with a spinner if slow."""
        results = self._results.setdefault(name, {})
        if settings not in results:
            with st.spinner(f"{working}…", show_time=True):
                results[settings] = compute()
            if len(results) > _RESULTS_KEPT:
                del results[next(iter(results))]
        return results[settings]

    @property
    def design(self) -> Design:
        """The chosen columns as numbers, for the papers' methods. These choose no scales."""
        table, log = self.dataset.table, self.log or ()
        return self.memo(
            "design", (), lambda: plain_design(table, self.response, self.features, log)
        )

    @property
    def sample(self) -> Sample | None:
        """The truth, if the data was generated and is modelled by the columns it was made from."""
        made_from = (self.dataset.response, self.dataset.features, ())
        chosen = (self.response, self.features, self.log or ())
        return self.dataset.sample if chosen == made_from else None


def workspace() -> Workspace:
    """The workspace that `data_sidebar` last set up."""
    return st.session_state["workspace"]


def use(
    name: str,
    dataset: Dataset,
    response: str,
    features: tuple[str, ...],
    log: tuple[str, ...] | None,
    keep: dict[str, Any],
) -> Workspace:
    """Switch to this data and these columns, dropping the results for any others."""
    now = st.session_state.get("workspace")
    columns = (response, features, log)
    if not now or now.dataset is not dataset or (now.response, now.features, now.log) != columns:
        st.session_state["workspace"] = Workspace(name, dataset, *columns, keep)
    return workspace()


def latest(name: str, settings: Hashable, compute: Callable[[], Result]) -> Result:
    """`compute()`, kept until `settings` change: for results that do not need the shared data."""
    key = f"latest {name}"
    if key not in st.session_state or st.session_state[key][0] != settings:
        st.session_state[key] = (settings, compute())
    return st.session_state[key][1]
