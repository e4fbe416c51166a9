"""Find columns by name, and guess which is the response, which the features and which the label."""

import re
from collections.abc import Hashable
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from robust_core.diagnosis.encodings import as_floats, holds_dates, holds_numbers
from robust_core.errors import InputError
from robust_core.limits import MAX_LEVELS
from robust_core.tables import Table, as_table
from robust_core.wording import named

_ID_WORDS = {"id", "uuid", "guid", "zip", "zipcode", "postcode", "phone", "rownames"}
# These name an identifier only where no value repeats: "order no", but not "price index".
_SERIAL_WORDS = {
    *("no", "nr", "num", "number", "code", "key", "ref", "serial", "index", "idx", "unnamed"),
    *("row", "obs", "observation", "record", "case", "sample", "subject", "patient", "rank"),
    *("invoice", "order", "ticket"),
}
_TIME_WORDS = {
    "year",
    "yr",
    "quarter",
    "month",
    "week",
    "day",
    "date",
    "timestamp",
    "period",
    "yyyy",
}
_REPLICATE_NAMES = {"rep", "replicate"}
_RESPONSE_NAMES = {"y", "target", "response", "outcome"}
_MONEY_WORDS = {"price", "cost", "total", "amount", "net", "gross", "salary", "revenue", "sales"}
_CURRENCIES = {"eur", "usd", "gbp", "chf"}
_TRANSFORM = re.compile(r"^(?:log(?:10|2)?|ln|sqrt)")

_ROWS_PER_LEVEL = 3  # text with fewer rows than this for each value names rows; it groups none
_WORDS_IN_PROSE = 6  # and text with this many words in a cell is a comment
_WELL_FILLED = 0.7  # of the fullest column: a sparser feature would cost too many rows
# A counter is an input after all where its rank correlation with the response is past either.
_TREND, _TREND_IN_ERRORS = 0.5, 4.0


class Columns(NamedTuple):
    response: str
    features: list[str]
    label: str | None


def find_column(frame: pd.DataFrame, name: Hashable) -> str:
    """The column called `name`, forgiving case, spaces and punctuation where that leaves one."""
    columns, wanted = list(frame.columns), str(name)
    if wanted in columns:
        return wanted
    matches = [column for column in columns if _squeezed(column) == _squeezed(wanted)]
    if len(matches) == 1:
        return matches[0]
    if close := matches or get_close_matches(wanted, columns):
        raise InputError(f"There is no column “{wanted}”. Did you mean {named(close, 'or')}?")
    raise InputError(
        f"There is no column “{wanted}”. The table has {named(columns) or 'no columns'}."
    )


def usable_responses(table: Table | pd.DataFrame) -> list[str]:
    """The columns of numbers that vary."""
    frame = as_table(table).frame
    return [name for name, cells in frame.items() if holds_numbers(cells) and varies(cells)]


def usable_features(table: Table | pd.DataFrame) -> list[str]:
    """The columns that a fit can take: numbers, dates and categories that vary."""
    frame = as_table(table).frame
    return [name for name, cells in frame.items() if _can_be_feature(cells)]


def guess_columns(table: Table | pd.DataFrame, response: Hashable | None = None) -> Columns:
    """A first choice of columns. Identifiers, row counters and free text are not features."""
    table = as_table(table)
    frame = table.frame
    chosen = _guess_response(table) if response is None else find_column(frame, response)
    features = _guess_features(table, chosen)
    return Columns(chosen, features, guess_label(frame, chosen, features))


def guess_label(frame: pd.DataFrame, response: str, features: list[str]) -> str | None:
    """The column that best tells rows apart: a name, an identifier, or failing those a time."""
    others = [name for name in frame if name != response]
    unused = [name for name in others if name not in features]
    unused.sort(key=lambda name: _is_counter(frame, name))  # which says no more than a row number
    names = (name for name in unused if _names_rows(frame, name))
    times = (n for n in others if is_time(n, frame[n]) and _mostly_distinct(frame[n]))
    return next(names, None) or next(times, None)


def varies(cells: pd.Series) -> bool:
    if not holds_numbers(cells):
        return cells.nunique() > 1
    numbers = as_floats(cells)
    return bool(np.fmin.reduce(numbers, initial=np.inf) < np.fmax.reduce(numbers, initial=-np.inf))


def is_time(name: str, cells: pd.Series) -> bool:
    return holds_dates(cells) or (holds_numbers(cells) and _last_word(name) in _TIME_WORDS)


def is_category(cells: pd.Series) -> bool:
    """Whether the cells are text that sorts the rows into a few groups."""
    if holds_numbers(cells) or holds_dates(cells):
        return False
    levels = pd.Series(cells.dropna().unique()).astype("string")
    if not 1 < len(levels) <= min(MAX_LEVELS, cells.count() / _ROWS_PER_LEVEL):
        return False
    return bool(levels.str.split().str.len().median() < _WORDS_IN_PROSE)


