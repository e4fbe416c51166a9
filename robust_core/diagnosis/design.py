"""The chosen columns of a table, as the numbers that a model is fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Indices, Mask
from robust_core.audit.decisions import Edits
from robust_core.audit.result import name_rows
from robust_core.automatic.data import RESPONSE, Structure
from robust_core.automatic.transforms import Log
from robust_core.columns import guess_label
from robust_core.columns.encodings import Category, Date, Encoding, Number
from robust_core.diagnosis.choices import Choices
from robust_core.errors import InputError
from robust_core.tables import Table
from robust_core.wording import named, some_of

_MOST_NAMED = 12

Numbers = Mapping[str, Array]  # an array for each feature, of one number per row


@dataclass(frozen=True, eq=False)
class Design:
    """The usable rows of the chosen columns, as numbers.

    Attributes:
        table: The table as it was given.
        edits: The user's decisions, and the frame with their corrections.
        target: The response's encoding.
        encodings: Each feature's encoding.
        positions: Where the usable rows are in the table.
        numbers: The response and each feature on those rows, before any logarithm.
        imputed: For each feature that has blanks, the share of its variance that is unknown where
            `numbers` fills one in, and 0 elsewhere.
        choices: What is settled about the model.
        notes: Sentences on any columns that are not used.
    """

    table: Table
    edits: Edits
    target: Number
    encodings: dict[str, Encoding]
    positions: Indices
    numbers: dict[str, Array]
    imputed: dict[str, Array]
    choices: Choices
    notes: list[str]

    @property
    def response(self) -> str:
        return self.target.column

    @property
    def features(self) -> list[str]:
        return list(self.encodings)

    @property
    def columns(self) -> dict[str, Encoding]:
        """The encodings of the response and the features."""
        return {self.response: self.target, **self.encodings}

    @property
    def log(self) -> tuple[str, ...]:
        """The columns on a log scale."""
        return tuple(n for n, each in self.columns.items() if isinstance(each, Number) and each.log)

    @property
    def formula(self) -> str:
        """The model in words, such as "cost against log(kg) and depot"."""
        response, *features = (f"log({n})" if n in self.log else n for n in self.columns)
        return f"{response} against {some_of(features, _MOST_NAMED)}"

    @cached_property
    def terms(self) -> dict[str, list[str]]:
        """Each feature's columns of `X`. A group and an exposure have none."""
        terms: dict[str, list[str]] = {}
        taken: set[str] = set()
        for feature, encoding in self.encodings.items():
            names = [] if feature == self.choices.exposure else encoding.names
            # The table may have a column "log(kg)" beside the "kg" that is put on a log scale.
            terms[feature] = [f"{n} [{feature}]" if n in taken else n for n in names]
            taken.update(terms[feature])
        return terms

    @cached_property
    def X(self) -> pd.DataFrame:
        """For least squares and the papers' estimators: with logarithms, and indicators."""
        return self.expand(self.numbers).set_axis(self.table.frame.index[self.positions])

    @cached_property
    def y(self) -> pd.Series:
        values = self.target.to_scale(self.numbers[self.response])
        return pd.Series(values, self.table.frame.index[self.positions], name=self.target.names[0])

    @cached_property
    def kept(self) -> Mask:
        """The usable rows that the user has vouched for."""
        return self.edits.kept[self.positions]

    def blank(self, feature: str) -> Mask:
        """The usable rows in which this cell is filled in."""
        return self.imputed.get(feature, np.zeros(len(self.positions))) > 0

    def expand(self, numbers: Numbers) -> pd.DataFrame:
        """Rows like those of `X`."""
        rows = len(numbers[self.features[0]])
        blocks = [self.encodings[n].expand(numbers[n]).T for n in self.terms if self.terms[n]]
        names = [name for names in self.terms.values() for name in names]
        return pd.DataFrame(np.vstack([np.empty((0, rows)), *blocks]).T, columns=names, copy=False)

    def stacked(self, numbers: Numbers) -> pd.DataFrame:
        """Rows for the automatic fit, which takes each feature as one column."""
        columns = np.array([numbers[name] for name in self.features])
        return pd.DataFrame(columns.T, columns=self.features, copy=False)

    @property
    def structure(self) -> Structure:
        """The `choices`, for the columns of `stacked`."""
        asked = self.choices
        place = {name: at for at, name in enumerate(self.features)} | {self.response: RESPONSE}

        def places(kind: type[Encoding]) -> tuple[int, ...]:
            return tuple(place[n] for n, each in self.encodings.items() if isinstance(each, kind))

        pairs = asked.interactions
        return Structure(
            family=asked.family,
            log=None if asked.log is None else tuple(place[name] for name in asked.log),
            categories=places(Category),
            groups=tuple(place[name] for name in asked.groups or ()),
            dates=places(Date),
            exposure=None if asked.exposure is None else place[asked.exposure],
            interactions=None if pairs is None else tuple((place[a], place[b]) for a, b in pairs),
            seasons=asked.seasons,
            spread=asked.spread,
        )

    def settled(self, found: Structure, logs: Mapping[int, Log]) -> Self:
        """With the choices that a fit has made, and the logarithms that it takes of each column."""
        names = [*self.features, self.response]  # so that RESPONSE is its index
        columns = self.columns | {names[at]: Number(names[at], log) for at, log in logs.items()}
        target = columns.pop(self.response)
        assert isinstance(target, Number)
        choices = self.choices._replace(
            log=tuple(names[at] for at in found.log or ()),
            family=found.family,
            interactions=tuple((names[a], names[b]) for a, b in found.interactions or ()),
        )
        return replace(self, target=target, encodings=columns, choices=choices)

    def respelt(self, misspellings: Mapping[tuple[str, str], str]) -> Self:
        """With each of a column's misspelt levels read as the one that it stands for."""
        encodings, numbers = dict(self.encodings), dict(self.numbers)
        for (name, wrong), right in misspellings.items():
            old = encodings[name]
            assert isinstance(old, Category)
            levels = tuple(level for level in old.levels if level != wrong)
            encodings[name] = replace(old, levels=levels, misspelt={**old.misspelt, wrong: right})
            numbers[name] = encodings[name].numbers(pd.Series(old.levels))[
                numbers[name].astype(int)
            ]
        if all(isinstance(each, Category) and len(each.levels) < 2 for each in encodings.values()):
            raise InputError(
                f"No feature varies: {named(self.features)} has the same value on every row, "
                f"apart from {named([level for _, level in misspellings])}, which looks misspelt."
            )
        return replace(self, encodings=encodings, numbers=numbers) if misspellings else self

    @cached_property
    def label(self) -> str | None:
        """The column that names the rows, if there is one."""
        return guess_label(self.table.settled_frame, self.response, self.features)

    @cached_property
    def all_row_names(self) -> pd.Series:
        """Every row's label and number in the file, indexed by row id."""
        return name_rows(self.table, self.label)

    @cached_property
    def row_names(self) -> pd.Series:
        """The names of the usable rows."""
        return self.all_row_names.iloc[self.positions]
