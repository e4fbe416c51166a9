"""The search for R0: raise the lower bound region by region, and keep the best fit met."""

import time
from collections.abc import Callable

import numpy as np

from robust_core.arrays import Array
from robust_core.objective.problem import Problem, alternate
from robust_core.proof.boxes import Boxes
from robust_core.proof.certificate import Certificate, Milestone
from robust_core.proof.frontier import Frontier
from robust_core.proof.rows import Rows

Progress = Callable[[Certificate], object]

_REPORT_SECONDS = 0.1
_VISIBLE_STEP = 2e-3  # the history records changes of at least this share of the upper bound
_SAME_OPTIMUM = 1e-5  # a relative gain this small is the same optimum with more digits
_SCOUTING_INTERVAL = 32  # batches between short descents from a candidate that is not yet better
_SCOUTING_STEPS = 3
_ROUNDING = 1e-9  # relative; far above the error of the sums that make a bound


def certify(
    problem: Problem,
    theta: Array,
    lower: float | None = None,
    time_limit: float = 10,
    tolerance: float = 1e-3,
    progress: Progress | None = None,
) -> Certificate:
    """Bound the global minimum of `problem`, starting from the fit `theta` and a known `lower`.

    Stops at a relative gap of `tolerance`, after `time_limit` seconds, or at once if the problem
    is too large to branch on. `progress` gets the certificate so far, ten times a second.
    """
    _check(problem, time_limit, tolerance)
    search = _Search(problem, theta, lower or 0.0, time_limit, tolerance)
    report = progress or (lambda certificate: None)
    report(search.certificate())
    reported = time.monotonic()
    while search.advance():
        if time.monotonic() - reported >= _REPORT_SECONDS:
            report(search.certificate())
            reported = time.monotonic()
    report(certificate := search.certificate())
    return certificate


def quick_to_certify(problem: Problem) -> bool:
    rows, coefficients = problem.features.shape
    return rows * 4**coefficients < 2e6


def why_no_certificate(problem: Problem) -> str | None:
    if problem.loss.convex:
        return (
            f"There is nothing to certify: the {problem.loss.label} loss is convex, "
            "so its only minimum is the global one."
        )
    if not problem.lam:
        return "A certificate needs a positive regularisation λ, however small."
    return None


def _check(problem: Problem, time_limit: float, tolerance: float) -> None:
    if reason := why_no_certificate(problem):
        raise ValueError(reason)
    if not time_limit >= 0:
        raise ValueError(f"The time limit must be zero or more seconds, not {time_limit}.")
    if not 100 * _ROUNDING <= tolerance < 1:
        raise ValueError(f"The tolerance must be at least 1e-7 and below 1, not {tolerance}.")


class _Search:
    """Every way of branching that suits the problem, taking turns and sharing the best fit."""

    def __init__(
        self, problem: Problem, theta: Array, lower: float, time_limit: float, tolerance: float
    ) -> None:
        self._began = time.monotonic()
        self._deadline = self._began + time_limit
        self._problem, self._tolerance = problem, tolerance
        self._theta = np.asarray(theta, dtype=float)
        self._upper = self._first_upper = problem.value(self._theta)
        self._lower = min(lower, self._upper)
        self._history = [self._now()]
        self._turns = 0
        self._seconds_used: dict[Frontier, float] = {}
        if Boxes.suit(problem):
            self._seconds_used[Frontier(Boxes(problem, self._theta, self._enough))] = 0.0
        if Rows.suit(problem):
            self._seconds_used[Frontier(Rows(problem))] = 0.0

    @property
    def _enough(self) -> float:
        """A region bounded above this is closed. The margin keeps the final gap within tolerance."""
        return self._upper * (1 - 0.9 * self._tolerance)

    def advance(self) -> bool:
        """Take one turn, if there is time and anything left to do."""
        began = time.monotonic()
        waiting = [frontier for frontier in self._seconds_used if not frontier.exhausted]
        if not waiting or began >= self._deadline or self._lower >= self._upper * (1 - self._tolerance * 0.99):
            return False
        frontier = min(waiting, key=self._seconds_used.__getitem__)
        candidate = frontier.advance(self._enough)
        self._seconds_used[frontier] += time.monotonic() - began
        self._try(candidate)
        self._lower = min(max(self._lower, frontier.lower * (1 - _ROUNDING)), self._upper)
        last = self._history[-1]
        if self._lower - last.lower + last.upper - self._upper > _VISIBLE_STEP * self._upper:
            self._history.append(self._now())
        return True

    def certificate(self) -> Certificate:
        return Certificate(
            self._lower,
            self._upper,
            self._theta,
            improved=self._upper < self._first_upper * (1 - _SAME_OPTIMUM),
            tolerance=self._tolerance,
            regions=sum(frontier.visited for frontier in self._seconds_used),
            history=(*self._history, self._now()),
        )

    def _try(self, theta: Array) -> None:
        self._turns += 1
        if not np.isfinite(theta).all():
            return
        if self._turns % _SCOUTING_INTERVAL == 0:
            theta = alternate(self._problem, theta, _SCOUTING_STEPS, self._deadline).theta
        if self._problem.value(theta) < self._upper * (1 - _ROUNDING):
            best = alternate(self._problem, theta, deadline=self._deadline)
            self._theta, self._upper = best.theta, best.value

    def _now(self) -> Milestone:
        return Milestone(time.monotonic() - self._began, self._lower, self._upper)
