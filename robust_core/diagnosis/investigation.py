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
from robust_core.checking.evidence import Leads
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
from robust_core.estimators.robust import RobustRegressor

_ROWS_PER_COEFFICIENT = 3  # with fewer to spare, no row is held out
_SUSPECT, _FEW = 0.2, 0.1  # a feature's chance of being wrong; the most rows that are so
_MOST_BYSTANDERS = 10
_MOST_CELLS = 100_000  # of flagged rows that are searched for a repair
# In a clean table the odds of all cells sum to rows × RATE on average, so by Markov's inequality
# they pass that over `false_alarm` less often than that. Simulation shows the bound this loose:
_SLACK = 10.0
_GROSS_ODDS = 20.0  # at least
_PAST_DOUBT = 0.99
_FAR = 4.0  # times the width of the expected range


class Investigation(NamedTuple):
    """The fit's view of the rows, and the blame for some by their position in the table."""

    assessment: Assessment
    blames: dict[int, Blame]


def investigate(design: Design, estimator: Any, false_alarm: float) -> Investigation:
    sheet, usable = _sheet(design), design.positions
    patterns = [*placeholders(sheet), *other_units(sheet)]
    known, response = known_cells(sheet, patterns), sheet.names.index(design.response)
    checker = Checker.fit(sheet, known, always=response).settled(passes=1)
    patterns += unreadable_cells(checker)
    first = Weighing.of(checker, patterns, checker.predictors.outlying_rows())
    design = design.respelt(_misspellings(design, first))
    if checker.wide:
        design = replace(design, notes=[*design.notes, WIDE_NOTE])
    gross = np.isin(usable, _gross_rows(design, first, false_alarm))
    suspect = np.isin(usable, _suspect_rows(first, response)) & ~gross
    fit = _fit(design, estimator, gross, suspect, false_alarm)

    # The rows that miss the fit get the blame of a check which has not learnt from them. The fit
    # resists more outliers than the check does.
    missed, second = _worth_searching(fit, gross), first
    if (first.row_odds[np.intersect1d(usable[fit.outlier], sheet.sample)] < _GROSS_ODDS).any():
        checker = checker.distrusting(usable[fit.outlier])
    if checker is not first.checker or not np.isin(missed, first.positions).all():
        second = Weighing.of(checker, patterns, missed, suspect=True)
    blames = blame_outliers(fit, second, missed) | blame_unread(design, first)
    return Investigation(
        fit, blames | blame_outliers(fit, first, np.setdiff1d(usable[gross], missed))
    )


def _fit(
    design: Design, estimator: Any, gross: Mask, suspect: Mask, false_alarm: float
) -> Assessment:
    """The `suspect` rows have no say in the choice of terms, but then count like any other."""
    needed = _ROWS_PER_COEFFICIENT * (sum(map(len, design.terms.values())) + 1)
    few = suspect.mean() < _FEW and isinstance(estimator, RobustRegressor)
    suspect = suspect & (few and np.count_nonzero(~gross & ~suspect) >= needed)
    fit = Assessment.of(
        design, estimator, (gross & ((~gross).sum() >= needed)) | suspect, false_alarm
    )
    fit = fit.readmitting(suspect) if suspect.any() else fit
    return replace(fit, outlier=fit.outlier | gross, doubtful=fit.doubtful & ~gross)


def _suspect_rows(weighing: Weighing, response: int) -> Indices:
    chances = np.maximum(weighing.probability[:-1], weighing.wrong_alone)
    return weighing.positions[np.delete(chances, response, axis=0).max(axis=0) > _SUSPECT]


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
        miss = abs(sheet.values[column, position] - middle)
        return probability > 0.5 and miss > spread and (miss > _FAR * (high - low) or odds > least)

    def is_past_doubt(found: list[Finding]) -> bool:
        """As when a repair makes a row of an exact table right to the last digit."""
        if weighing.row_odds[found[0].position] < least:
            return False
        sure = (r for r in reasons.contenders(found[0]).repairs if r.probability > _PAST_DOUBT)
        return any(made.column in design.features for each in sure for made in each.decisions)

    gross = [
        position
        for position, found in reasons.findings.items()
        if any(map(is_gross, found)) or is_past_doubt(found)
    ]
    return gross + _misspelt_leads(weighing).row.tolist()


def _misspelt_leads(weighing: Weighing) -> Leads:
    """For each row that is probably misspelt, the likeliest spelling last."""
    leads = weighing.leads
    leads = leads.take(np.array([fault is MISSPELT for fault in leads.fault], bool))
    leads = leads.take(np.argsort(leads.weight))
    return leads.take(np.bincount(leads.row, leads.weight)[leads.row] > 0.5)


def _misspellings(design: Design, weighing: Weighing) -> dict[tuple[str, str], str]:
    sheet, leads = weighing.checker.sheet, _misspelt_leads(weighing)
    return {
        (sheet.names[column], sheet.cell(column, sheet.values[column, row])): sheet.cell(
            column, right
        )
        for row, column, right in zip(leads.row, leads.column, leads.value, strict=True)
        if sheet.names[column] != design.response
    }


def _worth_searching(assessment: Assessment, gross: Mask) -> Indices:
    """The rows that miss the fit, or as many of the worst as can be searched in a few seconds."""
    design, (low, high), sizes = assessment.design, assessment.limits, assessment.studentised
    places = np.flatnonzero(assessment.outlier & (~gross | (sizes < low) | (sizes > high)))
    worst = np.argsort(-np.abs(sizes[places]))
    return design.positions[np.sort(places[worst[: _MOST_CELLS // len(design.numbers)]])]
