"""Robust starts for a flexible design, where the search for a line cannot go."""

from collections.abc import Sequence

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.penalised import Design, Penalties
from robust_core.automatic.ridge import Ridge
from robust_core.automatic.scale import closeness, rescaled, s_scale

_QUANTILE_STEPS, _BISQUARE_STEPS = 5, 4
_WIDENING = 1.4  # the S-estimator's own reach would cut off a curve's peaks
_CUT, _CUT_VARIANCE = 2.5, 0.9113  # SDs, and the variance of a standard Gaussian cut there


def quantile_starts(
    design: Design,
    z: Array,
    weights: Array,
    penalties: Penalties,
    quantiles: Sequence[float],
    least_sd: float,
) -> tuple[Array, Array]:
    """For each quantile, the leave-one-out residuals of a robust fit, and their S-scale.

    A quantile fit is convex, so it needs no start; Tukey's weights then free it of the outliers.
    Where these all lie on one side they can be the majority over a short stretch, which the median
    follows and the quartile on the other side does not. `z` must be free of the group's effects.
    """
    penalty, share = design.penalty(penalties), np.array(quantiles)[:, None]

    def refit(eta: Array) -> Array:
        return Ridge.fit(design.matrix, z, weights * eta, penalty).loo_residuals

    residuals = np.tile(z, (len(share), 1))
    for _ in range(_QUANTILE_STEPS):
        size = np.abs(residuals)
        corner = np.median(size, axis=1, keepdims=True).clip(least_sd) / 2
        tilt = 2 * np.where(residuals > 0, share, 1 - share)
        residuals = refit(tilt / np.maximum(1, size / corner))
    scale = s_scale(residuals, weights)
    for _ in range(_BISQUARE_STEPS):
        residuals = refit(closeness(residuals**2, _WIDENING * np.maximum(scale, least_sd)) ** 2)
        scale = rescaled(residuals**2, weights / weights.sum(), scale)
    return residuals, scale.clip(least_sd)


def core(residuals: Array, least_sd: float) -> Mask:
    """The smallest majority of rows that holds all those within 2.5 of its own SDs.

    Growing from the inside stops at the first gap. Shrinking from the outside would keep a
    large group of outliers, which inflates the SD enough to cover itself.
    """
    size = np.sort(np.abs(residuals))
    counts = np.arange(1, len(size) + 1)
    reach = _CUT * np.sqrt(np.cumsum(size**2) / counts / _CUT_VARIANCE).clip(least_sd)
    closed = (np.r_[size[1:], np.inf] > reach) & (counts > len(size) / 2)
    return np.abs(residuals) <= size[closed.argmax()]
