"""What the two papers' estimators do alike: settle their settings, pose the problem, predict."""

import copy
import math
from abc import abstractmethod
from dataclasses import replace
from numbers import Real
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from robust_core.arrays import Array
from robust_core.errors import InputError
from robust_core.estimators.base import trusted_rows
from robust_core.estimators.certifying import Certifying
from robust_core.kernels import GramFunction, Kernel
from robust_core.models.basis import Basis, Recipe
from robust_core.models.tuning import Tuning, fit_pilot
from robust_core.objective.losses import Loss, get_loss
from robust_core.objective.problem import Problem, alternate
from robust_core.relaxation import Solution
from robust_core.relaxation.clock import Progress

Setting = float | Literal["auto"]


class PenalisedRegressor(Certifying):
    """Minimises Σ vᵢ g(ℓ(rᵢ / scale) + (lam/2)‖f‖²) over the functions f of a kernel."""

    shift_allowed: ClassVar[float]
    """How far an automatic λ may shrink the fit, in standard errors."""

    loss: str | Loss
    kernel: str | GramFunction
    gamma: Setting | None
    lam: Setting
    scale: Setting
    fit_intercept: bool
    degree: int
    standardise: bool | Literal["auto"]
    max_rank: int | None
    keep: float | None

    problem_: Problem

    @abstractmethod
    def _solve(self, problem: Problem, X: Array, progress: Progress | None) -> Solution:
        """Minimise the problem, which the method may weight further."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        trusted: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit the model. `sample_weight` multiplies the row weights v.

        Rows in the mask `trusted` are vouched for: a last refit gives them η = 1. `progress`
        is called during a long search, with the share of its time that is used.
        """
        inputs, response, weights = self._training_data(X, y, sample_weight)
        self._vouched = trusted_rows(trusted, len(inputs))
        self.recipe_ = self._settle(inputs, response, weights)
        self.basis_ = Basis.fit(self.recipe_, inputs, response, weights)
        problem = Problem(
            self.basis_.features(inputs),
            response - self.basis_.offset,
            self.loss,
            self.lam_,
            self.scale_,
            weights,
            _rows_kept(self.keep, len(inputs)),
        )
        return self._take(self._solve(problem, inputs, progress))

    def refit_from(self, theta: Array, X: ArrayLike, y: ArrayLike) -> Self:
        final = alternate(self.problem_, theta)
        return copy.copy(self)._take(replace(self.solution_, final=final))

    def predict(self, X: ArrayLike, stage: str = "final") -> Array:
        """The fit at X, or that of the earlier `stage` "relaxed" or "rounded"."""
        inputs = self._new_data(X)
        if stage == "final":
            return self.basis_.predict(inputs, self.theta_)
        if stage not in ("relaxed", "rounded"):
            raise InputError(f"Unknown stage {stage!r}. Choose relaxed, rounded or final.")
        if (earlier := getattr(self.solution_, stage)) is None:
            raise InputError(f"This fit has no {stage} stage. {self.bounds_.note}")
        return self.basis_.predict(inputs, earlier.theta)

    @property
    def coef_(self) -> Array:
        return self._line()[0]

    @property
    def intercept_(self) -> float:
        return self._line()[1]

    def _line(self) -> tuple[Array, float]:
        if self.recipe_.kernel.kind != "linear":
            raise AttributeError("Only a linear kernel has coefficients and an intercept.")
        return self.basis_.line(self.theta_)

    def _settle(self, X: Array, y: Array, weights: Array) -> Recipe:
        """Give a value to each setting that is "auto". With none, no pilot is fitted."""
        gamma, lam, scale = (_number(self, name) for name in ("gamma", "lam", "scale"))
        kernel = Kernel(self.kernel, gamma, self.degree)
        recipe = Recipe(kernel, self._standardises, self.fit_intercept, self.max_rank)
        if self._chooses_gamma or lam is None or scale is None:
            loss, pilot = get_loss(self.loss), fit_pilot(self.kernel, X, y, weights)
            tuning = Tuning.fit(recipe, X, y, weights, pilot, self._chooses_gamma)
            recipe = tuning.recipe
            scale = tuning.scale(loss) if scale is None else scale
            lam = tuning.lam(loss, scale, self.shift_allowed) if lam is None else lam
        self.gamma_, self.lam_, self.scale_ = recipe.kernel.gamma, lam, scale
        return recipe

    @property
    def _chooses_gamma(self) -> bool:
        return self.gamma == "auto" and self.kernel != "linear" and not callable(self.kernel)

    @property
    def _standardises(self) -> bool:
        if self.standardise == "auto":
            # A numeric gamma, or a line's numeric λ, has its meaning in the units of X.
            return self.lam == "auto" if self.kernel == "linear" else self._chooses_gamma
        if self.standardise not in (True, False):
            raise InputError(f'standardise is True, False or "auto", not {self.standardise!r}.')
        return self.standardise

    def _take(self, solution: Solution) -> Self:
        problem, final = solution.problem, solution.final
        self.solution_, self.problem_, self.bounds_ = solution, problem, solution.bounds
        self.relaxed_, self.rounded_ = solution.relaxed, solution.rounded
        self.eta_ = np.where(self._vouched, 1.0, final.eta)
        self.theta_ = problem.refit(self.eta_) if self._vouched.any() else final.theta
        residuals = problem.residuals(self.theta_)
        self.weights_ = problem.loss.weight(residuals) if problem.loss.convex else self.eta_
        return self


def _number(estimator: PenalisedRegressor, name: str) -> float | None:
    """The setting of this name, or None where it is left to us."""
    value = getattr(estimator, name)
    if value == "auto" or (name, value) == ("gamma", None):
        return None
    if isinstance(value, Real) and (0 < float(value) < np.inf or (name, value) == ("lam", 0)):
        return float(value)
    raise InputError(f'{name} must be a positive number or "auto", not {value!r}.')


def _rows_kept(keep: float | None, rows: int) -> int | None:
    """As in scikit-learn, a float is a share of the rows and an int is a count."""
    return math.ceil(round(keep * rows, 6)) if isinstance(keep, float) else keep
