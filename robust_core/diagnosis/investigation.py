"""Check the features, fit without the rows that are grossly wrong, and blame a cell in each outlier.

A fit would cover for some cells: a misspelt category gets its own coefficient, and a wild value of
a weak feature just flattens that feature's slope. So the check comes first.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from robust_core.arrays import Indices, Mask
from robust_core.audit.blame import Blame
from robust_core.checking.checker import RATE, Checker
from robust_core.checking.patterns.cells import placeholders, unreadable_cells
from robust_core.checking.patterns.pattern import known_cells
from robust_core.checking.patterns.units import other_units
from robust_core.checking.reasons import Finding, Reasons
from robust_core.checking.row_faults import MISSPELT
from robust_core.checking.sheet import Sheet
from robust_core.checking.summary import WIDE_NOTE
from robust_core.checking.weighing import Weighing
from robust_core.columns.encodings import Category, holds_numbers
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.blaming import blame_outliers, blame_unread
from robust_core.diagnosis.design import Design

_ROWS_PER_COEFFICIENT = 3  # with fewer to spare, no row is held out
_MOST_BYSTANDERS = 10
_MOST_CELLS = 100_000  # of flagged rows that are searched for a repair
# In a clean table the odds of all cells sum to rows × RATE on average, so by Markov's inequality
# they pass that over `false_alarm` less often than that. Simulation shows the bound this loose:
_SLACK = 10.0
_GROSS_ODDS = 20.0  # at least
_FAR = 4.0  # times the width of the expected range


class Investigation(NamedTuple):
    """The fit's view of the rows, and the blame for some by their position in the table."""

    assessment: Assessment
    blames: dict[int, Blame]


def investigate(design: Design, estimator: Any, false_alarm: float) -> Investigation:
    sheet, usable = _sheet(design), design.positions
    patterns = [*placeholders(sheet), *other_units(sheet)]
    known, response = known_cells(sheet, patterns), sheet.names.index(design.response)
    checker = Checker.fit(sheet, known, always=response)
    patterns += unreadable_cells(checker)
    first = Weighing.of(checker, patterns, checker.predictors.outlying_rows())
    gross = np.isin(usable, _gross_rows(design, first, false_alarm))
    spare = (~gross).sum() >= _ROWS_PER_COEFFICIENT * (sum(map(len, design.terms.values())) + 1)
    design = design.respelt(_misspellings(design, first))
    if checker.wide:
        design = replace(design, notes=[*design.notes, WIDE_NOTE])
    fit = Assessment.of(design, estimator, gross & spare, false_alarm)
    fit = replace(fit, outlier=fit.outlier | gross, doubtful=fit.doubtful & ~gross)

    flagged = usable[fit.outlier]
    if (first.row_odds[np.intersect1d(flagged, sheet.sample)] < _GROSS_ODDS).any():
        # The fit resists more outliers than the check does, which now learns without them.
        checker = Checker.fit(sheet, known, always=response, distrusted=flagged)
    searched = _worth_searching(fit, gross)
    if checker is not first.checker or not np.isin(searched, first.positions).all():
        first = Weighing.of(checker, patterns, searched, suspect=searched)
    return Investigation(fit, blame_outliers(fit, first, searched) | blame_unread(design, first))


def _sheet(design: Design) -> Sheet:
    """Other columns of numbers matter too: a cell may have changed places with one of theirs."""
    frame = design.edits.frame
    unused = (name for name in frame if name not in design.columns and name != design.label)
    bystanders = [name for name in unused if holds_numbers(frame[name])][:_MOST_BYSTANDERS]
    return Sheet.of(design.table, design.edits, list(design.columns), bystanders)


def _gross_rows(design: Design, weighing: Weighing, false_alarm: float) -> list[int]:
    """Those with a feature that is misspelt, or wrong beyond what `false_alarm` leaves to chance."""
    sheet = weighing.checker.sheet
    least = max(sheet.rows * RATE / false_alarm / _SLACK, _GROSS_ODDS * 0.05 / false_alarm)
    reasons = Reasons(weighing, weighing.positions[weighing.row_odds[weighing.positions] > 1])

    def is_gross(finding: Finding) -> bool:
        position, column, probability, (low, middle, high), _, pattern = finding
        name = sheet.names[column]
        if name == design.response or isinstance(design.encodings[name], Category):
            return False
        odds = weighing.odds[column, np.searchsorted(weighing.positions, position)]
        if pattern or column not in weighing.checker.models:
            return odds >= _GROSS_ODDS
        spread = weighing.checker.models[column].marginal.axes[0].spread
        far = abs(sheet.values[column, position] - middle) > max(_FAR * (high - low), spread)
        return probability > 0.5 and (far or odds > least)

    gross = [position for position, found in reasons.findings.items() if any(map(is_gross, found))]
    return gross + _misspelt_leads(weighing).row.tolist()


def _misspelt_leads(weighing: Weighing) -> Any:
    """For each row that is probably misspelt, the likeliest spelling last."""
    leads = weighing.leads
    leads = leads.take(np.array([fault is MISSPELT for fault in leads.fault], bool))
    leads = leads.take(np.argsort(leads.weight))
    return leads.take(np.bincount(leads.row, leads.weight)[leads.row] > 0.5)


def _misspellings(design: Design, weighing: Weighing) -> dict[tuple[str, str], str]:
    sheet, leads = weighing.checker.sheet, _misspelt_leads(weighing)
    return {
        (sheet.names[column], sheet.cell(column, sheet.values[column, row])): sheet.cell(column, right)
        for row, column, right in zip(leads.row, leads.column, leads.value, strict=True)
        if sheet.names[column] != design.response
    }


def _worth_searching(assessment: Assessment, gross: Mask) -> Indices:
    """The flagged rows, or as many of the worst as can be searched in a few seconds."""
    design, places = assessment.design, np.flatnonzero(assessment.outlier)
    worst = np.lexsort([-np.abs(assessment.studentised[places]), ~gross[places]])
    return design.positions[np.sort(places[worst[: _MOST_CELLS // len(design.numbers)]])]
