"""Halves of the rows from which to start the search, chosen without a seed."""

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.search.s_estimate import Search

MAX_DIRECTIONS = 12  # in the features, along which the rows are split
TIE = 1e-9  # values this close are on the same side, whatever their rounding


def starting_subsets(search: Search, Z: Array, residuals: Array, distance: Array) -> Mask:
    """One half of the rows per line, some of which are likely to be free of outliers.

    A group of outliers lies to one side along the response, the `residuals` of a rough fit, a
    feature of `Z` or a principal component; scattered ones lie outside the middle, or at a large
    `distance`. Taking both sides of every direction makes the starts independent of signs.
    """
    inputs = np.vstack([Z.T, search.design.T[1:]])
    sides = np.vstack([search.y, residuals, _most_lopsided(inputs)])
    last = int((1 - search.breakdown) * len(search.y))
    return np.vstack(
        [
            values <= np.partition(values, last, axis=1)[:, last, None] + TIE
            for values in (sides, -sides, np.abs(sides[:2]), distance[None])
        ]
    )


def _most_lopsided(directions: Array) -> Array:
    """Those whose mean is furthest from their median, as it is where a group lies to one side."""
    if len(directions) <= MAX_DIRECTIONS:
        return directions
    centred = directions - np.median(directions, axis=1, keepdims=True)
    lean = np.abs(centred.sum(axis=1)) / (np.abs(centred).sum(axis=1) + TIE)
    # Indicator columns are all as lopsided as can be, and their halves are nearly all the rows.
    lean[lean > 1 - 1e-6] = 0
    return directions[lean > np.sort(lean)[-MAX_DIRECTIONS - 1] + TIE]
