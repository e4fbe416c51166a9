"""From evidence to probabilities.

    odds of a cell = rate × Σ share of a fault × its likelihood ratio
    P(the cell is wrong) = its odds / (1 + the odds of the row's related cells, its own included)

A repair's share of the odds is its share of that probability.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Indices
from robust_core.checking.checker import Checker, Progress
from robust_core.checking.evidence import Leads
from robust_core.checking.patterns.pattern import Pattern
from robust_core.checking.row_faults import Suspects

_LIVE = 0.01  # a row whose odds are lower is not looked at again
# The rates that we expect count as this many rows, and their split as this many wrong cells.
_PRIOR_ROWS, _PRIOR_CELLS = 1_000.0, 10.0
_REPEAT = 0.5
_PRIOR_FAULTS = 3.0
_NAMED = 0.6  # the share of the wrong cells that show, which a named fault is expected to explain
_LEARNING_ROUNDS = 4
_MOST_ODDS = 1e30


@dataclass(frozen=True, eq=False)
class Weighing:
    """The odds against each row, and all that is known of the suspect ones.

    Attributes:
        row_odds: For every row of the table.
        positions: The suspect rows, rising. The next three have a column for each of them.
        odds, probability: For each column of the sheet, and last for the row as a whole.
        pattern: The same for the pattern that each cell is in, by its place in `patterns`, or −1.
        leads: With their probabilities.
    """

    checker: Checker
    patterns: Sequence[Pattern]
    row_odds: Array
    positions: Indices
    odds: Array
    probability: Array
    pattern: Indices
    wrong_alone: Array
    leads: Leads

    @classmethod
    def of(
        cls,
        checker: Checker,
        patterns: Sequence[Pattern],
        rows: Indices,
        progress: Progress = float,
        suspect: Indices | None = None,
    ) -> Self:
        """Of the sample, the `rows` and the patterns' rows. The `suspect` ones are so in any case."""
        sheet = checker.sheet
        wanted = np.zeros(sheet.rows, bool)
        for each in (*(p.rows for p in patterns), *checker.lookalike_rows, suspect):
            wanted[[] if each is None else each] = True
        unknown, wrong_alone = np.zeros((2, *sheet.values.shape), np.float32)
        found, weighed = [], 0
        for block in checker.evidence(np.union1d(rows, np.flatnonzero(wanted)), progress):
            unknown[:, block.positions] = block.unknown.clip(max=_MOST_ODDS)
            wrong_alone[:, block.positions] = block.wrong_alone
            found.append(block.leads)
            weighed += len(block.positions)
        leads = Leads.joined(found)
        first_odds = checker.rates @ unknown
        first_odds += np.bincount(leads.row, checker.rates[leads.column] * leads.weight, sheet.rows)
        live = (wanted | (first_odds > _LIVE) | (wrong_alone.max(axis=0) > 0.1)) & ~sheet.kept & ~sheet.edits.excluded
        cells = _Cells(checker, np.flatnonzero(live), unknown[:, live].astype(float), leads.take(live[leads.row]))
        suspects = Suspects(checker, cells.positions, cells.odds(), wrong_alone[:, live])
        cells.add(Leads.joined(list(suspects.leads())))
        rates = cells.learn(unknown.sum(axis=1, where=~live, dtype=float), weighed)
        row_odds = rates @ unknown * ~sheet.kept + np.bincount(leads.row, rates[leads.column] * leads.weight, sheet.rows) * ~sheet.kept
        cells.credit_named_faults()
        odds, pattern = cells.enforce(patterns)
        row_odds[live] = odds.sum(axis=0)
        rivals = 1 + _competing(checker, patterns) @ odds
        weights = cells.leads.weight / rivals[cells.leads.column, cells.at]
        leads = cells.leads._replace(weight=weights)
        return cls(checker, patterns, row_odds, cells.positions, odds, odds / rivals, pattern, suspects.wrong_alone, leads)


