"""The odds against the suspect rows' cells, and how the table's own faults change them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Indices
from robust_core.checking.checker import Checker
from robust_core.checking.evidence import Leads
from robust_core.checking.patterns.pattern import Pattern

# What we expect counts as this much: the rate in rows, and its split among columns in wrong cells.
_PRIOR_ROWS, _PRIOR_CELLS = 200.0, 50.0
_NAMED, _PRIOR_FAULTS = 0.5, 3.0  # the share of wrong rows that a named fault explains; in rows
_REPEAT, _FEW = 1.5, 3.0  # the weight of other rows' faults, and a count that may be chance
_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Odds:
    """For the rows at `positions`: of an `unknown` fault in each cell, and of each of the `leads`.

    They are at these `rates` of wrong cells in each column.
    """

    checker: Checker
    positions: Indices
    rates: Array
    unknown: Array
    leads: Leads

    @classmethod
    def of(cls, checker: Checker, positions: Indices, unknown: Array, leads: Leads) -> Self:
        """From weights, at the rates that are expected."""
        odds = checker.rates[:, None] * unknown
        return cls(checker, positions, checker.rates, odds, Leads.joined([])).including(leads)

    def including(self, leads: Leads) -> Self:
        """With more leads, whose weights are not yet odds."""
        odds = leads._replace(weight=self.rates[leads.column] * leads.weight)
        return replace(self, leads=Leads.joined([self.leads, odds]))

    @cached_property
    def at(self) -> Indices:
        """Each lead's row among the `positions`."""
        return np.searchsorted(self.positions, self.leads.row)

    @property
    def total(self) -> Array:
        return self.unknown + self._by_cell(self.leads.weight)

    def learnt(self, elsewhere: Array, rows: int) -> Self:
        """At the table's own rates, by expectation-maximisation.

        Some faults recur: where three weights are in pounds, a fourth probably is too.
        `elsewhere` is each column's weight in the rest of the `rows`.
        """
        leads, expected = self.leads, self.rates + 1e-12
        fault = pd.factorize(leads.fault)[0] * len(expected) + leads.column
        same_row = pd.factorize(fault * len(self.positions) + self.at)[0]
        recurs = np.array([each.recurs / each.share for each in leads.fault])
        ordinary = ~self.checker.known[:, self.positions]
        fitted = np.isin(np.arange(len(expected)), list(self.checker.models))
        factors, named = np.ones(len(expected)), leads.weight
        for _ in range(_ROUNDS):
            odds = factors[:, None] * self.unknown + self._by_cell(named)
            chances = ordinary / (1 + self.checker.related @ odds)
            counts = (odds * chances).sum(axis=1) + factors * expected * elsewhere
            rate = (counts.sum() + _PRIOR_ROWS * expected.sum()) / (rows + _PRIOR_ROWS)
            split = counts + _PRIOR_CELLS * expected / expected.sum()
            factors = np.where(fitted, rate * split / split.sum() / expected, 1)
            found = named * chances[leads.column, self.at]
            alike = np.bincount(fault, found)[fault] - np.bincount(same_row, found)[same_row]
            # Coincidences must not vouch for each other: so small counts are discounted, and so
            # are all in a column whose wrong cells mostly have no named fault.
            habit = alike**3 / (alike**2 + _FEW**2) / (counts[leads.column] + 1)
            habit *= (np.bincount(leads.column, found, len(counts)) / (counts + 1e-9))[leads.column]
            named = leads.weight * factors[leads.column] * (1 + _REPEAT * recurs * habit)
        unknown, leads = factors[:, None] * self.unknown, leads._replace(weight=named)
        return replace(self, rates=factors * self.rates, unknown=unknown, leads=leads)

    def credited(self) -> Self:
        """With each row's odds moved towards the named faults, or away, as the other rows suggest.

        Where most wrong cells are so in no known way, a slip that would mend one is chance.
        """
        named = np.bincount(self.at, self.leads.weight, len(self.positions))
        unknown, credit = self.unknown.sum(axis=0) + 1e-300, np.ones(len(named))
        wrong = (named + unknown > 1) & ~self.checker.known[:, self.positions].any(axis=0)
        for _ in range(_ROUNDS):
            explained = wrong * credit * named / (credit * named + unknown)
            others = explained.sum() - explained + _PRIOR_FAULTS * _NAMED
            share = others / (wrong.sum() - wrong + _PRIOR_FAULTS)
            credit = share / (1 - share) * (1 - _NAMED) / _NAMED
        scale = (named + unknown) / (credit * named + unknown)
        leads = self.leads._replace(weight=self.leads.weight * (credit * scale)[self.at])
        return replace(self, unknown=scale * self.unknown, leads=leads)

    def enforcing(self, patterns: Sequence[Pattern]) -> tuple[Array, Indices, Leads]:
        """The odds of each cell and last of the row, the strongest pattern of each, and the leads.

        A broken rule raises the odds of its cells in proportion, and so of their repairs. A known
        fault takes the place of all other explanations.
        """
        odds, leads = np.vstack([self.total, np.zeros(len(self.positions))]), self.leads
        which, scale = np.full(odds.shape, -1), np.ones(odds.shape)
        allowed = np.ones(len(self.at), bool)
        strengths = [(pattern.fault is not None, pattern.odds) for pattern in patterns]
        for number in sorted(range(len(patterns)), key=strengths.__getitem__):
            pattern = patterns[number]
            at = np.searchsorted(self.positions, np.intersect1d(pattern.rows, self.positions))
            cells = np.ix_(np.array(pattern.columns or [-1]), at)
            own = odds[cells] + 1e-9 / np.arange(1, len(cells[0]) + 1)[:, None] ** 2
            raised = own * np.maximum(pattern.odds / own.sum(axis=0), 1)
            scale[cells] *= 0 if pattern.fault else raised / own
            odds[cells], which[cells] = raised, number
            if pattern.allows:
                allowed &= (leads.column != pattern.columns[0]) | pattern.allows(leads.value)
        weight = leads.weight * scale[leads.column, self.at] * allowed
        return odds, which, leads._replace(weight=weight)

    def _by_cell(self, weights: Array) -> np.ndarray:
        cell = self.leads.column * len(self.positions) + self.at
        return np.bincount(cell, weights, self.unknown.size).reshape(self.unknown.shape)
