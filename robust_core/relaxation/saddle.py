"""The relaxation as a saddle point, and the interior points that approach it.

Write E for the mean under the row weights, Aᵢ = νᵢφᵢ/√(2λ), s = E η and m = E[ηA]/s. The paper's
matrix M can be minimised out, which leaves, per unit of weight,

    min over η, max over ν and τ of   E[ψ(η) + η (yν − ℓ*(ν))] − s‖m‖² − τ (1 − E[η²]/s)
    subject to                        S = τI − Cov(A) ⪰ 0.

This is convex in η and concave in (ν, τ), and its one matrix constraint is only p × p.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg.lapack import dsyevd

from robust_core.arrays import Array, Mask
from robust_core.objective.losses import Penalty
from robust_core.objective.problem import Problem


@dataclass(frozen=True, eq=False)
class Saddle:
    """The rows of a problem that have any weight, in the units of the formula above."""

    problem: Problem
    penalty: Penalty
    used: Mask
    weights: Array  # sum to 1
    y: Array
    features: Array
    leading: Array  # the features that the constraint covers: all, or their principal components

    @classmethod
    def of(cls, problem: Problem, rank: int) -> Self:
        assert problem.loss.penalty is not None
        used = problem.weights > 0
        weights = problem.weights[used] / problem.weights.sum()
        by_column = np.asfortranarray(problem.features[used])  # as the Newton systems read them
        leading = features = by_column / (problem.scale * np.sqrt(2 * problem.lam))
        if rank < features.shape[1]:
            leading = features @ np.linalg.eigh(second_moment(features, weights))[1][:, -rank:]
        y = problem.y[used] / problem.scale
        return cls(problem, problem.loss.penalty, used, weights, y, features, leading)

    @cached_property
    def gram(self) -> Array:
        return self.features @ self.features.T

    def objective(self, terms: Array, eta: Array | None = None) -> float:
        """`Problem.total`, per unit of weight."""
        eta = None if eta is None else self.on_all_rows(eta, fill=1.0)
        return self.problem.total(self.on_all_rows(terms), eta) / self.problem.weights.sum()

    def on_all_rows(self, values: Array, fill: float = 0.0) -> Array:
        spread = np.full(len(self.used), fill)
        spread[self.used] = values
        return spread


def second_moment(rows: Array, weights: Array) -> Array:
    rows = rows * np.sqrt(weights)[:, None]
    return rows.T @ rows


def eigenvalues(matrix: Array) -> Array:
    """Of a symmetric matrix, rising. At p = 5 NumPy's wrapper would cost more than the work."""
    return dsyevd(matrix, compute_v=False)[0]


def symmetric(matrix: Array) -> Array:
    return (matrix + matrix.T) / 2


def row_dot(left: Array, right: Array) -> Array:
    return np.einsum("ij,ij->i", left, right)


