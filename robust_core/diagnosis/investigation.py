"""Fit, flag and explain.

Some cells look wrong before any fit, and a fit would cover for them: a misspelt category gets its
own coefficient, and a wild value of a weak feature just flattens that feature's slope. Their rows
are held out, and so is a row that a line turns out to bend to, there being no other like it. If a
repair then explains such a row it is flagged; if not, it is let back in.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from robust_core.arrays import Array, Indices, Mask
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.design import Design
from robust_core.diagnosis.encodings import Number
from robust_core.diagnosis.repairs.blame import Blame, blame_cells
from robust_core.diagnosis.repairs.slips import is_placeholder
from robust_core.diagnosis.spelling import blame_spelling, possible_misspellings, respelt

# A value is wild when it is this many times as far from the median as any of the other values.
_WILD_GAP, _PLACEHOLDER_GAP = 20.0, 2.0
_TAME_SHARE = 0.8  # of a column's distinct values, at least
_ROWS_PER_COEFFICIENT = 3  # with fewer to spare, no row is held out on suspicion
_PAST_DOUBT = 0.9999  # as when a repair makes a row of an exact table right to the last digit

# The most cells of flagged rows that are searched for a repair; a curve is far slower to evaluate.
_CELLS_FOR_A_LINE, _CELLS_FOR_A_CURVE = 2_000_000, 10_000


def investigate(
    design: Design, estimator: Any, false_alarm: float
) -> tuple[Assessment, dict[int, Blame]]:
    """The fit's view of the rows, and the blame for flagged ones by their position in the table."""
    wild = _wild_rows(design)
    assessment, blames = _try_holding_out(design, estimator, false_alarm, wild)
    pinned = assessment.pinned & ~wild & ~design.kept & ~_alone_in_a_column(design)
    # A curve bends to every far row by design, so only a line is worth a second fit.
    if assessment.line is not None and pinned.any() and _can_spare(design, pinned):
        suspects = pinned | (wild & assessment.outlier)
        second, reasons = _try_holding_out(design, estimator, false_alarm, suspects)
        accused = np.flatnonzero(pinned & second.outlier)
        if len(accused) and all(_convicted(second, reasons, at) for at in accused.tolist()):
            return second, reasons
    return assessment, blames


def _try_holding_out(
    design: Design, estimator: Any, false_alarm: float, suspects: Mask
) -> tuple[Assessment, dict[int, Blame]]:
    misspellings, wild = possible_misspellings(design), suspects.copy()
    holding = {
        (name, level): np.flatnonzero(design.encodings[name].cells(design.numbers[name]) == level)
        for name, level in misspellings
    }
    while True:  # each round but the last lets something back in
        misspelt = np.zeros(len(wild), dtype=bool)
        for key in misspellings:
            misspelt[holding[key]] = True
        current = respelt(design, misspellings)
        assessment = Assessment.of(current, estimator, wild | misspelt, false_alarm)
        spelling = {
            key: blame_spelling(assessment, *key, rights, holding[key])
            for key, rights in misspellings.items()
        }
        if not all(spelling.values()):
            misspellings = {key: misspellings[key] for key in misspellings if spelling[key]}
            continue
        flagged = assessment.outlier | wild | misspelt
        accused = replace(assessment, outlier=flagged, doubtful=assessment.doubtful & ~flagged)
        blames = blame_cells(accused, _worth_searching(accused, flagged & ~misspelt))
        on_suspicion = np.flatnonzero(wild & ~assessment.outlier & ~misspelt)
        cleared = [at for at in on_suspicion if not _mended(blames.get(design.positions[at]))]
        if not cleared:
            for each in spelling.values():
                blames |= each
            return accused, blames
        wild[cleared] = False


def _convicted(assessment: Assessment, blames: dict[int, Blame], at: int) -> bool:
    """Being unlike the others is no fault: it takes a miss and a repair, or a repair past doubt."""
    blame = blames.get(assessment.design.positions[at])
    if blame is None or not _mended(blame):
        return False
    missed = abs(assessment.studentised[at]) > assessment.limits[1]
    return missed or blame.repairs[0].probability > _PAST_DOUBT


def _mended(blame: Blame | None) -> bool:
    return blame is not None and blame.cause is not None


def _wild_rows(design: Design) -> Mask:
    wild = np.zeros(len(design.positions), dtype=bool)
    for name, encoding in design.encodings.items():
        if isinstance(encoding, Number):
            values = design.numbers[name]
            wild |= _wild_values(encoding.to_scale(values), is_placeholder(values, small_too=False))
    wild &= ~design.kept
    return wild & _can_spare(design, wild)


def _can_spare(design: Design, rows: Mask) -> bool:
    return bool((~rows).sum() >= _ROWS_PER_COEFFICIENT * (design.X.shape[1] + 1))


def _alone_in_a_column(design: Design) -> Mask:
    """Rows such as the only one of a category, without which a coefficient would be unknown."""
    X = design.X.to_numpy()
    differs = np.not_equal(X, np.median(X[:3], axis=0))  # two of any three have the common value
    return differs[:, differs.sum(axis=0) == 1].any(axis=1)


def _wild_values(values: Array, placeholder: Mask) -> Mask:
    distance = np.abs(values - np.median(values))
    steps = np.unique(distance[distance > 0])
    steps = steps[max(int(_TAME_SHARE * len(steps)) - 1, 0) :]

    def beyond_a_gap(ratio: float) -> Mask:
        return distance >= steps[1:][steps[1:] > ratio * steps[:-1]].min(initial=np.inf)

    return beyond_a_gap(_WILD_GAP) | (placeholder & beyond_a_gap(_PLACEHOLDER_GAP))


def _worth_searching(assessment: Assessment, flagged: Mask) -> Indices:
    """The flagged rows, or as many of the worst as can be searched in a few seconds."""
    cells = _CELLS_FOR_A_CURVE if assessment.line is None else _CELLS_FOR_A_LINE
    columns = len(assessment.design.numbers)
    places = np.flatnonzero(flagged)
    worst = np.argsort(-np.abs(assessment.studentised[places]))
    return np.sort(places[worst[: cells // columns]])
