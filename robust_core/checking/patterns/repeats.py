"""Rows, identifiers and readings that repeat beyond chance."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Indices
from robust_core.checking.faults.slips import Fault
from robust_core.checking.patterns.pattern import Pattern, exception_odds
from robust_core.checking.sheet import Sheet
from robust_core.columns.names import name_words
from robust_core.columns.profile import Profile, correlation, is_time, ranks
from robust_core.wording import counted, rows_named

COPIED_ROW = Fault("repeats an earlier row", 0)
STUCK = Fault("is stuck", 0)

_MOST_ODDS = 100.0
_CHANCE = 0.01  # the most repeats that chance may be expected to give
_INDEPENDENCE, _COPIED_SHARE = 0.85, 0.2
_KEY_WORDS = {"id", "uuid", "guid", "key", "no", "nr", "number", "ref", "serial", "sku", "isbn"}
_KEY_WORDS |= {"invoice", "order", "ticket"}
_UNIQUE = 0.9  # the share of distinct values from which an identifier is meant to be unique
# A column that repeats more often, or a value that is commoner, is a setting or a code.
_STAYING, _COMMON = 0.4, 0.05
_LEADING_ROWS = 2_000
_SHORTEST_RUN, _TIMES_LONGER = 5, 3  # a stuck run, and beside the longest ordinary one


def repeated_rows(sheet: Sheet) -> Iterator[Pattern]:
    """Where rows match by chance or by design, far more of them match in all but one cell."""
    live = np.flatnonzero(np.count_nonzero(~np.isnan(sheet.values), axis=0) > 1)
    hashes = [
        pd.util.hash_array(each[live] + 0.0) * np.uint64(2 * at + 1)
        for at, each in enumerate(sheet.values)
    ]
    whole = np.sum(hashes, axis=0)
    copies = pd.Series(whole).duplicated().to_numpy()
    if not copies.any() or len(hashes) < 2:
        return
    rows, originals = (
        live[copies],
        live[~copies][pd.Index(whole[~copies]).get_indexer(whole[copies])],
    )
    first = dict(zip(rows.tolist(), originals.tolist(), strict=True))
    # Columns depend on each other, and the most telling may follow from the rest altogether.
    matching = sorted(_chance_of_matching(profile) for profile in sheet.profiles)
    by_chance = len(live) ** 2 / 2 * np.prod(matching[1:]) ** _INDEPENDENCE
    adjacent = np.diff(rows) == 1
    pasted = np.count_nonzero(adjacent & (np.diff(originals) == 1)) > max(len(rows) / 2, 4)
    if _key_column(sheet, live[~copies]) is not None:
        odds = _MOST_ODDS
    elif pasted and len(rows) < 0.55 * len(live):  # more are the same design over and over
        odds, rows = _MOST_ODDS, rows[np.r_[adjacent, False] | np.r_[False, adjacent]]
    elif by_chance < _CHANCE * len(rows):
        near = max(pd.Series((whole - each)[~copies]).duplicated().sum() for each in hashes)
        odds = min(
            len(rows) / (3 * near + 0.1), exception_odds(len(rows), len(live), _COPIED_SHARE)
        )
    else:
        return
    yield Pattern(
        rows,
        (),
        odds,
        f"{len(rows):,} rows are copies of earlier ones." if len(rows) > 1 else "",
        lambda row: f"It repeats row {sheet.table.file_rows[first[row]]} in every cell",
        COPIED_ROW,
    )


def _chance_of_matching(column: Profile) -> float:
    counts = np.append(column.counts, len(column.sample) - len(column.present))
    return float((counts @ (counts - 1) + 1) / counts.sum() ** 2)


def repeated_ids(sheet: Sheet) -> Iterator[Pattern]:
    """In the column that names the rows. Whole copies of a row are `repeated_rows`."""
    live = np.flatnonzero(~sheet.edits.excluded)
    if (column := _key_column(sheet, live)) is not None:
        yield from repeats_in(sheet, column)


def repeats_in(sheet: Sheet, column: int, odds: float | None = None) -> Iterator[Pattern]:
    """Of the rows that share a value, the one that stands in order, or else the first, is right."""
    name = sheet.names[column]
    cells = sheet.edits.frame[name].reset_index(drop=True)[~sheet.edits.excluded].dropna()
    shared = cells[cells.duplicated(keep=False)]
    if shared.empty:
        return
    codes = pd.Series(cells.factorize(sort=True)[0], cells.index)
    astray = ((codes < codes.shift()) | (codes > codes.shift(-1)))[shared.index]
    shared = shared[astray.sort_values(kind="stable").index]
    owners = shared.index.to_series().groupby(shared.to_numpy(), sort=False).transform("first")
    owners = owners[owners != owners.index].sort_index()
    rows = owners.index.to_numpy()
    if odds is None:
        mine, theirs = sheet.values[:, rows], sheet.values[:, owners.to_numpy()]
        rows = rows[((mine != theirs) & ~np.isnan(mine + theirs)).any(axis=0)]
    file_rows = sheet.table.file_rows
    yield Pattern(
        rows,
        (column,),
        odds or exception_odds(len(rows), len(cells), 0.05),
        f"{name} repeats in {counted(len(rows))}, and is otherwise unique." * (len(rows) > 1),
        lambda row: f"{name} is {sheet.written(column, row)}, as in row {file_rows[owners[row]]}",
    )


def _key_column(sheet: Sheet, rows: Indices) -> int | None:
    """Of the columns that are named like identifiers, the one nearest to unique in these rows."""
    shares = {}
    for at, profile in enumerate(sheet.profiles[: sheet.checked]):
        words = name_words(profile.name) or [""]
        if (profile.text or profile.is_whole) and (words[-1] in _KEY_WORDS or words[0] == "id"):
            cells = profile.cells.iloc[rows]
            shares[at] = cells.nunique() / max(cells.count(), 10)
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best is not None and shares[best] >= _UNIQUE else None


def stuck_values(sheet: Sheet) -> Iterator[Pattern]:
    """A few runs of one value that are far longer than any other in their column."""
    for column in sheet.amounts:
        values = sheet.values[column]
        starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
        lengths = np.diff(starts, append=len(values))
        if sheet.is_date(column) or lengths.max() < _SHORTEST_RUN:
            continue
        longest = np.argsort(-lengths)[: 4 + len(values) // 500]
        sizes = np.append(lengths[longest], 1)
        drops = np.flatnonzero(sizes[:-1] >= np.maximum(_TIMES_LONGER * sizes[1:], _SHORTEST_RUN))
        for run in longest[: drops[drops < len(longest) - 1].max(initial=-1) + 1]:
            if _is_stuck(sheet, column, starts[run], lengths[run]):
                yield _stuck(sheet, column, np.arange(starts[run], starts[run] + lengths[run]))


def _is_stuck(sheet: Sheet, column: int, start: int, length: int) -> bool:
    """It is not if it is a floor, a tie in a sorted column, a common value or one group's own."""
    values, end = sheet.values[column], start + length
    rest: Array = np.delete(values, np.s_[start:end])
    rising = np.mean(np.diff(rest) >= 0) if len(rest) > length else 1
    if not 0.1 < rising < 0.9 or values[start] in (np.nanmin(values), np.nanmax(values)):
        return False
    staying = max(np.mean(np.diff(rest) == 0), 1 / len(rest))
    common = np.mean(rest == values[start])
    if staying > _STAYING or common > _COMMON or not _is_series(sheet, rest):
        return False
    groups = sheet.values[[at for at in sheet.categories if at not in sheet.amounts]]
    inside = (groups[:, start:end] == groups[:, [start]]).all(axis=1)
    own = inside & ((groups == groups[:, [start]]).sum(axis=1) < 1.5 * length)
    return bool(len(values) * max(staying, common) ** (length - 1) < _CHANCE**2 and not own.any())


def _is_series(sheet: Sheet, values: Array) -> bool:
    """Whether the values could be readings: taken in time, drifting, or hardly ever equal."""
    values = values[~np.isnan(values)][:_LEADING_ROWS]
    timed = any(is_time(each.name, each.cells) for each in sheet.profiles)
    drifting = correlation(ranks(values[1:]), ranks(values[:-1])) > 0.3
    return timed or drifting or len(np.unique(values)) > _UNIQUE * len(values)


def _stuck(sheet: Sheet, column: int, rows: Indices) -> Pattern:
    """The first of the `rows` is the last true reading."""
    span = rows_named(sheet.table.file_rows[rows])
    span = span if " to " in span else counted(len(rows))
    said = f"{sheet.names[column]} stays at {sheet.written(column, rows[0])} through {span}"
    return Pattern(
        rows[1:],
        (column,),
        _MOST_ODDS,
        f"{said}, as a stuck sensor would.",
        lambda row: f"{said}, as a stuck sensor would",
        STUCK,
        np.full(len(rows) - 1, np.nan),
    )
