"""Counts and two-valued outcomes. Each value is judged by its own probability."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, gammaln, ndtri_exp, xlogy
from scipy.stats import nbinom

from robust_core.arrays import Array, Mask
from robust_core.automatic.data import Data
from robust_core.automatic.families.base import Evidence, Family, Residuals
from robust_core.automatic.transforms import Log, Logit, Transform

_IMPOSSIBLE = 30.0  # the studentised residual of a value that the family does not have
_LARGEST_LEVEL = 30.0
_OVERDISPERSIONS = np.r_[1e-6, np.logspace(-3, 1.3, 27)]
_FLIP_RATES = np.array([0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2])
_REMOTE = 1.25
_SAMPLE_ROWS = 5_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Count(Family):
    """Negative binomial, with variance mean + `overdispersion` × mean², on a log link."""

    name = "count"
    weak_penalty: float = 0.01
    link: Transform = Log(1e-300)
    overdispersion: float = 0.05
    exposure: int | None = None

    def rough_level(self, data: Data) -> Array:
        return np.log((data.y.clip(0) + 0.5) / self._exposure(data.X)) - self.centre

    def mean(self, X: Array, level: Array) -> Array:
        rate = super().mean(X, level.clip(-_LARGEST_LEVEL, _LARGEST_LEVEL))
        return (rate.T * self._exposure(X)).T

    def working(self, data: Data, level: Array, imputed: Array | float) -> tuple[Array, Array]:
        mean = self.mean(data.X, level)
        return level + data.y.clip(0) / mean - 1, 1 / (1 / mean + self.overdispersion + imputed)

    def fitted(self, evidence: Evidence) -> Self:
        data, solution, counts, imputed, _ = evidence
        rows = np.flatnonzero(counts)[:: 1 + len(data) // _SAMPLE_ROWS]
        mean, tried = self.mean(data.X, solution.held_out)[rows], _OVERDISPERSIONS[:, None]
        widened = tried + (solution.held_out_variance + imputed)[rows]
        likelihoods = _log_probability(data.y[rows].clip(0), mean, widened) @ counts[rows]
        return replace(self, overdispersion=float(_OVERDISPERSIONS[likelihoods.argmax()]))

    def residuals(self, evidence: Evidence) -> Residuals:
        """Signed root deviances, with half a count's allowance for the gaps between counts."""
        data, solution, _, imputed, _ = evidence
        mean, unknown = self.mean(data.X, solution.held_out), solution.held_out_variance
        y, noise = data.y.clip(0), self.overdispersion + imputed
        near, size = y - np.clip(y - mean, -0.5, 0.5), 1 / (noise + unknown)
        deviance = xlogy(near, near / mean) - (near + size) * np.log((near + size) / (mean + size))
        studentised = np.sign(y - mean) * np.sqrt(2 * deviance.clip(0))
        # A level that is very uncertain and very wrong is still only so many of its SDs off.
        in_logs = (np.log(near.clip(0.5) / mean)) / np.sqrt(unknown + noise + 1 / near.clip(0.5))
        studentised = np.where((unknown > 1) & (in_logs * studentised > 0), in_logs, studentised)
        studentised[data.y < 0] = -_IMPOSSIBLE
        log_slope = np.log((np.abs(studentised) + 1) / (np.abs(data.y - mean) + np.sqrt(mean + 1)))
        density = np.where(data.y < 0, -_IMPOSSIBLE, _log_probability(y, mean, 1 / size))
        return Residuals(studentised, unknown / (unknown + noise + 1 / mean), density, log_slope)

    def interval(self, X: Array, level: Array, variance: Array, chance: float) -> Array:
        mean, size = self.mean(X, level)[:, None], 1 / (self.overdispersion + variance)[:, None]
        return nbinom.ppf([chance / 2, 1 - chance / 2], size, size / (size + mean))

    @property
    def irregular(self) -> bool:
        return self.overdispersion > 1

    def _exposure(self, X: Array) -> Array | float:
        return 1.0 if self.exposure is None else X[:, self.exposure]


