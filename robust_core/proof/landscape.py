"""The objective over a plane of two coefficients, with its local minima."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from robust_core.arrays import Array, Indices
from robust_core.errors import InputError
from robust_core.objective.losses import LOSSES
from robust_core.objective.problem import Problem, Stage, alternate

MAX_ROWS = 2_000  # a sample this large draws the same picture as the whole table
_POINTS = 91  # along each axis
_MOST_MINIMA = 12
_AS_GOOD = 1e-3  # relative; the tolerance of a proof
_MARGIN = 0.3  # around the fits, as a share of their span
_LEAST_MARGIN = 0.6  # in widths of a valley
_FARTHEST = 30  # in the same widths; in a wider view the valley would be a speck


@dataclass(frozen=True, eq=False)
class Landscape:
    """`values[j, i]` is the objective at θ = (`first[i]`, `second[j]`).

    Attributes:
        problem: What is mapped: a sample of the rows, if there are very many.
        minima: The deepest local minima in view, the best first.
        from_least_squares: The alternation that starts at the least-squares fit.
    """

    problem: Problem
    first: Array
    second: Array
    values: Array
    minima: list[Stage]
    from_least_squares: Stage

    @classmethod
    def of(cls, problem: Problem, fits: list[Array]) -> Self:
        """The part of the plane around least squares and the given `fits`."""
        if (count := problem.features.shape[1]) != 2:
            raise InputError(f"A landscape can be drawn for two coefficients, not for {count}.")
        problem = _sampled(problem)
        least_squares = replace(problem, loss=LOSSES["l2"]).refit(np.ones(len(problem.y)))
        descent = alternate(problem, least_squares)
        landmarks = np.array([least_squares, descent.theta, *fits])
        first, second = np.linspace(*_window(problem, landmarks), _POINTS).T
        values = np.array([_along(problem, first, height) for height in second])
        starts = [np.array([first[i], second[j]]) for j, i in _hollows(values)]
        ends = [descent, *(alternate(problem, start) for start in [*fits, *starts])]
        return cls(problem, first, second, values, _distinct(ends, first, second), descent)

    def descend(self, theta: Array) -> Stage:
        return alternate(self.problem, theta)

    def shows(self, theta: Array) -> bool:
        return _within(theta, self.first, self.second)

    def outcome(self, descent: Stage) -> str:
        """Where a descent ended, in words that can follow "From there,"."""
        best, steps = self.minima[0].value, len(descent.path) - 1
        after = f"after {steps} step{'s' * (steps != 1)}"
        if steps and not self.problem.eta(descent.path[0]).any():
            after += " (with every row rejected, the first is to a flat fit)"
        if descent.value <= best * (1 + _AS_GOOD):
            return f"alternating reaches the lowest point of this map {after}."
        return (
            f"alternating gets stuck {after}, in a local minimum of {descent.value:.4g}. "
            f"The lowest point of this map is {best:.4g}."
        )


def _sampled(problem: Problem) -> Problem:
    """Weighted up, so that its values estimate those of the whole."""
    if (rows := len(problem.y)) <= MAX_ROWS:
        return problem
    sample = problem.on_rows(np.random.default_rng(0).choice(rows, MAX_ROWS, replace=False))
    return replace(sample, weights=sample.weights * rows / MAX_ROWS)


def _window(problem: Problem, landmarks: Array) -> tuple[Array, Array]:
    """Opposite corners of the view."""
    best = min(landmarks, key=problem.value)
    # A coefficient has left its valley once it moves a typical row's fit by the scale.
    typical = [np.median(abs(each[each != 0])) if each.any() else 1 for each in problem.features.T]
    width = problem.scale / np.array(typical)
    near = landmarks[(np.abs(landmarks - best) <= _FARTHEST * width).all(axis=1)]
    margin = np.maximum(_MARGIN * np.ptp(near, axis=0), _LEAST_MARGIN * width)
    return near.min(axis=0) - margin, near.max(axis=0) + margin


def _along(problem: Problem, first: Array, second: float) -> list[float]:
    """The objective along one line of the grid."""
    thetas = np.column_stack([first, np.full_like(first, second)])
    residuals = (problem.y - thetas @ problem.features.T) / problem.scale
    terms = problem.loss.base(residuals) + problem.lam / 2 * (thetas**2).sum(axis=1)[:, None]
    return [problem.total(line) for line in terms]


def _hollows(values: Array) -> Indices:
    """The lowest grid points among those below their neighbours. A plateau has none."""
    hollow = (values == minimum_filter(values, 3)) & (values < maximum_filter(values, 3))
    return np.argwhere(hollow)[np.argsort(values[hollow])][: 2 * _MOST_MINIMA]


def _distinct(ends: list[Stage], first: Array, second: Array) -> list[Stage]:
    """The best of each group of minima that the grid cannot tell apart."""
    cell = np.array([first[1] - first[0], second[1] - second[0]])
    kept: list[Stage] = []
    for end in sorted(ends, key=lambda end: end.value):
        apart = all((np.abs(end.theta - other.theta) > 2 * cell).any() for other in kept)
        if not kept or (apart and end.eta.any() and _within(end.theta, first, second)):
            kept.append(end)
    return kept[:_MOST_MINIMA]


def _within(theta: Array, first: Array, second: Array) -> bool:
    return bool(first[0] <= theta[0] <= first[-1] and second[0] <= theta[1] <= second[-1])
