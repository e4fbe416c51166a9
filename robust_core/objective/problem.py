"""The objective Σ vᵢ [ηᵢ tᵢ + ψ(ηᵢ)], and the alternation that finds its local minima."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robust_core.arrays import Array, Indices
from robust_core.errors import InputError
from robust_core.objective.convex import convex_fit
from robust_core.objective.losses import Loss, get_loss
from robust_core.objective.threads import one_thread

DEFAULT_KEPT_SHARE = 0.75  # the usual compromise between breakdown and efficiency
_MAX_ALTERNATIONS = 500
_SETTLED = 1e-11  # a relative gain this small moves the coefficients in their sixth digit


@dataclass(frozen=True, eq=False, init=False)
class Problem:
    """Minimise Σ vᵢ g(tᵢ) over θ, where tᵢ = ℓ((yᵢ − φᵢθ) / scale) + (lam/2)‖θ‖².

    With unit `weights` v and scale this is equation (16) of Yu, Aslan and Schuurmans (2012).
    The trimmed loss sums the `keep` smallest tᵢ; with weights, that share of the total weight.
    """

    features: Array
    y: Array
    loss: Loss
    lam: float
    scale: float
    weights: Array
    keep: int

    def __init__(
        self,
        features: Array,
        y: Array,
        loss: str | Loss,
        lam: float,
        scale: float = 1.0,
        weights: Array | None = None,
        keep: int | None = None,
    ) -> None:
        vars(self).update(
            features=np.asarray(features, dtype=float),
            y=np.asarray(y, dtype=float),
            loss=get_loss(loss),
            lam=float(lam),
            scale=float(scale),
            weights=np.ones(len(y)) if weights is None else np.asarray(weights, dtype=float),
            keep=math.ceil(DEFAULT_KEPT_SHARE * len(y)) if keep is None else keep,
        )
        self._check()

    def _check(self) -> None:
        rows = (len(self.features),)
        if self.features.ndim != 2 or not self.features.size:
            raise InputError("The features must be a matrix with at least one row and column.")
        if self.y.shape != rows or self.weights.shape != rows:
            raise InputError("There must be one response and one weight for each row.")
        if not all(np.isfinite(part).all() for part in (self.features, self.y, self.weights)):
            raise InputError("The features, response and weights must be finite numbers.")
        if self.weights.min() < 0 or not self.weights.any():
            raise InputError("Row weights cannot be negative, nor all zero.")
        if not 0 <= self.lam < np.inf:
            raise InputError(f"The regularisation λ must be zero or positive, not {self.lam}.")
        if not 0 < self.scale < np.inf:
            raise InputError(f"The scale must be a positive number, not {self.scale}.")
        if not 1 <= self.keep <= len(self.y):
            raise InputError(f"Trimming must keep 1 to {len(self.y)} rows, not {self.keep}.")

    @cached_property
    def kept_weight(self) -> float:
        """The total Σ vη that the trimmed loss is held to."""
        return float(self.weights.sum() * self.keep / len(self.y))

    def on_rows(self, rows: Indices) -> "Problem":
        """The same objective over some of the rows, trimming the same share of them."""
        keep = math.ceil(self.keep * len(rows) / len(self.y))
        features, y, weights = self.features[rows], self.y[rows], self.weights[rows]
        return Problem(features, y, self.loss, self.lam, self.scale, weights, keep)

    def residuals(self, theta: Array) -> Array:
        """In units of the scale."""
        return (self.y - self.features @ theta) / self.scale

    def terms(self, theta: Array) -> Array:
        return self.loss.base(self.residuals(theta)) + self.lam / 2 * (theta @ theta)

    def value(self, theta: Array) -> float:
        return self.total(self.terms(theta))

    def eta(self, theta: Array) -> Array:
        return self.best_eta(self.terms(theta))

    def best_eta(self, terms: Array) -> Array:
        """The weights that minimise the objective for given terms t."""
        if not self.loss.trimmed:
            return self.loss.eta(terms)
        order = np.argsort(terms, kind="stable")
        weights = self.weights[order]
        room = self.kept_weight - (np.cumsum(weights) - weights)
        eta = np.empty_like(terms)
        eta[order] = np.divide(
            room.clip(0, weights), weights, out=1.0 * (room > 0), where=weights > 0
        )
        return eta

    def total(self, terms: Array, eta: Array | None = None) -> float:
        """The objective for given terms t, at the weights `eta` or else at the best ones."""
        if self.loss.trimmed:  # Σ v ψ(η) is a constant here, and is left out
            return float(self.weights @ ((self.best_eta(terms) if eta is None else eta) * terms))
        if eta is None:
            return float(self.weights @ self.loss.g(terms))
        return float(self.weights @ (eta * terms + self.loss.psi(eta)))

    def refit(self, eta: Array) -> Array:
        """The θ that minimises the objective for given weights: a convex fit."""
        weights = self.weights * eta
        if not weights.any():
            return np.zeros(self.features.shape[1])
        # Fitting θ/scale spares a scaled copy of the features.
        return self.scale * convex_fit(
            self.loss.base,
            self.features,
            self.y / self.scale,
            weights / weights.sum(),
            self.lam * self.scale**2,
        )


@dataclass(frozen=True, eq=False)
class Stage:
    """A fit, its weights and its objective value; `path` holds the iterates, one per row."""

    theta: Array
    eta: Array
    value: float
    path: Array


@one_thread()
def alternate(
    problem: Problem,
    theta: Array,
    max_steps: int = _MAX_ALTERNATIONS,
    stop: Callable[[], bool] = lambda: False,
) -> Stage:
    """Take the best η for θ and the best θ for η in turn, until the value stops falling.

    `stop` is asked after each step whether to end early.
    """
    path = [np.asarray(theta, dtype=float)]
    terms = problem.terms(path[0])
    eta, value = problem.best_eta(terms), problem.total(terms)
    for _ in range(max_steps):
        theta = problem.refit(eta)
        terms = problem.terms(theta)
        gain = value - (new_value := problem.total(terms))
        if gain <= 0:
            break
        path.append(theta)
        previous, eta, value = eta, problem.best_eta(terms), new_value
        if gain <= _SETTLED * value or (eta == previous).all() or stop():
            break
    return Stage(path[-1], eta, value, np.array(path))
