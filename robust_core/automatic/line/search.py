"""The search for the plane with the smallest weighted S-scale, from many starts at once."""

from dataclasses import dataclass

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.ridge import regularised
from robust_core.automatic.scale import closeness, rescaled, rough_scale

MAX_DIRECTIONS = 12  # along which the rows are split to give starts
TRIMMING_STEPS = 3
FINALISTS = 4
ALIKE = 0.7
MAX_POLISHING_STEPS = 12
POLISHED = 2e-3  # the relative change in the S-scale at which polishing stops
MEDIAN_STEPS = 5
# Rows outside a subset keep this pull, so a category that the subset misses is fitted by its median.
FAINT = 1e-7
BATCH_CELLS = 2**15


@dataclass(frozen=True, eq=False)
class Search:
    """Weighted rows to search, with the response standardised. No scale goes below `resolution`."""

    design: Array
    y: Array
    weights: Array
    resolution: float

    @property
    def breakdown(self) -> float:
        """The share of the weight that may be off the plane, which can pass through any p rows."""
        rows, terms = self.design.shape
        return (rows - terms) / (2 * rows)

    def median_plane(self) -> Array:
        """Roughly the least absolute fit: sound against errors in y, even in small categories."""
        residuals = self.y[None]
        for _ in range(MEDIAN_STEPS):
            distance = np.abs(residuals)
            bend = 0.3 * rough_scale(distance**2, self.breakdown) + self.resolution
            coef = self._solve(bend / np.maximum(distance, bend))
            residuals = self.residuals(coef)
        return coef[0]

    def best_halves(self, starts: Mask) -> Mask:
        """The few tightest halves that concentration steps reach (Rousseeuw and Van Driessen, 2006)."""
        size = max(BATCH_CELLS // (2 * len(self.y)), 1)
        batches = [self._concentrated(starts[at : at + size]) for at in range(0, len(starts), size)]
        halves, losses = (np.concatenate(parts) for parts in zip(*batches, strict=True))
        shared = (halves * self.weights) @ halves.T
        alike = shared > ALIKE * shared.diagonal()
        chosen = []
        while len(chosen) < FINALISTS and np.isfinite(losses).any():
            chosen.append(losses.argmin())
            losses[alike[chosen[-1]]] = np.inf
        return halves[chosen]

    def minimum(self, halves: Mask) -> tuple[Array, float]:
        """The coefficients and S-scale of the best local minimum reached from these subsets."""
        coef = self._solve(halves + FAINT / (1 + np.abs(self.y)))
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

    def residuals(self, coef: Array) -> Array:
        return self.y - coef @ self.design.T

    def _concentrated(self, subsets: Mask) -> tuple[Mask, Array]:
        """Refit each subset and keep the best-fitted half of the weight, a few times over."""
        pull = FAINT / (1 + np.abs(self.y))
        for _ in range(TRIMMING_STEPS):
            squares = self.residuals(self._solve(subsets + pull)) ** 2
            subsets, pull = squares <= self._trimming_point(squares), _faint(squares)
        return subsets, ((squares * subsets) @ self.weights) / (subsets @ self.weights)

    def _trimming_point(self, squares: Array) -> Array:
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
        weights, columns = eta * self.weights, self.design.T
        size = max(BATCH_CELLS // self.design.size, 1)
        grams = [
            (columns * weights[at : at + size, None]) @ self.design
            for at in range(0, len(weights), size)
        ]
        moments = (weights * self.y) @ self.design
        return np.linalg.solve(regularised(np.concatenate(grams)), moments[..., None])[..., 0]


def starting_subsets(Z: Array, search: Search, residuals: Array, distance: Array) -> Mask:
    """Halves of the rows, some of which are likely to be free of outliers.

    A group of outliers lies to one side along the response, the `residuals` of a rough fit, a
    feature or a principal component; scattered ones lie outside the middle. Taking both sides of
    every direction makes the starts independent of signs, and of the order of rows and columns.
    """
    inputs = np.vstack([Z.T, search.design.T[1:]])
    sides = np.vstack([search.y, residuals, _most_lopsided(inputs)])
    sizes = np.vstack([np.abs(sides[:2]), distance])
    values = np.vstack([sides, -sides, sizes])
    last = int((1 - search.breakdown) * len(search.y))
    return values <= np.partition(values, last, axis=1)[:, last, None] + 1e-9


def _most_lopsided(directions: Array) -> Array:
    """Those whose mean is furthest from their median, as it is where a group lies to one side."""
    if len(directions) <= MAX_DIRECTIONS:
        return directions
    centred = directions - np.median(directions, axis=1, keepdims=True)
    lean = np.abs(centred.sum(axis=1)) / (np.abs(centred).sum(axis=1) + 1e-9)
    return directions[lean >= np.sort(lean)[-MAX_DIRECTIONS] - 1e-9][: 2 * MAX_DIRECTIONS]


def _faint(squares: Array) -> Array:
    return FAINT / np.sqrt(squares + 0.01)
