"""Array types, and the robust centres and spreads that every fit starts from."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

MAD_TO_SD = 1.482602218505602  # for Gaussian data


def median(values: Array) -> float:
    """Of a vector. Several times faster than `np.median`, whose partition is not vectorised."""
    middle = len(values) // 2
    parted = np.partition(values, middle)
    return float(
        parted[middle] if len(values) % 2 else (parted[:middle].max() + parted[middle]) / 2
    )


def robust_spread(values: Array, axis: int = 0) -> Array:
    """The MAD along `axis`, in units of a Gaussian SD; 0 only where the values are constant.

    Where over half the values tie, as in an indicator column, the MAD is 0. The median
    distance of the other values from the tie takes its place, which one wild cell cannot inflate.
    """
    return np.apply_along_axis(lambda column: centre_and_spread(column)[1], axis, values)


def centre_and_spread(values: Array) -> tuple[float, float]:
    """The median and the `robust_spread` of a vector."""
    centre = median(values)
    distance = np.abs(values - centre)
    if mad := median(distance):
        return centre, MAD_TO_SD * mad
    return centre, median(distance[distance > 0]) if distance.any() else 0.0


def weighted_median(values: Array, weights: Array) -> float:
    """The value with half the weight on each side, midway where two values share that place."""
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    half, rounding = below[-1] / 2, below[-1] * 1e-12
    middle = np.searchsorted(below, [half - rounding, half + rounding])
    return float(values[order[middle]].mean())


@dataclass(frozen=True)
class Standardiser:
    """Centres each column on its median and divides it by its robust spread."""

    centre: Array
    spread: Array

    @classmethod
    def fit(cls, X: Array) -> Self:
        centre, spread = np.apply_along_axis(centre_and_spread, 0, X)
        return cls(centre, np.where(spread > 0, spread, 1.0))

    def transform(self, X: Array) -> Array:
        centred = X - self.centre
        return np.divide(centred, self.spread, out=centred)
