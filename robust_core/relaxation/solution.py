"""Relax, round and re-optimise (Yu, Aslan and Schuurmans, 2012), and the bounds that result."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from robust_core.arrays import Array
from robust_core.errors import InputError
from robust_core.objective.problem import Problem, Stage
from robust_core.objective.threads import one_thread
from robust_core.relaxation.certificate import Relaxation, certificate_json
from robust_core.relaxation.clock import Clock, Progress
from robust_core.relaxation.conic import relax_by_cvxpy
from robust_core.relaxation.interior import relax_by_dual
from robust_core.relaxation.restarts import best_alternation, plain_fit, reoptimise

METHODS = ("relax", "alternate")
SOLVERS = {"dual": relax_by_dual, "cvxpy": relax_by_cvxpy}
TIME_LIMITS = {"dual": 8.0, "cvxpy": 60.0}  # seconds, unless `solve` is told otherwise

_RELAXING_SHARE = 0.7  # of the time; rounding and re-optimising get the rest
_RANGE = 1e50  # of magnitudes, each way from 1: beyond it, products of squares overflow
_UNCONVERGED = (
    "The relaxation was not solved to full precision, for lack of time or of digits. R1 is still "
    "a true lower bound, but may be lower than it could be."
)


@dataclass(frozen=True)
class Bounds:
    """R1 ≤ R0 ≤ R3 ≤ R2, where R0 is the true optimum. `note` explains what is missing or loose."""

    r1: float | None
    r2: float | None
    r3: float
    note: str | None = None

    @property
    def gap(self) -> float | None:
        """(R3 − R1) / R3: the share of R3 by which the fit can, at most, miss the optimum."""
        if self.r1 is None:
            return None
        return (self.r3 - self.r1) / self.r3 if self.r3 else 0.0


@dataclass(frozen=True, eq=False)
class Solution:
    """The three stages of a fit. The first two are None where nothing was relaxed."""

    problem: Problem
    relaxed: Relaxation | None
    rounded: Stage | None
    final: Stage
    note: str | None = None

    @property
    def bounds(self) -> Bounds:
        r1, r2 = (stage.value if stage else None for stage in (self.relaxed, self.rounded))
        return Bounds(r1, r2, self.final.value, self.note)

    def certificate(self) -> bytes:
        """The JSON certificate of R1, which `recheck` verifies."""
        if self.relaxed is None:
            raise InputError(f"There is no R1 to certify. {self.note}")
        return certificate_json(self.problem, self.relaxed)


@one_thread()
def solve(
    problem: Problem,
    method: str = "relax",
    solver: str = "dual",
    time_limit: float | None = None,
    starts: Iterable[Array] = (),
    progress: Progress | None = None,
    effort: float | None = None,
) -> Solution:
    """Minimise the problem's objective.

    `method="relax"` is the paper's estimator; `"alternate"` is its local baseline, from the fit
    that trusts every row. Either also tries the coefficients in `starts`, and ends no worse than
    any of them. Once `time_limit` seconds have passed, only the steps that a valid result needs
    are taken. `progress` is called often, with the share of that time used. `effort` sizes the
    relaxation for that many seconds on a nominal machine, so its result is the same on a busy one.
    """
    _check(problem, method, solver, (time_limit, effort))
    seconds = time_limit or TIME_LIMITS[solver]
    report = progress and (lambda elapsed: progress(min(elapsed / seconds, 1.0)))
    clock = Clock(seconds, report, effort or seconds)

    if (note := _no_relaxation(problem, method)) is None:
        relaxed = SOLVERS[solver](problem, clock.share(_RELAXING_SHARE))
        rounded = _round(problem, relaxed.eta)
        final = reoptimise(problem, [rounded.theta, *starts], relaxed, clock)
        note = None if relaxed.converged else _UNCONVERGED
        return Solution(problem, relaxed, rounded, final, note)

    plain = plain_fit(problem)
    if problem.loss.convex:
        final = Stage(plain, problem.eta(plain), problem.value(plain), plain[None])
    elif method == "alternate":
        final = best_alternation(problem, [plain, *starts], clock)
    else:
        final = reoptimise(problem, [plain, *starts], None, clock)
    return Solution(problem, None, None, final, note)


def _check(problem: Problem, method: str, solver: str, times: Iterable[float | None]) -> None:
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. Choose {' or '.join(METHODS)}.")
    if solver not in SOLVERS:
        raise InputError(f"Unknown solver {solver!r}. Choose {' or '.join(SOLVERS)}.")
    for seconds in times:
        if seconds is not None and not seconds > 0:
            raise InputError(f"A time limit or effort must be over 0 seconds, not {seconds}.")
    if max(np.abs(problem.y).max(), np.abs(problem.features).max()) > _RANGE * problem.scale:
        raise InputError(
            f"Some values are over {_RANGE:g} times the scale, too large to compute with. "
            "Rescale the data, or remove those values if they are placeholders."
        )
    sizes = {"λ": problem.lam or 1, "scale": problem.scale, "largest weight": problem.weights.max()}
    for name, size in sizes.items():
        if not 1 / _RANGE <= size <= _RANGE:
            raise InputError(f"The {name}, {size:g}, is too far from 1 to compute with.")


def _no_relaxation(problem: Problem, method: str) -> str | None:
    if problem.loss.no_relaxation:
        return problem.loss.no_relaxation
    if method == "alternate":
        return "Alternating finds a local minimum only, and gives no lower bound."
    if problem.lam == 0:
        return "The relaxation needs a regularisation λ above zero, so there is no lower bound."
    if problem.loss.trimmed and problem.keep == len(problem.y):
        return "No row is trimmed, so the fit is optimal and needs no relaxation."
    return None


def _round(problem: Problem, eta: Array) -> Stage:
    """Freeze the relaxed weights and refit: the value is R2."""
    theta = problem.refit(eta)
    terms = problem.terms(theta)
    # Only rounding error can make frozen weights look better than the best ones.
    return Stage(theta, eta, max(problem.total(terms, eta), problem.total(terms)), theta[None])
