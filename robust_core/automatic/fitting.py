"""One fit of one design: the coefficients, the penalties, the noise and the inliers, in turn."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.data import Data
from robust_core.automatic.families.base import Evidence, Family, Residuals
from robust_core.automatic.families.tails import with_outliers
from robust_core.automatic.inliers import FIRST_ALARM, cutoff, leverage_cutoff, next_inliers
from robust_core.automatic.outliers import FIRST_EDGE, largest_as_outliers, outlier_log_likelihood
from robust_core.automatic.penalised import Design, Penalties, Solution, solve
from robust_core.automatic.ridge import steadied
from robust_core.automatic.row_weights import FAR
from robust_core.automatic.sample import evenly_along

_ROUNDS = 8
_NEWTON_STEPS = 12
_LONGEST_STEP = 3.0  # of a level in one Newton step, which could otherwise overshoot for good
_SETTLED = 0.1  # a smaller change in every studentised residual, on average, ends the rounds
_FEW = 0.002  # of the rows may still change sides
_IMPORTANCE_ROWS = 500
_BLANK_CAUTION = 1.5  # times the variance of a filled-in cell's effect, whose tails are unknown


@dataclass(frozen=True, eq=False)
class State:
    """Where a fit starts from.

    Attributes:
        barred: Rows whose features are too extreme for the model to judge: outliers in any case.
        eta: The inliers' robust weights.
        imputed: The variance that filled-in cells add to each row's level.
        simple: Whether the noise is to stay even and Gaussian.
    """

    family: Family
    inliers: Mask
    barred: Mask
    level: Array
    penalties: Penalties
    eta: Array | float = 1.0
    imputed: Array | float = 0.0
    simple: bool = False

    def restarted(self, inliers: Mask, **changes: Any) -> Self:
        """From other inliers, with no memory of the noise."""
        return replace(self, family=self.family.simplest(), inliers=inliers, eta=1.0, **changes)


@dataclass(frozen=True, eq=False)
class Fit:
    """A design fitted to the inliers of its `state`, and every row judged against the others."""

    data: Data
    state: State
    solution: Solution
    residuals: Residuals

    @classmethod
    def once(cls, data: Data, design: Design, state: State, learn: bool = True) -> Self:
        """One round. Unless it is to `learn`, the penalties and the noise stay as they are."""
        counts = data.weights * state.inliers
        solution = irls(data, design, state, counts * state.eta, learn)
        imputed = imputed_variance(data, solution, data.imputed) if learn else state.imputed
        evidence = Evidence(data, solution, counts, imputed, state.simple)
        family = state.family.fitted(evidence) if learn else state.family
        residuals = family.residuals(evidence)
        state = replace(
            state,
            family=family,
            level=solution.fitted,
            penalties=solution.coefficients.penalties,
            eta=np.maximum(family.robust_weights(residuals.studentised), data.forced),
            imputed=imputed,
        )
        return cls(data, state, solution, residuals)

    @classmethod
    def settled(
        cls, data: Data, design: Design, state: State, searched: bool = False, rounds: int = _ROUNDS
    ) -> Self:
        """Rounds until little changes. Inliers that were `searched` stay, if the fit is plain."""
        inliers = (state.inliers > state.barred) | data.forced
        fit = cls.once(data, design, replace(state, inliers=inliers))
        unpenalised = not (fit.state.penalties or data.imputed is not None)
        if searched and unpenalised and fit.family.plain and not data.forced.any():
            return fit
        moved = not (fit.family.plain and (unpenalised or state.simple))
        for _ in range(rounds):
            following = fit.next_inliers()
            changed = following != fit.inliers
            if not moved and changed.mean() <= _FEW and not (changed & fit.remote).any():
                break
            before = fit.residuals.studentised[following]
            fit = cls.once(data, design, replace(fit.state, inliers=following))
            moved = np.abs(fit.residuals.studentised[following] - before).mean() > _SETTLED / 4
        return fit

    @property
    def family(self) -> Family:
        return self.state.family

    @property
    def design(self) -> Design:
        return self.solution.design

    @property
    def inliers(self) -> Mask:
        return self.state.inliers

    @cached_property
    def leverage_cutoff(self) -> float:
        return float(leverage_cutoff(self.inliers.astype(float), self.residuals.leverage))

    @property
    def remote(self) -> Mask:
        return self.residuals.leverage > self.leverage_cutoff

    @cached_property
    def log_likelihood(self) -> float:
        return self.weighted_log_likelihood(self.data.leverage_weights)

    def weighted_log_likelihood(self, weights: Array) -> float:
        """Of each row given the others, with as many of the worst as is likeliest for outliers."""
        studentised, _, log_density, log_slope = self.residuals
        order = np.argsort(-np.abs(studentised))
        worst = order[: min(np.count_nonzero(np.abs(studentised) > FIRST_EDGE), len(order) // 2)]
        quick = largest_as_outliers(studentised[worst], weights[worst], weights.sum())
        quick += np.r_[0, np.cumsum((weights * log_slope)[worst])]
        count = with_outliers((weights * log_density)[order], quick).argmax()
        outliers = np.isin(np.arange(len(order)), worst[:count], kind="table") & (weights > 0)
        place, remoteness = self.data.Z.clip(-FAR, FAR), self.data.remoteness
        apart = outlier_log_likelihood(
            place, studentised, studentised, weights, outliers, remoteness
        )
        inside = weights @ np.where(outliers, log_slope, log_density)
        return float(apart + inside - self.family.noise_price * weights.mean())

    @cached_property
    def importance(self) -> Array:
        """For each column, the variance of the level that is owed to it."""
        return _importance(self.data, self.solution)

    def next_inliers(self) -> Mask:
        studentised, chance = self.residuals.studentised, FIRST_ALARM / len(self.data)
        low, high = self.family.limits(chance) / cutoff(chance, self.family.dof)
        scores = studentised / np.where(studentised < 0, -low, high)
        following = next_inliers(
            scores, self.inliers, self.remote, self.family.dof, self.data.forced
        )
        return (following > self.state.barred) | self.data.forced


def imputed_variance(data: Data, solution: Solution, imputed: Array | None) -> Array | float:
    """What cells that are filled in, as in `Data.imputed`, leave unknown of each row's level."""
    return 0.0 if imputed is None else _BLANK_CAUTION * imputed @ _importance(data, solution)


def _importance(data: Data, solution: Solution) -> Array:
    rows = np.flatnonzero(solution.weights)
    rows = rows[evenly_along(solution.fitted[rows], _IMPORTANCE_ROWS)]
    return solution.function.importance(data.X[rows])


def irls(data: Data, design: Design, state: State, weights: Array, learn: bool) -> Solution:
    """Iteratively reweighted least squares; a linear family needs one step."""
    family, level, penalties = state.family, state.level, state.penalties
    weights = steadied(design.matrix, weights)
    for _ in range(_NEWTON_STEPS):
        z, precision = family.working(data, level, state.imputed)
        noise = family.dispersion if learn else 0.0
        solution = solve(design, z, weights * precision, penalties, noise, family.weak_penalty)
        if family.linear:
            break
        change, penalties = solution.fitted - level, solution.coefficients.penalties
        if solution.weights @ change**2 < _SETTLED * family.dispersion * (1 + 0.01 * len(data)):
            break
        level = level + np.where(weights > 0, change.clip(-_LONGEST_STEP, _LONGEST_STEP), change)
    return solution
