"""What the user knows of a column, as plain values."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Mask
from robust_core.audit.decisions import typed_values
from robust_core.checking.patterns.bounds import comparable, out_of_order, out_of_range
from robust_core.checking.patterns.pattern import CERTAIN, Pattern
from robust_core.checking.patterns.repeats import repeats_in
from robust_core.checking.sheet import Sheet
from robust_core.columns import find_column
from robust_core.columns.encodings import holds_dates, holds_numbers
from robust_core.errors import InputError
from robust_core.tables import Table
from robust_core.wording import counted, listed, shown, some_of


@dataclass(frozen=True)
class Rule:
    """What must hold in a column. A blank cell breaks no rule.

    Attributes:
        low, high: The least and the greatest number or date. Text is read as the file's cells are.
        allowed: The only values that it may hold.
        unique: Whether no value may repeat.
        at_most: Another column, which this one may not exceed in any row.
    """

    column: Hashable
    low: Any = None
    high: Any = None
    allowed: Collection[Any] | None = None
    unique: bool = False
    at_most: Hashable | None = None

    def __post_init__(self) -> None:
        if self.allowed is not None:
            one = isinstance(self.allowed, str) or not isinstance(self.allowed, Iterable)
            object.__setattr__(self, "allowed", (self.allowed,) if one else tuple(self.allowed))
        if not str(self):
            raise InputError(
                f"The rule on “{self.column}” asks nothing: give it a bound, some allowed values, "
                "uniqueness or another column."
            )

    @classmethod
    def of(cls, given: Any) -> Self:
        """From a rule, or a dict of its fields."""
        if isinstance(given, cls):
            return given
        names = [field.name for field in fields(cls)]
        if not (isinstance(given, Mapping) and "column" in given and set(given) <= set(names)):
            raise InputError(f"A rule is a Rule, or a dict of its {listed(names)}; not {given!r}.")
        return cls(**given)

    def __str__(self) -> str:
        bounds = {"at least": self.low, "at most": self.high}
        parts = [f"{bound} {shown(value)}" for bound, value in bounds.items() if value is not None]
        parts += [f"one of {some_of(list(map(shown, self.allowed)), 8)}"] if self.allowed else []
        parts += ["unique"] * bool(self.unique)
        parts += [f"at most {self.at_most}"] * (self.at_most is not None)
        return f"{self.column} is {listed(parts)}" if parts else ""

    def settled(self, table: Table) -> Self:
        """With the table's own names for its columns, and its values as the column holds them."""
        frame = table.frame
        column = find_column(frame, self.column)
        other = None if self.at_most is None else find_column(frame, self.at_most)
        table.check_settled(column, *filter(None, [other]))
        ordered = holds_numbers(frame[column]) or holds_dates(frame[column])
        if not ordered and (self.low, self.high, other) != (None, None, None):
            raise InputError(f"“{column}” holds text, which has no range and no order.")
        low, high, *allowed = typed_values(
            table, column, [self.low, self.high, *(self.allowed or ())]
        )
        if other is not None and not comparable(frame[column], frame[other]):
            raise InputError(f"“{column}” and “{other}” cannot be compared.")
        if low is not None and high is not None and low > high:
            raise InputError(
                f"“{column}” cannot be at least {shown(low)} and at most {shown(high)}."
            )
        return replace(
            self, column=column, low=low, high=high, allowed=allowed or None, at_most=other
        )


def broken_rules(sheet: Sheet, rules: Iterable[Rule]) -> Iterator[Pattern]:
    """Of rules that are `settled`."""
    for rule in rules:
        patterns = list(_breaches(sheet, rule))
        rows = {row for each in patterns for row in each.rows.tolist() if not sheet.kept[row]}
        outcome = f"is broken in {counted(len(rows))}" if rows else "holds"
        finding = f"Your rule that {rule} {outcome}."
        yield Pattern(np.zeros(0, int), (), CERTAIN, finding, str)
        yield from (replace(each, finding="") for each in patterns)


def _breaches(sheet: Sheet, rule: Rule) -> Iterator[Pattern]:
    column = sheet.names.index(str(rule.column))
    encoding = sheet.encodings[column]
    if rule.low is not None or rule.high is not None:
        low, high = encoding.numbers(pd.Series([rule.low, rule.high]))
        low, high = np.nan_to_num(low, nan=-np.inf), np.nan_to_num(high, nan=np.inf)
        yield out_of_range(sheet, column, low, high, CERTAIN, "", "your rule is")
    if rule.allowed:
        yield _not_allowed(sheet, column, rule)
    if rule.unique:
        yield from repeats_in(sheet, column, CERTAIN)
    if rule.at_most is not None:
        other = sheet.names.index(str(rule.at_most))
        yield out_of_order(sheet, column, other, CERTAIN, "")


def _not_allowed(sheet: Sheet, column: int, rule: Rule) -> Pattern:
    """Letter case does not count, since the reader gives a column's labels one spelling."""
    encoding, allowed = sheet.encodings[column], list(rule.allowed or ())
    words = f"your rule allows only {some_of(list(map(shown, allowed)), 8)}"
    if levels := sheet.levels(column):
        folded = {str(value).casefold() for value in allowed}
        allowed = [level for level in levels if level.casefold() in folded]
    numbers = encoding.numbers(pd.Series(allowed))

    def allows(values: Array) -> Mask:
        return np.isnan(values) | np.isin(values.round(9), numbers.round(9))

    return Pattern(
        np.flatnonzero(~allows(sheet.values[column])),
        (column,),
        CERTAIN,
        "",
        lambda row: f"{sheet.names[column]} is {sheet.written(column, row)}, but {words}",
        allows=allows,
    )
