"""A table together with what is known about it."""

from dataclasses import dataclass
from typing import Self

from robust_core.checking.sheet import FEWEST_VALUES
from robust_core.columns import guess_columns, usable_features
from robust_core.columns.profile import profiles
from robust_core.datasets.generator import Sample
from robust_core.errors import InputError
from robust_core.tables import Table, as_table


@dataclass(frozen=True)
class Dataset:
    """A table, the columns to model unless the user picks others, and any story or truth."""

    table: Table
    response: str
    features: tuple[str, ...]
    log: tuple[str, ...] = ()  # if it has none of its own, the app leaves the scales to the fit
    story: str = ""
    citation: str = ""
    sample: Sample | None = None  # the truth, where the data was generated

    @classmethod
    def from_sample(cls, sample: Sample) -> Self:
        frame = sample.frame
        *features, response = frame.columns
        return cls(as_table(frame), response, tuple(features), sample=sample)

    @classmethod
    def guessed(cls, table: Table) -> Self:
        """With no response if no column can be one, as long as the table can still be checked."""
        try:
            response, features, _ = guess_columns(table)
        except InputError:
            if len(table.frame) < FEWEST_VALUES or not usable_features(table):
                raise
            return cls(table, "", ())
        return cls(table, response, tuple(features))

    def amounts(self) -> list[str]:
        """The columns that could go on a log scale: numbers that vary, and are no Yes or No."""
        columns = profiles(self.table.frame).items()
        return [name for name, c in columns if c.numeric and c.varies and not c.is_binary]
