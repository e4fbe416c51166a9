"""What the analyst has selected and decided about one table."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from weakref import WeakKeyDictionary

import streamlit as st

from robust_core.checking import Rule
from robust_core.diagnosis import Decision
from robust_core.errors import InputError
from robust_core.tables import Table

Decisions = tuple[Decision, ...]


@dataclass
class Review:
    """Check and Diagnose share it, and so share their decisions and downloads."""

    selected: list[Hashable] = field(default_factory=list)
    steps: list[Decisions] = field(default_factory=list)  # each is undone as one
    proposed: Decisions = ()  # becomes a step once the table can still be fitted with it
    refusal: str = ""  # why the last proposal could not become one
    rules: tuple[Rule, ...] = ()
    cell: tuple[int, int] | None = None  # on Check: the position and the column in view
    after_proposal: tuple[int, int] | None = None  # and those to show once it is a step
    proof_seconds: float = 0  # for the fit, once the analyst has asked for a better optimum

    @staticmethod
    def of(table: Table) -> "Review":
        """This visitor's review of the table. It outlives a look at other data, not the table."""
        reviews = st.session_state.setdefault("reviews", WeakKeyDictionary())
        return reviews.setdefault(table, Review())

    @property
    def decisions(self) -> Decisions:
        return tuple(chain.from_iterable(self.steps))

    def select(self, rows: Iterable[Hashable] = ()) -> None:
        self.selected = list(dict.fromkeys(rows))

    def propose(self, decisions: Iterable[Decision]) -> None:
        self.proposed = tuple(decisions)

    def settle(self, attempt: Callable[[Decisions], object]) -> None:
        """Make the proposal a step, unless the `attempt` refuses the decisions with it."""
        proposed, self.proposed, self.refusal = self.proposed, (), ""
        then, self.after_proposal = self.after_proposal, None
        if proposed:
            try:
                attempt(self.decisions + proposed)
                self.steps.append(proposed)
                self.cell = then or self.cell
            except InputError as error:
                self.refusal = str(error)

    def undo(self) -> None:
        del self.steps[-1:]
