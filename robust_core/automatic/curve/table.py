"""The caller's rows in the form that the search works on, and the way back."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from robust_core.arrays import Array, Standardiser
from robust_core.automatic.curve.points import Points
from robust_core.automatic.search.ties import resolution
from robust_core.automatic.units import standardised

DESIGN_CELLS = 20_000_000  # rows times features: 160 MB
RANKS = (40, 400)  # the limits on the number of features, whatever the rows


@dataclass(frozen=True, eq=False)
class Table:
    inputs: Standardiser
    response: Standardiser
    points: Points

    @classmethod
    def of(cls, X: Array, y: Array, weights: Array) -> Self:
        inputs, response = Standardiser.fit(X), Standardiser.fit(y[:, None])
        Z, y = standardised(inputs, X), standardised(response, y)
        # The response breaks ties, so that the order depends on nothing but the rows' values.
        order = np.argsort(np.linalg.norm(Z, axis=1) + np.arctan(np.abs(y)) / 100)
        max_rank = int(np.clip(DESIGN_CELLS // len(y), *RANKS))
        # The one curve that many rows of a noisy table can lie on exactly is a level line.
        rounding = resolution(y, residuals=y)
        points = Points(Z[order], y[order], weights[order], order, max_rank, rounding)
        return cls(inputs, response, points)

    def unsorted(self, values: np.ndarray) -> np.ndarray:
        """Values that follow `points`, in the caller's order."""
        restored = np.empty_like(values)
        restored[self.points.rows] = values
        return restored
