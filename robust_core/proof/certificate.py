"""What a search for the global minimum has established."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from robust_core.arrays import Array


class Milestone(NamedTuple):
    seconds: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Certificate:
    """lower ≤ R0 ≤ upper, where R0 is the global minimum of the objective."""

    lower: float
    upper: float
    theta: Array
    """The best coefficients known: their objective value is `upper`."""
    improved: bool
    """Whether they are a better optimum than the fit that the search began with."""
    tolerance: float
    regions: int
    """How many regions the search has bounded."""
    history: tuple[Milestone, ...] = field(repr=False)
    model: Any = field(default=None, repr=False)
    """From an estimator's `certify`, if `improved`: the fitted estimator that follows."""

    @property
    def gap(self) -> float:
        """The largest share of `upper` by which any other fit could be better."""
        return (self.upper - self.lower) / self.upper if self.upper else 0.0

    @property
    def proved(self) -> bool:
        return self.gap <= self.tolerance

    @property
    def seconds(self) -> float:
        return self.history[-1].seconds
