"""Why a row is wrong, and the ways to mend it."""

from typing import NamedTuple

from robust_core.audit.decisions import Decision


class Repair(NamedTuple):
    """One way to mend a row. To accept it, add its `decisions`."""

    sentence: str
    probability: float
    decisions: tuple[Decision, ...]


class Blame(NamedTuple):
    """Why a row is wrong. `repairs` are the contenders, with the likeliest first."""

    reason: str
    column: str | None = None
    repairs: tuple[Repair, ...] = ()
    cause: str | None = None  # the fault, if the first repair clearly wins

    @property
    def accepted(self) -> tuple[Decision, ...]:
        """The decisions that we suggest; there are none unless one repair clearly wins."""
        return self.repairs[0].decisions if self.cause else ()
