"""Simple functions that lie below a row's loss, over the range that a region allows it.

Two steps lead from any loss to a parabola in the residual. The concave, rising g lies above a
hinge, which is a multiple of the clipped loss; and the clipped loss lies above a parabola.

Many parabolas fit under it, and all give true bounds. Rows cannot all be at the worst end of their
ranges at once, so we take the one that is highest on average over the likely spread of the
residual. For a row that is off the fit it opens downwards, and is far above the chord of g.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array
from robust_core.objective.losses import SQUARED, BaseLoss, Loss
from robust_core.objective.problem import Problem

TINY = 1e-100  # keeps 0 / 0 at 0, and can still be squared
_FLAT_WEIGHT = 0.2  # a hinge turns flat about where η has fallen to this share of its start


class Hinge(NamedTuple):
    """intercept + slope · min(t, knee)."""

    intercept: Array
    slope: Array
    knee: Array

    def __call__(self, t: Array) -> Array:
        return self.intercept + self.slope * np.minimum(t, self.knee)


class Parabola(NamedTuple):
    """value + slope · d + curvature · d², where d is the residual's move away from zero."""

    value: Array
    slope: Array
    curvature: Array


def chord(loss: Loss, low: Array, high: Array) -> tuple[Array, Array]:
    """The intercept and slope of the line that meets g at `low` and at `high`."""
    start = loss.g(low)
    # Widening the step a little can only lower the line, and keeps rounding out of its slope.
    slope = (loss.g(high) - start) / (high * (1 + 1e-9) - low + TINY)
    return start - slope * low, slope


def hinge_below(problem: Problem, low: Array, high: Array) -> Hinge:
    """Hinges whose weighted sum is at most the objective, while low ≤ t ≤ high in every row."""
    loss = problem.loss
    if loss.trimmed:
        return _trimming_hinge(problem, low, high)
    room = loss.psi(0.0) - loss.g(low)
    knee = np.minimum(high, low + _reach(loss) * room / (loss.eta(low) + TINY))
    return Hinge(*chord(loss, low, knee), knee)


@cache
def _reach(loss: Loss) -> float:
    """The knee, in multiples of where the tangent meets the ceiling: 1 for the clipped loss."""
    multiples = np.linspace(1, 10, 91)
    return float(multiples[np.argmax(loss.eta(multiples * loss.psi(0.0)) <= _FLAT_WEIGHT)])


def _trimming_hinge(problem: Problem, low: Array, high: Array) -> Hinge:
    """Pricing each trimmed row at any τ gives a lower bound.

    The best τ lies between the last term kept and the first one trimmed, clear of both ranges.
    """
    likely = (3 * low + high) / 4
    order = np.argsort(likely, axis=1)
    so_far = np.cumsum(problem.weights[order], axis=1)[:, :-1]
    each = np.arange(len(low))
    last_kept = order[each, (so_far < problem.kept_weight).sum(axis=1)]
    first_trimmed = order[each, (so_far <= problem.kept_weight).sum(axis=1)]
    price = np.minimum(high[each, last_kept], likely[each, first_trimmed])[:, None]
    trimmed_share = 1 - problem.keep / len(problem.y)
    knee, counted = np.minimum(price, high), low < price
    return Hinge((~counted - trimmed_share) * price, 1.0 * counted, knee)


def parabola_below(
    base: BaseLoss, cap: Array, size: Array, reach: Array, variance: Array
) -> Parabola:
    """A parabola below min(ℓ(r), cap) for r within `reach` of `size` ≥ 0, for any cap > 0.

    `variance` is the likely mean square of r − size. It affects only how tight the parabola is.
    """
    if base == SQUARED:
        return _below_squares(cap, size, reach, variance)
    # Any other base loss lies above the cone ν|r| − ℓ*(ν) made of its tangents.
    nu = base.slope(np.maximum(size, reach))
    drop = base.conjugate(nu)
    value, slope, curvature = _below_absolute((cap + drop) / nu, size, reach, variance)
    return Parabola(nu * value - drop, nu * slope, nu * curvature)


def _below_squares(cap: Array, size: Array, reach: Array, variance: Array) -> Parabola:
    """r² − k (r − touch)², with the least k that keeps it under the cap.

    The best such parabola meets the loss at two points, which the residual could alternate
    between while having the given mean and variance.
    """
    half_sum = (size * size + variance + cap) / (2 * size + TINY)
    touch = cap / (half_sum + np.sqrt(np.maximum(half_sum * half_sum - cap, 0)))
    touch = np.maximum(np.minimum(touch, size - variance / reach), 0)
    meet = np.minimum(size + reach, cap / (touch + TINY))
    # This is 1 − k, in a form that keeps its digits when the range is vast.
    curvature = np.minimum((cap - touch * (2 * meet - touch)) / (meet - touch) ** 2, 1)
    offset = size - touch
    half_slope = touch + curvature * offset
    return Parabola(touch * size + half_slope * offset, 2 * half_slope, curvature)


def _below_absolute(cap: Array, size: Array, reach: Array, variance: Array) -> Parabola:
    """νr − k (r − touch)², with |ν| ≤ 1 and the least k that keeps it under the cap."""
    touch = np.maximum(cap - np.sqrt((size - cap) ** 2 + variance), 0)
    nu = np.minimum(size / np.sqrt(variance), 1)
    nu = np.minimum(nu, np.where(touch > 0, 1, 2 * cap * size / (size * size + variance)))
    meet = np.minimum(size + reach, 2 * cap / (nu + TINY) - touch)
    curvature = np.minimum(cap - nu * meet, 0) / (meet - touch) ** 2
    offset = size - touch
    return Parabola(nu * size + curvature * offset**2, nu + 2 * curvature * offset, curvature)
