"""Variational M-estimation (Yu, Aslan and Schuurmans, 2012)."""

from typing import Literal

from robust_core.arrays import Array
from robust_core.estimators.penalised import PenalisedRegressor, Setting
from robust_core.kernels import GramFunction
from robust_core.models.starts import sheltered_starts
from robust_core.objective.losses import Loss
from robust_core.objective.problem import Problem
from robust_core.relaxation import Solution, solve
from robust_core.relaxation.clock import Progress


class VariationalRegressor(PenalisedRegressor):
    """Robust kernel regression by a convex relaxation, which also bounds the optimum.

    Minimises, over a function f and a weight 0 ≤ ηᵢ ≤ 1 for each row,

        Σ ηᵢ [ℓ((yᵢ − f(xᵢ)) / scale) + (lam/2)‖f‖²] + ψ(ηᵢ).

    With `scale=1.0, fit_intercept=False` and numbers for `lam` and `gamma`, this is exactly
    equation (16) of Yu, Aslan and Schuurmans (2012), on X as given.

    Parameters
    ----------
    loss
        A name in `LOSSES`, which fixes ℓ and ψ.
    kernel, gamma, degree
        A name in `KERNELS` or a function of two matrices, and its settings as in scikit-learn.
    lam
        The regularisation λ. "auto" is the largest that costs little accuracy, because the
        bound R1 tightens as λ grows.
    scale
        The residual at which the loss bends, in the units of y. "auto" is the noise's SD times
        the loss's constant for 95% efficiency.
    fit_intercept
        Centre y on its median, and add a constant feature.
    method
        "relax" relaxes, rounds and re-optimises. "alternate" only descends from a convex fit.
    solver
        "dual" for the small dual, or "cvxpy" for the paper's conic program (about 100 rows).
    standardise
        Work on columns centred by median and scaled by MAD. "auto" does so unless that would
        change the meaning of a numeric `gamma`, or of a linear kernel's numeric `lam`.
    max_rank
        The most kernel features. The default keeps all up to 1,000 rows, and 100 beyond.
    keep
        For the trimmed loss, the rows to keep: a count, or as a float their share (0.75).
    time_limit
        Seconds after which the search stops, with valid bounds. The default is the solver's.
    effort
        Size the relaxation for this many seconds on a nominal machine. Less may loosen R1, but
        unlike a short `time_limit` it gives the same fit however busy the machine is.

    Attributes
    ----------
    eta_, weights_
        Each row's η; and the same, but with the IRLS weight for a convex loss, whose η is 1.
    bounds_
        `r1` ≤ optimum ≤ `r3` ≤ `r2`, and their `gap`. Where one is None, `note` says why.
    relaxed_, rounded_
        The earlier stages, each with `theta`, `eta` and `value`; None without a relaxation.
    gamma_, lam_, scale_
        The settings used.
    coef_, intercept_
        For a linear kernel, in the data's units.
    problem_, theta_
        The objective that was minimised, and the coefficients of its features.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [4.0]]
    >>> model = VariationalRegressor(lam=0.01, scale=1.0).fit(X, [0.0, 1.0, 9.0, 3.0, 4.0])
    >>> model.eta_
    array([1., 1., 0., 1., 1.])
    """

    shift_allowed = 0.5  # adds about an eighth to the error

    def __init__(
        self,
        loss: str | Loss = "clipped_l2",
        kernel: str | GramFunction = "linear",
        gamma: Setting | None = "auto",
        lam: Setting = "auto",
        scale: Setting = "auto",
        fit_intercept: bool = True,
        method: str = "relax",
        solver: str = "dual",
        *,
        degree: int = 3,
        standardise: bool | Literal["auto"] = "auto",
        max_rank: int | None = None,
        keep: float | None = None,
        time_limit: float | None = None,
        effort: float | None = None,
    ) -> None:
        self.loss = loss
        self.kernel = kernel
        self.gamma = gamma
        self.lam = lam
        self.scale = scale
        self.fit_intercept = fit_intercept
        self.method = method
        self.solver = solver
        self.degree = degree
        self.standardise = standardise
        self.max_rank = max_rank
        self.keep = keep
        self.time_limit = time_limit
        self.effort = effort

    def _solve(self, problem: Problem, X: Array, progress: Progress | None) -> Solution:
        searching = self.method == "relax" and not problem.loss.convex
        starts = sheltered_starts(problem, X, self.recipe_.kernel) if searching else ()
        return solve(
            problem, self.method, self.solver, self.time_limit, starts, progress, self.effort
        )
