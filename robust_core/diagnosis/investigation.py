"""Fit, flag and explain.

Some cells look wrong before any fit, and a fit would cover for them: a misspelt category gets its
own coefficient, and a wild value of a weak feature just flattens that feature's slope. Their rows
are held out, and so is a row that a line turns out to bend to, there being no other like it. If a
repair then explains such a row it is flagged; if not, it is let back in.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from robust_core.arrays import Indices, Mask
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.design import Design
from robust_core.diagnosis.repairs.blame import Blame, blame_cells
from robust_core.diagnosis.repairs.suspects import FITS_WITHIN
from robust_core.diagnosis.screening import Contradiction, Screening, screen
from robust_core.diagnosis.spelling import blame_spelling, possible_misspellings, respelt
from robust_core.wording import about, listed, shown

_ROWS_PER_COEFFICIENT = 3  # with fewer to spare, no row is held out on suspicion
_FEW = 0.1  # of the rows: more that are far out are how the table is
_PAST_DOUBT = 0.9999  # as when a repair makes a row of an exact table right to the last digit

# The most cells of flagged rows that are searched for a repair; a curve is far slower to evaluate.
_CELLS_FOR_A_LINE, _CELLS_FOR_A_CURVE = 2_000_000, 10_000


def investigate(
    design: Design, estimator: Any, false_alarm: float
) -> tuple[Assessment, dict[int, Blame]]:
    """The fit's view of the rows, and the blame for flagged ones by their position in the table."""
    found = screen(design)
    wild = found.wild & _can_spare(design, found.wild)
    assessment, blames = _try_holding_out(design, estimator, false_alarm, found._replace(wild=wild))
    pinned = assessment.pinned & ~wild & ~design.kept
    if pinned.any():
        pinned &= ~_alone_in_a_column(design)
    # A curve bends to every far row by design, so only a line is worth a second fit.
    if assessment.straight and pinned.any() and _can_spare(design, pinned):
        suspects = found._replace(wild=pinned | (wild & assessment.outlier))
        second, reasons = _try_holding_out(design, estimator, false_alarm, suspects)
        accused = np.flatnonzero(pinned & second.outlier)
        if len(accused) and all(_convicted(second, reasons, at) for at in accused.tolist()):
            return second, reasons
    return assessment, blames


def _try_holding_out(
    design: Design, estimator: Any, false_alarm: float, suspects: Screening
) -> tuple[Assessment, dict[int, Blame]]:
    misspellings, far = possible_misspellings(design), suspects.far.copy()
    far[list(suspects.contradictions)] = True
    wild = suspects.wild | (far & _can_spare(design, suspects.wild | far) & (far.mean() < _FEW))
    holding = {
        (name, level): np.flatnonzero(design.encodings[name].cells(design.numbers[name]) == level)
        for name, level in misspellings
    }
    assessment = None
    while True:  # each round but the last lets something back in
        misspelt = np.zeros(len(wild), dtype=bool)
        for key in misspellings:
            misspelt[holding[key]] = True
        if assessment is None:
            current = respelt(design, misspellings)
            assessment = Assessment.of(current, estimator, wild | misspelt, false_alarm)
        spelling = {
            key: blame_spelling(assessment, *key, rights, holding[key])
            for key, rights in misspellings.items()
        }
        if not all(spelling.values()):
            misspellings = {key: misspellings[key] for key in misspellings if spelling[key]}
            assessment = None
            continue
        flagged = assessment.outlier | wild | misspelt
        accused = replace(assessment, outlier=flagged, doubtful=assessment.doubtful & ~flagged)
        blames = blame_cells(accused, _worth_searching(accused, flagged & ~misspelt))
        held = {at: cell for at, cell in suspects.contradictions.items() if wild[at]}
        contradicted = _contradicted(assessment, held)
        on_suspicion = np.flatnonzero(wild & ~(suspects.wild & assessment.outlier) & ~misspelt)
        unmended = [
            at for at in on_suspicion.tolist() if not _mended(blames.get(design.positions[at]))
        ]
        blames |= {design.positions[at]: contradicted[at] for at in unmended if at in contradicted}
        cleared = [at for at in unmended if at not in contradicted]
        if not cleared:
            for each in spelling.values():
                blames |= each
            return accused, blames
        wild[cleared] = False
        readmitted = np.isin(np.arange(len(wild)), cleared)
        assessment = assessment.readmitting(readmitted) if assessment.automatic else None


def _convicted(assessment: Assessment, blames: dict[int, Blame], at: int) -> bool:
    """Being unlike the others is no fault: it takes a miss and a repair, or a repair past doubt."""
    blame = blames.get(assessment.design.positions[at])
    if blame is None or not _mended(blame):
        return False
    missed = abs(assessment.studentised[at]) > assessment.limits[1]
    return missed or blame.repairs[0].probability > _PAST_DOUBT


def _mended(blame: Blame | None) -> bool:
    return blame is not None and blame.cause is not None


def _contradicted(assessment: Assessment, cells: dict[int, Contradiction]) -> dict[int, Blame]:
    """Blame for those of the cells, by usable row, that the response does not vouch for."""
    design, places = assessment.design, list(cells)
    if not cells:
        return {}
    numbers = {name: design.numbers[name][places] for name in design.features}
    for at, (column, expected, _) in enumerate(cells.values()):
        numbers[column][at] = expected
    noise = assessment.noise_at(assessment.fitted[places])
    instead = np.abs(design.y.to_numpy()[places] - assessment.predict(numbers))
    vouched = instead > np.abs(assessment.residuals[places]) + FITS_WITHIN * noise
    return {
        place: Blame(
            f"{column} is {shown(design.numbers[column][place])}; "
            f"given {listed(others)}, expect about {about(expected)}",
            column,
        )
        for (place, (column, expected, others)), sound in zip(cells.items(), vouched, strict=True)
        if not sound
    }


def _can_spare(design: Design, rows: Mask) -> bool:
    return bool((~rows).sum() >= _ROWS_PER_COEFFICIENT * (sum(map(len, design.terms.values())) + 1))


def _alone_in_a_column(design: Design) -> Mask:
    """Rows such as the only one of a category, without which a coefficient would be unknown."""
    X = design.X.to_numpy()
    differs = np.not_equal(X, np.median(X[:3], axis=0))  # two of any three have the common value
    return differs[:, differs.sum(axis=0) == 1].any(axis=1)


def _worth_searching(assessment: Assessment, flagged: Mask) -> Indices:
    """The flagged rows, or as many of the worst as can be searched in a few seconds."""
    cells = _CELLS_FOR_A_LINE if assessment.straight else _CELLS_FOR_A_CURVE
    columns = len(assessment.design.numbers)
    places = np.flatnonzero(flagged)
    worst = np.argsort(-np.abs(assessment.studentised[places]))
    return np.sort(places[worst[: cells // columns]])
