"""A study: every method, under every condition, a number of times."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from robust_core.errors import InputError
from robust_core.limits import MAX_STUDY_FITS, check_limit
from robust_core.studies.trial import Method, Trial

Figures = dict[tuple[str, str], tuple[float, float]]  # mean and SD, by condition and method


class Condition(NamedTuple):
    """One kind of data. `labels` become columns of the results."""

    labels: dict[str, str | float]
    draw: Callable[[int], Trial]  # from a seed
    panel: str = ""  # its place in a grid of conditions
    step: str = ""


@dataclass(frozen=True)
class Study:
    """A plan, which `Run` carries out. Conditions and methods are keyed by their titles."""

    description: str
    measure: str  # what `rmse` is, in words
    conditions: dict[str, Condition]
    methods: dict[str, Method]
    repeats: int
    seed: int
    published: Figures = field(default_factory=dict)
    axis: str | None = None  # if the conditions form a grid, the title of what their steps vary

    def __post_init__(self) -> None:
        if not (self.conditions and self.methods):
            raise InputError("A study needs at least one data set and one method.")
        if self.repeats < 1:
            raise InputError(f"A study needs at least one repeat, not {self.repeats}.")
        if self.seed < 0:
            raise InputError(f"The seed must be zero or positive, not {self.seed}.")
        check_limit(self.fits, MAX_STUDY_FITS, "fits in the study")

    @property
    def fits(self) -> int:
        return len(self.conditions) * len(self.methods) * self.repeats

    def trial(self, condition: str, repeat: int) -> Trial:
        """A repeat has one seed, so its conditions differ only where they are meant to."""
        seed = np.random.SeedSequence([self.seed, repeat]).generate_state(1)[0]
        return self.conditions[condition].draw(int(seed))


def published_figures(conditions: list[str], rows: dict[str, list[tuple[float, float]]]) -> Figures:
    """`Study.published`, from a table with a row for each method."""
    return {
        (condition, method): figures
        for method, row in rows.items()
        for condition, figures in zip(conditions, row, strict=True)
    }
