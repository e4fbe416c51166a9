"""Check the features, fit without the grossly wrong rows, and blame a cell in each outlier.

A fit would cover for some cells: a misspelt category gets its own coefficient, and a wild value of
a weak feature just flattens that feature's slope. So the check comes first.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from robust_core.arrays import Indices, Mask
from robust_core.audit.blame import Blame
from robust_core.automatic.candidate import SPARE_ROWS
from robust_core.checking.checker import Checker
from robust_core.checking.patterns.cells import placeholders, unreadable_cells
from robust_core.checking.patterns.pattern import known_cells
from robust_core.checking.patterns.units import other_units
from robust_core.checking.sheet import Sheet
from robust_core.checking.summary import WIDE_NOTE
from robust_core.checking.weighing import Weighing
from robust_core.columns.encodings import holds_numbers
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.blaming import blame_outliers, blame_unread
from robust_core.diagnosis.design import Design
from robust_core.diagnosis.screening import gross_rows, misspellings, suspect_rows
from robust_core.estimators.robust import RobustRegressor
from robust_core.objective.threads import one_thread

_ROWS_PER_COEFFICIENT = 3  # with fewer to spare, no row is held out
_FEW = 0.1  # of the rows: more that are suspect are how the table is
_DISTRUSTED = 20.0  # odds, from which the check has not learnt from a row
_MOST_BYSTANDERS = 10
_MOST_CELLS = 100_000  # of flagged rows that are searched for a repair


class Investigation(NamedTuple):
    """The fit's view of the rows, and the blame for some by their position in the table."""

    assessment: Assessment
    blames: dict[int, Blame]


@one_thread()
def investigate(design: Design, estimator: Any, false_alarm: float) -> Investigation:
    sheet, usable = _sheet(design), design.positions
    patterns = [*placeholders(sheet), *other_units(sheet)]
    known, response = known_cells(sheet, patterns), sheet.names.index(design.response)
    checker = Checker.fit(sheet, known, always=response).settled(passes=1)
    patterns += unreadable_cells(checker)
    first = Weighing.of(checker, patterns, checker.predictors.outlying_rows())
    design = design.respelt(misspellings(design, first))
    if checker.wide:
        design = replace(design, notes=[*design.notes, WIDE_NOTE])
    gross = np.isin(usable, gross_rows(design, first, false_alarm))
    suspect = np.isin(usable, suspect_rows(first, response)) & ~gross
    fit = _fit(design, estimator, gross, suspect, false_alarm)
    gross &= fit.outlier

    # The rows that miss the fit get the blame of a check which has not learnt from them. The fit
    # resists more outliers than the check does.
    missed, second = _worth_searching(fit, gross), first
    if (first.row_odds[np.intersect1d(usable[fit.outlier], sheet.sample)] < _DISTRUSTED).any():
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
    # A diagnosis needs some rows that it can trust.
    gross = gross & bool(np.count_nonzero(~fit.outlier & ~gross) > SPARE_ROWS)
    return replace(fit, outlier=fit.outlier | gross, doubtful=fit.doubtful & ~gross)


def _sheet(design: Design) -> Sheet:
    """Other columns of numbers matter too: a cell may have changed places with one of theirs."""
    frame = design.edits.frame
    unused = (name for name in frame if name not in design.columns and name != design.label)
    bystanders = [name for name in unused if holds_numbers(frame[name])][:_MOST_BYSTANDERS]
    return Sheet.of(design.table, design.edits, list(design.columns), bystanders)


def _worth_searching(assessment: Assessment, gross: Mask) -> Indices:
    """The rows that miss the fit, or as many of the worst as can be searched in a few seconds."""
    design, (low, high), sizes = assessment.design, assessment.limits, assessment.studentised
    places = np.flatnonzero(assessment.outlier & (~gross | (sizes < low) | (sizes > high)))
    worst = np.argsort(-np.abs(sizes[places]))
    return design.positions[np.sort(places[worst[: _MOST_CELLS // len(design.numbers)]])]
