"""Partitions of the rows into inliers and outliers, each with its least-squares fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.inliers import leverage_cutoff, next_inliers
from robust_core.automatic.ridge import Ridge, steadied

ROUNDS = 7


class Partition(NamedTuple):
    """The inliers and the row diagnostics of their fit. A batch adds a leading axis to each."""

    inliers: Mask
    coef: Array
    covariance: Array
    residuals: Array
    slack: Array
    """One minus the hat value."""
    variance: Array
    """Of the fit to the other inliers, at each row, over the noise variance."""
    studentised: Array
    remote: Mask
    scale: Array
    dof: Array

    def at(self, index: int) -> "Partition":
        """One partition of a batch."""
        return Partition(*(field[index] for field in self))


@dataclass(frozen=True, eq=False)
class Table:
    """Weighted rows with a standardised response. No noise SD goes below `resolution`."""

    design: Array
    y: Array
    weights: Array
    resolution: float

    @cached_property
    def steady_weights(self) -> Array:
        return steadied(self.design, self.weights)

    def fit(self, inliers: Mask) -> Partition:
        """Least squares on the `inliers`, with every residual studentised as if left out."""
        weights = inliers * self.steady_weights
        fit = Ridge.fit(self.design, self.y, weights)
        slack, variance, squares = fit.slack, fit.loo_variance, weights * fit.residuals**2
        total = squares.sum(axis=-1, keepdims=True)
        dof = np.maximum((weights * slack).sum(axis=-1, keepdims=True), 1)
        others = np.where(dof < 1.5, total, total - squares / slack)  # with 1 dof none would remain
        noise = np.maximum(others / np.maximum(dof - weights, 1), self.resolution**2)
        studentised = fit.residuals / (slack * np.sqrt(noise * (1 + variance)))
        leverage = variance / (1 + variance)
        remote = leverage > leverage_cutoff(inliers.astype(float), leverage)[..., None]
        scale = np.sqrt(total / dof)[..., 0]
        per_row = fit.residuals, slack, variance, studentised, remote
        return Partition(inliers, fit.coef, fit.covariance, *per_row, scale, dof[..., 0])

    def settle(self, inliers: Mask) -> Partition:
        """Alternate the fit with `next_inliers`, from one start or a batch, until it repeats."""
        for _ in range(ROUNDS):
            fit = self.fit(inliers)
            inliers = next_inliers(fit.studentised, inliers, fit.remote, fit.dof)
            if (inliers == fit.inliers).all():
                return fit
        # Rows that only condemn each other, such as the two of a rare category, both stay.
        return self.fit(inliers | fit.inliers)
