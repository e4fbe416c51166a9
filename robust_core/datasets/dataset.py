"""A table together with what is known about it."""

from dataclasses import dataclass
from typing import Self

from robust_core.datasets.generator import Sample
from robust_core.tables import Table, as_table


@dataclass(frozen=True)
class Dataset:
    """A table, the columns to model unless the user picks others, and any story or truth."""

    table: Table
    response: str
    features: tuple[str, ...]
    log: tuple[str, ...] = ()
    story: str = ""
    citation: str = ""
    sample: Sample | None = None  # the truth, where the data was generated

    @classmethod
    def from_sample(cls, sample: Sample) -> Self:
        frame = sample.frame
        *features, response = frame.columns
        return cls(as_table(frame), response, tuple(features), sample=sample)
