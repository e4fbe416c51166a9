"""A first choice of response, features and label, and the reason for each column left out."""

from collections.abc import Hashable, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np
import pandas as pd

from robust_core.columns.names import find_column, twins
from robust_core.columns.profile import Profile, correlation, is_time, profiles, ranks
from robust_core.columns.response import guess_response
from robust_core.columns.restatement import restates
from robust_core.limits import MAX_LEVELS
from robust_core.tables import Table, as_table
from robust_core.wording import named

# A counter is an input after all where its rank correlation with the response is past either.
_TREND, _TREND_IN_ERRORS = 0.5, 4.0


class Columns(NamedTuple):
    response: str
    features: list[str]
    label: str | None


class _Reason(Enum):
    """Why a column is no feature, said of one and of several. The least objection comes first."""

    RESTATES = "it restates the response", "they restate the response"
    TWIN = "it repeats a column on another scale", "they repeat columns on another scale"
    BLANK = "it is mostly blank", "they are mostly blank"
    COUNTER = "it counts the rows", "they count the rows"
    NAMES = "its text differs on most rows", "their text differs on most rows"
    PROSE = "it is free text", "they are free text"
    IDENTIFIER = "it is an identifier", "they are identifiers"
    CONSTANT = "it is constant", "they are constant"


def usable_features(table: Table | pd.DataFrame) -> list[str]:
    """The columns that a fit can take: numbers, dates, categories and groups that vary."""
    columns = profiles(as_table(table).frame)
    return [name for name, column in columns.items() if _can_be_feature(column)]


def guess_columns(table: Table | pd.DataFrame, response: Hashable | None = None) -> Columns:
    """A first choice of columns. `unused_columns` says why the others are left out."""
    table = as_table(table)
    frame, columns = table.frame, profiles(table.frame)
    chosen = guess_response(table, columns) if response is None else find_column(frame, response)
    features = [name for name, reason in _reasons(columns, chosen).items() if reason is None]
    return Columns(chosen, features, _label(columns, chosen, features))


def guess_label(
    frame: pd.DataFrame, response: str = "", features: Sequence[str] = ()
) -> str | None:
    """The column that best tells rows apart: a name, an identifier, or failing those a time."""
    return _label(profiles(frame), response, features)


def unused_columns(
    table: Table | pd.DataFrame, response: str, features: Sequence[str], label: str | None
) -> list[str]:
    """A sentence for each reason that the guess has to leave out columns that are not `features`.

    A column that the guess would use, and the caller does not, goes unmentioned.
    """
    frame = as_table(table).frame
    reasons = _reasons(profiles(frame), find_column(frame, response))
    unused = {name: reason for name, reason in reasons.items() if name not in features}
    sentences = [f"“{label}” labels the rows."] if label in unused else []
    for reason in _Reason:
        if names := [name for name in unused if unused[name] is reason and name != label]:
            several = len(names) > 1
            verb = "are" if several else "is"
            sentences.append(f"{named(names)} {verb} not used: {reason.value[several]}.")
    return sentences


def _reasons(columns: dict[str, Profile], response: str) -> dict[str, _Reason | None]:
    """For each column but the response, why it is left out, or None for a feature."""
    others = {name: column for name, column in columns.items() if name != response}
    reasons = {name: _objection(column, columns[response]) for name, column in others.items()}
    for name in twins([name for name in others if reasons[name] is None], response):
        reasons[name] = _Reason.TWIN
    if None not in reasons.values():  # an exact relation is then all that there is to check
        reasons |= {name: None for name in others if reasons[name] is _Reason.RESTATES}
    if None in reasons.values():
        return reasons
    # With nothing else to go on, a count of the rows serves as time, and small groups will do.
    spare = (
        name
        for reason in _Reason
        for name, column in others.items()
        if reasons[name] is reason
        and _can_be_feature(column)
        and (column.is_counter or not column.is_identifier)
    )
    if (last_resort := next(spare, None)) is not None:
        reasons[last_resort] = None
    return reasons


def _objection(column: Profile, response: Profile) -> _Reason | None:
    answered = ~np.isnan(response.numbers)
    if 2 * np.isnan(column.numbers[answered]).sum() > answered.sum():
        return _Reason.BLANK
    if not column.varies:
        return _Reason.CONSTANT
    if is_time(column.name, column.cells):
        return None
    if column.is_prose:
        return _Reason.PROSE
    if column.text:
        return None if column.repeats else _Reason.NAMES
    if column.is_identifier:
        return _Reason.IDENTIFIER
    if column.is_counter and not _follows_row_order(response):
        return _Reason.COUNTER
    return _Reason.RESTATES if restates(column, response) else None


def _can_be_feature(column: Profile) -> bool:
    if not (column.text and column.varies):
        return column.varies
    return column.repeats or column.levels <= min(MAX_LEVELS, column.filled - 1)


def _follows_row_order(response: Profile) -> bool:
    rows = response.rows[~np.isnan(response.numbers)].astype(float)
    trend = abs(correlation(rows, ranks(response.present)))
    return bool(trend > _TREND or trend * np.sqrt(len(rows)) > _TREND_IN_ERRORS)


def _label(columns: dict[str, Profile], response: str, features: Sequence[str]) -> str | None:
    others = [column for name, column in columns.items() if name != response]
    unused = [column for column in others if column.name not in features]
    unused.sort(key=lambda column: column.is_counter)  # which says no more than a row number
    names = [c for c in unused if c.text or c.is_identifier or c.is_counter]
    times = [c for c in others if is_time(c.name, c.cells)]
    return next((c.name for c in names + times if c.levels > len(c.cells) / 2), None)
