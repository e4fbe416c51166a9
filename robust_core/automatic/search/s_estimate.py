"""The plane with the smallest weighted S-scale, searched from many halves of the rows at once."""

from dataclasses import dataclass

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.ridge import gram, regularised
from robust_core.automatic.scale import closeness, rescaled, rough_scale, s_scale

MAX_DIRECTIONS = 12  # in the features, along which the rows are halved
CONCENTRATION_STEPS = 3
FINALISTS = 4
ALIKE = 0.7  # halves that share this much of their weight lead to the same minimum
REWEIGHTING_STEPS = 6
TIE = 1e-9  # values this close are on the same side, whatever their rounding


@dataclass(frozen=True, eq=False)
class SEstimator:
    """Weighted rows, of which the share `breakdown` may be off the plane; `y` is standardised."""

    design: Array
    y: Array
    weights: Array
    resolution: float
    breakdown: float

    def best_halves(self, Z: Array, distance: Array) -> Mask:
        """The tightest few distinct halves after concentration (Rousseeuw and Van Driessen, 2006).

        A group of outliers lies to one side along the response, a feature of `Z` or a principal
        component; scattered ones lie away from the median response, or at a large `distance`.
        """
        sides = np.vstack([self.y, _most_skewed(np.vstack([Z.T, self.design.T[1:]]))])
        keys = np.vstack([sides, -sides, np.abs(self.y), distance])
        last = int((1 - self.breakdown) * len(self.y))
        halves, squares = keys <= np.partition(keys, last)[:, last, None] + TIE, self.y**2
        for _ in range(CONCENTRATION_STEPS):
            squares = self.squares(self._solve(halves, squares))
            halves = self._nearest_half(squares)
        shared = (halves * self.weights) @ halves.T
        losses = (squares * halves) @ self.weights / shared.diagonal()
        chosen: list[np.intp] = []
        while len(chosen) < FINALISTS and np.isfinite(losses).any():
            chosen.append(losses.argmin())
            losses[shared[chosen[-1]] > ALIKE * shared.diagonal()] = np.inf
        return halves[chosen]

    def minimum(self, halves: Mask) -> Array:
        """The coefficients with the smallest S-scale that reweighting reaches from `halves`."""
        coef = self._solve(halves, self.y**2)
        squares, shares = self.squares(coef), self.weights / self.weights.sum()
        scale = rough_scale(squares, self.breakdown) + self.resolution
        for _ in range(REWEIGHTING_STEPS):
            coef = self._solve(closeness(squares, scale) ** 2, squares)
            squares = self.squares(coef)
            scale = np.maximum(rescaled(squares, shares, scale, self.breakdown), self.resolution)
        return coef[scale.argmin()]

    def scale(self, coef: Array) -> float:
        """The S-scale of the residuals from this plane, and at least `resolution`."""
        residuals = self.y - self.design @ coef
        return max(float(s_scale(residuals, self.weights, self.breakdown)), self.resolution)

    def squares(self, coef: Array) -> Array:
        """The squared residuals from one plane or a batch."""
        return (self.y - coef @ self.design.T) ** 2

    def _nearest_half(self, squares: Array) -> Mask:
        """For each fit, the nearest rows that hold the required weight and fix a plane."""
        order = np.argsort(squares)
        held = np.cumsum(self.weights[order], axis=1) >= (1 - self.breakdown) * self.weights.sum()
        batch, last = np.arange(len(order)), np.maximum(held.argmax(axis=1), self.design.shape[1])
        edge = squares[batch, order[batch, last], None]
        return squares <= edge * (1 + 1e-6) + self.resolution**2  # ties stay together

    def _solve(self, eta: Array | Mask, squares: Array) -> Array:
        """One weighted least-squares fit for each row of `eta`, given the last squared residuals.

        All rows keep a faint least-absolute weight, so a missed category is fitted by its median.
        """
        weights = (eta + 1e-7 / np.sqrt(squares + 0.01)) * self.weights
        moments = (weights * self.y) @ self.design
        coef = np.linalg.solve(regularised(gram(self.design, weights)), moments[..., None])
        return np.asarray(coef[..., 0], float)


def _most_skewed(directions: Array) -> Array:
    """Those whose mean is furthest from their median, as it is where a group lies to one side."""
    if len(directions) <= MAX_DIRECTIONS:
        return directions
    centred = directions - np.median(directions, axis=1, keepdims=True)
    skew = np.abs(centred.sum(axis=1)) / (np.abs(centred).sum(axis=1) + TIE)
    skew[skew > 1 - 1e-6] = 0  # indicators, whose halves are nearly all the rows
    return directions[skew > np.sort(skew)[-MAX_DIRECTIONS - 1] + TIE]
