"""Regions of a table that hold more flagged rows than chance allows.

A region is one category, one period, one range of a feature, a corner of two features, or a
stretch of the file. Its hypergeometric probability, times the number of regions searched, serves
as its p-value.
"""

from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy
from scipy.stats import hypergeom

from robust_core.arrays import Array, Indices, Mask
from robust_core.columns import is_category, is_time
from robust_core.columns.encodings import Category, Encoding, Number, encoding_for
from robust_core.diagnosis.design import Design
from robust_core.wording import counted, shown

_FALSE_FINDING = 0.02  # roughly the chance that rows flagged at random give any region
_FEWEST_FLAGGED = 3
_TIMES_THE_RATE = 3  # in a large table, a smaller excess is significant but of no interest
_MOST_FINDINGS = 3
_MOST_UNUSED_COLUMNS = 20
_SEARCH_ROWS = 20_000
_ENDS = 40  # the most places at which a range may start or stop
_CORNER_FEATURES = 6
_DULLER = 5.0  # "rows 15 to 21" says less than "1964 to 1970", so it has to be this much surer


class _Axis(NamedTuple):
    """A way to sort rows. Where a row's own cell is at fault, its number is NaN."""

    encoding: Encoding
    numbers: Array
    handicap: float = 1.0


class _Region(NamedTuple):
    bounds: tuple[tuple[_Axis, float, float], ...]
    log_p: float  # allowing for the search within its axes

    @property
    def axis(self) -> _Axis:
        return self.bounds[0][0]

    def one_of(self, searches: int) -> "_Region":
        return self._replace(log_p=self.log_p + np.log(searches))

    def holds(self) -> Mask:
        inside = [(axis.numbers >= low) & (axis.numbers <= high) for axis, low, high in self.bounds]
        return np.all(inside, axis=0)

    def __str__(self) -> str:
        return " and ".join(_range_in_words(*bound) for bound in self.bounds)


class Crowd(NamedTuple):
    """A region in words, the rows `inside` it, and the finding as a sentence."""

    where: str
    inside: Mask
    sentence: str


def crowded_regions(design: Design, flagged: Mask, blamed: np.ndarray) -> list[Crowd]:
    """The regions, the surest first. `blamed` is the column at fault in each row, or None."""
    if flagged.sum() < _FEWEST_FLAGGED:
        return []
    axes = list(_axes(design, blamed))
    # A random sample, since every k-th row would alias with a periodic table.
    searched = np.random.default_rng(0).permutation(len(flagged)) < _SEARCH_ROWS
    remaining = np.ones(len(flagged), dtype=bool)
    crowds: list[Crowd] = []
    while len(crowds) < _MOST_FINDINGS:
        region = _best_region(axes, design.features, flagged, searched & remaining)
        if region is None or region.log_p > np.log(_FALSE_FINDING):
            break
        inside = region.holds()
        here, elsewhere = flagged[remaining & inside], flagged[remaining & ~inside]
        if here.mean() < _TIMES_THE_RATE * elsewhere.mean():
            break
        sentence = (
            f"{'Other flagged' if crowds else 'Flagged'} rows gather where {region}: "
            f"{here.sum():,} of the {counted(len(here))} there, against {elsewhere.sum():,} of "
            f"the other {len(elsewhere):,}."
        )
        crowds.append(Crowd(str(region), remaining & inside, sentence))
        remaining &= ~inside
    return crowds


def _axes(design: Design, blamed: np.ndarray) -> Iterator[_Axis]:
    """The features, any other categories and times (a shift, a machine), and the file's order."""
    for name, encoding in design.encodings.items():
        yield _Axis(
            encoding, np.where((blamed == name) | design.blank(name), np.nan, design.numbers[name])
        )
    frame = design.edits.frame.drop(columns=list(design.table.unsettled))
    for name in [name for name in frame if name not in design.columns][:_MOST_UNUSED_COLUMNS]:
        cells = frame[name].iloc[design.positions]
        if cells.count() and (is_time(name, cells) or is_category(cells)):
            encoding = encoding_for(name, cells)
            yield _Axis(encoding, encoding.numbers(cells))
    file_rows = design.table.file_rows[design.positions].astype(float)
    yield _Axis(Number("the row number"), file_rows, _DULLER)


