"""For each cell, how much likelier each fault makes its value than being right: q(v) / p(v)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Indices, Mask
from robust_core.checking.faults.dates import date_slips
from robust_core.checking.faults.placeholders import PLACEHOLDER, placeholder_chances
from robust_core.checking.faults.slips import Fault, Slips, slips
from robust_core.checking.model.column import Cells, ColumnModel, Forecast
from robust_core.checking.sheet import Sheet

# The shares of faults of no known kind: another row's value, a near miss, and anything at all.
_ELSEWHERE, _NEAR, _WILD = 0.18, 0.02, 0.15
_REACH = 2.0  # spreads beyond the trusted values: a repair further out is not tried
_NEGLIGIBLE, _HEAVIEST = 0.01, 1e30
_RARE = 0.02  # a value with a greater chance is no placeholder, and has no digit too many


class Lead(NamedTuple):
    """A named fault that could explain a cell.

    Attributes:
        value: What the cell would have been; NaN for a blank.
        weight: The fault's share times its likelihood ratio; once weighed, its probability.
        other_row, other_column: The cell that this one has changed places with, or −1.
    """

    fault: Fault
    row: int
    column: int
    value: float
    weight: float
    other_row: int
    other_column: int


class Leads(NamedTuple):
    """Many of them, with an array for each field."""

    fault: np.ndarray
    row: Indices
    column: Indices
    value: Array
    weight: Array
    other_row: Indices
    other_column: Indices

    @staticmethod
    def of(
        fault: Fault | np.ndarray,
        row: Indices,
        column: int,
        value: Array,
        weight: Array,
        other: tuple[Indices | int, Indices | int] = (-1, -1),
    ) -> "Leads":
        """In one column, without those of next to no weight."""
        faults = np.fromiter([fault], object) if isinstance(fault, Fault) else fault
        fields = np.broadcast_arrays(faults, row, column, value, weight.clip(max=_HEAVIEST), *other)
        return Leads(*fields).take(weight > _NEGLIGIBLE)

    @staticmethod
    def joined(parts: Sequence["Leads"]) -> "Leads":
        empty = (np.zeros(0, kind) for kind in (object, int, int, float, float, int, int))
        return Leads(*map(np.concatenate, zip(empty, *parts, strict=True)))

    def take(self, at: Indices | Mask) -> "Leads":
        return Leads._make(each[at] for each in self)

    def each(self) -> Iterator[Lead]:
        return map(Lead, *(field.tolist() for field in self))


def cell_evidence(
    sheet: Sheet, positions: Indices, cells: Cells, forecast: Forecast, least: float
) -> tuple[Array, Leads]:
    """The weight of unknown faults in each cell, and leads for those where it passes `least`."""
    (placed, chances, present), model = cells, forecast.model
    mass = forecast.mass(placed.values, chances)
    near = forecast.near_miss(placed.values, chances)
    unknown = present * (_ELSEWHERE * chances.mass + _NEAR * near + _WILD * placed.wild) / mass
    unknown = unknown.clip(max=_HEAVIEST)
    codes = placeholder_chances(sheet.encodings[model.at], placed.values) * (chances.mass < _RARE)
    odd = ((placed.discount < 1) | (codes > 0)) & (mass < _RARE) & present
    if not len(at := np.flatnonzero((unknown > least) | odd)):
        return unknown, Leads.joined([])
    weight = PLACEHOLDER.share * codes[at] / mass[at]
    leads = [Leads.of(PLACEHOLDER, positions[at], model.at, np.full(len(at), np.nan), weight)]
    if found := _slips(sheet, model, placed.values[at]):
        faults = np.fromiter((fault for each in found for fault in each.faults), object)
        right = np.vstack([each.right for each in found])
        chance = np.vstack([each.chance for each in found]) * [[each.share] for each in faults]
        possible = (chance > 0) & within_reach(model, right) & (right != placed.values[at])
        vouched = 1 + (2 * chances.mass / _RARE) ** 2  # a common value is hardly a slip
        kind, cell = np.nonzero(possible)
        fits = forecast.take(at[cell]).exact_mass(right[possible])
        weight = chance[possible] * fits / (mass * placed.fine * vouched)[at[cell]]
        leads.append(Leads.of(faults[kind], positions[at[cell]], model.at, right[possible], weight))
    return unknown, Leads.joined(leads)


def within_reach(model: ColumnModel, values: Array) -> Mask:
    """Whether each value is near enough to the column's to be worth trying."""
    marginal = model.marginal
    low, high = marginal.span
    reach = _REACH * marginal.axes[0].spread
    return (values > low - reach) & (values < high + reach)


def _slips(sheet: Sheet, model: ColumnModel, written: Array) -> list[Slips]:
    encoding, marginal = sheet.encodings[model.at], model.marginal
    if not sheet.is_date(model.at):
        return list(slips(encoding.column, marginal.digits, written))
    dates = pd.Index(encoding.cells(np.append(written, marginal.span)))
    if not isinstance(dates, pd.DatetimeIndex):  # durations
        return []
    return list(date_slips(dates[:-2], written, range(dates[-2].year, dates[-1].year + 1)))
