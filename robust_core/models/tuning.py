"""Automatic kernel width, scale and λ.

A pilot fit says which rows to trust. On those rows the model is a plain ridge regression, whose
marginal likelihood picks the kernel's width, the noise and the amount of smoothing.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri

from robust_core.arrays import Array, robust_spread
from robust_core.estimators.robust import RobustRegressor
from robust_core.kernels import GramFunction, pick_landmarks
from robust_core.models.basis import Basis, Recipe
from robust_core.objective.losses import Loss

GAMMAS = np.logspace(-2, 2, 13)  # on standardised columns, times their number
GAMMA_DECADES = 0.5  # the SD of a prior on log₁₀ of those, so that an extreme one needs evidence
GAMMA_ROWS = 200  # the width is chosen on a sample of this many rows
RIDGES = np.logspace(-16, 1, 171)  # as a share of the features' total variance
LEAST_NOISE = 1e-6  # of the response's spread: even an exact fit needs a positive scale
LARGEST_PENALTY = 0.1  # (λ/2)‖f‖² is added to every row's loss, and a clipped loss stops at 1

_GAUSSIAN = ndtri((np.arange(200) + 0.5) / 200)  # evenly spaced quantiles, to average over


def fit_pilot(kernel: str | GramFunction, X: Array, y: Array, weights: Array) -> RobustRegressor:
    """The automatic line for the linear kernel, and the automatic curve for any other."""
    return RobustRegressor("linear" if kernel == "linear" else "rbf").fit(X, y, weights)


@dataclass(frozen=True)
class RidgePath:
    """The fits that minimise Σ wᵢrᵢ² + c‖θ‖² for a range of ridges c, one entry each."""

    ridges: Array
    variances: Array  # the features' variance along each principal direction, times Σw
    signal: Array  # the response along each direction
    leftover: float  # its squared length outside them all
    rows: int
    least_noise: float

    @classmethod
    def fit(cls, features: Array, y: Array, weights: Array, least_noise: float) -> Self:
        root = np.sqrt(weights / weights.mean())
        directions, lengths, _ = np.linalg.svd(features * root[:, None], full_matrices=False)
        signal = (root * y) @ directions
        leftover = np.sum((root * y - directions @ signal) ** 2)
        total = len(y) * (np.median(np.sum(features**2, axis=1)) or 1.0)
        return cls(RIDGES * total, lengths**2, signal, leftover, len(y), least_noise)

    @cached_property
    def kept(self) -> Array:
        """The share of each direction (column) that each ridge (row) lets through."""
        return self.variances / (self.variances + self.ridges[:, None])

    @cached_property
    def misfit(self) -> Array:
        shrunk = self.ridges[:, None] / (self.variances + self.ridges[:, None])
        return self.leftover + shrunk @ self.signal**2

    @cached_property
    def noise(self) -> Array:
        return np.maximum(np.sqrt(self.misfit / self.rows), self.least_noise)

    @cached_property
    def deviance(self) -> Array:
        """Minus twice the log marginal likelihood, up to a constant."""
        complexity = np.log1p(self.variances / self.ridges[:, None]).sum(axis=1)
        return self.misfit / self.noise**2 + 2 * self.rows * np.log(self.noise) + complexity

    @property
    def best(self) -> int:
        return int(self.deviance.argmin())

    @property
    def shift(self) -> Array:
        """How far each fit lies from the best one, in standard errors of the best one."""
        distance = (self.kept - self.kept[self.best]) ** 2 @ self.signal**2
        return np.sqrt(distance / max(self.kept[self.best].sum(), 1)) / self.noise[self.best]

    @property
    def squared_norm(self) -> Array:
        """‖θ‖² of each fit."""
        return self.kept / (self.variances + self.ridges[:, None]) @ self.signal**2


@dataclass(frozen=True)
class Tuning:
    """The settings that suit one table and kernel, for any loss."""

    recipe: Recipe  # its kernel has the chosen width
    path: RidgePath

    @classmethod
    def fit(
        cls,
        recipe: Recipe,
        X: Array,
        y: Array,
        weights: Array,
        pilot: RobustRegressor,
        choose_gamma: bool,
    ) -> Self:
        trusted = (pilot.eta_ > 0.5) & (weights > 0)
        least_noise = max(pilot.scale_, LEAST_NOISE * (float(robust_spread(y[trusted])) or 1.0))
        if choose_gamma:
            Z = recipe.columns(X[weights > 0]).transform(X[trusted])
            gamma = _best_gamma(recipe, Z, y[trusted], weights[trusted], least_noise)
            recipe = recipe.with_gamma(gamma)
        basis = Basis.fit(recipe, X, y, weights)
        features, response = basis.features(X[trusted]), y[trusted] - basis.offset
        return cls(recipe, RidgePath.fit(features, response, weights[trusted], least_noise))

    @property
    def noise(self) -> float:
        return float(self.path.noise[self.path.best])

    def scale(self, loss: Loss) -> float:
        return self.noise * loss.tuning

    def lam(self, loss: Loss, scale: float, shift: float) -> float:
        """The largest λ that moves the best fit by at most `shift` standard errors.

        Marginal likelihood alone leaves λ so small that the relaxation's bound says nothing.
        A convex loss has no such bound, and is left at the best fit.
        """
        # The base loss's mean curvature on Gaussian noise (by Stein's identity) turns c into λ.
        slopes = loss.base.slope(_GAUSSIAN * self.noise / scale)
        curvature = np.mean(_GAUSSIAN * slopes) / (self.noise * scale)
        lams = self.path.ridges * curvature / self.path.rows
        too_far = self.path.shift > (0 if loss.convex else shift)
        too_far |= lams / 2 * self.path.squared_norm > LARGEST_PENALTY
        too_far[: self.path.best + 1] = False
        return float(lams[np.argmax([*too_far, True]) - 1])


def _best_gamma(recipe: Recipe, Z: Array, y: Array, weights: Array, least_noise: float) -> float:
    """The most probable gamma, for the columns Z as the kernel sees them."""
    sample = pick_landmarks(Z, GAMMA_ROWS)
    # Rows with the same inputs often agree more than their neighbours do, which only a kernel of
    # no width would explain. So they are merged into their mean.
    Z, group = np.unique(Z[sample], axis=0, return_inverse=True)
    totals = np.bincount(group, weights[sample]).astype(float)
    y, weights = np.bincount(group, (weights * y)[sample]) / totals, totals
    least_noise *= np.sqrt(len(Z) / len(sample))

    def deviance(gamma: float) -> float:
        basis = Basis.fit(replace(recipe.with_gamma(gamma), standardise=False), Z, y, weights)
        path = RidgePath.fit(basis.features(Z), y - basis.offset, weights, least_noise)
        return path.deviance.min()

    spread = 1.0 if recipe.standardise else np.mean(robust_spread(Z) ** 2) or 1.0
    gammas = GAMMAS / (Z.shape[1] * spread)
    doubt = (np.log10(GAMMAS) / GAMMA_DECADES) ** 2
    return float(gammas[np.argmin([deviance(gamma) for gamma in gammas] + doubt)])
