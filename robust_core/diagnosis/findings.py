"""What the flagged rows have in common. Rows that stand apart together are a group, not errors."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Indices, Mask, robust_spread
from robust_core.audit.blame import Blame, shared_faults
from robust_core.automatic.sample import evenly_along
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.regions import crowded_regions
from robust_core.estimators.robust import RobustRegressor
from robust_core.wording import about

_UNSEARCHED = Blame("")
_SMALLEST_GROUP = 4
_ROWS_PER_COEFFICIENT = 3  # fewer rows than this can lie on a line by chance
_SAMPLE_ROWS = 2_000
_MOST = 0.7  # the share of the unexplained rows that a second line must hold
_AS_TIGHT = 2.0  # its noise is at most this many times that of the first
_ON_LINE = 4.5  # SDs
_CLUMP = 0.25  # rows that span less of every feature's spread than this make a clump, not a line


class Patterns(NamedTuple):
    """The findings as `sentences`, each usable row's `group` or 0, and its members' `blames`."""

    sentences: list[str]
    group: Indices
    blames: dict[int, Blame]


class _Group(NamedTuple):
    members: Mask
    shared: str  # completes "a group of 12 rows"
    sentence: str


def find_patterns(assessment: Assessment, blames: dict[int, Blame]) -> Patterns:
    design, flagged = assessment.design, assessment.outlier
    columns, causes = np.full((2, len(flagged)), None)
    blamed = [blames.get(position, _UNSEARCHED) for position in design.positions[flagged].tolist()]
    columns[flagged], causes[flagged] = [b.column for b in blamed], [b.cause for b in blamed]
    repaired = causes.astype(bool)
    crowds = crowded_regions(design, flagged, columns)
    low, high = assessment.limits
    # The others are flagged for a feature alone.
    flagged = flagged & ((assessment.studentised < low) | (assessment.studentised > high))
    lines = list(_second_line(assessment, flagged & ~repaired))
    places = [
        _Group(flagged & inside, f"where {where}", "")
        for where, inside, _ in crowds
        if flagged[inside].mean() > 0.5
    ]
    group = np.zeros(len(flagged), np.intp)
    members: dict[int, Blame] = {}
    for rows, shared, _ in lines + places:
        rows = rows & flagged & (group == 0)
        # Where most of them have a repair, that is their story. Otherwise any repair is chance.
        if rows.sum() >= _SMALLEST_GROUP and repaired[rows].mean() <= 0.5:
            group[rows], causes[rows] = group.max() + 1, None
            blame = Blame(f"One of a group of {rows.sum():,} rows {shared}")
            members |= dict.fromkeys(design.positions[rows].tolist(), blame)
    sentences = [crowd.sentence for crowd in crowds] + [line.sentence for line in lines]
    sentences += shared_faults(causes[assessment.outlier])
    return Patterns(sentences, group, members)


def _second_line(assessment: Assessment, rows: Mask) -> Iterator[_Group]:
    """Whether these rows follow a rule of their own: the fit shifted, or another line."""
    design, places = assessment.design, np.flatnonzero(rows)
    if len(places) < _SMALLEST_GROUP or not assessment.design.X.size:
        return
    all_flagged = len(places) == assessment.outlier.sum()
    most = "Most flagged rows" if all_flagged else "Most flagged rows that have no repair"
    places = places[evenly_along(assessment.fitted[places], _SAMPLE_ROWS)]
    noise = float(np.median(assessment.noise_at(assessment.fitted[places])))
    shift = float(np.median(assessment.residuals[places]))
    off = np.abs(assessment.residuals - shift) / noise
    # The rows just past the limit are the end of a tail, however alike they are.
    apart = np.median(np.abs(assessment.studentised[places])) > np.abs(assessment.limits).min() + 1
    if apart and np.mean(off[places] < _AS_TIGHT) >= _MOST:
        amount = f"{about(np.exp(abs(shift)))} times" if design.target.log else about(abs(shift))
        way = f"{design.response} is about {amount} {'above' if shift > 0 else 'below'} the fit"
        sentence = f"{most} are off by the same amount, on a second line of their own: {way}."
        yield _Group(assessment.outlier & (off < _ON_LINE), f"whose {way}", sentence)
    elif (members := _on_a_line(assessment, places, noise)) is not None:
        sentence = f"{most} lie on a second line of their own: two populations may be mixed."
        yield _Group(members & rows, "that lie on a second line", sentence)


def _on_a_line(assessment: Assessment, places: Indices, noise: float) -> Mask | None:
    X, y = assessment.design.X.to_numpy(), assessment.design.y.to_numpy()
    trusted = np.flatnonzero(~assessment.outlier)
    trusted = trusted[evenly_along(assessment.fitted[trusted], _SAMPLE_ROWS)]
    varied = robust_spread(X[places]) > _CLUMP * robust_spread(X[trusted])
    if not varied.any() or len(places) <= _ROWS_PER_COEFFICIENT * (varied.sum() + 1):
        return None
    line = RobustRegressor().fit(X[places][:, varied], y[places])
    # Rows recorded in a smaller unit have a steeper line, and their noise grows with it.
    rise = robust_spread(line.predict(X[trusted][:, varied]))
    steeper = np.maximum(rise / np.hypot(robust_spread(assessment.fitted[trusted]), noise), 1)
    if line.scale_ >= _AS_TIGHT * noise * steeper or np.mean(line.eta_ > 0) < _MOST:
        return None
    return np.abs(y - line.predict(X[:, varied])) <= _ON_LINE * line.scale_
