"""A fit's search as a `Problem` to certify, and the fit that a better optimum leads to."""

from dataclasses import replace

import numpy as np

from robust_core.arrays import Array
from robust_core.automatic.candidate import Candidate, from_search
from robust_core.automatic.fitting import Fit
from robust_core.automatic.sample import sample_rows
from robust_core.automatic.starts import core
from robust_core.objective.losses import get_loss
from robust_core.objective.problem import Problem, alternate

_CURVE_ROWS = 600


def objective(candidate: Candidate, straight: bool) -> tuple[Problem | None, Array]:
    """The problem, if there is one, and its minimiser as found.

    A line's is that of its search. A curve's is Tukey's loss on a sample of the rows, with their
    density weights and the tuned penalties.
    """
    fit = candidate.fit
    if straight and candidate.search:
        return candidate.search.objective()
    if not fit.family.linear:
        return None, np.zeros(0)
    rows, (stretch, penalty) = sample_rows(fit.data.X, fit.data.y, _CURVE_ROWS), _one_penalty(fit)
    weights = fit.data[rows].density_weights
    bend = np.sqrt(fit.family.dispersion) * get_loss("tukey").tuning
    lam = 2 * penalty / (bend**2 * float(weights @ fit.inliers[rows]))
    design, z = fit.design.matrix[rows] * stretch, fit.solution.within_groups[rows]
    problem = Problem(design, z, "tukey", lam, bend, weights)
    return problem, alternate(problem, fit.solution.coefficients.values / stretch).theta


def restarted(candidate: Candidate, straight: bool, theta: Array) -> Candidate:
    """The candidate that follows from another minimiser of its problem."""
    fit, family = candidate.fit, candidate.fit.family.simplest()
    if straight and candidate.search:
        search = candidate.search.restarted(theta)
        fit = from_search(fit.data, fit.design, family, search, fit.state.barred)
        return replace(candidate, fit=fit, search=search)
    residuals = fit.solution.within_groups - fit.design.matrix @ (theta * _one_penalty(fit)[0])
    state = fit.state.restarted(core(residuals, family.resolution))
    return replace(candidate, fit=Fit.settled(fit.data, fit.design, state))


def decided_by_search(candidate: Candidate) -> bool:
    """Whether the inliers are just those that the minimum of the line's search leads to."""
    fit, search = candidate.fit, candidate.search
    if search is None or fit.state.penalties or not fit.family.plain:
        return False
    same = np.array_equal(search.minimum_inliers, search.inliers)
    return same and (not search.conclusive or np.array_equal(search.inliers, fit.inliers))


def _one_penalty(fit: Fit) -> tuple[Array, float]:
    """The factor on each column under which all have the same penalty, and that penalty."""
    penalty = fit.solution.coefficients.penalty
    least = float(penalty.min(where=penalty > 0, initial=1.0))
    return np.sqrt(least / penalty.clip(least)), least
