"""Categories that cannot be right: a level like no other, or one that its key rules out."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pandas as pd

from robust_core.arrays import Indices
from robust_core.checking.patterns.pattern import Pattern, but_for, exception_odds
from robust_core.checking.sheet import Sheet
from robust_core.wording import counted

_ROWS_PER_LEVEL = 100  # with this many, a level that occurs once is as likely wrong as not
_MOST_COLUMNS = 25
_SETTLED = 5  # rows with one key that agree
_MOST_BROKEN = 0.03  # of those rows
_TELLING = 10  # without the key, this many times as many rows would differ
_ERROR_SHARE = 0.01


def lone_levels(sheet: Sheet) -> Iterator[Pattern]:
    """Good and Turing's estimate: where no other level is rare, a new one is unlikely."""
    for column in filter(sheet.is_text, sheet.categories):
        codes = sheet.values[column]
        counts = np.bincount(codes[~np.isnan(codes)].astype(int))
        lone = np.flatnonzero(counts == 1)
        common = counts[counts > 1]
        if len(lone) and len(common) > 1:
            odds = min(common.min(), _ROWS_PER_LEVEL * 3) / _ROWS_PER_LEVEL / max(len(lone) - 2, 1)
            yield _lone(sheet, column, np.flatnonzero(np.isin(codes, lone)), odds, common.min())


def _lone(sheet: Sheet, column: int, rows: Indices, odds: float, fewest: int) -> Pattern:
    def reason(row: int) -> str:
        value = f"{sheet.names[column]} is {sheet.written(column, row)}"
        return f"{value}, which no other row has; each usual value has {fewest:,} rows or more"

    return Pattern(rows, (column,), odds, "", reason)


def broken_lookups(sheet: Sheet) -> Iterator[Pattern]:
    """One category fixes another, as a city does its country, but for a few rows."""
    texts = list(filter(sheet.is_text, sheet.categories))[:_MOST_COLUMNS]
    keys = [at for at in sheet.categories if at not in sheet.amounts][:_MOST_COLUMNS]
    seen: set[tuple[int, int]] = set()
    for key, column in permutations({*texts, *keys}, 2):
        finer = len(sheet.profiles[key].counts) >= len(sheet.profiles[column].counts)
        if finer and column in texts and (column, key) not in seen:
            for pattern in _lookup(sheet, key, column):
                seen.add((key, column))
                yield pattern


def _lookup(sheet: Sheet, key: int, column: int) -> Iterator[Pattern]:
    if _exceptions(sheet, key, column, sheet.sample) is None:
        return
    found = _exceptions(sheet, key, column, np.arange(sheet.rows))
    if found is None or not len(found[0]):
        return
    usual, settled = found
    names = sheet.names[key], sheet.names[column]

    def reason(row: int) -> str:
        level, count = usual.loc[row]
        others = f"{counted(int(count), 'other row')} with {names[0]} {sheet.written(key, row)}"
        said = f"{names[1]} is {sheet.written(column, row)}"
        return f"{said}, but {others} have {sheet.said(column, level)}"

    odds = exception_odds(len(usual), settled, _ERROR_SHARE)
    finding = f"{names[0]} settles {names[1]} {but_for(len(usual))}."
    yield Pattern(
        usual.index.to_numpy(),
        (column, key),
        odds,
        finding,
        reason,
        right=usual["level"].to_numpy(float),
    )


def _exceptions(
    sheet: Sheet, key: int, column: int, rows: Indices
) -> tuple[pd.DataFrame, int] | None:
    """By position, the level that the key's other rows have and how many; and the rows covered."""
    keys, levels = sheet.values[[key, column]][:, rows]
    known = ~np.isnan(keys + levels)
    rows, keys, levels = rows[known], pd.factorize(keys[known])[0], levels[known].astype(int)
    if not len(rows):
        return None
    pairs, counts = np.unique(keys * (levels.max() + 1) + levels, return_counts=True)
    order = np.argsort(counts, kind="stable")  # so that the commonest is written last
    usual, agreeing = np.zeros((2, keys.max() + 1), int)
    of_key, of_level = np.divmod(pairs[order], levels.max() + 1)
    usual[of_key], agreeing[of_key] = of_level, counts[order]
    settled = agreeing[keys] >= _SETTLED
    broken = settled & (levels != usual[keys])
    unaided = settled.sum() - np.bincount(levels[settled], minlength=1).max()
    if broken.sum() > max(_MOST_BROKEN * settled.sum(), 1) or unaided < _TELLING * max(
        broken.sum(), 2
    ):
        return None
    # A key with many exceptions, such as a name that two cities share, settles nothing.
    broken &= (np.bincount(keys, broken) <= np.maximum(agreeing / 10, 1))[keys]
    table = pd.DataFrame(
        {"level": usual[keys[broken]], "rows": agreeing[keys[broken]]}, rows[broken]
    )
    return table, int(settled.sum())
