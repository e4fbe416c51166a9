"""A log scale for skewed columns, along which curves tend to bend fast and then slowly."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from robust_core.arrays import Array, Indices, Mask

SKEWED = 2.5  # one tail is this many times as long as the other, from the median
TAIL = 0.05
END_REACH = 2.0  # short tails; a value farther out is no part of that tail
CORNER = 0.1  # of the short tail: the stretch at its end that stays linear


@dataclass(frozen=True, eq=False)
class Warp:
    """asinh of the distance from a column's short end: a logarithm that needs no true zero."""

    columns: Indices
    ends: Array

    @classmethod
    def fit(cls, Z: Array, trusted: Mask) -> Self | None:
        """For standardised columns; None if none of them is skewed on the trusted rows."""
        below, above = np.abs(np.quantile(Z[trusted], [TAIL, 1 - TAIL], axis=0))
        short, long = np.minimum(below, above), np.maximum(below, above)
        near = Z * (np.abs(Z) <= END_REACH * short)
        ends = np.where(below < above, near.min(axis=0), near.max(axis=0))
        columns = np.flatnonzero((ends != 0) & (long > SKEWED * short))
        return cls(columns, ends[columns]) if len(columns) else None

    def __call__(self, Z: Array) -> Array:
        """The median stays near 0, and distances there stay as they are."""
        warped = Z.copy()
        along = 1 - Z[:, self.columns] / self.ends
        warped[:, self.columns] = self.ends * (np.arcsinh(1 / CORNER) - np.arcsinh(along / CORNER))
        return warped
