"""The Playground's fits: quick enough to be made afresh at every move of a point."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from robust_core.arrays import Array
from robust_core.errors import InputError
from robust_core.estimators.gm import KernelGMRegressor
from robust_core.estimators.robust import RobustRegressor
from robust_core.estimators.variational import VariationalRegressor
from robust_core.models.hat import Hat
from robust_core.objective.losses import LOSSES, REJECTED_BELOW
from robust_core.objective.problem import Problem
from robust_core.proof import Certificate
from robust_core.teaching.board import RELAXED, WIDTH, Settings

FEWEST_POINTS = 3
_CURVE_GAMMA = 0.08  # a curve takes about an eighth of the field to turn
_CURVE_RANK = 12  # at that width, further directions are too faint to see
_CURVE_REG = 1.0  # a curve's plain leverage would be 1 for every point
_CURVE_POINTS = 81
_PROOF_SECONDS = 0.3
_RESIDUALS = np.linspace(0, 3, 601)  # in scales: every bounded loss has let go by then


class Curve(NamedTuple):
    y: Array
    slope: float | None  # of a line


@dataclass(frozen=True)
class Snapshot:
    """The fits to one arrangement of points, each evaluated at `grid`.

    Attributes:
        eta: The relaxed fit's weight for each point.
        reach: How far a point can lie from the relaxed fit and keep half its weight.
        refused: The methods for which there are too few points, or too few distinct ones.
    """

    points: Array
    grid: Array
    curves: dict[str, Curve]
    eta: Array
    leverage: Array
    reach: float = 0.0
    refused: tuple[str, ...] = ()


class Verdict(NamedTuple):
    """The relaxed fit's bounds, and what a search for the true optimum has proved."""

    r1: float
    r2: float
    r3: float
    gap: float
    certificate: Certificate
    rejected: int

    @property
    def sentence(self) -> str:
        if self.certificate.improved:
            return "A search of all fits found a lower minimum: this fit is only a local one."
        if self.certificate.proved:
            return "Proved: no fit costs less than this one, to within 0.1%."
        return f"The best possible fit undercuts this one by {self.certificate.gap:.0%} at most."


def snapshot(points: Array, settings: Settings) -> Snapshot:
    """Fit the points by each of the chosen methods."""
    grid = np.linspace(0, WIDTH, 2 if settings.shape == "linear" else _CURVE_POINTS)
    if len(points) < FEWEST_POINTS:
        ones = np.ones(len(points))
        return Snapshot(points, grid, {}, ones, 0 * ones, refused=settings.methods)
    X, y = points[:, :1], points[:, 1]
    relaxed = _estimator(RELAXED, settings).fit(X, y)
    curves, refused = {}, []
    for name in settings.methods:
        try:
            model = relaxed if name == RELAXED else _estimator(name, settings).fit(X, y)
        except InputError:
            refused.append(name)
            continue
        slope = float(model.coef_[0]) if settings.shape == "linear" else None
        curves[name] = Curve(model.predict(grid[:, None]), slope)
    leverage = Hat.fit(relaxed.recipe_, X).diagonal(0 if settings.shape == "linear" else _CURVE_REG)
    reach = _reach(relaxed.problem_, relaxed.theta_)
    return Snapshot(points, grid, curves, relaxed.eta_, leverage, reach, tuple(refused))


def verdict(points: Array, settings: Settings) -> Verdict | None:
    """Bound the relaxed fit's objective; None where there are too few points to fit."""
    if len(points) < FEWEST_POINTS:
        return None
    X, y = points[:, :1], points[:, 1]
    model = _estimator(RELAXED, settings).fit(X, y)
    # Branching cannot close in on a curve's many coefficients, so it is left with R1 and R3.
    certificate = model.certify(X, y, _PROOF_SECONDS if model.quick_to_certify() else 0)
    bounds, rejected = model.bounds_, int(np.sum(model.eta_ < REJECTED_BELOW))
    return Verdict(bounds.r1, bounds.r2, bounds.r3, bounds.gap, certificate, rejected)


def _estimator(method: str, settings: Settings) -> Any:
    if method == "automatic":
        return RobustRegressor(settings.shape)
    line = settings.shape == "linear"
    loss = LOSSES.get(method) or LOSSES[settings.loss]
    shared: dict[str, Any] = {
        "loss": loss,
        "kernel": settings.shape,
        "gamma": None if line else _CURVE_GAMMA,
        # Unpenalised, the convex lines are those of any textbook.
        "lam": 0.0 if line and loss.convex else settings.lam,
        "scale": settings.noise * loss.tuning,
        "standardise": line,
        "max_rank": _CURVE_RANK,
    }
    if method == "gm":
        return KernelGMRegressor(leverage="plain" if line else "regularised", **shared)
    return VariationalRegressor(method="alternate" if method == "alternate" else "relax", **shared)


def _reach(problem: Problem, theta: Array) -> float:
    terms = problem.loss.base(_RESIDUALS) + problem.lam / 2 * (theta @ theta)
    kept = _RESIDUALS[problem.loss.eta(terms) >= REJECTED_BELOW]
    return problem.scale * float(kept.max(initial=0))
