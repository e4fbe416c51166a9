"""The search for the plane with the smallest weighted S-scale, from many starts at once."""

from dataclasses import dataclass

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.ridge import BLOCK_CELLS, gram, regularised
from robust_core.automatic.scale import closeness, rescaled, rough_scale, s_scale

TRIMMING_STEPS = 3
FINALISTS = 4
ALIKE = 0.7  # halves that share this much of their weight lead to the same minimum
MAX_POLISHING_STEPS = 12
POLISHED = 2e-3  # the relative change in the S-scale at which polishing stops
MEDIAN_STEPS = 5
MEDIAN_BEND = 0.3  # in scales: within it the absolute loss is rounded, as in Huber's
# Rows outside a subset keep this much pull, so a category that it misses is fitted by its median.
FAINT = 1e-7


@dataclass(frozen=True, eq=False)
class Search:
    """Weighted rows to search, with the response standardised. No scale goes below `resolution`."""

    design: Array
    y: Array
    weights: Array
    resolution: float
    breakdown: float
    """The share of the weight that may be off the plane."""

    def median_plane(self) -> Array:
        """Roughly the least absolute fit: sound against errors in y, even in small categories."""
        residuals = self.y[None]
        for _ in range(MEDIAN_STEPS):
            distance = np.abs(residuals)
            bend = MEDIAN_BEND * rough_scale(distance**2, self.breakdown) + self.resolution
            coef = self._solve(bend / np.maximum(distance, bend))
            residuals = self.residuals(coef)
        return coef[0]

    def best_halves(self, starts: Mask) -> Mask:
        """The tightest few distinct halves that concentration steps reach from `starts`."""
        size = max(BLOCK_CELLS // (2 * len(self.y)), 1)
        batches = [self._concentrated(starts[at : at + size]) for at in range(0, len(starts), size)]
        halves, losses = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        shared = (halves * self.weights) @ halves.T
        alike = shared > ALIKE * shared.diagonal()
        chosen: list[np.intp] = []
        while len(chosen) < FINALISTS and np.isfinite(losses).any():
            chosen.append(losses.argmin())
            losses[alike[chosen[-1]]] = np.inf
        return halves[chosen]

    def minimum(self, halves: Mask) -> tuple[Array, float]:
        """The coefficients and S-scale of the best local minimum reached from these subsets."""
        coef = self._solve(halves + _faint(self.y**2))
        squares = self.residuals(coef) ** 2
        scale = self._rescaled(squares, rough_scale(squares, self.breakdown))
        for _ in range(MAX_POLISHING_STEPS):
            coef = self._solve(closeness(squares, scale) ** 2 + _faint(squares))
            squares = self.residuals(coef) ** 2
            scale, previous = self._rescaled(squares, scale), scale
            best = scale.argmin()
            if abs(previous[best] - scale[best]) <= POLISHED * scale[best]:
                break
        return coef[best], float(scale[best])

    def scale(self, coef: Array) -> float:
        """The S-scale of the residuals from this plane."""
        scale = s_scale(self.residuals(coef), self.weights, self.breakdown)
        return max(float(scale), self.resolution)

    def residuals(self, coef: Array) -> Array:
        return self.y - coef @ self.design.T

    def _concentrated(self, subsets: Mask) -> tuple[Mask, Array]:
        """Refit to the best-fitted half of the weight (Rousseeuw and Van Driessen, 2006)."""
        pull = _faint(self.y**2)
        for _ in range(TRIMMING_STEPS):
            squares = self.residuals(self._solve(subsets + pull)) ** 2
            subsets, pull = squares <= self._trimming_point(squares), _faint(squares)
        return subsets, ((squares * subsets) @ self.weights) / (subsets @ self.weights)

    def _trimming_point(self, squares: Array) -> Array:
        """The squared residual within which each fit has half the weight, and enough rows."""
        order = np.argsort(squares, axis=1)
        wanted = (1 - self.breakdown) * self.weights.sum()
        last = (np.cumsum(self.weights[order], axis=1) >= wanted).argmax(axis=1)
        batch = np.arange(len(squares))
        point = squares[batch, order[batch, np.maximum(last, self.design.shape[1])]]
        return point[:, None] * (1 + 1e-6) + self.resolution**2  # ties stay together

    def _rescaled(self, squares: Array, scale: Array) -> Array:
        shares = self.weights / self.weights.sum()
        scale = rescaled(squares, shares, np.maximum(scale, self.resolution), self.breakdown)
        return np.maximum(scale, self.resolution)

    def _solve(self, eta: Array) -> Array:
        """One weighted least-squares fit for each row of `eta`."""
        weights = eta * self.weights
        moments = (weights * self.y) @ self.design
        coef = np.linalg.solve(regularised(gram(self.design, weights)), moments[..., None])
        return np.asarray(coef[..., 0], float)


def _faint(squares: Array) -> Array:
    """The weights of a least absolute fit, too small to matter where other rows have a say."""
    return FAINT / np.sqrt(squares + 0.01)
