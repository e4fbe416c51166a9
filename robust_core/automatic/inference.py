"""The final fit as a function, with its standard errors and intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from robust_core.arrays import Array, Mask, Standardiser
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.line.basis import LineBasis
from robust_core.automatic.noise import Learnt, Noise
from robust_core.automatic.noise.model import BOTH_SIDES
from robust_core.automatic.ridge import Ridge, gram, quadratic_form
from robust_core.automatic.trust import MAX_PULL, Judgement
from robust_core.automatic.units import in_data_units
from robust_core.objective.problem import Problem

# A sandwich variance leans on the rows at the edges, so it is as uncertain as a pooled variance
# from about this share of the rows.
SANDWICH_SHARE = 0.4
ROUNDING = 1e-5  # of an exact fit's tiny scale: a smaller effect is arithmetic, and shown as 0
POOLED_DOF = 5  # in the smallest tables every row fits itself, and the variance is mostly pooled


@dataclass(frozen=True, eq=False)
class Estimate:
    """The fit basis(x) @ coef to the standardised response, with its covariance and noise."""

    model: AutomaticFit
    noise: Noise
    response: Standardiser
    coef: Array
    covariance: Array
    scale: float
    """The noise SD where the relative spread is 1, and no less than the response can show."""
    dof: float
    r_squared: float
    inverse_gram: Array
    """The covariance that the weights imply, over the noise variance: it gives leverages."""

    @classmethod
    def of(cls, learnt: Learnt, weights: Array, eta: Array, doubtful: Mask) -> Self:
        """The fit with the final weights `eta`, times the rows' own `weights`."""
        rows, judgement = learnt.rows, learnt.judgement
        precision = rows.steady_weights * np.clip(weights, 1, MAX_PULL) / rows.spread**2
        fit = judgement.fit
        if (eta * precision != fit.weights).any():
            fit = Ridge.fit(rows.design, rows.y, eta * precision, rows.penalty)
        # A doubtful row may well be good, so the errors count it in full.
        counted = doubtful & ~judgement.remote & (learnt.noise.shape is None)
        around_mean = fit.weights @ (rows.y - np.average(rows.y, weights=fit.weights)) ** 2
        return cls(
            learnt.model,
            learnt.noise,
            learnt.response,
            fit.coef,
            _sandwich(learnt, fit, np.maximum(eta, counted) * precision),
            max(float(judgement.scale), rows.resolution),
            float(judgement.dof),
            float(1 - fit.weights @ fit.residuals**2 / around_mean) if around_mean else 1.0,
            fit.covariance,
        )

    @cached_property
    def objective(self) -> tuple[Problem | None, Array]:
        """The model's, built on first use so that it costs the fit nothing."""
        return self.model.objective()

    @property
    def noise_sd(self) -> float:
        """The `scale` in the data's units."""
        return float(self.scale * self.response.spread)

    def predict(self, X: Array) -> Array:
        return in_data_units(self.response, self.model.basis(X) @ self.coef)

    def interval(self, X: Array, level: float, kind: str) -> Array:
        """Lower and upper ends, for the mean at each row of X or for a new observation there."""
        basis = self.model.basis(X)
        fitted = in_data_units(self.response, basis @ self.coef)
        variance = quadratic_form(basis, self.covariance)
        variance += self.scale**2 * self.model.unexplained_variance(X)
        if kind == "confidence":
            multiples = BOTH_SIDES * self._multiple(level)
        else:
            variance += (self.scale * self.noise.relative_sd(X, fitted)) ** 2
            multiples = self.noise.prediction_limits(1 - level, self.dof + 1)
        return fitted[:, None] + self.response.spread * np.sqrt(variance)[:, None] * multiples

    def judge_new(self, X: Array, y: Array) -> tuple[Array, Array]:
        """The studentised residuals and leverages of rows that took no part in the fit."""
        fitted = self.predict(X)
        noise = self.noise.relative_sd(X, fitted) ** 2
        of_fit = quadratic_form(self.model.basis(X), self.inverse_gram)
        of_fit += self.model.unexplained_variance(X)
        sd = self.noise_sd * np.sqrt(noise + self.model.cautious(of_fit))
        return (y - fitted) / sd, of_fit / (noise + of_fit)

    def coefficients(self, features: LineBasis) -> Array:
        """The intercept and the slopes of a line, in the data's units."""
        values = self.response.spread * (features.to_data_units @ self.coef)
        values[0] += self.response.centre
        if self.r_squared == 1:
            sizes = np.abs(features.to_data_units).max(axis=1)
            values[np.abs(values) < ROUNDING * self.noise_sd * sizes] = 0
        return values

    def table(self, features: LineBasis, level: float) -> pd.DataFrame:
        """A line's coefficients and their errors, which are infinite where the data fix none."""
        values = self.coefficients(features)
        terms = features.to_data_units
        sizes = np.abs(terms).max(axis=1) + np.finfo(float).tiny  # taken out before squaring
        errors = np.sqrt(quadratic_form(terms / sizes[:, None], self.covariance))
        errors *= sizes * self.response.spread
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
        return max(SANDWICH_SHARE * self.dof, min(self.dof, POOLED_DOF))

    def _multiple(self, level: float) -> float:
        return float(stdtrit(self._sandwich_dof, (1 + level) / 2))


def _sandwich(learnt: Learnt, fit: Ridge, weights: Array) -> Array:
    """The coefficients' covariance from each row's own residual, so it holds for any spread.

    A row that fits itself shows little of its noise, and the pooled scale stands in for the rest.
    The penalty adds the uncertainty that a prior leaves, as in a Gaussian process.
    """
    variance = learnt.judgement.scale**2
    meat = gram(learnt.rows.design, weights**2 * (fit.residuals**2 + fit.variance * variance))
    meat *= _reweighting_cost(learnt.noise, learnt.judgement)
    meat += np.diag(variance * learnt.model.penalty)
    return learnt.model.tuning_cost * fit.covariance @ meat @ fit.covariance


def _reweighting_cost(noise: Noise, judgement: Judgement) -> float:
    """The factor by which weights that depend on the residuals raise the variance (Huber, 1981)."""
    if noise.shape is None:
        return 1.0
    residuals, step = judgement.studentised[judgement.trusted], 1e-4
    weights = noise.shape.weights(residuals)
    slopes = weights + (noise.shape.weights(residuals * (1 + step)) - weights) / step
    return float(weights.mean() / slopes.mean()) ** 2