class Point:
    """An interior point, with what the method needs to know about it.

    The rows of `slack` are η and 1 − η, then L − ν and L + ν if the base loss is L-Lipschitz.
    `prices` holds their multipliers and `Z` that of S. τ is set `margin` above its least value.
    """

    def __init__(
        self, saddle: Saddle, nu: Array, slack: Array, prices: Array, Z: Array, margin: float
    ) -> None:
        self.saddle, self.nu, self.slack, self.prices, self.Z = saddle, nu, slack, prices, Z
        weights, base = saddle.weights, saddle.problem.loss.base

        self.mean = (weights * nu) @ saddle.leading
        self.centred = nu[:, None] * saddle.leading - self.mean
        covariance = second_moment(self.centred, weights)
        self.tau = eigenvalues(covariance)[-1] + margin
        self.S = self.tau * np.eye(len(Z)) - covariance

        self.eta = eta = slack[0]
        self.s = weights @ eta
        self.purity = weights @ eta**2 / self.s  # 1 when every η is 0 or 1
        self.m = (weights * eta * nu) @ saddle.features / self.s
        self.fitted = 2 * saddle.features @ self.m
        self.tau_slope = (2 * eta - self.purity) / self.s
        self.b, self.terms = self._b_and_terms(1.0, self.tau)
        self.residual = saddle.y - self.fitted - base.softness * nu

        self.leading_Z = saddle.leading @ Z
        # Each row's block of the Hessian is [[eta_curvature, residual], [residual, −nu_curvature]].
        self.stiffness = stiffness = prices / slack
        self.eta_curvature = (
            saddle.penalty.curvature(eta) + 2 * self.tau / self.s + stiffness[0] + stiffness[1]
        )
        self.nu_curvature = (
            base.softness * eta
            + 2 * row_dot(self.leading_Z, saddle.leading)
            + stiffness[2:].sum(axis=0)
        )

        # With the row's η eliminated, which gives way by `lean` as ν moves, `pivot` is left.
        self.lean = self.residual / self.eta_curvature
        self.pivot = self.nu_curvature + self.lean * self.residual

    def _b_and_terms(self, shrink: float, tau: float) -> tuple[Array, Array]:
        """The certificate's b, the gradient in η of the terms in m and τ, and g's arguments."""
        b = shrink**2 * (self.m @ self.m - self.nu * self.fitted) + tau * self.tau_slope
        nu = shrink * self.nu
        return b, self.saddle.y * nu - self.saddle.problem.loss.base.conjugate(nu) + b

    def mended(self) -> tuple[Array, Array]:
        """A better ν and b, if the point stopped short or the constraint left components out.

        Shrinking ν lets τ shrink with its square, and the best of a range of such pairs is taken.
        """
        saddle = self.saddle
        A = self.nu[:, None] * saddle.features
        covariance = second_moment(A - saddle.weights @ A, saddle.weights)
        needed = max(self.tau, eigenvalues(covariance)[-1])  # by ν as it is

        def bound(tau: float) -> float:
            return saddle.objective(self._b_and_terms(np.sqrt(tau / needed), tau)[1]) - tau

        above, below = np.geomspace(self.tau, needed, 6), self.tau * np.geomspace(0.9, 1e-4, 20)
        tau = max([*above, *below], key=bound)
        shrink = np.sqrt(tau / needed)
        return shrink * self.nu, self._b_and_terms(shrink, tau)[0]

    @property
    def theta(self) -> Array:
        return np.sqrt(2 / self.saddle.problem.lam) * self.m

    @cached_property
    def bound(self) -> float:
        """The lower bound that this point gives, were the constraint to cover all features."""
        return self.saddle.objective(self.terms) - self.tau

    @cached_property
    def complementarity(self) -> float:
        return self.gap_with(self.slack, self.prices, self.S, self.Z)

    def gap_with(self, slack: Array, prices: Array, S: Array, Z: Array) -> float:
        return float((slack * prices).sum(axis=0) @ self.saddle.weights + np.vdot(S, Z))

    def change_in_S(self, d_nu: Array, d_tau: float) -> Array:
        """To first order."""
        half = (self.saddle.leading.T * (self.saddle.weights * d_nu)) @ self.centred
        return d_tau * np.eye(len(half)) - half - half.T

    def nu_gradient(self, prices: Array, leading_Z: Array) -> Array:
        """The Lagrangian's gradient in ν, under the multipliers given."""
        gradient = self.eta * self.residual - 2 * row_dot(leading_Z, self.centred)
        return gradient if len(prices) == 2 else gradient - prices[2] + prices[3]

    @cached_property
    def duality_gap(self) -> float:
        """How far `bound` may lie below the saddle value: the slack left in η, ν, τ and S."""
        saddle = self.saddle
        in_eta = saddle.objective(self.terms, self.eta) - saddle.objective(self.terms)
        gradient = self.nu_gradient(self.prices, self.leading_Z)
        in_nu = saddle.weights @ (gradient**2 / self.pivot)
        in_tau = self.tau * abs(1 - self.purity - self.Z.trace())
        return float(max(self.complementarity, abs(in_eta)) + in_nu + in_tau)
