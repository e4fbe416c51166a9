"""Weights from leverage in both directions: less for remote rows, and less for crowded ones.

They keep a far row or a tight clump from outvoting the rest. `Z` is the standardised features.
"""

import numpy as np
from scipy.special import chdtri

from robust_core.arrays import Array, Mask, median
from robust_core.automatic.ridge import BLOCK_CELLS, gram, inverse, quadratic_form

CROWD_WIDTH = 0.12  # of the kernel that counts neighbours, in robust SDs per feature
REMOTE_SHARE = 0.025  # of Gaussian rows lie beyond the distance at which weights start to fall
MIN_VARIANCE = 1e-4  # in any direction, so that collinear features still give distances
FAR = 1e3  # robust SDs; beyond, squared distances would lose their precision
USUAL_RANK = 0.25  # among the rows by their number of neighbours: well below a clump of half
EXTREME, EXTREME_GAP = 50, 10  # in robust SDs, and as a ratio to the distance of the other rows
GROUP_SPREAD = 10  # robust SDs: the most by which the rows of a real group vary
MIN_DISTANCE = 0.25  # stands in for the median squared distance where most rows tie at the centre


def crowding(Z: Array) -> Array:
    """Density weights: 1 for a row with the usual number of neighbours, 1/m for m times as many.

    All pairs of rows are compared, so pass a sample of a large table.
    """
    Z = _graded(Z)
    points = np.clip(Z, -FAR, FAR) / (CROWD_WIDTH * np.sqrt(2 * max(Z.shape[1], 1)))
    norms, ones = np.einsum("ij,ij->i", points, points), np.ones(len(Z))
    # One matrix product then gives minus the squared distances.
    left = np.column_stack([2 * points, -norms, -ones])
    right = np.column_stack([points, ones, norms]).T
    neighbours = np.empty(len(Z))
    size = max(BLOCK_CELLS // len(Z), 16)
    for start in range(0, len(Z), size):
        kernel = left[start : start + size] @ right
        np.maximum(kernel, -30, out=kernel)  # exp is slow where it underflows
        neighbours[start : start + size] = np.exp(kernel, out=kernel) @ ones
    return np.minimum(1, np.sort(neighbours)[int(USUAL_RANK * len(Z))] / neighbours)


def outlyingness(Z: Array, weights: Array | float = 1.0) -> Array:
    """Squared robust Mahalanobis distance, in units in which the bulk of the rows ends at 1.

    Indicator columns do not count: a rare category is not a far-away value.
    """
    Z = _graded(Z)
    if not Z.size:
        return np.zeros(len(Z))
    edge = chdtri(Z.shape[1], REMOTE_SHARE) / chdtri(Z.shape[1], 0.5)
    distance = _relative(np.einsum("ij,ij->i", Z, Z))
    for _ in range(2):  # the scatter of the nearer rows gives better distances
        shares = weights / np.maximum(1, distance) ** 3
        shares /= shares.sum()
        centred = Z - shares @ Z
        precision = inverse(gram(centred, shares), MIN_VARIANCE)
        distance = _relative(quadratic_form(centred, precision))
    return distance / edge


def extreme_features(Z: Array) -> Mask:
    """Rows that are very far out, beyond a wide gap, as placeholders and unit slips are.

    Placeholders tie, and slips scatter widely. Rows that vary as the others do are a real group.
    """
    distance = np.abs(Z).max(axis=1, initial=1)
    outer = np.sort(distance)[len(Z) // 2 :]
    gaps = np.flatnonzero(outer[1:] > np.maximum(EXTREME_GAP * outer[:-1], EXTREME))
    if not gaps.size:
        return np.zeros(len(Z), bool)
    values = outer[gaps[0] + 1 :]
    varied = np.count_nonzero(np.diff(values) > 1e-9 * values[1:]) > len(values) / 2
    if varied and median(np.abs(values - median(values))) < GROUP_SPREAD:
        return np.zeros(len(Z), bool)
    return distance >= values[0]


def unvouched(extreme: Mask, response: Array) -> Mask:
    """All those rows, but for a lone one or two whose standardised response is far out too."""
    return extreme & ((np.abs(response) < GROUP_SPREAD) | (extreme.sum() > 2))


def _graded(Z: Array) -> Array:
    """The columns with over two values: a category is neither a far-away value nor a clump."""
    graded = ((Z.min(axis=0) < Z) & (Z.max(axis=0) > Z)).any(axis=0)
    return Z if graded.all() else Z[:, graded]


def _relative(distance: Array) -> Array:
    return distance / max(median(distance), MIN_DISTANCE)