def name_words(name: str) -> list[str]:
    """The words of a column's name, in lower case: "netWeight_kg" has three."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _guess_response(table: Table) -> str:
    """By custom it is a sum of money, or else the last column that holds a measurement."""
    frame, candidates = table.frame, usable_responses(table)
    if not candidates:
        table.explain_blank(*frame)
        raise InputError("The table has no column of numbers that vary, so nothing can be fitted.")
    filled = _well_filled(frame, candidates)

    def suitability(name: str) -> tuple[bool, ...]:
        cells = frame[name]
        return (
            name.lower() in _RESPONSE_NAMES,
            not (_is_identifier(name, cells) or _is_counter(frame, name) or is_time(name, cells)),
            name in filled,
            not cells.dropna().isin([0, 1]).all(),
            _is_sum_of_money(name),
        )

    return max(reversed(candidates), key=suitability)


def _guess_features(table: Table, response: str) -> list[str]:
    frame = table.frame
    candidates = [
        name for name in _without_twins(usable_features(table), response) if name != response
    ]
    inputs = [name for name in candidates if _is_input(frame, name, response)]
    # With nothing else to go on, a count of the rows serves as time, and small groups will do.
    last_resort = [name for name in candidates if not _is_identifier(name, frame[name])]
    counters = [name for name in candidates if _is_counter(frame, name)]
    return _well_filled(frame, inputs) or (last_resort + counters)[:1]


def _without_twins(names: list[str], response: str) -> list[str]:
    """Of a pair such as "mass" and "log_mass", keep the one that is on the response's scale."""
    stems = {name: _TRANSFORM.subn("", _squeezed(name)) for name in (*names, response)}
    transformed = stems[response][1]
    alike = {stem for stem, changed in stems.values() if changed == transformed}
    return [name for name in names if stems[name][1] == transformed or stems[name][0] not in alike]


def _is_input(frame: pd.DataFrame, name: str, response: str) -> bool:
    cells = frame[name]
    if is_time(name, cells):
        return True
    if not holds_numbers(cells):
        return is_category(cells)
    if _is_identifier(name, cells):
        return False
    return not _is_counter(frame, name) or _follows_row_order(frame[response])


def _can_be_feature(cells: pd.Series) -> bool:
    if holds_numbers(cells) or holds_dates(cells):
        return varies(cells)
    return 1 < cells.nunique() <= min(MAX_LEVELS, cells.count() - 1)


def _names_rows(frame: pd.DataFrame, name: str) -> bool:
    cells = frame[name]
    if holds_numbers(cells) and not (_is_identifier(name, cells) or _is_counter(frame, name)):
        return False
    return not holds_dates(cells) and _mostly_distinct(cells)


def _is_sum_of_money(name: str) -> bool:
    """As "sale price (EUR)" is, but not "unit price" or "total rooms"."""
    words = [word for word in name_words(name) if word not in _CURRENCIES]
    return "unit" not in words and "".join(words[-1:]) in _MONEY_WORDS


def _is_identifier(name: str, cells: pd.Series) -> bool:
    word = _last_word(name)
    called_id = (
        word in _ID_WORDS or name_words(name)[:1] == ["id"] or name.lower() in _REPLICATE_NAMES
    )
    if not holds_numbers(cells) or not (called_id or word in _SERIAL_WORDS or name == "#"):
        return False
    whole = not np.nansum(as_floats(cells) % 1)
    return whole and (called_id or cells.dropna().is_unique)


def _is_counter(frame: pd.DataFrame, name: str) -> bool:
    """Whether the column counts the rows; in the first column it may skip some numbers."""
    if not holds_numbers(frame[name]) or len(frame) < 3:
        return False
    steps = np.diff(as_floats(frame[name]))
    skipping = name == frame.columns[0] and ((steps >= 1) & (steps % 1 == 0)).all()
    return bool(skipping or (steps == 1).all())


def _follows_row_order(response: pd.Series) -> bool:
    if not (holds_numbers(response) and varies(response)):
        return False
    ranks = response.reset_index(drop=True).rank().dropna()
    correlation = abs(np.corrcoef(ranks.index, ranks)[0, 1])
    return bool(correlation > min(_TREND, _TREND_IN_ERRORS / np.sqrt(len(ranks))))


def _mostly_distinct(cells: pd.Series) -> bool:
    return cells.nunique() > len(cells) / 2


def _well_filled(frame: pd.DataFrame, names: list[str]) -> list[str]:
    counts = frame[names].count()
    return list(counts.index[counts >= _WELL_FILLED * counts.max()])


def _last_word(name: str) -> str:
    return "".join(name_words(name)[-1:])


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name