def _best_region(
    axes: list[_Axis], features: list[str], flagged: Mask, searched: Mask
) -> _Region | None:
    singles = [region for axis in axes if (region := _narrowed((), axis, flagged, searched))]
    singles.sort(key=lambda region: region.log_p)
    found = [region.one_of(len(axes)) for region in singles]
    inputs = [region for region in singles if region.axis.encoding.column in features]
    for first, second in permutations(inputs[:_CORNER_FEATURES], 2):
        if corner := _narrowed(first.bounds, second.axis, flagged, searched):
            found.append(corner.one_of(len(features) ** 2))
    return min(found, key=lambda region: region.log_p, default=None)


def _narrowed(
    bounds: tuple[tuple[_Axis, float, float], ...], axis: _Axis, flagged: Mask, searched: Mask
) -> _Region | None:
    """The best region within `bounds` that a range of this axis marks out."""
    axes = [axis, *(bound[0] for bound in bounds)]
    for each in axes:
        searched = searched & ~np.isnan(each.numbers)
    within = searched & _Region(bounds, 0).holds() if bounds else searched
    values, suspects = np.sort(axis.numbers[within]), np.sort(axis.numbers[within & flagged])
    if len(suspects) < _FEWEST_FLAGGED:
        return None
    low, high = _ranges(axis, suspects)
    rows = np.searchsorted(values, high, "right") - np.searchsorted(values, low)
    hits = np.searchsorted(suspects, high, "right") - np.searchsorted(suspects, low)
    all_rows, all_hits = searched.sum(), (searched & flagged).sum()
    excess = (hits >= _FEWEST_FLAGGED) & (hits * all_rows > rows * all_hits)
    if not excess.any():
        return None
    fit = _log_likelihood(hits, rows) + _log_likelihood(all_hits - hits, all_rows - rows)
    best = np.argmax(np.where(excess, fit, -np.inf))
    log_p = hypergeom.logpmf(hits[best], all_rows, all_hits, rows[best])
    tries = axis.handicap * np.prod([_tries(each, all_hits) for each in axes])
    ends = low[best], high[best]
    if not isinstance(axis.encoding, Category):
        ends = _widened(*ends, suspects, axis.numbers[within & ~flagged])
    return _Region((*bounds, (axis, *ends)), log_p + np.log(tries))


def _widened(low: float, high: float, suspects: Array, sound: Array) -> tuple[float, float]:
    """Only some ends are tried, so take in the flagged rows as far as the next sound one."""
    below = sound.max(where=sound <= low, initial=-np.inf)
    above = sound.min(where=sound >= high, initial=np.inf)
    run = suspects[(suspects > below) & (suspects < above)]
    return run.min(initial=low), run.max(initial=high)


def _ranges(axis: _Axis, suspects: Array) -> tuple[Array, Array]:
    """The ranges worth trying: they start and stop at flagged rows."""
    if isinstance(axis.encoding, Category):
        return np.unique(suspects), np.unique(suspects)
    ends = np.unique(np.quantile(suspects, np.linspace(0, 1, _ENDS), method="nearest"))
    low, high = np.triu_indices(len(ends))
    return ends[low], ends[high]


def _tries(axis: _Axis, flagged: int) -> float:
    """How many independent chances the search along an axis has, about."""
    if isinstance(axis.encoding, Category):
        return len(axis.encoding.levels)
    return len(axis.numbers) / 2 + min(flagged, _ENDS) ** 2


def _log_likelihood(hits: Indices, rows: Indices) -> Array:
    return xlogy(hits, hits) + xlogy(rows - hits, rows - hits) - xlogy(rows, rows)


def _range_in_words(axis: _Axis, low: float, high: float) -> str:
    first, last = (shown(cell) for cell in axis.encoding.cells(np.array([low, high])))
    if isinstance(axis.encoding, Category):
        return f"{axis.encoding.column} is “{first}”"
    return f"{axis.encoding.column} is {first if low == high else f'from {first} to {last}'}"
