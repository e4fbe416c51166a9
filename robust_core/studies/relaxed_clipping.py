"""A reconstruction of relaxed clipping (Yu, Yang, Xu, White and Schuurmans, 2010).

The clipped squared loss is Σ ηᵢrᵢ² + 1 − ηᵢ + (c/2)‖θ‖² with each η 0 or 1. Its dual holds the
matrix ηηᵀ, which is relaxed to any M ⪰ ηηᵀ with diagonal η. Minimising η and M out leaves

    Σ (qᵢ − √(qᵢ² − 4rᵢ²)) / 2 + (c/2)(‖θ‖² + ‖L‖²),    qᵢ = 1 + rᵢ² + ‖Lᵀφᵢ‖²,

which is convex in θ and θθᵀ + LLᵀ. So a square matrix L stands in for the n × n matrix M, and a
descent on θ and L has no false minimum to end in.
"""

import numpy as np
from scipy.optimize import minimize

from robust_core.arrays import Array
from robust_core.objective.problem import Problem, Stage

_MAX_STEPS = 300
_TINY = 1e-300


def relax_clipping(problem: Problem) -> Stage:
    """The relaxed θ and η, and the relaxation's value, with c = n λ."""
    features, y = problem.features, problem.y / problem.scale
    rows, width = features.shape
    c = rows * problem.lam * problem.scale**2

    def per_row(unknowns: Array) -> tuple[Array, Array, Array, Array]:
        """The residuals, the slack Lᵀφ, the root in the formula above and the terms."""
        fitted = features @ unknowns.reshape(width, -1)
        r, slack = y - fitted[:, 0], fitted[:, 1:]
        s2 = np.einsum("ij,ij->i", slack, slack)
        root = np.sqrt((r**2 + s2 - 1) ** 2 + 4 * s2) + _TINY
        return r, slack, root, 2 * r**2 / (1 + r**2 + s2 + root)

    def value_and_gradient(unknowns: Array) -> tuple[float, Array]:
        r, slack, root, terms = per_row(unknowns)
        pull = np.column_stack([r * (1 - terms), slack * terms[:, None]]) * (2 / root)[:, None]
        value = terms.sum() + c / 2 * unknowns @ unknowns
        return value, c * unknowns - (features.T @ pull).ravel()

    start = np.eye(width, width + 1, k=1).ravel()
    found = minimize(
        value_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": _MAX_STEPS}
    )
    r, _, root, terms = per_row(found.x)
    eta = 1 - (r**2 - terms) / root
    theta = problem.scale * found.x[:: width + 1]
    return Stage(theta, eta.clip(0, 1), float(found.fun), theta[None])
