"""Rows that a wide gap separates from the rest. A curve could pass through them, right or wrong."""

from dataclasses import replace

import numpy as np
from scipy.special import bdtrc

from robust_core.arrays import Mask
from robust_core.automatic.curve.candidate import Candidate
from robust_core.automatic.curve.points import Points
from robust_core.automatic.curve.search import reconsidered, search

NEAR = 2.0  # robust SDs from the centre; rows nearer than this count as being that far
GAP = 1.6  # the least ratio of the distances on the two sides of a gap
CLUMP_GAP = 1.25  # or this, where the rows beyond it are a tight clump
CLUMPED = 0.3  # votes per row
ABSURD = 50.0  # a row so many times farther out than the rest holds a placeholder or a wrong unit
GROUP_SHARE = 0.12  # of the votes: enough to be a part of the table in its own right
AGREEING = 2.5  # SDs
MIN_DISSENT = 5  # rows
USUALLY_OFF = 0.01  # the share of good rows that are farther off than that
COINCIDENCE = 1e-4
LENIENCE = 2.0  # log odds that the curve, extrapolating, is what is wrong and not the row
MARGIN = 0.8  # discredited rows stand for others, outside the sample, that lie a little nearer


def search_outwards(points: Points) -> Candidate:
    """Search the rows inside the widest gap, then let in those beyond it if they have earned it."""
    edge = _edge(points)
    if not (detached := points.distance > edge).any():
        return search(points)
    if np.average(detached, weights=points.votes) >= GROUP_SHARE:
        whole = search(points)
        corroborated = np.median(whole.judgement.leverage[detached]) < 0.5
        if corroborated and not _discredited(whole, detached):
            return whole

    inner = search_outwards(points[~detached])
    trusted, smoothness = np.zeros(len(points), bool), inner.smoothness
    trusted[~detached] = inner.trusted
    apart, together = (
        Candidate.of(points, smoothness, trusted | more) for more in (False, detached)
    )
    horizon = min(inner.points.horizon, ABSURD * edge)
    if _discredited(apart, detached) or _discredited(together, detached):
        horizon = min(horizon, max(edge, MARGIN * points.distance[detached].min()))
    points = replace(points, horizon=horizon)
    believed = detached & ~points.barred
    agreeing = believed & (apart.surprise <= AGREEING)
    return reconsidered(
        Candidate.judged(points, smoothness, trusted | agreeing), believed, LENIENCE
    )


def _edge(points: Points) -> float:
    """The distance from the centre at which the widest gap begins, if any is wide enough."""
    outer = np.argsort(points.distance)[len(points) // 2 :]
    distance = points.distance[outer]
    # Seen from outside, each place has this share of the weight beyond it left as votes.
    votes, weights = (
        np.cumsum(each[outer][:0:-1])[::-1] for each in (points.votes, points.weights)
    )
    needed = np.where(
        votes < CLUMPED * weights, CLUMP_GAP * distance[:-1].clip(1), GAP * distance[:-1].clip(NEAR)
    )
    widths = distance[1:] / needed
    return float(max(distance[widths.argmax()], 1)) if widths.max(initial=0) >= 1 else np.inf


def _discredited(curve: Candidate, detached: Mask) -> bool:
    """Whether detached rows are off far more often than others, so that the rest fit by chance."""
    off = curve.surprise > AGREEING
    dissent, usual = np.count_nonzero(off[detached]), max(off[~detached].mean(), USUALLY_OFF)
    return dissent >= MIN_DISSENT and bdtrc(dissent - 1, detached.sum(), usual) < COINCIDENCE
