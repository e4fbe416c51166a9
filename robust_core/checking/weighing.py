"""From evidence to probabilities.

    odds of a cell = rate × Σ share of a fault × its likelihood ratio
    P(the cell is wrong) = its odds / (1 + the odds of the row's related cells, its own included)

A repair's share of the odds is its share of that probability.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from robust_core.arrays import Array, Indices
from robust_core.checking.checker import Checker, Progress
from robust_core.checking.coincidences import Coincidences
from robust_core.checking.evidence import Leads
from robust_core.checking.odds import Odds
from robust_core.checking.patterns.pattern import Pattern
from robust_core.checking.row_faults import Suspects

# A row is not looked at again if its odds are lower, and its cells less suspect by themselves.
_LIVE, _LIVE_ALONE = 0.01, 0.1


@dataclass(frozen=True, eq=False)
class Weighing:
    """The odds against each row, and all that is known of the suspect ones.

    Attributes:
        row_odds: For every row of the table.
        positions: The suspect rows, rising. The arrays below have a column for each of them.
        odds, probability: For each column of the sheet, and last for the row as a whole.
        pattern: The same for the pattern that each cell is in, by its place in `patterns`, or −1.
        wrong_alone: The chance that each cell is wrong, from its own column alone.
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
        suspect: bool = False,
    ) -> Self:
        """Of the sample, the patterns' rows and these `rows`, which may be `suspect` anyway."""
        sheet, coincidences = checker.sheet, Coincidences.of(checker.sheet)
        live, weighed = np.zeros((2, sheet.rows), bool)
        for each in (*(pattern.rows for pattern in patterns), *coincidences.rows(sheet)):
            live[each] = True
        weighed[rows], weighed[sheet.sample] = True, True
        live[rows] |= suspect
        weighed |= live
        unknown, alone, leads = checker.evidence(np.flatnonzero(weighed), progress)
        unknown[:, sheet.kept] = 0
        leads = leads.take(~sheet.kept[leads.row])

        def row_odds(rates: Array) -> Array:
            named = np.bincount(leads.row, rates[leads.column] * leads.weight, sheet.rows)
            return rates.astype(unknown.dtype) @ unknown + named

        live |= (row_odds(checker.rates) > _LIVE) | (alone.max(axis=0) > _LIVE_ALONE)
        live &= ~sheet.kept & ~sheet.edits.excluded
        positions, alone = np.flatnonzero(live), alone[:, live]
        cells = Odds.of(checker, positions, unknown[:, live], leads.take(live[leads.row]))
        suspects = Suspects(checker, coincidences, positions, cells.total, alone)
        cells = cells.including(Leads.joined(list(suspects.leads()))).credited()
        cells = cells.learnt(unknown.sum(axis=1, where=~live, dtype=float), int(weighed.sum()))
        odds, pattern, found = cells.enforcing(patterns)
        totals = row_odds(cells.rates)
        totals[live] = odds.sum(axis=0)
        # A cell that a pattern convicts by itself needs no rival, and excuses no other cell more.
        convicted = np.array([len(each.columns) == 1 for each in patterns] + [False])[pattern]
        rivals = np.where(convicted, np.pad(cells.total, ((0, 1), (0, 0))), odds)
        rivals = 1 + np.where(convicted, odds, _competing(checker, patterns) @ rivals)
        found = found._replace(weight=found.weight / rivals[found.column, cells.at])
        return cls(checker, patterns, totals, positions, odds, odds / rivals, pattern, alone, found)


def _competing(checker: Checker, patterns: Sequence[Pattern]) -> Array:
    """Cells compete where one predicts the other, or a rule ties them."""
    related = np.pad(checker.related, (0, 1))
    related[-1, -1] = 1
    for pattern in patterns:
        related[np.ix_(pattern.columns, pattern.columns)] = 1
    return related
