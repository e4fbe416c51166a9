"""The robust regressor that needs no tuning."""

from copy import copy
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from robust_core.arrays import Array, Mask
from robust_core.automatic.choice import line_or_curve
from robust_core.automatic.conclusion import conclude
from robust_core.automatic.curve import fit_curve
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.line import LineFit, fit_line
from robust_core.errors import InputError
from robust_core.estimators.base import trusted_rows
from robust_core.estimators.certifying import Certifying
from robust_core.objective.problem import Problem

KERNELS = ("linear", "rbf", "auto")
INTERVAL_KINDS = ("confidence", "prediction")


class RobustRegressor(Certifying):
    """A line or curve that is fitted as if its outliers were known, and says which they are.

    A search that up to half the rows cannot mislead finds the rows to trust. Every row is then
    judged against the fit to the others, allowing for skewed, heavy-tailed or uneven noise. The
    result depends on no seed, on no order of rows or columns, and on no units.

    Parameters
    ----------
    kernel : {"linear", "rbf", "auto"}
        A line, a smooth curve, or a curve only where it clearly beats the line.
    false_alarm : float
        The chance, at most, that a clean table with Gaussian noise has any row flagged.
    proof_seconds : float
        Time for `fit` to spend in `certify`, going on from any better optimum that it finds.

    Attributes
    ----------
    outliers_, doubtful_ : masks
        The flagged rows, and those that look off but fall short of that.
    eta_ : array
        Each row's weight in the fit, from 0 to 1.
    studentised_ : array
        Each row's residual from the fit to the other rows, over its SD.
    limits_, cutoff_ : pair, float
        Only rows outside the limits are flagged. They are ±`cutoff_`, unless the noise is skewed.
    leverage_, remote_, leverage_cutoff_ : array, mask, float
        Hat values against the trusted rows, and the rows above the cutoff.
    scale_, r_squared_ : float
        The noise SD and R², both of the rows as weighted.
    noise_ : Noise
        With a `description` of anything unusual, and whether a `log_helps`.
    kernel_ : {"linear", "rbf"}
        What was fitted.
    coef_, intercept_ : array, float
        Of a line, in the data's units.
    problem_, theta_ : Problem, array
        The objective that the search minimised and its minimiser, for `certify`.

    Examples
    --------
    >>> x = np.arange(20.0)
    >>> y = np.where(x == 7, 99, 2 * x + np.sin(x))
    >>> model = RobustRegressor().fit(x[:, None], y)
    >>> np.flatnonzero(model.outliers_), model.coef_.round(1)
    (array([7]), array([2.]))
    """

    def __init__(
        self, kernel: str = "linear", false_alarm: float = 0.05, proof_seconds: float = 0
    ) -> None:
        self.kernel = kernel
        self.false_alarm = false_alarm
        self.proof_seconds = proof_seconds

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        trusted: ArrayLike | None = None,
    ) -> Self:
        """Find the outliers and fit the other rows.

        `sample_weight` multiplies the rows' weights; only its ratios matter. A row of weight 0 is
        left out, but still judged. Rows in the mask `trusted` are kept whatever their residuals.
        """
        _check_choice(self.kernel, KERNELS, "kernel")
        _check_probability(self.false_alarm, "false_alarm")
        as_given = X
        X, y, weights = self._training_data(X, y, sample_weight)
        self._weights = _in_observations(weights, X.shape[1])
        self._kept = trusted_rows(trusted, len(y))
        used = self._used
        model = self._search(X[used], y[used], np.minimum(self._weights[used], 1))
        self._conclude(model, X, y)
        if self.proof_seconds and self.kernel_ == "linear":
            certificate = self.certify(as_given, y, self.proof_seconds)
            if certificate.improved:
                self._conclude(model.restarted(certificate.theta), X, y)
        return self

    def predict(self, X: ArrayLike) -> Array:
        X = self._new_data(X)
        return self._estimate.predict(X)

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, kind: str = "confidence"
    ) -> Array:
        """Lower and upper ends, shape (n, 2), for the mean at X or for a new observation there."""
        _check_probability(level, "The level")
        _check_choice(kind, INTERVAL_KINDS, "kind of interval")
        X = self._new_data(X)
        return self._estimate.interval(X, level, kind)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """A line's coefficients by term, with standard errors, intervals and p-values.

        The frame's `attrs` hold `r_squared` and `scale`.
        """
        check_is_fitted(self)
        _check_probability(level, "The level")
        model = self._estimate.model
        if not isinstance(model, LineFit):
            raise InputError("A curve has no coefficients; predict_interval gives its uncertainty.")
        table = self._estimate.table(model.features, level)
        table.index = pd.Index(["intercept", *self._names], name="term")
        table.attrs = {"r_squared": self.r_squared_, "scale": self.scale_}
        return table

    def refit_from(self, theta: Array, X: ArrayLike, y: ArrayLike) -> Self:
        X = self._new_data(X)
        model = self._estimate.model.restarted(theta)
        return copy(self)._conclude(model, X, np.asarray(y, dtype=float))

    @property
    def problem_(self) -> Problem | None:  # type: ignore[override]
        return self._estimate.objective[0]

    @property
    def theta_(self) -> Array:  # type: ignore[override]
        return self._estimate.objective[1]

    @property
    def _names(self) -> list[str]:
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    @property
    def _used(self) -> Mask | slice:
        """The rows of positive weight; as a slice if they are all, which spares a copy."""
        return slice(None) if self._weights.all() else self._weights > 0

    def _search(self, X: Array, y: Array, weights: Array) -> AutomaticFit:
        if self.kernel == "rbf":
            return fit_curve(X, y, weights)
        line = fit_line(X, y, weights)
        return line if self.kernel == "linear" else line_or_curve(X, y, weights, line)

    def _conclude(self, model: AutomaticFit, X: Array, y: Array) -> Self:
        used = self._used
        rows = X[used], y[used], self._weights[used], self._kept[used]
        estimate, verdict = conclude(model, *rows, self.false_alarm, self._names)
        if not isinstance(used, slice):
            verdict = verdict.with_left_out(used, estimate, X, y)
        self._estimate, self.noise_ = estimate, estimate.noise
        self.scale_, self.r_squared_ = estimate.noise_sd, estimate.r_squared
        self.eta_, self.studentised_ = verdict.eta, verdict.studentised
        self.outliers_, self.doubtful_ = verdict.outliers, verdict.doubtful
        self.limits_, self.cutoff_ = verdict.limits, float(np.abs(verdict.limits).max())
        self.leverage_, self.leverage_cutoff_ = verdict.leverage, verdict.leverage_cutoff
        self.remote_ = self.leverage_ > self.leverage_cutoff_
        if isinstance(model, LineFit):
            values = estimate.coefficients(model.features)
            self.kernel_, self.intercept_, self.coef_ = "linear", float(values[0]), values[1:]
        else:
            self.kernel_ = "rbf"
            for left_by_a_line in ("intercept_", "coef_"):
                self.__dict__.pop(left_by_a_line, None)
        return self


def _in_observations(weights: Array, features: int) -> Array:
    """The weights over that of the heaviest tenth of the rows, which is one whole observation."""
    positive = weights[weights > 0]
    heaviest = min(max(len(positive) // 10, 2 * features + 4), len(positive))
    return weights / np.partition(positive, -heaviest)[-heaviest]


def _check_choice(value: object, choices: tuple[str, ...], name: str) -> None:
    if value not in choices:
        raise InputError(f"The {name} must be one of {', '.join(choices)}, not {value!r}.")


def _check_probability(value: object, name: str) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise InputError(f"{name} must be a probability between 0 and 1, not {value!r}.")
