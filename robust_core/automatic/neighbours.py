"""Each row's nearest neighbours."""

import numpy as np
from scipy.spatial.distance import cdist

from robust_core.arrays import Array, Indices, Mask

TIE_BREAK = 1e-9  # so that the order of the rows, and not rounding, decides between equal distances


def neighbours(Z: Array, of: Mask, count: int) -> Indices:
    """The `count` other rows nearest to each row in `of`, unsorted. All pairs are compared."""
    count = min(count, len(Z) - 1)
    distance = cdist(Z[of], Z) + TIE_BREAK * np.arange(len(Z))
    distance[np.arange(len(distance)), np.flatnonzero(of)] = np.inf
    return np.argpartition(distance, count - 1, axis=1)[:, :count]
