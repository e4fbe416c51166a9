"""Branching on the rows: a region confines each row's term t, and so its weight η, to a range.

A kernel fit has as many coefficients as rows, too many for boxes. But when the rows are few, a
handful of decisions about which to trust settles the matter.
"""

import numpy as np

from robust_core.arrays import Array
from robust_core.objective.problem import Problem
from robust_core.proof.frontier import Bounded
from robust_core.proof.minorants import TINY, chord

_MAX_ROWS = 120
_ROWS_PER_COEFFICIENT = 5  # with more, boxes are always faster
_BATCH_CELLS = 40_000  # regions × rows²
_FAR = 1e100  # stands for a range without end
_NEWTON_STEPS = 14
_CENTRING = 0.1  # each step aims at this share of the duality gap
_ROUNDING = 1e-13  # above the relative error of a sum of _MAX_ROWS products


class Rows:
    """Over a range of t the concave g lies above its chord, and a sum of chords is a convex fit.

    The fit's minimum is bounded from below by its dual, which holds however far the solver got.
    """

    outside = np.inf

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._X, self._y = problem.features / problem.scale, problem.y / problem.scale
        self._kernel = self._X @ self._X.T / problem.lam
        self.root = np.outer([0, _FAR], np.ones(len(self._y)))
        self.batch = max(2, _BATCH_CELLS // len(self._y) ** 2)

    @staticmethod
    def suit(problem: Problem) -> bool:
        rows, coefficients = problem.features.shape
        few_rows = rows <= min(_MAX_ROWS, _ROWS_PER_COEFFICIENT * coefficients)
        return few_rows and not problem.loss.trimmed

    def bound(self, regions: Array) -> Bounded:
        loss, lam, weights = self._problem.loss, self._problem.lam, self._problem.weights
        low, high = regions[:, 0], regions[:, 1]
        intercept, slope = chord(loss, low, high)
        slope[high == _FAR] = 0
        total = slope @ weights
        shares = slope * weights / (total[:, None] + TINY)

        nu = self._dual_solution(shares)
        pull = shares * nu
        theta = pull @ self._X / lam
        widest = np.abs(theta) + _ROUNDING * np.abs(pull) @ np.abs(self._X) / lam
        gain = pull @ self._y - _ROUNDING * np.abs(pull) @ np.abs(self._y)
        cost = (shares * loss.base.conjugate(nu)).sum(axis=1) + lam / 2 * (widest**2).sum(axis=1)
        lower = intercept @ weights + total * np.maximum(gain - cost, 0)

        # Split the row whose chord most understates its loss at the fit.
        terms = loss.base(self._y - theta @ self._X.T) + lam / 2 * (theta**2).sum(axis=1)[:, None]
        losses = loss.g(terms)
        row = np.argmax(weights * (losses - intercept - slope * terms), axis=1)
        chosen = np.arange(len(row)), row
        cut = self._sharpest_bend(low[chosen], high[chosen])
        return Bounded(lower, row, cut, theta[np.argmin(losses @ weights)], low[lower.argmin()])

    def _sharpest_bend(self, low: Array, high: Array) -> Array:
        """Where the tangents of g at `low` and `high` cross: for the clipped loss, its corner."""
        loss = self._problem.loss
        steep, gentle = loss.eta(low), loss.eta(high)
        step = (loss.g(high) - loss.g(low) - gentle * (high - low)) / (steep - gentle + TINY)
        return np.clip(low + step, low, high)

    def _dual_solution(self, shares: Array) -> Array:
        """The slopes ν = ℓ′(r) at the fit of each row of `shares`, all solved as one batch."""
        base = self._problem.loss.base
        system = self._kernel * shares[:, None, :]
        if base.lipschitz == np.inf:
            return _solve(system, np.full_like(shares, base.softness), self._y)

        # A primal-dual interior-point method, with one multiplier for each of ±ν ≤ lipschitz.
        side = np.array([1.0, -1.0])[:, None, None]
        nu = np.zeros_like(shares)
        excess = np.maximum(side * self._y, nu) + 1
        for _ in range(_NEWTON_STEPS):
            slack = base.lipschitz - side * nu
            aim = _CENTRING * (slack * excess).mean(axis=(0, 2))[:, None] / slack
            stiffness = (excess / slack).sum(axis=0)
            target = self._y + stiffness * nu - aim[0] + aim[1]
            d_nu = _solve(system, base.softness + stiffness, target) - nu
            d_excess = aim - excess + excess / slack * side * d_nu
            overshoot = np.maximum(side * d_nu / slack, -d_excess / excess).max(axis=(0, 2))
            step = 0.99 / np.maximum(overshoot, 0.99)[:, None]
            nu, excess = nu + step * d_nu, excess + step * d_excess
        return nu.clip(-base.lipschitz, base.lipschitz)


def _solve(system: Array, diagonal: Array, target: Array) -> Array:
    """Solve (system + diag(diagonal)) ν = target; duplicated rows cannot make it singular."""
    shifted, index = system.copy(), np.arange(system.shape[1])
    shifted[:, index, index] += diagonal + _ROUNDING * system[:, index, index]
    return np.linalg.solve(shifted, target[..., None])[..., 0].astype(float, copy=False)
