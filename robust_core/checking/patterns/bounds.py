"""Bounds that the data keep: a percentage within 0 to 100, and one date before another."""

import re
from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Mask
from robust_core.checking.patterns.pattern import Pattern, but_for, exception_odds
from robust_core.checking.sheet import Sheet
from robust_core.columns.encodings import Date, holds_dates, holds_numbers

_PERCENT = re.compile(r"%|(?<![a-z])(?:pct|perc|percent|percentage)(?![a-z])", re.IGNORECASE)
_CHANGE = re.compile(
    r"change|growth|return|diff|increase|margin|of\W*(?:target|plan|budget)", re.IGNORECASE
)
_ERROR_SHARE = 0.02
_MOST_BROKEN = 0.1  # of the rows
_CLIFF, _LAST = 8, 0.05  # the last twentieth holds this many times as many rows as the next
_FEWEST_PAIRS = 20


def shares_out_of_range(sheet: Sheet) -> Iterator[Pattern]:
    """A share is known by its name, or by values that crowd up to 1 or 100 and then stop."""
    for column in sheet.amounts:
        values, name = sheet.values[column], sheet.names[column]
        rows = np.count_nonzero(~np.isnan(values))
        for top in () if sheet.is_date(column) else (1, 100):
            broken = np.count_nonzero((values < 0) | (values > top * (1 + 1e-9)))
            if not 0 < broken <= _MOST_BROKEN * rows:
                continue
            last = values[(values > top * (1 - _LAST)) & (values <= top)]
            beyond = np.count_nonzero((values > top) & (values <= top * (1 + _LAST)))
            cliff = len(last) >= _CLIFF * (beyond + 1) and len(np.unique(last)) > 2
            if cliff or (top == 100 and _PERCENT.search(name) and not _CHANGE.search(name)):
                odds = exception_odds(broken, rows, _ERROR_SHARE)
                kind = "percentage" if top == 100 else "share"
                finding = f"{name} is a {kind}, from 0 to {top} {but_for(broken)}."
                yield out_of_range(sheet, column, 0, top, odds, finding, f"a {kind} is")
                break


def out_of_range(
    sheet: Sheet, column: int, low: float, high: float, odds: float, finding: str, rule: str
) -> Pattern:
    """`rule` starts the clause that gives the bound."""

    def allows(values: Array) -> Mask:
        return ~((values < low - 1e-9 * abs(low)) | (values > high + 1e-9 * abs(high)))

    def reason(row: int) -> str:
        over = sheet.values[column, row] > high
        bound = (
            f"at most {sheet.said(column, high)}" if over else f"at least {sheet.said(column, low)}"
        )
        return f"{sheet.names[column]} is {sheet.written(column, row)}, but {rule} {bound}"

    rows = np.flatnonzero(~allows(sheet.values[column]))
    return Pattern(rows, (column,), odds, finding, reason, allows=allows)


def dates_out_of_order(sheet: Sheet) -> Iterator[Pattern]:
    """An end before its start. The two columns' dates must mingle, or the order is no rule."""
    dates = [at for at in sheet.amounts if sheet.is_date(at)]
    for first, second in permutations(dates[:12], 2):
        if not comparable(sheet.profiles[first].cells, sheet.profiles[second].cells):
            continue
        gaps = _excess(sheet, first, second)
        rows, broken = np.count_nonzero(~np.isnan(gaps)), np.count_nonzero(gaps > 0)
        if rows < _FEWEST_PAIRS or not 0 < broken <= _MOST_BROKEN * rows:
            continue
        shuffled = gaps + sheet.values[second] - np.roll(sheet.values[second], sheet.rows // 2)
        if np.count_nonzero(shuffled > 0) > 3 * broken:
            odds = exception_odds(broken, rows, 2 * _ERROR_SHARE)
            finding = f"{sheet.names[second]} is not before {sheet.names[first]} {but_for(broken)}."
            yield out_of_order(sheet, first, second, odds, finding)


def comparable(one: pd.Series, two: pd.Series) -> bool:
    """Whether both hold numbers, or durations, or dates that either have time zones or do not."""
    if holds_dates(one) and one.dtype.kind == two.dtype.kind:
        return one.dtype.kind == "m" or (one.dt.tz is None) == (two.dt.tz is None)
    return holds_numbers(one) and holds_numbers(two)


def _excess(sheet: Sheet, first: int, second: int) -> Array:
    """How far the first column is above the second."""
    one, two, shift = sheet.encodings[first], sheet.encodings[second], 0.0
    if isinstance(one, Date) and isinstance(two, Date) and pd.notna([one.origin, two.origin]).all():
        shift = (one.origin.as_unit("us") - two.origin.as_unit("us")).total_seconds() / 86_400
    gaps = sheet.values[first] + shift - sheet.values[second]
    return gaps.round(9) if shift else gaps


def out_of_order(sheet: Sheet, first: int, second: int, odds: float, finding: str) -> Pattern:
    """The rows in which the `first` column is above the `second`."""
    gaps = _excess(sheet, first, second)
    below = "before" if sheet.is_date(first) else "below"

    def reason(row: int) -> str:
        later = f"{sheet.names[second]} is {sheet.written(second, row)}"
        return f"{later}, which is {below} {sheet.names[first]} {sheet.written(first, row)}"

    return Pattern(np.flatnonzero(gaps > 0), (second, first), odds, finding, reason)
