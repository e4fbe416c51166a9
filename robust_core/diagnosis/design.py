"""From a table and a choice of columns to the numbers that a model is fitted to."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Indices, Mask
from robust_core.automatic.line.model import SPARE_ROWS
from robust_core.diagnosis.columns import find_column, guess_columns, guess_label, varies
from robust_core.diagnosis.decisions import Decision, Edits, row_ids
from robust_core.diagnosis.encodings import Encoding, Number, encoding_for, holds_numbers
from robust_core.errors import InputError
from robust_core.limits import MAX_CELLS, MAX_FEATURES, MAX_ROWS, check_limit
from robust_core.tables import Table, as_table
from robust_core.wording import counted, named, quoted, shown, some_of

_MOST_NAMED = 12


@dataclass(frozen=True, eq=False)
class Design:
    """The usable rows of the chosen columns, as numbers.

    Attributes:
        table: The table as it was given.
        edits: The user's decisions, and the frame with their corrections.
        target: The response's encoding.
        encodings: Each feature's encoding.
        positions: Where the usable rows are in the table.
        notes: Sentences on any features that were dropped.
    """

    table: Table
    edits: Edits
    target: Number
    encodings: dict[str, Encoding]
    positions: Indices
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
        """Each feature's columns of `X`."""
        terms: dict[str, list[str]] = {}
        taken: set[str] = set()
        for feature, encoding in self.encodings.items():
            # The table may have a column "log(kg)" beside the "kg" that is put on a log scale.
            terms[feature] = [f"{n} [{feature}]" if n in taken else n for n in encoding.names]
            taken.update(terms[feature])
        return terms

    @cached_property
    def numbers(self) -> dict[str, Array]:
        """The response and each feature as one number per usable row, before any logarithm."""
        frame = self.edits.frame
        return {n: each.numbers(frame[n])[self.positions] for n, each in self.columns.items()}

    @cached_property
    def X(self) -> pd.DataFrame:
        return self.expand(self.numbers).set_axis(self.table.frame.index[self.positions])

    @cached_property
    def y(self) -> pd.Series:
        values = self.target.to_scale(self.numbers[self.response])
        return pd.Series(values, self.X.index, name=self.target.names[0])

    @cached_property
    def kept(self) -> Mask:
        """The usable rows that the user has vouched for."""
        return self.edits.kept[self.positions]

    def expand(self, numbers: Mapping[str, Array]) -> pd.DataFrame:
        """Rows like those of `X`, from one array of numbers per feature."""
        blocks = [encoding.expand(numbers[name]).T for name, encoding in self.encodings.items()]
        names = [name for names in self.terms.values() for name in names]
        return pd.DataFrame(np.vstack(blocks).T, columns=names, copy=False)

    @cached_property
    def label(self) -> str | None:
        """The column that names the rows, if there is one."""
        return guess_label(self.table.settled_frame, self.response, self.features)

    @cached_property
    def all_row_names(self) -> pd.Series:
        """Every row's label and number in the file, indexed by row id."""
        frame = self.table.frame
        names = "row " + pd.Series(self.table.file_rows).astype("string")
        if self.label is not None:
            labels = frame[self.label].reset_index(drop=True).convert_dtypes().astype("string")
            names = (labels + " (" + names + ")").fillna(names)
        return names.set_axis(row_ids(frame))

    @cached_property
    def row_names(self) -> pd.Series:
        """The names of the usable rows."""
        return self.all_row_names.iloc[self.positions]


def build_design(
    table: Table | pd.DataFrame,
    response: Hashable,
    features: Iterable[Hashable] | None = None,
    log: Iterable[Hashable] = (),
    decisions: Sequence[Decision] = (),
) -> Design:
    """Encode the chosen columns, leaving out rows that are excluded or have an unusable cell.

    Raises:
        InputError: No fit can be made. The message names the cause and the column.
    """
    table = as_table(table)
    if table.frame.empty:
        raise InputError("The table has no rows of data.")
    check_limit(len(table.frame), MAX_ROWS, "rows")
    edits = Edits.of(table, decisions)
    response, chosen = _chosen_columns(table, response, features)
    table.explain_blank(response, *chosen)
    logged = _logged_columns(edits.frame, log)
    usable = _usable_rows(edits, [response, *chosen], logged)
    cells = {name: edits.frame[name][usable] for name in (response, *chosen)}
    constant = _constant_features(cells, response)
    if constant:  # a feature that is dropped should cost no rows
        chosen = [name for name in chosen if name not in constant]
        usable = _usable_rows(edits, [response, *chosen], logged)
        cells = {name: edits.frame[name][usable] for name in chosen}
    table.check_settled(*chosen)
    encodings = {n: encoding_for(n, cells[n], n in logged) for n in chosen}
    _check_size(int(usable.sum()), len(usable), encodings)
    notes = [f"“{name}” is the same on every usable row, so it is not used." for name in constant]
    target = Number(response, response in logged)
    return Design(table, edits, target, encodings, np.flatnonzero(usable), notes)


