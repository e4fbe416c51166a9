"""A measurement: on some scale it is the level plus noise, of any spread and tails."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import gammaln

from robust_core.arrays import Array, Standardiser
from robust_core.automatic.data import Data
from robust_core.automatic.families.base import BOTH_SIDES, Evidence, Family, Residuals
from robust_core.automatic.families.spread import Spread
from robust_core.automatic.families.tails import TAILS_PRICE, Tails, fit_tails
from robust_core.automatic.inliers import cutoff
from robust_core.automatic.sample import evenly_along
from robust_core.automatic.transforms import Log, Transform
from robust_core.automatic.units import FARTHEST

GROSS = 12.0  # SDs: no tail excuses a row that is further off
_HINTED = 7.5  # nor does one that is only hinted at, from here on
_DIGITS = 1e-14  # of the response's size: the least noise that its digits could show
_ROUNDING = 1e-5  # a coarser resolution is that of ratings, and not of arithmetic
_SAMPLE_ROWS = 3000  # are enough to see an uneven spread
_UNCHECKED = 0.01  # a row that shows less of its own error says nothing of the noise
_ENOUGH_BEYOND = 10  # residuals, for a quantile to be read off them


@dataclass(frozen=True, eq=False, kw_only=True)
class Continuous(Family):
    """With no `tails` the noise is Gaussian, and with an empty `spread` it is even.

    Attributes:
        resolution: The least noise SD to judge a row by, as a level.
        step: The gap between the values that the response is written in, in its own units.
        hinted: Tails that are too uncertain to fit by, but likely enough to stop a firm verdict.
        weight_scale: Turns the tails' weights into precisions.
    """

    name = "continuous"
    linear = True
    spread: Spread = Spread()
    tails: Tails | None = None
    hinted: Tails | None = None
    resolution: float = 1e-8
    step: float = 0.0
    weight_scale: float = 1.0

    @classmethod
    def of(cls, y: Array, link: Transform, **parameters: object) -> Self:
        units = Standardiser.fit(link(y)[:, None])
        centre, unit = units.centre.item(), units.spread.item()
        resolution = max(cls.resolution, _DIGITS * abs(centre) / unit)
        return cls(link=link, centre=centre, unit=unit, resolution=resolution, **parameters)  # type: ignore[arg-type]

    def rough_level(self, data: Data) -> Array:
        return self._level_of(data.y)

    def working(self, data: Data, level: Array, imputed: Array | float) -> tuple[Array, Array]:
        noise = self._noise(data.X, level, imputed) / self.weight_scale
        return self.rough_level(data), np.broadcast_to(1 / noise, len(data))

    def fitted(self, evidence: Evidence) -> Self:
        data, solution, counts, imputed, _ = evidence
        family, errors = self, self._errors(evidence)
        known = 1 / (1 + imputed / (self.dispersion * self.spread(data.X, solution.fitted) ** 2))
        telling = (counts > 0) & ~data.forced & (solution.unleveraged > _UNCHECKED) & (known > 0.5)
        least = max(self.resolution**2, solution.least_noise)
        exact = not (errors[counts > 0] ** 2 > 9 * least).any()
        if data.structure.spread and not (exact or evidence.simple) and telling.any():
            rows = np.flatnonzero(telling)
            rows = rows[evenly_along(errors[rows], _SAMPLE_ROWS)]
            sizes = np.abs(errors[rows]) / np.sqrt(solution.unleveraged[rows])
            spread = self.spread.refitted(data[rows], solution.fitted[rows], sizes)
            family = replace(self, spread=spread)
        # A row with filled-in cells says as much of the noise as is known of its level, squared.
        counts = counts * known**2
        dof = max(float(counts @ solution.unleveraged), 1)
        squares = float(counts @ (errors**2 / family._noise(data.X, solution.fitted, imputed)))
        dispersion = max(squares / dof, least)
        family = replace(family, dispersion=dispersion, dof=dof / family.spread.edf)
        if exact:
            return replace(family.simplest(), dispersion=least)
        # An uneven spread looks like a heavy tail, so it is learnt first.
        learning = len(family.spread.factors) > len(self.spread.factors) and not self.tails
        return family if evidence.simple or learning else family._with_tails(evidence, known)

    def residuals(self, evidence: Evidence) -> Residuals:
        sd, leverage = self._held_out_sd(evidence)
        studentised = (self.rough_level(evidence.data) - evidence.solution.held_out) / sd
        if self.tails and self.spread.factors:
            studentised = _no_double_excuse(studentised, evidence)
        log_slope = self.link.log_slope(evidence.data.y) - np.log(self.unit * sd)
        if self.tails:
            density = self.tails.log_density(studentised)
        else:
            density = _student_log_density(studentised, max(self.dof * self.spread.edf - 1, 1))
        # No value is likelier than certain, so an exact half of the rows cannot outweigh the rest.
        certain = -np.log(self.step) if self.step else log_slope + np.log(sd / _ROUNDING)
        return Residuals(studentised, leverage, np.minimum(density + log_slope, certain), log_slope)

    def interval(self, X: Array, level: Array, variance: Array, chance: float) -> Array:
        multiples = BOTH_SIDES * cutoff(chance, self.dof + 1)
        if self.tails and chance * len(self.tails.observed) >= _ENOUGH_BEYOND:
            multiples = np.quantile(
                self.tails.observed, [chance / 2, 1 - chance / 2], method="weibull"
            )
        elif self.tails:
            multiples = self.tails.quantile(multiples)
        sd = np.sqrt(variance + self.dispersion * self._noise(X, level, 0.0))
        return self.mean(X, level[:, None] + sd[:, None] * multiples)

    def limits(self, chance: float) -> Array:
        """The tails' quantiles, but short of a separate group and never inside the Gaussian's."""
        # An uneven spread is least certain at its ends, which is where it would flag rows.
        gaussian = cutoff(chance, self.dof / 1.7 if self.spread.factors else self.dof)
        if not (tails := self.tails or self.hinted):
            return BOTH_SIDES * gaussian
        sizes = BOTH_SIDES * tails.quantile(BOTH_SIDES * gaussian)
        most = min(tails.reach, GROSS if tails.clear else _HINTED)
        return BOTH_SIDES * np.maximum(sizes.clip(max=most), gaussian)

    def robust_weights(self, studentised: Array) -> Array | float:
        return self.tails.weights(studentised) if self.tails else 1.0

    def simplest(self) -> Self:
        return replace(self, spread=Spread(), tails=None, hinted=None, weight_scale=1.0)

    @property
    def noise_price(self) -> float:
        return TAILS_PRICE * bool(self.tails) + self.spread.edf - 1

    @property
    def scale(self) -> Transform:
        return self.link if isinstance(self.link, Log) else Transform()

    @property
    def exact(self) -> bool:
        return self.dispersion <= self.resolution**2 < _ROUNDING**2

    @property
    def irregular(self) -> bool:
        return bool(self.tails or self.spread.factors)

    def _level_of(self, y: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.clip((self.link(y) - self.centre) / self.unit, -FARTHEST, FARTHEST)

    def _noise(self, X: Array, level: Array, imputed: Array | float) -> Array | float:
        """Each row's variance around its level, over the dispersion."""
        return self.spread(X, level) ** 2 + imputed / self.dispersion

    def _errors(self, evidence: Evidence) -> Array:
        """The residuals that the noise is fitted to."""
        return evidence.solution.residuals

    def _held_out_sd(self, evidence: Evidence) -> tuple[Array, Array]:
        """Of each row's error from the fit to the others, and the fit's share in its square."""
        data, solution, counts, imputed, _ = evidence
        noise = self._noise(data.X, solution.fitted, imputed)
        dof = self.dof * self.spread.edf
        variance: Array | float = self.dispersion
        if dof > 1.5:  # a row has no say in the noise that it is judged by
            own = counts * self._errors(evidence) ** 2 / (solution.unleveraged * noise)
            variance = (dof * variance - own * (imputed == 0)) / np.maximum(dof - counts, 1)
        rounding: Array | float = self.resolution
        if self.step and not self.exact:
            slope = self.link.log_slope(self.mean(data.X, solution.held_out))
            rounding = np.maximum(rounding, self.step / 3 * np.exp(slope) / self.unit)
        variance = np.maximum(variance, rounding**2 / noise)
        total = noise + solution.held_out_variance
        return np.sqrt(variance * total), solution.held_out_variance / total

    def _with_tails(self, evidence: Evidence, known: Array | float) -> Self:
        """Remote rows have no say in the tails: wild ones would pass for one."""
        sd, leverage = self._held_out_sd(evidence)
        studentised = self._errors(evidence) / evidence.solution.unleveraged / sd
        ordinary = (leverage < max(3 * leverage[evidence.counts > 0].mean(), 0.2)) & (known > 0.5)
        tails = fit_tails(
            studentised[ordinary & ~evidence.data.forced], found_before=self.tails is not None
        )
        if not (tails and tails.clear):
            return replace(self, tails=None, hinted=tails, weight_scale=1.0)
        squares = evidence.counts * studentised**2
        return replace(
            self, tails=tails, weight_scale=squares.sum() / (squares @ tails.weights(studentised))
        )


def _no_double_excuse(studentised: Array, evidence: Evidence) -> Array:
    """A wide spread and a heavy tail together excuse no row that is gross by the table's own SD."""
    errors, counts = evidence.solution.residuals, evidence.counts
    others = (counts @ errors**2 - counts * errors**2) / counts.sum()
    overall = errors / np.sqrt(others + 1e-300)
    gross = (np.abs(overall) > GROSS) & (np.abs(studentised) > GROSS / 2)
    return np.where(gross & (np.abs(overall) > np.abs(studentised)), overall, studentised)


def _student_log_density(values: Array, dof: float) -> Array:
    constant = gammaln((dof + 1) / 2) - gammaln(dof / 2) - np.log(dof * np.pi) / 2
    return constant - (dof + 1) / 2 * np.log1p(values**2 / dof)
