"""The robust regressor that needs no tuning."""

from copy import copy
from functools import cached_property
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from robust_core.arrays import Array, Mask
from robust_core.automatic.conclusion import conclude
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.line import LineFit, fit_line
from robust_core.estimators.certifying import Certifying
from robust_core.objective.problem import Problem

KERNELS = ("linear", "rbf", "auto")


class RobustRegressor(Certifying):
    """A line or curve that is fitted as if its outliers were known, and says which they are."""

    def __init__(self, kernel: str = "linear", false_alarm: float = 0.05) -> None:
        self.kernel = kernel
        self.false_alarm = false_alarm

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        trusted: ArrayLike | None = None,
    ) -> Self:
        if self.kernel not in KERNELS:
            raise ValueError(
                f"The kernel must be one of {', '.join(KERNELS)}, not {self.kernel!r}."
            )
        _check_probability(self.false_alarm, "false_alarm")
        X, y, weights = self._training_data(X, y, sample_weight)
        self._weights = _relative(weights, X.shape[1])
        self._kept = np.zeros(len(y), bool) if trusted is None else np.asarray(trusted, bool)
        if self._kept.shape != y.shape:
            raise ValueError(f"trusted has shape {self._kept.shape}, but there are {len(y)} rows.")
        used = self._used
        return self._conclude(
            self._search(X[used], y[used], np.minimum(self._weights[used], 1)), X, y
        )

    def predict(self, X: ArrayLike) -> Array:
        X = self._new_data(X)
        return self._estimate.predict(X)

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, kind: str = "confidence"
    ) -> Array:
        _check_probability(level, "The level")
        if kind not in ("confidence", "prediction"):
            raise ValueError(f"The kind must be 'confidence' or 'prediction', not {kind!r}.")
        X = self._new_data(X)
        return self._estimate.interval(X, level, kind)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        check_is_fitted(self)
        _check_probability(level, "The level")
        model = self._estimate.model
        if not isinstance(model, LineFit):
            raise ValueError("A curve has no coefficients; predict_interval gives its uncertainty.")
        table = self._estimate.table(model.features, level)
        table.index = pd.Index(["intercept", *self._names], name="term")
        table.attrs = {"r_squared": self.r_squared_, "scale": self.scale_}
        return table

    def refit_from(self, theta: Array, X: ArrayLike, y: ArrayLike) -> Self:
        model = self._estimate.model.restarted(theta)
        return copy(self)._conclude(model, self._new_data(X), np.asarray(y, dtype=float))

    @property
    def problem_(self) -> Problem:
        return self._objective[0]

    @property
    def theta_(self) -> Array:
        return self._objective[1]

    @cached_property
    def _objective(self) -> tuple[Problem, Array]:
        return self._estimate.model.objective()

    @property
    def _names(self) -> list[str]:
        return list(
            getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])
        )

    @property
    def _used(self) -> Mask | slice:
        return slice(None) if self._weights.all() else self._weights > 0

    def _search(self, X: Array, y: Array, weights: Array) -> AutomaticFit:
        if self.kernel == "linear":
            return fit_line(X, y, weights)
        from robust_core.automatic.choice import prefers_curve
        from robust_core.automatic.curve import fit_curve

        if self.kernel == "auto" and not prefers_curve(X, y, line := fit_line(X, y, weights)):
            return line
        return fit_curve(X, y, weights)

    def _conclude(self, model: AutomaticFit, X: Array, y: Array) -> Self:
        used = self._used
        estimate, verdict = conclude(
            model,
            X[used],
            y[used],
            self._weights[used],
            self._kept[used],
            self.false_alarm,
            self._names,
        )
        if not isinstance(used, slice):
            verdict = verdict.with_left_out(used, estimate, X, y)
        for stale in ("_objective", "coef_", "intercept_"):
            vars(self).pop(stale, None)
        self._estimate = estimate
        self.eta_, self.studentised_ = verdict.eta, verdict.studentised
        self.outliers_, self.doubtful_ = verdict.outliers, verdict.doubtful
        self.limits_, self.cutoff_ = verdict.limits, float(np.abs(verdict.limits).max())
        self.leverage_, self.leverage_cutoff_ = verdict.leverage, verdict.leverage_cutoff
        self.remote_ = self.leverage_ > self.leverage_cutoff_
        self.scale_, self.noise_, self.r_squared_ = (
            estimate.scale,
            estimate.noise,
            estimate.r_squared,
        )
        self.kernel_ = "linear" if isinstance(model, LineFit) else "rbf"
        if isinstance(model, LineFit):
            values = estimate.coefficients(model.features)
            self.intercept_, self.coef_ = float(values[0]), values[1:]
        return self


def _relative(weights: Array, features: int) -> Array:
    """Weights over that of the heavier rows, which is taken as one whole observation."""
    positive = weights[weights > 0]
    whole = min(max(len(positive) // 10, 2 * features + 4), len(positive))
    return weights / np.partition(positive, -whole)[-whole]


def _check_probability(value: object, name: str) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must be a probability between 0 and 1, not {value!r}.")
