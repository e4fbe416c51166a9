"""Each row's nearest neighbours."""

import numpy as np
from scipy.spatial.distance import cdist

from robust_core.arrays import Array, Indices, Mask

TIE_DIGITS = 9  # so that the order of the rows, and not rounding, decides between equal distances


def neighbours(Z: Array, of: Mask, count: int) -> Indices:
    """The `count` other rows nearest to each row in `of`. Compares all pairs, so pass a sample."""
    distance = cdist(Z[of], Z).round(TIE_DIGITS)
    distance[np.arange(len(distance)), np.flatnonzero(of)] = np.inf
    return np.argsort(distance, axis=1, kind="stable")[:, : min(count, len(Z) - 1)]
