"""The final fit as a function, with its standard errors and intervals."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from robust_core.arrays import Array
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.line.basis import LineBasis
from robust_core.automatic.noise import Noise
from robust_core.automatic.ridge import Ridge, gram, quadratic_form
from robust_core.automatic.trust import Judgement, Rows

# A sandwich variance leans on the rows at the edges, so it is as uncertain as a pooled variance
# from about this share of the rows.
SANDWICH_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Estimate:
    """f(x) = level + basis(x) @ coef, with the covariance of `coef` and the noise around it."""

    model: AutomaticFit
    noise: Noise
    level: float
    coef: Array
    covariance: Array
    scale: float
    dof: float
    r_squared: float
    inverse_gram: Array
    resolution: float

    @classmethod
    def of(
        cls,
        model: AutomaticFit,
        noise: Noise,
        rows: Rows,
        level: float,
        weights: Array,
        judgement: Judgement,
        final: Judgement,
        in_doubt,
    ) -> Self:
        """`judgement` is the fit before doubtful rows lost weight, and `final` the one after."""
        fit, heavy = final.fit, np.maximum(weights, 1)
        if (heavy > 1).any():
            fit = Ridge.fit(rows.design, rows.y, fit.weights * heavy, rows.penalty)
        scale = float(judgement.scale)
        # Each row's own expected squared noise: the errors hold whatever the spread does.
        squares = fit.residuals**2 + fit.variance * scale**2
        pulls = np.where(in_doubt, rows.weights / rows.spread**2, fit.weights / heavy) * heavy
        meat = gram(rows.design, pulls**2 * squares)
        meat *= _reweighting_cost(noise, judgement)
        meat += np.diag(scale**2 * model.penalty)
        covariance = fit.covariance @ meat @ fit.covariance
        around_mean = fit.weights @ (rows.y - fit.weights @ rows.y / fit.weights.sum()) ** 2
        r_squared = 1 - fit.weights @ fit.residuals**2 / around_mean if around_mean else 1.0
        dof = float(judgement.dof)
        return cls(
            model,
            noise,
            level,
            fit.coef,
            covariance,
            scale,
            dof,
            float(r_squared),
            fit.covariance,
            rows.resolution,
        )

    def predict(self, X: Array) -> Array:
        return self.level + self.model.basis(X) @ self.coef

    def interval(self, X: Array, level: float, kind: str) -> Array:
        """Lower and upper ends, for the mean at each row of X or for a new observation there."""
        basis = self.model.basis(X)
        fitted = self.level + basis @ self.coef
        variance = quadratic_form(basis, self.covariance)
        variance += self.scale**2 * self.model.unexplained_variance(X)
        if kind == "confidence":
            multiples = np.array([-1, 1]) * self._multiple(level)
        else:
            variance += (self.scale * self.noise.relative_sd(X, fitted)) ** 2
            multiples = self.noise.limits(1 - level, self.dof + 1)
        return fitted[:, None] + np.sqrt(variance)[:, None] * multiples

    def judge_new(self, X: Array, y: Array) -> tuple[Array, Array]:
        """The studentised residuals and leverages of rows that took no part in the fit."""
        fitted = self.predict(X)
        variance = quadratic_form(self.model.basis(X), self.inverse_gram)
        relative = self.noise.relative_sd(X, fitted) ** 2 + self.model.cautious(variance)
        sd = max(self.scale, self.resolution) * np.sqrt(relative)
        return (y - fitted) / sd, variance / (1 + variance)

    def coefficients(self, features: LineBasis) -> Array:
        """The intercept and the slopes of a line, in the data's units."""
        values = features.to_data_units @ self.coef
        values[0] += self.level
        return values

    def table(self, features: LineBasis, level: float) -> pd.DataFrame:
        """A line's coefficients with their errors, which are infinite where the data fix nothing."""
        values = self.coefficients(features)
        errors = np.sqrt(quadratic_form(features.to_data_units, self.covariance))
        errors[~features.identified] = np.inf
        reach = self._multiple(level) * errors
        with np.errstate(over="ignore"):
            statistics = np.abs(values) / np.maximum(errors, np.finfo(float).tiny)
        return pd.DataFrame(
            {
                "coefficient": values,
                "std_error": errors,
                "lower": values - reach,
                "upper": values + reach,
                "p_value": 2 * stdtr(self._sandwich_dof, -statistics),
            }
        )

    @property
    def _sandwich_dof(self) -> float:
        return max(SANDWICH_SHARE * self.dof, min(self.dof, 5))

    def _multiple(self, level: float) -> float:
        return float(stdtrit(self._sandwich_dof, (1 + level) / 2))


def _reweighting_cost(noise: Noise, judgement: Judgement) -> float:
    """The factor by which weights that depend on the residuals raise the variance (Huber, 1981)."""
    if noise.shape is None:
        return 1.0
    residuals, step = judgement.studentised[judgement.trusted], 1e-4
    weights = noise.shape.weights(residuals)
    slopes = weights + (noise.shape.weights(residuals * (1 + step)) - weights) / step
    return float(weights.mean() / slopes.mean()) ** 2
