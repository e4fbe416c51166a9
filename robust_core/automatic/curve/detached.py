"""Rows that a wide gap separates from the rest. A curve could pass through them, right or wrong."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from robust_core.arrays import Mask
from robust_core.automatic.curve.candidate import Candidate
from robust_core.automatic.curve.points import Points
from robust_core.automatic.curve.search import reconsidered, search

NEAR = 2.0  # robust SDs from the centre; rows nearer than this count as being that far
GAP = 1.6  # the least ratio of the distances on the two sides of a gap
ABSURD = 50.0  # a row so many times farther out than the rest holds a placeholder or a wrong unit
GROUP_SHARE = 0.12  # of the votes: enough to be a part of the table in its own right
AGREEING = 2.5  # SDs, which 1% of good rows exceed
MIN_DISSENT = 5  # rows
COINCIDENCE = 0.01
LENIENCE = 2.0  # log odds that the curve, extrapolating, is what is wrong and not the row
MARGIN = 0.8  # discredited rows stand for others, outside the sample, that lie a little nearer


class Found(NamedTuple):
    curve: Candidate
    horizon: float = np.inf
    """The distance from the centre beyond which no row is to be believed."""

    def trusts(self, points: Points) -> Mask:
        """Which of `points` follow the curve; they are its own rows, or a larger sample."""
        own = len(points) == len(self.curve.points)
        following = self.curve.trusted if own else self.curve.foresees(points)
        return following & (points.distance < self.horizon)


def search_outwards(points: Points) -> Found:
    """Search the rows inside the widest gap, then let in those beyond it if they have earned it."""
    distance = np.maximum(points.distance, NEAR)
    outer = np.sort(distance)[len(points) // 2 :]
    gaps = outer[1:] / outer[:-1]
    if gaps.max(initial=0) < GAP:
        return Found(search(points))
    edge = outer[gaps.argmax()]
    detached = distance > edge
    if np.average(detached, weights=points.votes) >= GROUP_SHARE:
        whole = search(points)
        corroborated = np.median(whole.judgement.fit.loo_variance[detached]) < 1
        if corroborated and not _discredited(whole, detached):
            return Found(whole)

    inner, horizon = search_outwards(points[~detached])
    trusted = np.zeros(len(points), bool)
    trusted[~detached] = inner.trusted
    apart = Candidate.of(points, inner.smoothness, trusted)
    if _discredited(apart, detached):
        return Found(apart, min(horizon, MARGIN * distance[detached].min()))
    horizon = min(horizon, ABSURD * edge)
    believed = detached & (distance < horizon)
    if not believed.any():
        return Found(apart, horizon)
    agreeing = Candidate.judged(
        points, inner.smoothness, trusted | (believed & (apart.surprise <= AGREEING))
    )
    return Found(reconsidered(agreeing, believed, LENIENCE), horizon)


def _discredited(curve: Candidate, detached: Mask) -> bool:
    """Whether detached rows are off far more often than others, so that the rest fit by chance."""
    off = curve.surprise > AGREEING
    dissent, usual = np.count_nonzero(off[detached]), max(off[~detached].mean(), COINCIDENCE)
    return dissent >= MIN_DISSENT and bdtrc(dissent - 1, detached.sum(), usual) < COINCIDENCE
