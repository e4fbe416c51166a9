"""Rows that a wide gap separates from the rest. A curve could pass through them, right or wrong."""

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.curve.rows import Rows
from robust_core.automatic.curve.search import settle
from robust_core.automatic.curve.trust import Candidate

NEAR = 6.0  # robust SDs, within which no row is detached
GAP = 3.0  # the long tail of a skewed column seldom has so wide a gap
ABSURD = 100.0  # so much farther out is a placeholder or a wrong unit, not a long tail
AGREEING = 2.5  # SDs
QUORUM = 0.75
MAX_WIDENING = 9.0


def remoteness(Z: Array) -> Array:
    """How many times farther out each row is than the last row before a gap, in any column."""
    distance = np.abs(Z)
    outer = np.sort(distance, axis=0)[len(Z) // 2 :]
    reach = np.maximum(outer, NEAR / GAP)
    last = np.vstack([outer[1:] > GAP * reach[:-1], np.ones(Z.shape[1], bool)]).argmax(axis=0)
    return (distance / reach[last, np.arange(Z.shape[1])]).max(axis=1)


def with_detached(bulk: Candidate, rows: Rows, detached: Mask) -> Candidate:
    """Let the detached rows in if most agree with the curve and each other, or else none of them."""
    trusted = detached.copy()
    trusted[~detached] = bulk.trusted
    trial = Candidate.fit(rows, bulk.smoothness, trusted)
    variance = 1 + trial.uncertainty * trial.uncertainty.clip(1, MAX_WIDENING)
    agreeing = detached & (np.abs(trial.errors) <= AGREEING * bulk.scale * np.sqrt(variance))
    if agreeing.sum() < QUORUM * detached.sum():
        return Candidate.fit(rows, bulk.smoothness, trusted & ~detached)
    return settle(rows, bulk.smoothness, trusted & (agreeing | ~detached))
