"""Faults that show only when the row is predicted afresh: exchanged cells, and wrong categories."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robust_core.arrays import Array, Indices
from robust_core.checking.checker import Checker, fit_alone
from robust_core.checking.coincidences import Coincidences
from robust_core.checking.evidence import Leads, within_reach
from robust_core.checking.faults.slips import Fault
from robust_core.checking.model.column import ColumnModel, Forecast

SWAP = Fault("have been swapped", 0.06, recurs=True)  # with the next column; less further away
TRADE = Fault("has been swapped with", 0.02)
COPY = Fault("repeats another cell of its row", 0.05, mendable=False)
WRONG_LEVEL = Fault("is the wrong category", 0.2)
MISSPELT = Fault("is misspelt", 0.5)

_SUSPECT, _SUSPECT_ALONE = 0.02, 0.1  # the odds, or the chance alone, that make a cell worth trying
_REACH = 6  # columns
_ALL_PAIRS = 40  # among more suspects, only the next one is tried as a partner
_MOST_LEVELS_TRIED, _FEWEST_ROWS = 12, 4
_MOST_GAIN = 10.0  # of a wrong category or a copy, over all the other faults
_MISSPELT_ODDS = 100.0  # for a rare level that is one slip from a common one, and fits as that


@dataclass(frozen=True, eq=False)
class Suspects:
    """The rows at `positions`, with the `odds` against each of their cells so far.

    Arguments called `at` index into them.
    """

    checker: Checker
    coincidences: Coincidences
    positions: Indices
    odds: Array
    wrong_alone: Array

    def leads(self) -> Iterator[Leads]:
        sheet = self.checker.sheet
        for column, model in self.checker.models.items():
            suspect = (self.odds[column] > _SUSPECT) | (self.wrong_alone[column] > _SUSPECT_ALONE)
            if len(at := np.flatnonzero(suspect & ~np.isnan(self._values[column]))):
                forecast = self._forecast(model, at)
                written = forecast.exact_mass(self._values[column, at])
                if column not in model.importance:  # or the two rows would predict each other
                    yield self._trades(at, forecast, written)
                if not sheet.is_date(column):
                    yield from self._swaps(model, at, written)
            if not sheet.is_date(column):
                yield self._copies(model)
        for column in sheet.categories:
            if column not in self.checker.models:
                yield from self._wrong_levels(column)
                yield from self._misspelt(column)

    def _swaps(self, model: ColumnModel, at: Indices, written: Array) -> Iterator[Leads]:
        """The other cell is judged by its column alone; its own model makes a lead of its own."""
        mine, order = self._values[model.at, at], self._order
        for other, alone in self._alone.items():
            if not 0 < (distance := abs(order[other] - order[model.at])) <= _REACH:
                continue
            theirs = self._values[other, at]
            able = within_reach(model, theirs) & within_reach(alone.model, mine) & (mine != theirs)
            if able.any():
                rows, value = at[able], theirs[able]
                here = self._forecast(model, rows, other, mine[able]).exact_mass(value)
                there = alone.take(rows).exact_mass(mine[able]) / alone.take(rows).exact_mass(value)
                weight = SWAP.share / distance * here / written[able] * there
                positions = self.positions[rows]
                yield Leads.of(SWAP, positions, model.at, value, weight, (positions, other))

    def _copies(self, model: ColumnModel) -> Leads:
        """An equal cell accuses one only if the two columns are seldom equal.

        But in a cell that is wrong anyway, it always competes with the slips.
        """
        rows, often = self.coincidences.copies.get(model.at, (self.positions[:0], np.zeros(0)))
        by_right = np.full(len(self.positions), np.inf)
        live = np.isin(rows, self.positions)
        by_right[np.searchsorted(self.positions, rows[live])] = often[live]
        odds, mine = self.odds[model.at], self._values[model.at]
        at = np.flatnonzero((odds > 1) | (by_right < 1))
        at = at[(self._values[:, at][list(self._alone)] == mine[at]).sum(axis=0) > 1]
        if not len(at):
            return Leads.joined([])
        placed, chances, _ = model.cells(mine[at])
        chance = self._forecast(model, at).mass(placed.values, chances) * placed.fine
        share = COPY.share / (len(self._alone) - 1)
        rival = np.minimum(share / chance, _MOST_GAIN * odds[at] / model.rate) * (odds[at] > 1)
        weight = np.maximum(share / (chance + by_right[at]), rival)
        return Leads.of(COPY, self.positions[at], model.at, mine[at], weight)

    def _trades(self, at: Indices, forecast: Forecast, written: Array) -> Leads:
        """One trade explains two rows, so it also gains by what it does for the partner."""
        model, count = forecast.model, len(at)
        one, two = np.triu_indices(count, 1) if count <= _ALL_PAIRS else np.diag_indices(count - 1)
        two = two + (count > _ALL_PAIRS)
        mine, theirs = np.r_[one, two], np.r_[two, one]
        value, rows = self._values[model.at, at[theirs]], self.positions[at]
        gain = forecast.take(mine).exact_mass(value) / written[mine]
        partners = np.roll(gain, len(one)) / (1 + self.odds[:, at[theirs]].sum(axis=0))
        chance = 0.25 * (np.abs(rows[mine] - rows[theirs]) == 1) + 0.5 / self.checker.sheet.rows
        weight = TRADE.share * chance * gain * partners
        return Leads.of(TRADE, rows[mine], model.at, value, weight, (rows[theirs], model.at))

    def _wrong_levels(self, column: int) -> Iterator[Leads]:
        sheet, users = self.checker.sheet, self._users(column)
        suspect = (self.odds[[model.at for model in users]] > _SUSPECT).any(axis=0)
        at = np.flatnonzero(suspect & ~np.isnan(self._values[column]))
        if not len(at) or len(sheet.profiles[column].counts) > _MOST_LEVELS_TRIED:
            return
        sampled = sheet.values[column, sheet.sample]
        levels, counts = np.unique(sampled[~np.isnan(sampled)], return_counts=True)
        others = levels[:, None] != self._values[column, at]
        which, cell = np.nonzero(others & (counts >= _FEWEST_ROWS)[:, None])
        rows, shares = at[cell], counts / counts.sum()
        weight = WRONG_LEVEL.share * shares[which] * self._gain(column, rows, levels[which])[0]
        # Where many rows would suit another level, it is the model that is too sure.
        rate = self.checker.rates[column]
        most = max(_MOST_GAIN / max(int(np.sum(rate * weight > 1)), 1), 0.5)
        weight = np.minimum(weight, most * self.odds[:, rows].sum(axis=0) / rate)
        yield Leads.of(WRONG_LEVEL, self.positions[rows], column, levels[which], weight)

    def _misspelt(self, column: int) -> Iterator[Leads]:
        """A lookalike whose rows do not fit as the common level is a level of its own."""
        for wrong, rights in self.coincidences.lookalikes.get(column, {}).items():
            at = np.flatnonzero(self._values[column] == wrong)
            for right in rights:
                value = np.full(len(at), right)
                gain, fits = self._gain(column, at, value)
                weight = _MISSPELT_ODDS / self.checker.rates[column] * np.maximum(gain, 1)
                yield Leads.of(MISSPELT, self.positions[at], column, value, weight * fits)

    def _gain(self, column: int, at: Indices, levels: Array) -> tuple[Array, Array]:
        """How much likelier these rows' amounts are with other levels, and how well they fit."""
        most, least, fits = np.ones((3, len(at)))
        for model in self._users(column):
            values = self._values[model.at, at]
            cells = model.cells(values)
            before, after = (
                self._forecast(model, at, *change).mass(cells.placed.values, cells.chances)
                for change in ((), (column, levels))
            )
            gain = np.where(cells.present, after / before, 1)
            most, least = np.maximum(most, gain), np.minimum(least, gain)
            fits = np.minimum(fits, np.where(cells.present, after / cells.chances.mass, 1))
        # The columns' fits are views of the same relations, so their gains do not multiply.
        return most * least, fits

    def _forecast(
        self, model: ColumnModel, at: Indices, other: int | None = None, values: Array | None = None
    ) -> Forecast:
        """For these rows, with the `other` column's cells changed to these `values`."""
        rows, wrong = self.checker.predictors.rows(self.positions[at]), self.wrong_alone[:, at]
        if other is not None:
            rows.X[:, other], wrong[other] = values, 0
        return model.forecast(rows, wrong)

    def _users(self, column: int) -> list[ColumnModel]:
        return [model for model in self.checker.models.values() if column in model.importance]

    @cached_property
    def _values(self) -> Array:
        return self.checker.sheet.values[:, self.positions]

    @cached_property
    def _alone(self) -> dict[int, Forecast]:
        """Each column of numbers, bystanders too, by its marginal."""
        sheet, models = self.checker.sheet, dict(self.checker.models)
        for at in filter(sheet.measures, range(sheet.checked, len(sheet.names))):
            models[at] = fit_alone(sheet, at, 0.01, np.zeros(len(sheet.sample)))[0]
        return {
            at: m.alone(len(self.positions)) for at, m in models.items() if not sheet.is_date(at)
        }

    @cached_property
    def _order(self) -> dict[int, int]:
        """Each column's place among the table's columns of numbers."""
        by_place = sorted(self._alone, key=self.checker.sheet.place)
        return {column: place for place, column in enumerate(by_place)}
