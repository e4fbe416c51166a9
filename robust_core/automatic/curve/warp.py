"""A log scale for skewed columns, along which curves tend to bend fast and then slowly."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from robust_core.arrays import Array, Indices, Mask

SKEWED = 2.5  # one tail is this many times as long as the other, from the median
TAIL = 0.05
END_REACH = 2.0  # short tails; a value farther out is no part of that tail
NEARER = 0.25  # a zero placed too far out leaves a cliff at the end; one too near does little harm
MIN_OFFSET = 1e-4


@dataclass(frozen=True, eq=False)
class Warp:
    """A logarithm of the distance from just beyond a column's short end. It needs no true zero."""

    columns: Indices
    ends: Array
    offsets: Array
    """How far beyond each end the zero lies, over the distance from the end to the median."""

    @classmethod
    def fit(cls, Z: Array, trusted: Mask) -> Self | None:
        """For standardised columns; None if none of them is skewed on the trusted rows."""
        below, above = np.abs(np.quantile(Z[trusted], [TAIL, 1 - TAIL], axis=0))
        short, long = np.minimum(below, above), np.maximum(below, above)
        near = Z * (np.abs(Z) <= END_REACH * short)
        ends = np.where(below < above, near.min(axis=0), near.max(axis=0))
        columns = np.flatnonzero((ends != 0) & (long > SKEWED * short))
        if not len(columns):
            return None
        # A lognormal's extremes lie about the same factor below and above its median.
        lopsided = (Z[trusted][:, columns] / -ends[columns]).max(axis=0)
        return cls(columns, ends[columns], np.maximum(NEARER / lopsided.clip(1), MIN_OFFSET))

    def __call__(self, Z: Array) -> Array:
        """The median stays near 0, and distances there stay as they are."""
        warped = Z.copy()
        along = 1 - Z[:, self.columns] / self.ends
        logs = np.sign(along) * np.log1p(np.abs(along) / self.offsets) - np.log1p(1 / self.offsets)
        warped[:, self.columns] = -self.ends * (1 + self.offsets) * logs
        return warped