@dataclass(frozen=True, eq=False, kw_only=True)
class Binary(Family):
    """0 or 1 on a logit link, of which a share `flips` is recorded as the other (Copas, 1988).

    A wrong feature often leaves a 0 or 1 plausible. So if `guarded`, remote rows have less weight.
    """

    name = "binary"
    weak_penalty: float = 0.01
    link: Transform = Logit(Log(1e-300))
    flips: float = 0.0
    guarded: bool = True

    def rough_level(self, data: Data) -> Array:
        return np.zeros(len(data))

    def searchable(self, data: Data) -> Mask:
        return np.zeros(len(data), bool)

    def working(self, data: Data, level: Array, imputed: Array | float) -> tuple[Array, Array]:
        chance = expit(self.centre + level.clip(-_LARGEST_LEVEL / 2, _LARGEST_LEVEL / 2))
        recorded, slope = self._recorded(chance), (1 - 2 * self.flips) * chance * (1 - chance)
        precision = slope**2 / (recorded * (1 - recorded) + slope**2 * imputed)
        return level + (data.y.clip(0, 1) - recorded) / slope, precision * self._say(data)

    def fitted(self, evidence: Evidence) -> Self:
        if not self.flips:
            return self
        rows = slice(None, None, 1 + len(evidence.data) // _SAMPLE_ROWS)
        chance, tried = np.exp(self._log_chance(evidence))[rows], _FLIP_RATES[:, None]
        likelihoods = np.log(tried + (1 - 2 * tried) * chance).sum(axis=1)
        return replace(self, flips=float(_FLIP_RATES[likelihoods.argmax()]))

    def residuals(self, evidence: Evidence) -> Residuals:
        y, solution, log_chance = evidence.data.y, evidence.solution, self._log_chance(evidence)
        possible, sign = (y == 0) | (y == 1), np.where(y > 0, 1, -1)
        studentised = sign * np.where(possible, -ndtri_exp(log_chance - np.log(2)), _IMPOSSIBLE)
        density = np.log(self._recorded(np.exp(log_chance.clip(-_IMPOSSIBLE))))
        density *= self._say(evidence.data)
        # As in least squares: the fit's variance at a row, beside the noise of an average row.
        usual = np.average(solution.weights, weights=evidence.counts)
        leverage = solution.held_out_variance / (solution.held_out_variance + 1 / usual)
        return Residuals(studentised, leverage, np.where(possible, density, -_IMPOSSIBLE), 0 * y)

    def interval(self, X: Array, level: Array, variance: Array, chance: float) -> Array:
        mean = self.mean(X, level)
        return np.column_stack([mean > 1 - chance / 2, mean > chance / 2]).astype(float)

    def classical(self) -> Self:
        return replace(self, flips=0.0, guarded=False, weak_penalty=Binary.weak_penalty)

    def _say(self, data: Data) -> Array | float:
        return np.maximum(data.remoteness_as_given / _REMOTE, 1) ** -3 if self.guarded else 1.0

    def _recorded(self, chance: Array) -> Array:
        return self.flips + (1 - 2 * self.flips) * chance

    def _log_chance(self, evidence: Evidence) -> Array:
        """Of each row's value, averaged over the level's uncertainty, and were it not flipped."""
        data, solution, _, imputed, _ = evidence
        level = np.where(data.y > 0, 1, -1) * (self.centre + solution.held_out)
        variance = solution.held_out_variance + imputed
        average = -np.logaddexp(0, -level / np.sqrt(1 + np.pi * variance / 8))
        # That approximation is too generous far out, where Chernoff's bound takes over.
        tilt = np.clip(-level / variance, 0, 1)
        return np.minimum(average, tilt * level + tilt**2 * variance / 2)


def _log_probability(y: Array, mean: Array, overdispersion: Array) -> Array:
    size = 1 / overdispersion
    ways = gammaln(y + size) - gammaln(size) - gammaln(y + 1)
    return ways - size * np.log1p(mean / size) - y * np.log1p(size / mean)
