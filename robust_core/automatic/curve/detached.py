"""Rows that a wide gap separates from the rest. A curve could pass through them, right or wrong."""

from dataclasses import replace

import numpy as np
from scipy.special import bdtrc

from robust_core.arrays import Array, Mask
from robust_core.automatic.curve.candidate import Candidate
from robust_core.automatic.curve.growth import continues_growth
from robust_core.automatic.curve.points import Points
from robust_core.automatic.curve.search import reconsidered, search

# A gap is wide when the rows beyond it lie this many times farther from the centre than the rows
# inside, and than this many robust SDs. Before a tight clump a narrower one will do.
GAP, NEAR = 1.6, 2.0
CLUMP_GAP, CLUMP_NEAR = 1.25, 1.0
CLUMPED = 0.3  # votes per row
GROUP_SHARE = 0.12  # of the votes: enough to be a part of the table in its own right
CORROBORATED = 0.5  # a row with less leverage is predicted by the others to within the noise
ABSURD = 50.0  # a row so many times farther out than the rest holds a placeholder or a wrong unit
MARGIN = 0.8  # discredited rows stand for others, outside the sample, that lie a little nearer
LENIENCE = 2.0  # log odds that the curve, extrapolating, is what is wrong and not the row
AGREEING, USUALLY_OFF = 2.5, 0.01  # SDs, and the share of good rows that lie beyond them
MIN_DISSENT = 5  # rows; fewer may be the clean tail of a steep curve
COINCIDENCE = 1e-4


def search_outwards(points: Points) -> Candidate:
    """Search the rows inside the widest gap, unless those beyond it are a sound group too."""
    edge = _edge(points)
    if not (detached := points.distance > edge).any():
        return search(points)
    if np.average(detached, weights=points.votes) >= GROUP_SHARE:
        whole = search(points)
        corroborated = np.median(whole.judgement.leverage[detached]) < CORROBORATED
        if corroborated and not _discredited(whole, detached):
            return whole
    return _across_gap(search_outwards(points[~detached]), points, edge)


def _across_gap(inner: Candidate, points: Points, edge: float) -> Candidate:
    """Let in the rows beyond `edge` that have earned it, or bar them all."""
    detached, smoothness = points.distance > edge, inner.smoothness
    trusted = np.zeros(len(points), bool)
    trusted[~detached] = inner.trusted
    apart = Candidate.of(points, smoothness, trusted)
    together = Candidate.of(points, smoothness, trusted | detached)

    horizon = min(inner.points.horizon, ABSURD * edge)
    suspects = detached & ~continues_growth(apart, points, trusted)
    if _discredited(apart, suspects) or _discredited(together, suspects):
        horizon = min(horizon, max(edge, MARGIN * points.distance[suspects].min()))
    points = replace(points, horizon=horizon)
    believed = detached & ~points.barred
    trusted |= believed & (apart.surprise <= AGREEING)
    return reconsidered(Candidate.judged(points, smoothness, trusted), believed, LENIENCE)


def _edge(points: Points) -> float:
    """The distance from the centre at which the widest gap begins; infinite if none is wide."""
    outer_half = np.argsort(points.distance)[len(points) // 2 :]

    def sum_beyond(values: Array) -> Array:
        return np.cumsum(values[outer_half][:0:-1])[::-1]

    clump = sum_beyond(points.votes) < CLUMPED * sum_beyond(points.weights)
    distance = points.distance[outer_half]
    inside = distance[:-1].clip(np.where(clump, CLUMP_NEAR, NEAR))
    widths = distance[1:] / (inside * np.where(clump, CLUMP_GAP, GAP))
    return float(inside[widths.argmax()]) if widths.max(initial=0) >= 1 else np.inf


def _discredited(curve: Candidate, detached: Mask) -> bool:
    """Whether detached rows are off far more often than others, so that the rest fit by chance."""
    off = curve.surprise > AGREEING
    dissent, usual = np.count_nonzero(off[detached]), max(off[~detached].mean(), USUALLY_OFF)
    return bool(dissent >= MIN_DISSENT and bdtrc(dissent - 1, detached.sum(), usual) < COINCIDENCE)
