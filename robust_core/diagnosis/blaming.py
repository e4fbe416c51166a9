"""The check's findings, as the reasons of a fit's outliers."""

import numpy as np

from robust_core.arrays import Indices
from robust_core.audit.blame import Blame
from robust_core.checking.patterns.cells import UNREADABLE
from robust_core.checking.reasons import CONFIDENT, Finding, Reasons
from robust_core.checking.weighing import Weighing
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.design import Design
from robust_core.wording import off_by


def blame_outliers(
    assessment: Assessment, weighing: Weighing, positions: Indices
) -> dict[int, Blame]:
    """For the usable rows at these `positions` in the table."""
    design, reasons = assessment.design, Reasons(weighing, positions)
    at = np.searchsorted(design.positions, positions)
    residuals = design.numbers[design.response][at] - design.target.from_scale(
        assessment.fitted[at]
    )
    fits = np.abs(assessment.studentised[at]) < np.abs(assessment.limits).min()
    return {
        position: _blame(
            reasons, reasons.findings[position][0], design.response, None if fit else miss
        )
        for position, miss, fit in zip(positions.tolist(), residuals.tolist(), fits, strict=True)
    }


def _blame(reasons: Reasons, first: Finding, response: str, residual: float | None) -> Blame:
    """A column is named only where that is clear, or the row fits and so has no `residual`."""
    names = reasons.sheet.names
    repairs, columns, cause = reasons.contenders(first)
    if cause:
        guide = reasons.narrowed(first) and repairs[0].decisions[0].value is None
        fitting = f": about {reasons.roughly(first, first.expected[1])} would fit" if guide else ""
        return Blame(repairs[0].sentence + fitting, names[columns[0]], repairs, cause)
    clear = first.probability >= CONFIDENT and set(columns) <= {first.column}
    column = names[first.column] if clear or residual is None else None
    if len(repairs) > 1:
        options = "; or ".join(repair.sentence for repair in repairs)
        return Blame(f"Several repairs fit. Either {options}", column, repairs)
    of_fit = residual is not None and column in (None, response)
    off = off_by(response, residual or 0) if of_fit else reasons.held_against(first)
    if repairs:
        return Blame(
            f"{off}, and no repair is certain. Perhaps {repairs[0].sentence}", column, repairs
        )
    if column is None:
        return Blame(f"{off}, and no repair of one cell explains it")
    return Blame(f"{off}, but no usual slip explains it" if of_fit else off, column)


def blame_unread(design: Design, weighing: Weighing) -> dict[int, Blame]:
    """For the rows that are left out because a cell holds words."""
    unread = [each.rows for each in weighing.patterns if each.fault is UNREADABLE]
    positions = np.intersect1d(np.concatenate([[], *unread]), weighing.positions).astype(np.intp)
    reasons, blames = Reasons(weighing, np.setdiff1d(positions, design.positions)), {}
    for position, findings in reasons.findings.items():
        for each in findings:
            if each.pattern and each.pattern.fault is UNREADABLE:
                repairs, _, cause = reasons.contenders(each)
                reason = repairs[0].sentence if repairs else reasons.held_against(each)
                blames[position] = Blame(reason, reasons.sheet.names[each.column], repairs, cause)
    return blames
