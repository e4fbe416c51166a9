"""A measurement with a floor or a ceiling, such as sales of zero or a share of 100%."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from robust_core.arrays import Array, Mask
from robust_core.automatic.data import Data
from robust_core.automatic.families.base import Evidence, Residuals
from robust_core.automatic.families.continuous import Continuous
from robust_core.automatic.families.tails import gaussian_log_density
from robust_core.automatic.sample import GOLDEN

_INFLATIONS = np.array([0.001, 0.007, 0.02, 0.05, 0.1, 0.2, 0.35])
_SCORES = ndtri((np.arange(9) + 0.5) / 9)
_ORDINARY = 0.02  # an inflation from which a row at a bound is never an outlier
_FARTHEST = 30.0  # SDs from a bound; beyond, its probability is 0 or 1 to all purposes


@dataclass(frozen=True, eq=False, kw_only=True)
class Bounded(Continuous):
    """Tobin's (1958) model: a measurement that would pass a bound is recorded at it.

    Attributes:
        inflation: The share of the rows that lie at a bound whatever their level.
    """

    name = "bounded"
    linear = False
    floor: float = -np.inf
    ceiling: float = np.inf
    inflation: float = _INFLATIONS[1]

    def searchable(self, data: Data) -> Mask:
        return self._sides(data) == 0

    def mean(self, X: Array, level: Array) -> Array:
        return super().mean(X, level).clip(self.floor, self.ceiling)

    def expected(self, X: Array, level: Array) -> Array:
        sd = np.sqrt(self.dispersion) * self.spread(X, level)
        errors = self.tails.quantile(_SCORES) if self.tails else _SCORES
        return np.mean([self.scale(self.mean(X, level + sd * z)) for z in errors], axis=0)

    def working(self, data: Data, level: Array, imputed: Array | float) -> tuple[Array, Array]:
        z, precision = super().working(data, level, imputed)
        sd, sides = np.sqrt(self.dispersion / precision), self._sides(data)
        beyond = self._beyond(data, level, sd)
        hazard = np.exp(gaussian_log_density(beyond) - log_ndtr(beyond))
        information = hazard * (hazard + beyond) * self._censored(beyond)
        step = sides * sd / (hazard + beyond)
        return np.where(sides, level + step, z), precision * np.where(sides, information, 1)

    def fitted(self, evidence: Evidence) -> Self:
        data, solution, counts, _, _ = evidence
        family = super().fitted(evidence)
        at_bound = self._sides(data) != 0
        beyond = family._beyond(data, solution.held_out, family._held_out_sd(evidence)[0])
        tried = _INFLATIONS[:, None]
        likelihoods = np.log(tried + (1 - tried) * ndtr(beyond[at_bound])).sum(axis=1)
        likelihoods += np.log(1 - _INFLATIONS) * counts[~at_bound].sum()
        return replace(family, inflation=_INFLATIONS[likelihoods.argmax()])

    def residuals(self, evidence: Evidence) -> Residuals:
        data, inside = evidence.data, super().residuals(evidence)
        sides = self._sides(data)
        beyond = self._beyond(data, evidence.solution.held_out, self._held_out_sd(evidence)[0])
        chance = self.inflation + (1 - self.inflation) * ndtr(beyond)
        distance = -ndtri(chance / 2) if self.inflation >= _ORDINARY else (-beyond).clip(0)
        outside = (data.y < self.floor) | (data.y > self.ceiling)
        studentised = np.where(outside, np.sign(data.y - self.floor) * _FARTHEST, 0)
        studentised = np.where(
            np.abs(studentised) > np.abs(inside.studentised), studentised, inside.studentised
        )
        return inside._replace(
            studentised=np.where(sides, sides * distance, studentised),
            log_density=np.where(
                sides, np.log(chance), inside.log_density + np.log(1 - self.inflation)
            ),
        )

    def _errors(self, evidence: Evidence) -> Array:
        """A row at a bound gets a quantile of the errors that would have put it there."""
        data, solution, _, imputed, _ = evidence
        level, sides = solution.fitted, self._sides(data)
        sd = np.sqrt(self.dispersion * self._noise(data.X, level, imputed))
        beyond, shares = self._beyond(data, level, sd), np.empty(len(data))
        shares[np.argsort(level)] = (0.5 + np.arange(len(data)) * GOLDEN) % 1
        reached = np.where(self._censored(beyond) > 0.5, ndtr(beyond), 1)
        drawn = -sides * sd * ndtri(shares * reached)
        return np.where(sides, drawn, self.rough_level(data) - level)

    def _sides(self, data: Data) -> Array:
        """−1 at the floor, 1 at the ceiling, and 0 elsewhere."""
        return 1.0 * (data.y == self.ceiling) - (data.y == self.floor)

    def _beyond(self, data: Data, level: Array, sd: Array) -> Array:
        """How many SDs the level lies past the bound that a row is at."""
        edge = self._level_of(data.y - self._sides(data) * self.step / 2)
        return np.clip(self._sides(data) * (level - edge) / sd, -_FARTHEST, _FARTHEST)

    def _censored(self, beyond: Array) -> Array:
        """The probability that a row is at its bound because of its level."""
        reaching = (1 - self.inflation) * ndtr(beyond)
        return reaching / (reaching + self.inflation)


@dataclass(frozen=True, eq=False, kw_only=True)
class Proportion(Bounded):
    """A share, from 0 to 1."""

    name = "proportion"
    floor: float = 0.0
    ceiling: float = 1.0