class _Cells:
    """The suspect rows' cells, whose weights become odds: first by the rates, then the patterns."""

    def __init__(self, checker: Checker, positions: Indices, unknown: Array, leads: Leads) -> None:
        self.checker, self.positions, self.unknown = checker, positions, unknown
        self.leads = Leads.joined([])
        self.add(leads)

    def add(self, leads: Leads) -> None:
        self.leads = Leads.joined([self.leads, leads._replace(weight=leads.weight.clip(max=_MOST_ODDS))])
        self.at = np.searchsorted(self.positions, self.leads.row)

    def odds(self) -> Array:
        """At the rates that were expected."""
        return self.checker.rates[:, None] * (self.unknown + self._by_cell(self.leads.weight))

    def learn(self, others: Array, rows: int) -> Array:
        """Turns the weights into odds, and returns each column's rate.

        Faults repeat: where three weights are in pounds, a fourth probably is too. So the rates
        are learnt by expectation-maximisation. `others` is each column's weight in the other rows.
        """
        leads, expected = self.leads, self.checker.rates
        fault = pd.factorize(leads.fault)[0] * len(expected) + leads.column
        same_row = pd.factorize(fault * len(self.positions) + self.at)[0]
        ratio = leads.weight * np.array([each.recurs / each.share for each in leads.fault])
        ordinary = ~self.checker.known[:, self.positions]
        fitted = np.isin(np.arange(len(expected)), list(self.checker.models))
        rates, named = expected, leads.weight * expected[leads.column]
        for _ in range(_LEARNING_ROUNDS):
            odds = rates[:, None] * self.unknown + self._by_cell(named)
            chances = ordinary / (1 + self.checker.related @ odds)
            counts = (odds * chances).sum(axis=1) + rates * others
            total = (counts.sum() + _PRIOR_ROWS * expected.sum()) / (rows + _PRIOR_ROWS)
            split = counts + _PRIOR_CELLS * expected / (expected.sum() or 1)
            rates = np.where(fitted, total * split / (split.sum() or 1), expected)
            probability = named * chances[leads.column, self.at]
            alike = np.bincount(fault, probability)[fault] - np.bincount(same_row, probability)[same_row]
            # Discounting small counts stops two coincidences from vouching for each other.
            named = leads.weight * rates[leads.column] + _REPEAT * ratio * alike**2 / (alike + 1) / rows
        self.unknown, self.leads = rates[:, None] * self.unknown, leads._replace(weight=named)
        return rates

    def credit_named_faults(self) -> None:
        """Moves each row's odds towards the named faults, or away, as the other rows suggest.

        Where most wrong cells are so in no known way, a slip that would mend one is chance.
        """
        named = np.bincount(self.at, self.leads.weight, len(self.positions))
        unknown, credit = self.unknown.sum(axis=0), np.ones(len(named))
        wrong = (named + unknown > 1) & ~self.checker.known[:, self.positions].any(axis=0)
        for _ in range(_LEARNING_ROUNDS):
            explained = wrong * credit * named / (credit * named + unknown + 1e-300)
            share = (explained.sum() - explained + _PRIOR_FAULTS * _NAMED) / (wrong.sum() - wrong + _PRIOR_FAULTS)
            credit = share / (1 - share) * (1 - _NAMED) / _NAMED
        scale = (named + unknown) / (credit * named + unknown + 1e-300)
        self.unknown *= scale
        self.leads = self.leads._replace(weight=self.leads.weight * (credit * scale)[self.at])

    def enforce(self, patterns: Sequence[Pattern]) -> tuple[Array, Indices]:
        """The odds of each cell and last of the row, and the strongest pattern that each is in.

        A broken rule raises the odds of its cells in proportion, and so of their repairs. A known
        fault takes the place of all other explanations.
        """
        odds = np.vstack([self.unknown + self._by_cell(self.leads.weight), np.zeros(len(self.positions))])
        which, scale = np.full(odds.shape, -1), np.ones(odds.shape)
        allowed = np.ones(len(self.at), bool)
        for number in sorted(range(len(patterns)), key=lambda n: (patterns[n].fault is not None, patterns[n].odds)):
            pattern = patterns[number]
            at = np.searchsorted(self.positions, np.intersect1d(pattern.rows, self.positions))
            cells = np.ix_(pattern.columns or [-1], at)
            own = odds[cells] + 1e-9 / np.arange(1, len(cells[0]) + 1)[:, None]
            raised = own * np.maximum(pattern.odds / own.sum(axis=0), 1)
            scale[cells] *= 0 if pattern.fault else raised / own
            odds[cells], which[cells] = raised, number
            if pattern.allows:
                allowed &= (self.leads.column != pattern.columns[0]) | pattern.allows(self.leads.value)
        weight = self.leads.weight * scale[self.leads.column, self.at] * allowed
        self.leads = self.leads._replace(weight=weight)
        return odds, which

    def _by_cell(self, weights: Array) -> Array:
        cell = self.leads.column * len(self.positions) + self.at
        return np.bincount(cell, weights, self.unknown.size).reshape(self.unknown.shape)


def _competing(checker: Checker, patterns: Sequence[Pattern]) -> Array:
    """Cells compete where one predicts the other, or a rule ties them."""
    related = np.pad(checker.related, (0, 1))
    related[-1, -1] = 1
    for pattern in patterns:
        related[np.ix_(pattern.columns, pattern.columns)] = 1
    return related
