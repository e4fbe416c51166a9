"""Lesson 3: a descent that gets stuck, and the relaxation that finds a better start."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array
from robust_core.objective.problem import Problem, alternate
from robust_core.proof import certify
from robust_core.proof.landscape import Landscape
from robust_core.relaxation import solve
from robust_core.teaching.lessons.lesson import Lesson, Step

LESSON = Lesson(
    "Local minima",
    "If a bounded loss is so safe, why not just minimise it?",
    "Step",
    "Going downhill on a bounded loss can end in the wrong valley; the convex relaxation cannot "
    "get stuck, puts a floor under the best possible cost, and here gives a better start.",
    r"""
The cost of a line $\theta$ (slope and intercept) and weights $0 \le \eta_i \le 1$ is

$$
\sum_i \Big[\eta_i \Big(\frac{r_i^2}{\sigma^2} + \frac{\lambda}{2}\|\theta\|^2\Big)
+ 1 - \eta_i\Big]
$$

and the map shows it at each line's best weights. It is convex in $\theta$ and convex in $\eta$, but
not in both together. *Alternating* between the two never raises it, but may stop in any valley.

**Relax.** With $\theta$ solved for, the weights interact only through the matrix
$\eta\eta^\top / \sum_i \eta_i$. Allow any $M \succeq 0$ with $M\mathbf 1 = \eta$ and
$\operatorname{tr} M \le 1$ in its place, and the problem is convex. More freedom can only cost
less, so its minimum $R_1$ is at most the true minimum $R_0$. **Round:** keep its $\eta$ and refit
the line, at the cost $R_2$. **Re-optimise:** alternate from there, down to $R_3$.

$$
R_1 \le R_0 \le R_3 \le R_2
$$

These inequalities always hold (Yu, Aslan and Schuurmans, 2012). That $R_3 = R_0$, as it does
here, is not promised: minimising a bounded loss is NP-hard.
""",
)

_LAM, _SCALE = 0.15, 1.3


class Move(NamedTuple):
    """A line on the way, with the weights that it was fitted with."""

    stage: str  # "stuck" on the way from least squares; then "relaxed", "rounded" and "final"
    theta: Array
    eta: Array
    step: Step


class Journey(NamedTuple):
    landscape: Landscape
    moves: list[Move]

    @property
    def steps(self) -> list[Step]:
        return [move.step for move in self.moves]


def compute() -> Journey:
    good, bad = np.linspace(-2, 2, 24), np.linspace(6, 10, 6)
    x = np.concatenate([good, bad])
    y = np.concatenate([good, -bad]) + np.random.default_rng(1).normal(0, 0.3, len(x))
    problem = Problem(np.column_stack([x, np.ones(len(x))]), y, "clipped_l2", _LAM, _SCALE)
    moves = [*_descent(problem), *_relaxation(problem)]
    return Journey(Landscape.of(problem, [move.theta for move in moves]), moves)


def _descent(problem: Problem) -> Iterator[Move]:
    everyone = np.ones(len(problem.y))
    start = problem.refit(everyone)
    note = "Every point has its full weight, and six far ones tip the line over."
    yield Move("stuck", start, everyone, Step("least squares", note))
    ending = "No further step helps: this is a local minimum, and the wrong line."
    yield from _alternation(problem, start, "stuck", "alternate", ending)


def _relaxation(problem: Problem) -> Iterator[Move]:
    solution = solve(problem)
    relaxed, rounded = solution.relaxed, solution.rounded
    assert relaxed is not None and rounded is not None  # the loss is bounded, and λ > 0
    note = (
        "Start afresh with a convex problem, which has one valley. Its weights already doubt the "
        f"far points, and no line can cost less than its minimum, R1 = {relaxed.value:.2f}."
    )
    yield Move("relaxed", relaxed.theta, relaxed.eta, Step("relax", note))
    note = (
        "Keep those weights and refit the line. What little weight the far points have left "
        f"still drags it, and at these weights it costs R2 = {rounded.value:.2f}."
    )
    yield Move("rounded", rounded.theta, rounded.eta, Step("round", note))
    ending = "That is R3: the same descent as before, but from a better start."
    *moves, last = _alternation(problem, rounded.theta, "final", "re-optimise", ending)
    yield from [*moves, last]
    proof = certify(problem, last.theta, relaxed.value)
    note = (
        f"The best cost R0 lies between R1 = {relaxed.value:.2f} and R3 = {proof.upper:.2f}. With "
        f"two coefficients a search of all lines can close the gap: R0 ≥ {proof.lower:.2f}."
    )
    yield last._replace(step=Step("prove", note))


def _alternation(
    problem: Problem, start: Array, stage: str, label: str, ending: str
) -> Iterator[Move]:
    path = alternate(problem, start).path
    for number, (before, after) in enumerate(pairwise(path), start=1):
        note = (
            "Reject the points that the last line misses, and refit to the rest. "
            f"The cost falls to {problem.value(after):.2f}. {ending * (number == len(path) - 1)}"
        )
        yield Move(stage, after, problem.eta(before), Step(f"{label} ({number})", note.strip()))
