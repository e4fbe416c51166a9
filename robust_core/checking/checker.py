"""Fit every column on the others, and gather the evidence on each cell.

The models learn from a sample of the rows, in three steps: each column alone; each on the others,
without the cells that look wrong alone; and again without those that then look wrong.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from robust_core.arrays import Array, Indices, Mask
from robust_core.checking.evidence import Leads, cell_evidence
from robust_core.checking.model.column import Cells, ColumnModel
from robust_core.checking.model.marginal import Marginal
from robust_core.checking.model.predictors import Predictors, Rows
from robust_core.checking.sheet import Sheet

Progress = Callable[[float], object]  # is told the share that is done; an exception cancels

RATE = 0.025  # the share of rows that are expected to hold a wrong cell
_MANY_VALUES = 40  # a column with fewer has fewer ways to be wrong
_CAUTION = 2.5  # a cell is left out of the models at a fraction of the odds that would flag it
_MOST_PASSES, _SETTLED = 3, 0.004  # another pass follows if this share of rows newly looks wrong
_FAR = 4.5  # spreads: the first marginal hardly trusts a rare value beyond
_WIDE, _CLOSE = 50, 0.7  # with more amounts, only those that correlate so well are fitted
# Named faults are tried where unknown ones weigh this much: in the sample at last, and otherwise.
_THOROUGH, _QUICK = 0.5, 2.0
_BLOCK_CELLS = 200_000


class Evidence(NamedTuple):
    """On some rows. Each array has a line for each of the sheet's columns.

    Attributes:
        unknown: The weight of faults of no known kind.
        wrong_alone: The chance that each cell is wrong, from its own column alone.
    """

    unknown: Array
    wrong_alone: Array
    leads: Leads


@dataclass(frozen=True, eq=False)
class Checker:
    """The models of a sheet's amounts.

    Attributes:
        rates: The share of each column's cells that are expected to be wrong.
        known: The cells that are wrong for a known cause, such as a stuck sensor.
        wrong_alone: The chance that each sampled cell is wrong, from its own column alone.
    """

    sheet: Sheet
    rates: Array
    known: Mask
    wrong_alone: Array
    predictors: Predictors
    models: dict[int, ColumnModel]

    @classmethod
    def fit(cls, sheet: Sheet, known: Mask, progress: Progress = float, always: int = -1) -> Self:
        """Each column alone, and then on the others.

        In a wide sheet, the column `always` is fitted even if no other is close to it.
        """
        rates, models = _rates(sheet), {}
        wrong = known[:, sheet.sample].astype(float)
        for at in sheet.amounts:
            models[at], alone = fit_alone(sheet, at, rates[at], wrong[at])
            wrong[at] = np.maximum(wrong[at], alone)
        predictors = Predictors(sheet, {at: each.marginal for at, each in models.items()}, wrong)
        for done, at in enumerate(sheet.amounts):
            progress(done / len(models))
            if len(models) <= _WIDE or at == always or predictors.closest(at) > _CLOSE:
                models[at] = models[at].fitted(predictors, wrong)
        return cls(sheet, rates, known, wrong, predictors, models)

    def settled(self, passes: int = _MOST_PASSES) -> Self:
        """Refitted without the cells that look wrong, until few more do."""
        checker, wrong = self, None
        for _ in range(passes):
            before, wrong = wrong, checker._sampled_wrong()
            if before is not None and (wrong - before).sum() < _SETTLED * len(self.sheet.sample):
                break
            checker = checker._refitted(wrong)
        return checker

    def distrusting(self, rows: Indices) -> Self:
        """Refitted without these rows either, and with any terms that they had hidden."""
        barred = np.isin(self.sheet.sample, rows)
        return self._refitted(np.maximum(self.wrong_alone, barred), grow=True)

    def _refitted(self, wrong: Array, grow: bool = False) -> Self:
        models = {at: m.refitted(self.predictors, wrong, grow) for at, m in self.models.items()}
        return replace(self, models=models)

    def _sampled_wrong(self) -> Array:
        """The chance that each sampled cell is wrong, erring on the high side."""
        positions = self.sheet.sample
        odds, _, leads = self._evidence(self.predictors.sample, _QUICK)
        np.add.at(odds, (leads.column, np.searchsorted(positions, leads.row)), leads.weight)
        odds *= _CAUTION * self.rates[:, None]
        return np.maximum(odds / (1 + self.related @ odds), self.known[:, positions])

    @property
    def wide(self) -> bool:
        return len(self.models) > _WIDE

    @cached_property
    def related(self) -> Array:
        """1 for each pair of columns of which one predicts the other: their cells compete."""
        related = np.eye(len(self.rates))
        for at, model in self.models.items():
            related[at, list(model.importance)] = 1
        return np.maximum(related, related.T)

    def evidence(self, positions: Indices, progress: Progress) -> Evidence:
        """For all the table's rows, but none beyond the sample and these positions."""
        unknown, wrong_alone = np.zeros((2, *self.sheet.values.shape), np.float32)
        leads = []
        for rows in self._blocks(positions, progress):
            block = self._evidence(rows, _THOROUGH if rows is self.predictors.sample else _QUICK)
            unknown[:, rows.positions], wrong_alone[:, rows.positions] = block[:2]
            leads.append(block.leads)
        return Evidence(unknown, wrong_alone, Leads.joined(leads))

    def _blocks(self, positions: Indices, progress: Progress) -> Iterator[Rows]:
        yield self.predictors.sample
        rest = np.setdiff1d(positions, self.sheet.sample, assume_unique=True)
        size = max(_BLOCK_CELLS // len(self.rates), 2_000)
        for start in range(0, len(rest), size):
            progress(start / len(rest))
            yield self.predictors.rows(rest[start : start + size])

    def _evidence(self, rows: Rows, least: float) -> Evidence:
        sheet, positions = self.sheet, rows.positions
        if rows is self.predictors.sample:
            cells = {at: model.sampled_cells for at, model in self.models.items()}
            wrong = self.wrong_alone
        else:
            cells = {at: m.cells(sheet.values[at, positions]) for at, m in self.models.items()}
            wrong = self.known[:, positions].astype(float)
            for at, model in self.models.items():
                odds = _odds_alone(sheet, model, positions, cells[at])
                wrong[at] = np.maximum(wrong[at], odds / (1 + odds))
        unknown, leads = np.zeros(wrong.shape), []
        for at, model in self.models.items():
            forecast = model.forecast(rows, wrong)
            unknown[at], found = cell_evidence(sheet, positions, cells[at], forecast, least)
            leads.append(found)
        return Evidence(unknown, wrong, Leads.joined(leads))


def fit_alone(sheet: Sheet, at: int, rate: float, known: Array) -> tuple[ColumnModel, Array]:
    """A column's model with no predictors, and the chance that each sampled cell is wrong."""
    values = sheet.values[at, sheet.sample]
    marginal = Marginal.fit(values[~np.isnan(values)], sheet.is_date(at))
    model = ColumnModel(at, rate, values, marginal)
    far = np.nan_to_num(np.min([np.abs(axis(values)) for axis in marginal.axes], axis=0))
    common = np.isin(values, marginal.distinct[marginal.counts > max(3, 0.02 * len(values))])
    wrong = ~common * (1 - 1 / (1 + (far / _FAR) ** 6))
    model = model.distrusting(np.maximum(wrong, known))
    odds = _odds_alone(sheet, model, sheet.sample, model.sampled_cells)
    wrong = _CAUTION * odds / (1 + _CAUTION * odds)
    return model.distrusting(np.maximum(wrong, known)), odds / (1 + odds)


def _odds_alone(sheet: Sheet, model: ColumnModel, positions: Indices, cells: Cells) -> Array:
    weights, leads = cell_evidence(sheet, positions, cells, model.alone(len(positions)), _QUICK)
    np.add.at(weights, np.searchsorted(positions, leads.row), leads.weight)
    return model.rate * weights


def _rates(sheet: Sheet) -> Array:
    shares = np.zeros(len(sheet.names))
    for at in sheet.categories:
        shares[at] = min(len(sheet.profiles[at].counts), 4) / _MANY_VALUES
    for at in sheet.amounts:
        shares[at] = min(len(sheet.profiles[at].counts) / _MANY_VALUES, 1)
    return RATE * shares / (shares.sum() or 1)
