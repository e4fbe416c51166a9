"""The check that is on screen, and the cells of it that are still to be decided."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

import streamlit as st

from pages.analyst.review import Decisions, Review
from robust_core.audit.decisions import Decision, Edits, positions_of
from robust_core.checking import Check, check
from robust_core.checking.blaming import Suspect
from robust_core.errors import InputError
from robust_core.tables import Table

LAST_CHECK = "last check"
_QUICK_CELLS = 60_000  # a larger table is checked again only on request, so that no click waits


@dataclass(frozen=True)
class Worklist:
    """`pending` counts the decisions that the `check` does not know of yet."""

    check: Check
    suspects: list[Suspect]
    pending: int
    place: int  # of the suspect in view

    @classmethod
    def of(cls, table: Table, columns: tuple[str, ...] | None, review: Review) -> Self:
        review.settle(partial(_admissible, table))
        decisions, last = review.decisions, st.session_state.get(LAST_CHECK)
        if last is None or not _still_serves(last, table, columns, review):
            last = st.session_state[LAST_CHECK] = _checked(table, columns, review)
        pending = decisions[len(last.decisions) :]
        decided = set(positions_of(table.frame, [each.row for each in pending]).tolist())
        suspects = [each for each in last.to_review if each.finding.position not in decided]
        place = next((at for at, each in enumerate(suspects) if key_of(each) == review.cell), 0)
        return cls(last, suspects, len(pending), place)

    @property
    def current(self) -> Suspect | None:
        return self.suspects[self.place] if self.suspects else None

    def key_after(self, steps: int) -> tuple[int, int]:
        """Of the suspect so far down the list, which wraps around."""
        return key_of(self.suspects[(self.place + steps) % len(self.suspects)])


def key_of(suspect: Suspect) -> tuple[int, int]:
    return suspect.finding.position, suspect.finding.column


# Streamlit keeps a callback after its visitor has left, so these two hold no table.
def go_to(review: Review, cell: tuple[int, int]) -> None:
    review.cell = cell


def decide(review: Review, decisions: Iterable[Decision], then: tuple[int, int]) -> None:
    review.propose(decisions)
    review.after_proposal = then


def _admissible(table: Table, decisions: Decisions) -> None:
    if Edits.of(table, decisions).excluded.all():
        raise InputError("That would exclude every row.")


def _still_serves(
    last: Check, table: Table, columns: tuple[str, ...] | None, review: Review
) -> bool:
    if last.table is not table or (last.chosen, last.rules) != (columns, review.rules):
        return False
    known = None if table.frame.size <= _QUICK_CELLS else len(last.decisions)
    return review.decisions[:known] == last.decisions


def _checked(table: Table, columns: tuple[str, ...] | None, review: Review) -> Check:
    bar = st.empty()
    found = check(
        table,
        columns=columns,
        rules=review.rules,
        decisions=review.decisions,
        progress=partial(bar.progress, text="Checking…")
        if table.frame.size > _QUICK_CELLS
        else None,
    )
    bar.empty()
    return found
