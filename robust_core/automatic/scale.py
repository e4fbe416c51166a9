"""The S-scale (Rousseeuw and Yohai, 1984): a spread of residuals that half of them cannot move."""

import numpy as np

from robust_core.arrays import Array

BISQUARE_REACH = 1.547645  # in scales; makes the 50% S-scale of Gaussian noise its SD
TINY = 1e-100  # stands in for a scale of zero, so that residuals can be divided by it


def closeness(squares: Array, scale: Array) -> Array:
    """1 − (r / reach)², and 0 beyond: Tukey's weight is its square, his loss 1 − its cube."""
    near = squares * (-1 / (BISQUARE_REACH * scale[..., None]) ** 2)
    near += 1
    return np.maximum(near, 0, out=near)


def rescaled(squares: Array, shares: Array, scale: Array, breakdown: float = 0.5) -> Array:
    """A Newton step, in the logarithm, towards the scale at which the mean loss is `breakdown`."""
    near = closeness(squares, scale)
    weight = near * near
    inside = weight @ shares
    weight *= near
    gain = weight @ shares
    step = (1 - gain - breakdown) / (6 * (inside - gain) + TINY)
    return scale * np.exp(np.minimum(np.maximum(step, -0.7), 0.7))


def rough_scale(squares: Array, breakdown: float = 0.5) -> Array:
    """A first guess at the S-scale, from the matching quantile of the squared residuals."""
    middle = min(int(squares.shape[-1] * (1 - breakdown)), squares.shape[-1] - 1)
    return 1.4826 * np.sqrt(np.partition(squares, middle, axis=-1)[..., middle]) + TINY


def s_scale(residuals: Array, weights: Array, breakdown: float = 0.5) -> Array:
    """The scale at which the weighted mean of Tukey's loss is `breakdown`, along the last axis."""
    squares, shares = residuals**2, weights / weights.sum()
    scale = rough_scale(squares, breakdown)
    for _ in range(40):
        scale, previous = rescaled(squares, shares, scale, breakdown), scale
        if (np.abs(scale - previous) <= 1e-6 * scale).all():
            break
    return scale
