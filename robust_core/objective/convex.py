"""Exact weighted convex fits: θ minimising Σ wᵢ ℓ(yᵢ − xᵢθ) + (λ/2)‖θ‖², for any λ ≥ 0."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from robust_core.arrays import Array
from robust_core.objective.losses import BaseLoss

# A Cholesky pivot below this share of its diagonal entry has lost ten of its sixteen digits.
_SMALLEST_PIVOT = 1e-10
_GAP_TOLERANCE = 1e-10
_ROUNDING = 1e-13  # relative sizes below this are rounding error
_MAX_STEPS = 80  # about a dozen are usual
_TO_BOUNDARY = 0.999


def convex_fit(base: BaseLoss, X: Array, y: Array, weights: Array, lam: float) -> Array:
    """The minimiser, for weights that sum to 1."""
    used = weights > 0
    if not used.all():
        X, y, weights = X[used], y[used], weights[used]
    if base.lipschitz == np.inf:
        return Ridge(X, weights / base.softness, lam).fit(y)
    return _interior_point_fit(base, X, y, weights, lam)


class Ridge:
    """Minimises Σ wᵢ (yᵢ − xᵢθ)² + λ‖θ‖² for any number of y, from one factorisation.

    The normal equations are fastest. Where they would lose their digits, as with collinear
    columns or a very remote row, the singular value decomposition takes over.
    """

    def __init__(self, X: Array, weights: Array, lam: float) -> None:
        self._root = np.sqrt(weights)
        self._rows = X * self._root[:, None]
        gram = self._rows.T @ self._rows
        gram.flat[:: len(gram) + 1] += lam
        self._factor, failed = dpotrf(gram)
        self._inverse = None
        if failed or (self._factor.diagonal() ** 2 < _SMALLEST_PIVOT * gram.diagonal()).any():
            norms = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1.0))
            stacked = np.vstack([self._rows, np.sqrt(lam) * np.eye(len(gram))])
            self._inverse = (
                np.linalg.pinv(stacked / norms, rtol=_ROUNDING)[:, : len(X)] / norms[:, None]
            )

    def fit(self, y: Array) -> Array:
        if self._inverse is not None:
            return self._inverse @ (self._root * y)
        return dpotrs(self._factor, (self._root * y) @ self._rows)[0]


def step_to_boundary(values: Array, changes: Array) -> float:
    """The longest step, up to 1, along which positive `values` do not turn negative."""
    return 1 / max(1.0, -float((changes / values).min()))


def _interior_point_fit(base: BaseLoss, X: Array, y: Array, weights: Array, lam: float) -> Array:
    """Mehrotra's predictor-corrector method on the slopes |ν| ≤ L; each step is a ridge fit.

    Row 0 of `slack` is L − ν and row 1 is L + ν. `excess` holds their multipliers: the positive
    and the negative part of the residual, beyond what the loss's quadratic zone absorbs.
    """
    theta, nu = np.zeros(X.shape[1]), np.zeros(len(y))
    noise = _ROUNDING * weights @ np.abs(X)  # in the fitted values, per unit of each coefficient
    side = np.array([[1.0], [-1.0]])
    slack = np.full((2, len(y)), base.lipschitz)
    excess = np.maximum(side * y, 0) + weights @ np.abs(y)
    for _ in range(_MAX_STEPS):
        residual = y - X @ theta
        gap = (slack * excess).sum(axis=0) @ weights
        # Capping the residuals keeps gross outliers from loosening the tolerance.
        if gap <= _GAP_TOLERANCE * weights @ np.minimum(abs(residual), 1) + noise @ abs(theta):
            break
        ratio = excess / slack
        stiffness = base.softness + ratio[0] + ratio[1]
        ridge = Ridge(X, weights / stiffness, lam)
        aim = np.zeros_like(slack)
        for correcting in (False, True):
            shifted = y - base.softness * nu - aim[0] + aim[1]
            goal = ridge.fit(shifted + stiffness * nu)
            d_nu = (shifted - X @ goal) / stiffness
            d_slack = -side * d_nu
            d_excess = aim - excess - ratio * d_slack
            step = min(step_to_boundary(slack, d_slack), step_to_boundary(excess, d_excess))
            if not correcting:
                left = ((slack + step * d_slack) * (excess + step * d_excess)).sum(axis=0) @ weights
                aim = ((left / gap) ** 3 * gap / 2 - d_slack * d_excess) / slack
        step *= _TO_BOUNDARY
        theta = theta + step * (goal - theta)
        nu, slack, excess = nu + step * d_nu, slack + step * d_slack, excess + step * d_excess
    return theta
