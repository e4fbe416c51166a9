"""Lesson 1: how far one point can move a fit, on each of three routes to infinity."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array
from robust_core.objective.problem import Problem
from robust_core.relaxation import solve
from robust_core.teaching.lessons.lesson import Lesson, Step, signed

LESSON = Lesson(
    "One point",
    "How far can a single point drag a line?",
    "The stray point",
    "One wild response breaks least squares, and one wild leverage point breaks every convex "
    "loss, but the relaxed fit of the clipped absolute loss holds on all three routes.",
    r"""
Each fit is a line through the origin, whose slope $\theta$ minimises

$$
\sum_i g\Big(\ell(y_i - \theta x_i) + \tfrac{\lambda}{2}\theta^2\Big)
$$

with $g(t) = t$ for the convex losses, and $g(t) = \min(t, 1)$ and $\ell(r) = |r|$ for the clipped
one. An estimator has *bounded response* if no single point can carry $\theta$ to infinity.

**Theorem 1** (Yu, Aslan and Schuurmans, 2012). Where $x$ is unbounded, no convex loss but a
constant has bounded response, even with $\lambda > 0$. A point pulls with the force
$x\,\ell'(r)$: capping $\ell'$, as $|r|$ and Huber's loss do, leaves the lever $x$. The theorem says
that *some* route breaks the fit, not that all do. On the ray $y = -x$, passing through the point
takes only the slope $-1$; on $y = -x^3$ it takes $-x^2$.

**Theorem 3.** Let the loss be bounded, with $\ell$ Lipschitz and $\psi'$ bounded, and let one
point be an inlier (here, the one at $x = 0$). Then relaxing, rounding and re-optimising has
bounded response if $x$ or $y$ stays bounded, as on the first route, or if both grow and
$\ell(y)/x^2 \to \infty$, as on the third. It does not cover clipped *squares*, since $r^2$ is not
Lipschitz, and it is silent on the ray. There the rounded fit is in fact captured, and it is the
further starts of our re-optimisation that find the way back.
""",
    opening=4,
)

RELAXED_LOSS = "clipped_l1"  # Theorem 3 needs a Lipschitz base loss
LOSS_NAMES = (RELAXED_LOSS, "l2", "huber", "l1")
DISTANCES = np.array([1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000])
_LAM = 0.02


class Route(NamedTuple):
    label: str
    point: Callable[[float], tuple[float, float]]  # at a distance
    measure: str  # what the distance is, up to its number
    story: str


ROUTES = (
    Route(
        "Straight down",
        lambda distance: (2, -distance),
        "y = −",
        "Least squares follows the point without limit. The other losses cap a residual's pull.",
    ),
    Route(
        "Along y = −x",
        lambda distance: (distance, -distance),
        "x = ",
        "One by one the convex fits swing round to the point. They end wrong, but finite.",
    ),
    Route(
        "Along y = −x³",
        lambda distance: (distance, -(distance**3)),
        "x = ",
        "Following the point now takes an ever steeper line, and in the end every convex fit does.",
    ),
)


class Sensitivity(NamedTuple):
    """By loss: the slope without the stray point, and with it at each route (down) and distance."""

    x: Array
    y: Array
    undisturbed: dict[str, float]
    slopes: dict[str, Array]

    @property
    def steps(self) -> list[Step]:
        return [
            Step(
                f"{route.label.lower()}, to {route.measure}{distance:,g}",
                f"{route.story} Slopes: least squares {signed(self.slopes['l2'][number, at])}, "
                f"least absolute {signed(self.slopes['l1'][number, at])}, "
                f"clipped absolute {signed(self.slopes[RELAXED_LOSS][number, at])}.",
            )
            for number, route in enumerate(ROUTES)
            for at, distance in enumerate(DISTANCES)
        ]


def compute() -> Sensitivity:
    x = np.linspace(-2, 2, 21)
    y = x + np.random.default_rng(0).normal(0, 0.25, len(x))
    points = [route.point(distance) for route in ROUTES for distance in DISTANCES]
    slopes = {
        loss: np.reshape(
            [_slope([*x, stray_x], [*y, stray_y], loss) for stray_x, stray_y in points],
            (len(ROUTES), len(DISTANCES)),
        )
        for loss in LOSS_NAMES
    }
    return Sensitivity(x, y, {loss: _slope([*x], [*y], loss) for loss in LOSS_NAMES}, slopes)


def problem(x: list[float], y: list[float], loss: str) -> Problem:
    """With no intercept and unit scale, as the theorems are stated."""
    return Problem(np.array(x)[:, None], np.array(y), loss, _LAM)


def _slope(x: list[float], y: list[float], loss: str) -> float:
    return float(solve(problem(x, y, loss)).final.theta[0])
