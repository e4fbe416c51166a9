"""The robust regressor that needs no tuning."""

from copy import copy
from dataclasses import replace
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr
from sklearn.utils.validation import check_is_fitted

from robust_core.arrays import Array, Mask
from robust_core.automatic.candidate import Candidate
from robust_core.automatic.conclusion import conclude
from robust_core.automatic.data import RESPONSE, Data, Structure
from robust_core.automatic.description import Noise
from robust_core.automatic.estimate import Estimate
from robust_core.automatic.objective import decided_by_search, objective, restarted
from robust_core.automatic.selection import carried, select
from robust_core.automatic.transforms import Log
from robust_core.errors import InputError
from robust_core.estimators.base import trusted_rows
from robust_core.estimators.certifying import Certifying
from robust_core.objective.problem import Problem
from robust_core.objective.threads import one_thread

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
        A line, a free curve, or the line with whichever terms clearly improve on it.
    false_alarm : float
        The chance, at most, that a clean table with Gaussian noise has any row flagged.
    proof_seconds : float
        Time for `fit` to spend in `certify`, going on from any better optimum that it finds.
    structure : Structure, optional
        The columns' roles, and the family and scales, as `diagnose` sets them. By default all
        columns are numbers, and are used in the units that they have.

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
    held_out_r_squared_ : float
        R² when each of those rows is predicted from the others.
    misfit_ : bool
        Whether the model describes the table so badly that only gross errors are flagged.
    noise_ : Noise
        With a `description` of anything unusual, and whether a `log_helps`.
    kernel_ : {"linear", "rbf"}
        Whether a straight line was fitted, or anything more.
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
        self,
        kernel: str = "linear",
        false_alarm: float = 0.05,
        proof_seconds: float = 0,
        structure: Structure | None = None,
    ) -> None:
        self.kernel = kernel
        self.false_alarm = false_alarm
        self.proof_seconds = proof_seconds
        self.structure = structure

    @one_thread()
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        trusted: ArrayLike | None = None,
        imputed: Array | None = None,
    ) -> Self:
        """Find the outliers and fit the other rows.

        `sample_weight` multiplies the rows' weights; only its ratios matter. A row of weight 0 is
        left out, but still judged. Rows in the mask `trusted` are kept whatever their residuals.
        Where cells were filled in, `imputed` has the share of their variance that is unknown.
        """
        _check_choice(self.kernel, KERNELS, "kernel")
        _check_probability(self.false_alarm, "false_alarm")
        as_given = X
        X, y, weights = self._training_data(X, y, sample_weight)
        weights, forced = _in_observations(weights, X.shape[1]), trusted_rows(trusted, len(y))
        self._table = Data.of(X, y, weights, forced, self.structure or Structure(), imputed)
        self._conclude(select(_rows_with_a_say(self._table), self.kernel))
        if self.proof_seconds and self.kernel_ == "linear" and self.problem_ is not None:
            certificate = self.certify(as_given, y, self.proof_seconds)
            if certificate.improved:
                self._conclude(restarted(self._candidate, True, certificate.theta))
        return self

    @one_thread()
    def readmitting(self, rows: Mask) -> Self:
        """A copy in which these rows of weight 0 have a say too. It keeps the same terms."""
        other = copy(self)
        other._table = replace(self._table, weights=np.where(rows, 1.0, self._table.weights))
        data = _rows_with_a_say(other._table)
        if self._candidate.fit.state.penalties:
            return other._conclude(carried(self._candidate, data, rounds=1))
        return other._conclude(select(replace(data, structure=self.structure_), "linear"))

    def predict(self, X: ArrayLike) -> Array:
        X = self._new_data(X)
        return self.estimate_.predict(X)

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, kind: str = "confidence"
    ) -> Array:
        """Lower and upper ends, shape (n, 2), for the mean at X or for a new observation there."""
        _check_probability(level, "The level")
        _check_choice(kind, INTERVAL_KINDS, "kind of interval")
        X = self._new_data(X)
        return self.estimate_.interval(X, level, kind)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """A line's coefficients by term, with standard errors, intervals and p-values.

        The frame's `attrs` hold `r_squared` and `scale`.
        """
        check_is_fitted(self)
        _check_probability(level, "The level")
        if self.estimate_.shapes:
            raise InputError("A curve has no coefficients; predict_interval gives its uncertainty.")
        keys, values, errors = self.estimate_.line_table()
        reach = self.estimate_.multiple(level) * errors
        with np.errstate(over="ignore"):
            statistics = np.abs(values) / np.maximum(errors, np.finfo(float).tiny)
        names = [self._names[c] + ("" if code is None else f" = {code}") for c, code in keys]
        table = pd.DataFrame(
            {
                "coefficient": values,
                "std_error": errors,
                "lower": values - reach,
                "upper": values + reach,
                "p_value": 2 * stdtr(self.estimate_.dof, -statistics),
            },
            pd.Index(["intercept", *names], name="term"),
        )
        table.attrs = {"r_squared": self.r_squared_, "scale": self.scale_}
        return table

    def classical(self, rows: Mask) -> Estimate:
        """The same terms, fitted to all these `rows` by least squares or maximum likelihood."""
        return self.estimate_.classical(self._table, rows)

    def refit_from(self, theta: Array, X: ArrayLike, y: ArrayLike) -> Self:
        return copy(self)._conclude(restarted(self._candidate, self.kernel_ == "linear", theta))

    @property
    def problem_(self) -> Problem | None:  # type: ignore[override]
        return self._objective()[0]

    @property
    def theta_(self) -> Array:  # type: ignore[override]
        return self._objective()[1]

    @property
    def decided_by_search_(self) -> bool:
        """Whether the inliers follow from `theta_` alone, so that its proof speaks for them."""
        return decided_by_search(self._candidate)

    @property
    def structure_(self) -> Structure:
        """The `structure`, with what it left open as it was chosen."""
        family = self.estimate_.family
        return replace(
            self._table.structure,
            family=family.name,
            log=(RESPONSE,) * isinstance(family.scale, Log) + self._candidate.logged,
            interactions=tuple((first, second) for first, second in self._candidate.pairs),
        )

    @property
    def importance_(self) -> Array:
        """For each feature, the variance that it gives the fit, on the scale of the terms."""
        return self._candidate.fit.importance * self.estimate_.family.unit**2

    @property
    def _names(self) -> list[str]:
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def _objective(self) -> tuple[Problem | None, Array]:
        """Built on first use, so that it costs the fit nothing."""
        if not self._objectives:
            self._objectives.append(objective(self._candidate, self.kernel_ == "linear"))
        return self._objectives[0]

    def _conclude(self, candidate: Candidate) -> Self:
        found = conclude(candidate, self._table, self.false_alarm)
        self._candidate, self.estimate_ = candidate, found.estimate
        self._objectives: list[tuple[Problem | None, Array]] = []
        family = found.estimate.family
        self.noise_ = Noise.of(candidate.fit, self._names)
        self.scale_ = float(np.sqrt(family.dispersion) * family.unit)
        self.r_squared_, self.held_out_r_squared_ = found.r_squared, found.held_out_r_squared
        self.eta_, self.studentised_, self.outliers_, self.doubtful_, self.leverage_ = found.rows
        self.misfit_ = found.misfit
        self.limits_, self.cutoff_ = found.limits, float(np.abs(found.limits).max())
        self.leverage_cutoff_ = found.leverage_cutoff
        self.remote_ = self.leverage_ > self.leverage_cutoff_
        self.kernel_ = "rbf" if found.estimate.shapes else "linear"
        for left_by_a_line in ("intercept_", "coef_"):
            self.__dict__.pop(left_by_a_line, None)
        if self.kernel_ == "linear":
            values = found.estimate.line_table()[1]
            self.intercept_, self.coef_ = float(values[0]), values[1:]
        return self


def _rows_with_a_say(table: Data) -> Data:
    """Those of positive weight, none counting for more than one observation."""
    table = replace(table, weights=np.minimum(table.weights, 1))
    return table if table.weights.all() else table[table.weights > 0]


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
