"""Why a row is wrong, and the ways to mend it."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from robust_core.audit.decisions import Decision
from robust_core.wording import listed, shown

_FEWEST_ALIKE = 3  # rows with the same fault
_FAULTS_LISTED = 3


class Repair(NamedTuple):
    """One way to mend a row. To accept it, add its `decisions`."""

    sentence: str
    probability: float
    decisions: tuple[Decision, ...]

    @property
    def action(self) -> str:
        """What accepting it does, in a few words."""
        first, values = self.decisions[0], [each.value for each in self.decisions]
        if first.action == "exclude":
            return "Exclude the row"
        if all(value is None for value in values):
            return f"Blank {listed([str(each.column) for each in self.decisions])}"
        if len(values) > 1:
            return f"Mend {len(values)} cells"
        value = f"{first.value:.9g}" if isinstance(first.value, float) else shown(first.value)
        return f"Set {first.column} to {value}"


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


def shared_faults(causes: Iterable[str | None]) -> list[str]:
    """A sentence for each of the commonest faults, given the `cause` of each wrong row."""
    faults = Counter(filter(None, causes)).most_common(_FAULTS_LISTED)
    return [f"{n:,} rows have the same fault: {c}." for c, n in faults if n >= _FEWEST_ALIKE]
