"""The search for R0: raise the lower bound region by region, and keep the best fit met."""

from collections.abc import Callable

import numpy as np

from robust_core.arrays import Array
from robust_core.errors import InputError
from robust_core.objective.problem import Problem, alternate
from robust_core.objective.threads import one_thread
from robust_core.proof.boxes import Boxes
from robust_core.proof.certificate import Certificate, Milestone
from robust_core.proof.frontier import Bounded, Frontier
from robust_core.proof.rows import Rows
from robust_core.relaxation.clock import Clock
from robust_core.relaxation.interior import relax_by_dual

Progress = Callable[[Certificate], object]

_REPORT_SECONDS = 0.1
_VISIBLE_STEP = 2e-3  # the history records changes of at least this share of the upper bound
_ROUNDING = 1e-9  # relative; far above the error of the sums that make a bound
_SCOUTING_INTERVAL = 16  # turns
_SCOUTING_STEPS = 2
_RELAXING_AFTER = 0.5  # of the time limit; most proofs close sooner than R1 can be computed
_RELAXED_ROWS_PER_SECOND = 50_000
_QUICK_WORK = 4e6  # rows × 6^coefficients that usually close within a second


@one_thread()
def certify(
    problem: Problem,
    theta: Array,
    lower: float | None = None,
    time_limit: float = 10,
    tolerance: float = 1e-3,
    progress: Progress | None = None,
) -> Certificate:
    """Bound the global minimum of `problem`, starting from the fit `theta` and from R1, `lower`.

    Stops at a relative gap of `tolerance`, after `time_limit` seconds, or early if the problem is
    too large to branch on. `progress` gets the certificate so far, ten times a second.
    """
    if reason := why_no_certificate(problem):
        raise InputError(reason)
    if not time_limit >= 0:
        raise InputError(f"The time limit must be zero or more seconds, not {time_limit}.")
    if not 1e-7 <= tolerance < 1:
        raise InputError(f"The tolerance must be at least 1e-7 and below 1, not {tolerance}.")
    search = _Search(problem, theta, lower or 0.0, time_limit, tolerance, progress)
    if lower is None:
        search.branch(share=_RELAXING_AFTER)
        search.relax()
    search.branch(share=1)
    return search.report()


def why_no_certificate(problem: Problem) -> str | None:
    if problem.loss.convex:
        return (
            f"There is nothing to certify: the {problem.loss.label} loss is convex, "
            "so it has no minimum but the global one."
        )
    if not problem.lam:
        return "A certificate needs a regularisation λ above zero, however small."
    return None


def quick_to_certify(problem: Problem) -> bool:
    """Whether a proof within a second is likely. Each coefficient multiplies the work by six."""
    rows, coefficients = problem.features.shape
    return not why_no_certificate(problem) and 6**coefficients <= _QUICK_WORK / rows


class _Search:
    """Every way of branching that suits the problem, taking turns and sharing the best fit."""

    def __init__(
        self,
        problem: Problem,
        theta: Array,
        lower: float,
        time_limit: float,
        tolerance: float,
        progress: Progress | None,
    ) -> None:
        self._clock, self._next_report = Clock(time_limit), 0.0
        self._problem, self._tolerance, self._progress = problem, tolerance, progress
        self._theta = np.asarray(theta, dtype=float)
        self._upper = problem.value(self._theta)
        self._lower = min(lower, self._upper)
        self._turns = self._regions = 0
        self._history = [self._now()]
        self._frontiers = [Frontier(Rows(problem))] if Rows.suit(problem) else []
        self._boxes: Boxes | None = None
        self._lay_out_boxes()
        self._tick()

    def branch(self, share: float) -> None:
        """Split regions until the proof closes, or this `share` of the time limit has passed."""
        clock = self._clock.share(share)
        while not self._proved and not clock.expired():
            waiting = [frontier for frontier in self._frontiers if not frontier.exhausted]
            if not waiting:
                return
            frontier = min(waiting, key=lambda frontier: frontier.seconds)
            found = frontier.advance(self._enough)
            self._regions += len(found.lower)
            self._try(found.candidate)
            self._scout(found)
            self._raise_lower(frontier.lower)

    def relax(self) -> None:
        """Spend up to half of the time left on R1, if that is enough to get anywhere."""
        seconds = (self._clock.seconds - self._clock.elapsed()) / 2
        if not self._proved and len(self._problem.y) <= _RELAXED_ROWS_PER_SECOND * seconds:
            clock = Clock(seconds, lambda elapsed: self._tick())
            self._raise_lower(relax_by_dual(self._problem, clock).value)

    def report(self) -> Certificate:
        history = (*self._history, self._now())
        certificate = Certificate(self._lower, self._upper, self._theta, self._tolerance, history)
        if self._progress:
            self._progress(certificate)
        self._next_report = self._clock.elapsed() + _REPORT_SECONDS
        return certificate

    @property
    def _proved(self) -> bool:
        return self._upper - self._lower <= self._tolerance * self._upper

    @property
    def _enough(self) -> float:
        """A region bounded above this is closed; the margin leaves room for rounding."""
        return self._upper * (1 - 0.95 * self._tolerance)

    def _scout(self, found: Bounded) -> None:
        """Now and then, descend from fits that are not yet better.

        Trusting every row that a region could fit finds valleys too narrow for a centre to hit.
        """
        self._turns += 1
        if self._turns % _SCOUTING_INTERVAL == 0:
            hopeful = self._problem.refit(self._problem.best_eta(found.hopes))
            for start in (found.candidate, hopeful):
                end = alternate(self._problem, start, _SCOUTING_STEPS, self._clock.expired)
                self._try(end.theta)

    def _try(self, theta: Array) -> None:
        if self._problem.value(theta) < self._upper * (1 - _ROUNDING):
            best = alternate(self._problem, theta, stop=self._clock.expired)
            self._theta, self._upper = best.theta, best.value
            self._lay_out_boxes()

    def _lay_out_boxes(self) -> None:
        """Begin on boxes around the best fit, unless the present ones still follow its valley."""
        if not Boxes.suit(self._problem) or (self._boxes and self._boxes.follow(self._theta)):
            return
        self._frontiers = [kept for kept in self._frontiers if kept.branching is not self._boxes]
        self._boxes = Boxes(self._problem, self._theta, self._enough)
        self._frontiers.append(Frontier(self._boxes))

    def _raise_lower(self, bound: float) -> None:
        self._lower = min(max(self._lower, bound * (1 - _ROUNDING)), self._upper)
        last = self._history[-1]
        if (last.upper - last.lower) - (self._upper - self._lower) > _VISIBLE_STEP * self._upper:
            self._history.append(self._now())
        self._tick()

    def _tick(self) -> None:
        if self._progress and self._clock.elapsed() >= self._next_report:
            self.report()

    def _now(self) -> Milestone:
        return Milestone(self._clock.elapsed(), self._regions, self._lower, self._upper)