def _chosen_columns(
    table: Table, response: Hashable, features: Iterable[Hashable] | None
) -> tuple[str, list[str]]:
    frame = table.frame
    target = find_column(frame, response)
    if not holds_numbers(frame[target]):
        present = frame[target].dropna()
        found = (
            f"it holds values such as {quoted(shown(present.iloc[0]))}"
            if len(present)
            else "is empty"
        )
        raise InputError(f"The response “{target}” must be a numeric column, but {found}.")
    if features is None:
        # Where nothing qualifies, the checks below say what is wrong with the other columns.
        features = guess_columns(table, target).features or [c for c in frame if c != target]
    chosen = _find_columns(frame, features)
    if target in chosen:
        raise InputError(f"“{target}” is the response, so it cannot also be a feature.")
    if not chosen:
        raise InputError(f"At least one feature column is needed to explain “{target}”.")
    check_limit(len(chosen), MAX_FEATURES, "features")
    return target, chosen


def _find_columns(frame: pd.DataFrame, names: Iterable[Hashable]) -> list[str]:
    several = [names] if isinstance(names, str) else names
    return list(dict.fromkeys(find_column(frame, name) for name in several))


def _logged_columns(frame: pd.DataFrame, log: Iterable[Hashable]) -> list[str]:
    logged = _find_columns(frame, log)
    for name in logged:
        if not holds_numbers(frame[name]):
            raise InputError(f"“{name}” cannot go on a log scale, because it is not numeric.")
        if (frame[name] <= 0).sum() > (frame[name] > 0).sum():
            raise InputError(
                f"“{name}” cannot go on a log scale: most of its values are zero or negative."
            )
    return logged


def unusable_cells(name: str, cells: pd.Series, log: bool) -> Mask:
    if holds_numbers(cells):
        return np.isnan(Number(name, log).numbers(cells))
    return cells.isna().to_numpy()


def _usable_rows(edits: Edits, columns: list[str], logged: list[str]) -> Mask:
    gaps = {name: unusable_cells(name, edits.frame[name], name in logged) for name in columns}
    if empty := [name for name in columns if gaps[name].all()]:
        raise InputError(f"Every value of {named(empty)} is missing, infinite or too large.")
    usable = ~(np.any(list(gaps.values()), axis=0) | edits.excluded)
    if usable.sum() < 2 + SPARE_ROWS:
        worst = max(columns, key=lambda name: gaps[name].sum())
        cause = f"; “{worst}” is missing on {gaps[worst].sum():,}" if gaps[worst].any() else ""
        raise InputError(
            f"Too few rows to fit “{columns[0]}”: {usable.sum()} of {len(usable):,} can be used, "
            f"and at least {2 + SPARE_ROWS} are needed{cause}."
        )
    return usable


def _constant_features(cells: dict[str, pd.Series], response: str) -> list[str]:
    constant = [name for name in cells if not varies(cells[name])]
    if response in constant:
        raise InputError(
            f"The response “{response}” is constant: it has the same value on every usable row, "
            "so there is nothing to explain."
        )
    if len(constant) == len(cells) - 1:
        raise InputError(
            f"No feature varies: {named(constant)} {'is' if len(constant) == 1 else 'are'} "
            "constant, the same on every usable row, so there is no slope to estimate."
        )
    return constant


def _check_size(usable: int, rows: int, encodings: dict[str, Encoding]) -> None:
    widths = {name: len(encoding.names) for name, encoding in encodings.items()}
    width, widest = sum(widths.values()), max(widths, key=widths.__getitem__)
    check_limit(width, MAX_FEATURES, "features, counting one for each level of a category")
    check_limit(usable * width, MAX_CELLS, "cells, counting a column for each level of a category")
    if widths[widest] + 1 == usable:
        raise InputError(
            f"“{widest}” cannot be a feature: it is text that differs on every row. If it stands "
            "for an order or a time, write it as numbers or dates."
        )
    if usable < (needed := width + 1 + SPARE_ROWS):
        left_out = f" ({counted(rows - usable)} left out)" if usable < rows else ""
        advice = f"“{widest}” alone takes {widths[widest]}" if widths[widest] > 1 else ""
        raise InputError(
            f"Too few rows: {width + 1} coefficients need at least {needed} rows, and there are "
            f"{usable}{left_out}. Choose fewer features than {named(list(widths))}"
            f"{advice and '; '}{advice}."
        )
