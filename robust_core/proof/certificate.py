"""What a search for the global minimum has established."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from robust_core.arrays import Array

_SAME_OPTIMUM = 1e-5  # a relative gain this small is the same optimum with more digits


class Milestone(NamedTuple):
    seconds: float
    regions: int
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Certificate:
    """lower ≤ R0 ≤ upper, where R0 is the global minimum of the objective."""

    lower: float
    upper: float
    theta: Array
    """The best coefficients known: their objective value is `upper`."""
    tolerance: float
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
    def improved(self) -> bool:
        """Whether `theta` is a better optimum than the fit that the search began with."""
        return self.beats(self.history[0].upper)

    @property
    def narrowed(self) -> bool:
        """Whether the search has moved either bound."""
        return (self.lower, self.upper) != (self.history[0].lower, self.history[0].upper)

    def beats(self, value: float) -> bool:
        return self.upper < value * (1 - _SAME_OPTIMUM)

    @property
    def regions(self) -> int:
        """How many regions the search has bounded."""
        return self.history[-1].regions

    @property
    def seconds(self) -> float:
        return self.history[-1].seconds
