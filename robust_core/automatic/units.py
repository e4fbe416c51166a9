"""To and from standardised units, safely for values of any size."""

import numpy as np

from robust_core.arrays import Array, Standardiser

FARTHEST = 1e30  # spreads; values beyond are all equally wild, and their squares stay finite


def standardised(standardiser: Standardiser, values: Array) -> Array:
    with np.errstate(over="ignore"):
        scaled = standardiser.transform(values)
    return np.clip(scaled, -FARTHEST, FARTHEST, out=scaled)


def in_data_units(standardiser: Standardiser, values: Array) -> Array:
    return standardiser.centre + standardiser.spread * values
