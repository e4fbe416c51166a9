"""The kernel GM-estimator (Hwang, Kim, Jeong and Yum, 2015)."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np

from robust_core.arrays import Array
from robust_core.errors import InputError
from robust_core.estimators.penalised import PenalisedRegressor, Setting
from robust_core.kernels import GramFunction
from robust_core.models.hat import Hat, leverage_weights
from robust_core.models.starts import sheltered_starts
from robust_core.objective.losses import Loss
from robust_core.objective.problem import Problem, alternate
from robust_core.relaxation import Solution, solve
from robust_core.relaxation.clock import Progress

_NO_BOUND = "The GM-estimator reweights from a start and relaxes nothing, so it has no lower bound."


class KernelGMRegressor(PenalisedRegressor):
    """Kernel regression that distrusts rows with unusual inputs as well as large residuals.

    Iteratively reweighted least squares, α = (QK + cI)⁻¹Qy, where Q holds each row's leverage
    weight vᵢ times its residual weight ηᵢ (Hwang, Kim, Jeong and Yum, 2015). It descends on
    `VariationalRegressor`'s objective with each row's term multiplied by vᵢ. The map from
    leverage to vᵢ is ours: see `leverage_weights`.

    Parameters
    ----------
    loss, kernel, gamma, scale, fit_intercept, degree, standardise, max_rank, keep
        As for `VariationalRegressor`.
    lam
        The regularisation λ; for a squared base loss c = lam · scale² · ΣQ / 2. "auto" takes
        the value of highest marginal likelihood on the rows that a pilot fit trusts.
    leverage
        "regularised" or "plain". None gives every row vᵢ = 1: that is weighted LS-SVR, and with
        `loss="l2"` LS-SVR.
    reg
        The paper's γ in the regularised leverage [K (K + γI)⁻¹]ᵢᵢ.

    Attributes
    ----------
    leverage_, leverage_weights_
        Each row's hat diagonal (the intercept's share included), and the vᵢ that follows.
    eta_, weights_
        Each row's η, which is 1 for a convex loss; and its leverage times its residual weight.
    gamma_, lam_, scale_, coef_, intercept_, problem_, theta_
        As for `VariationalRegressor`.

    Examples
    --------
    >>> X, y = [[0.0], [1.0], [2.0], [3.0], [4.0], [90.0]], [0.0, 1.0, 2.0, 3.0, 4.0, -90.0]
    >>> KernelGMRegressor("huber", "linear", lam=1e-6, scale=1.0).fit(X, y).coef_.round(2)
    array([1.])
    """

    shift_allowed = 0.0

    def __init__(
        self,
        loss: str | Loss = "tukey",
        kernel: str | GramFunction = "rbf",
        gamma: Setting | None = "auto",
        lam: Setting = "auto",
        scale: Setting = "auto",
        fit_intercept: bool = True,
        leverage: Literal["regularised", "plain"] | None = "regularised",
        reg: float = 1.0,
        *,
        degree: int = 3,
        standardise: bool | Literal["auto"] = "auto",
        max_rank: int | None = None,
        keep: float | None = None,
    ) -> None:
        self.loss = loss
        self.kernel = kernel
        self.gamma = gamma
        self.lam = lam
        self.scale = scale
        self.fit_intercept = fit_intercept
        self.leverage = leverage
        self.reg = reg
        self.degree = degree
        self.standardise = standardise
        self.max_rank = max_rank
        self.keep = keep

    def _solve(self, problem: Problem, X: Array, progress: Progress | None) -> Solution:
        if self.leverage not in ("regularised", "plain", None):
            raise InputError(
                f'Unknown leverage {self.leverage!r}. Choose "regularised", "plain" or None.'
            )
        used = problem.weights > 0
        self.leverage_, self.leverage_weights_ = np.zeros(len(X)), np.ones(len(X))
        reg = 0.0 if self.leverage == "plain" else self.reg
        self.leverage_[used] = Hat.fit(self.recipe_, X[used]).diagonal(reg)
        if self.leverage is not None:
            self.leverage_weights_[used] = leverage_weights(self.leverage_[used])
        problem = replace(problem, weights=problem.weights * self.leverage_weights_)
        if problem.loss.convex:
            return solve(problem)
        starts = sheltered_starts(problem, X, self.recipe_.kernel)
        ends = [alternate(problem, start) for start in starts]
        return Solution(problem, None, None, min(ends, key=lambda end: end.value), _NO_BOUND)

    def _take(self, solution: Solution) -> Self:
        super()._take(solution)
        self.weights_ = self.weights_ * self.leverage_weights_
        return self
