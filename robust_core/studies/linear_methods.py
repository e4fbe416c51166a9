"""The ten methods that Yu, Aslan and Schuurmans (2012) compare, under the names of their tables."""

from collections.abc import Callable
from functools import partial

import numpy as np

from robust_core.estimators.robust import RobustRegressor
from robust_core.models.basis import Basis, Recipe
from robust_core.objective.losses import LOSSES, Loss
from robust_core.objective.problem import Problem, alternate
from robust_core.relaxation import Solution, solve
from robust_core.relaxation.clock import Clock
from robust_core.relaxation.restarts import reoptimise
from robust_core.studies.relaxed_clipping import relax_clipping
from robust_core.studies.trial import Fit, Method, Trial, best_of

AUTOMATIC = "Automatic"

Search = Callable[[Problem], Solution]

# Powers of ten of λ · scale². A convex loss needs the largest to shrink away remote rows' pull.
_LEAST_POWER, _MOST_POWER, _MOST_CONVEX_POWER = -4, 2, 8


def _alternated(problem: Problem) -> Solution:
    """From the fit to all rows, and from the zero function, which no outlier has pulled."""
    return solve(problem, "alternate", starts=[np.zeros(problem.features.shape[1])])


def _restarted(problem: Problem) -> Solution:
    """From fits to many random subsets of the rows."""
    return Solution(problem, None, None, reoptimise(problem, [], None, Clock(np.inf)))


def _relaxed_clipping(problem: Problem) -> Solution:
    relaxed = relax_clipping(problem)
    ends = (alternate(problem, theta) for theta in (problem.refit(relaxed.eta), relaxed.theta))
    return Solution(problem, None, None, min(ends, key=lambda end: end.value))


_LOSS_AND_SEARCH: dict[str, tuple[str, Search]] = {
    "L2": ("l2", solve),
    "L1": ("l1", solve),
    "Huber": ("huber", solve),
    "LTS": ("trimmed", _restarted),
    "GemMc": ("geman_mcclure", _alternated),
    "RelaxedClipping": ("clipped_l2", _relaxed_clipping),
    "AltBndL2": ("clipped_l2", _alternated),
    "AltBndL1": ("clipped_l1", _alternated),
    "CvxBndL2": ("clipped_l2", solve),
    "CvxBndL1": ("clipped_l1", solve),
}


def linear_methods(recipe: Recipe, fine: bool) -> dict[str, Method]:
    """The ten and the automatic fit. A `fine` grid is too slow to cross-validate."""
    tuned = {
        name: partial(_tuned, LOSSES[loss], search, recipe, fine)
        for name, (loss, search) in _LOSS_AND_SEARCH.items()
    }
    return {**tuned, AUTOMATIC: automatic}


def automatic(trial: Trial) -> Fit:
    """Told neither the noise nor the number of outliers, and given no validation rows."""
    return Fit(RobustRegressor(trial.kernel).fit(trial.X, trial.y).predict)


def _tuned(loss: Loss, search: Search, recipe: Recipe, fine: bool, trial: Trial) -> Fit:
    most = _MOST_CONVEX_POWER if loss.convex else _MOST_POWER
    penalties = np.logspace(_LEAST_POWER, most, (most - _LEAST_POWER) * (3 if fine else 1) + 1)
    scales = trial.noise * loss.tuning * np.array([1, 2] if fine and loss.bounded else [1])
    settings = [(penalty / scale**2, scale) for scale in scales for penalty in penalties]
    return best_of([partial(_fit, loss, search, recipe, *each) for each in settings], trial)


def _fit(loss: Loss, search: Search, recipe: Recipe, lam: float, scale: float, trial: Trial) -> Fit:
    basis = Basis.fit(recipe, trial.X, trial.y, np.ones(len(trial.y)))
    features, y = basis.features(trial.X), trial.y - basis.offset
    solution = search(Problem(features, y, loss, lam, scale, keep=int(np.sum(~trial.planted))))
    details = {"lam": lam, "scale": scale}
    if solution.bounds.gap is not None:
        details["gap"] = solution.bounds.gap
    return Fit(partial(basis.predict, theta=solution.final.theta), details)
