"""R1 as a certificate: two vectors ν and b from which anyone can recompute the bound."""

import json
from dataclasses import dataclass
from typing import Self

import numpy as np

from robust_core.arrays import Array
from robust_core.objective.problem import Problem, Stage

CONVERGED = 1e-4  # R1 has converged if it is this close, relatively, to the relaxation's value
NEGLIGIBLE = 1e-11  # an amount of the objective, per unit of weight, that is lost in rounding
_EPS = np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Relaxation(Stage):
    """The relaxed stage. Its `value` is R1, which `nu` and `b` prove whether or not `converged`."""

    nu: Array
    b: Array
    converged: bool

    @classmethod
    def of(
        cls, problem: Problem, eta: Array, nu: Array, b: Array, ceiling: float, path: list[Array]
    ) -> Self:
        """From a solver's last iterate, its upper estimate of R1, and its earlier steps' θ."""
        nu = nu.clip(-problem.loss.base.lipschitz, problem.loss.base.lipschitz)
        kept = problem.weights * eta
        theta = (kept * nu) @ problem.features / (problem.scale * problem.lam * kept.sum())
        eta = np.where(problem.weights > 0, eta.clip(0, 1), problem.eta(theta))
        r1 = lower_bound(problem, nu, b)
        converged = abs(ceiling - r1) <= CONVERGED * r1 + NEGLIGIBLE * problem.weights.sum()
        return cls(theta, eta, r1, np.array([*path, theta]), nu, b, bool(converged))


def lower_bound(problem: Problem, nu: Array, b: Array) -> float:
    """A lower bound on the objective, for any b and any ν within the base loss's Lipschitz limit.

    It is Σ vᵢ g(yᵢνᵢ − ℓ*(νᵢ) + bᵢ) − max(0, λmax(√V (AAᵀ + (b1ᵀ + 1bᵀ)/2) √V)), with
    A = diag(ν) Φ / √(2λ) and y, Φ in units of the scale. Its parts may be far larger than their
    difference, so each is first moved to the safe side by what rounding could have added.
    """
    gain, cost = problem.y / problem.scale * nu, problem.loss.base.conjugate(nu)
    terms = gain - cost + b - 8 * _EPS * (np.abs(gain) + cost + np.abs(b))
    total = problem.total(terms)

    root = np.sqrt(problem.weights)
    A = (root * nu / (problem.scale * np.sqrt(2 * problem.lam)))[:, None] * problem.features
    columns = np.column_stack([A, root * b, root])
    R = np.asarray(np.linalg.qr(columns, mode="r"))
    cross = np.outer(R[:, -2], R[:, -1])
    largest = np.linalg.eigvalsh(R[:, :-2] @ R[:, :-2].T + (cross + cross.T) / 2)[-1]

    magnitude = np.vdot(A, A) + np.linalg.norm(root * b) * np.linalg.norm(root)
    magnitude += abs(total) + 2 * problem.weights @ np.maximum(-terms, 0)
    rounding = 4 * sum(columns.shape) * _EPS * magnitude
    return max(0.0, float(total - max(largest, 0) - rounding))  # no loss is negative


def certificate_json(problem: Problem, relaxation: Relaxation) -> bytes:
    """The problem, ν and b, with every digit, for `recheck`. It contains the data."""
    content = {
        "claim": (
            "For every theta, the sum over rows of weights * g(l((y - features @ theta) / scale)"
            " + lam / 2 * |theta|^2) is at least r1. If keep is given, the sum instead runs over"
            " the smallest arguments of g, up to keep / rows of the total weight."
        ),
        "r1": relaxation.value,
        "loss": problem.loss.name,
        "base": problem.loss.base.name,
        "lam": problem.lam,
        "scale": problem.scale,
        "keep": int(problem.keep) if problem.loss.trimmed else None,
        "features": problem.features.tolist(),
        "y": problem.y.tolist(),
        "weights": problem.weights.tolist(),
        "nu": relaxation.nu.tolist(),
        "b": relaxation.b.tolist(),
    }
    return json.dumps(content).encode()
