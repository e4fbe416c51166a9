"""What every step of the search works on: standardised rows, and a smoothness."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array, Indices, Mask
from robust_core.automatic.curve.basis import Basis

RESOLUTION = 1e-4  # of the response's spread: noise below it is the curve's own approximation
POOL_ROWS = 3_000  # the most rows that compete to be landmarks


class Smoothness(NamedTuple):
    lengths: Array
    """Of each standardised column: the distance over which the curve can change."""
    ridge: float
    """The noise variance over the prior variance of the curve."""


@dataclass(frozen=True, eq=False)
class Points:
    """Standardised rows, ordered from the centre outwards, and the most features to fit them with."""

    Z: Array
    y: Array
    weights: Array
    max_rank: int

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, which: Mask | Indices) -> "Points":
        return Points(self.Z[which], self.y[which], self.weights[which], self.max_rank)

    def basis(self, smoothness: Smoothness) -> Basis:
        """Features that express the curve at these rows, with landmarks among them."""
        pool = self.Z
        if len(self) > POOL_ROWS:  # thinned most at the centre, where rows are alike
            from_end = np.linspace(1, 0, POOL_ROWS) ** 2 * (len(self) - 1)
            pool = pool[np.unique(len(self) - 1 - from_end.astype(np.intp))]
        lengths, ridge = smoothness
        return Basis.fit(pool, lengths, ridge / self.weights.sum(), self.max_rank)
