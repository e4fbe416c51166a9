"""What every step of the search works on: standardised rows, and a smoothness."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from robust_core.arrays import Array, Indices, Mask
from robust_core.automatic.curve.basis import Basis, Smoothness
from robust_core.automatic.row_weights import crowding
from robust_core.automatic.sample import sample_standardised

CLUMP_ZOOM = 4  # a curve can follow a far narrower clump than a line can
CROWDED = 2.0  # good rows crowd together too, but seldom with this many times the usual neighbours
EXTRAPOLATING = 4.0  # noise variances
MAX_WIDENING = 25.0  # five times the SD
OPTIMISM = 4.0  # squared SDs that tuning one more length scale can hide, in an unlucky table
POOL_ROWS = 3_000  # the most rows that compete to be landmarks


@dataclass(frozen=True, eq=False)
class Points:
    """Standardised rows, ordered from the centre outwards."""

    Z: Array
    y: Array
    weights: Array
    rows: Indices
    """Where the caller has each of them."""
    max_rank: int
    """The most features that a curve through them may have."""
    rounding: float
    """The least noise SD that the response could show, if many of its values tie."""
    precision: float = 0.0
    """The least noise SD that a curve is expected to reach."""
    horizon: float = np.inf
    """The distance from the centre beyond which no row is to be believed."""

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, which: Mask | Indices) -> Self:
        Z, y, weights = self.Z[which], self.y[which], self.weights[which]
        return replace(self, Z=Z, y=y, weights=weights, rows=self.rows[which])

    @property
    def resolution(self) -> float:
        """The least noise SD to judge the rows by."""
        return max(self.rounding, self.precision)

    @cached_property
    def distance(self) -> Array:
        return np.linalg.norm(self.Z, axis=1)

    @property
    def barred(self) -> Mask:
        return self.distance > self.horizon

    @cached_property
    def votes(self) -> Array:
        """Weights under which a tight clump, in the features and the response, counts as few."""
        room = crowding(CLUMP_ZOOM * np.column_stack([self.Z, self.y]))
        return self.weights * np.minimum(1, CROWDED * room) ** 2

    def cautious(self, variance: Array) -> Array:
        """The variance to allow a prediction, over the noise's, where the curve claims `variance`.

        Far above the noise the curve is extrapolating, on a smoothness that no row has tested.
        And with several length scales to tune, it flatters the rows that it was tuned on.
        """
        widening = (variance / EXTRAPOLATING).clip(1, MAX_WIDENING)
        return variance * widening + OPTIMISM * (self.Z.shape[1] - 1) / len(self)

    def distinct(self) -> Self:
        """Without the exact copies of a row, which the order puts next to it."""
        differs = (np.diff(self.Z, axis=0) != 0).any(axis=1) | (np.diff(self.y) != 0)
        return self[np.r_[True, differs]]

    def sample(self, size: int) -> Self:
        return self[sample_standardised(self.Z, self.y, size)]

    def basis(self, smoothness: Smoothness) -> Basis:
        """Features that express the curve at these rows, with landmarks among them."""
        pool = self.Z
        if len(self) > POOL_ROWS:  # thinned most at the centre, where rows are alike
            from_end = np.linspace(1, 0, POOL_ROWS) ** 2 * (len(self) - 1)
            pool = pool[np.unique(len(self) - 1 - from_end.astype(np.intp))]
        return Basis.fit(pool, smoothness, self.weights.sum(), self.max_rank)
