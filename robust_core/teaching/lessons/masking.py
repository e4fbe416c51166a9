"""Lesson 4: leverage in feature space catches a lone intruder, and a group hides from it."""

from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array
from robust_core.estimators.gm import KernelGMRegressor
from robust_core.kernels import Kernel
from robust_core.models.basis import Recipe
from robust_core.models.hat import Hat, high_leverage, leverage_against
from robust_core.objective.losses import REJECTED_BELOW
from robust_core.teaching.lessons.lesson import Lesson, Step

LESSON = Lesson(
    "Leverage and masking",
    "How do you catch a wrong point that the curve passes through?",
    "Wrong points in the gap",
    "Leverage weights catch an isolated point whose residual looks innocent, but a group shares "
    "out its leverage and hides, unless it is measured against the trusted points alone.",
    r"""
A kernel fit is a linear fit to features of $x$. With the Gaussian kernel, a point is remote in
that feature space if it has no neighbours, even in the very middle of the data. Its *leverage*,
the share of its own response in its fitted value, is

$$
h_i = \big[K (K + \gamma I)^{-1}\big]_{ii}
$$

where $K$ is the kernel matrix and $\gamma$ regularises it; at $\gamma = 0$ every $h_i$ would be 1.
The picture centres $K$ and adds $1/n$ for the intercept. For $m$ points together and far from the
rest, $h \approx 1/(m + \gamma)$: this is *masking*.

The GM-estimator (Hwang, Kim, Jeong and Yum, 2015) repeats the weighted fit

$$
\alpha = (QK + cI)^{-1} Q y, \qquad Q = \operatorname{diag}(v_i\,\eta_i)
$$

where $\eta_i$ falls with the residual (here by Tukey's loss) and $v_i$ with the leverage. Our
$v_i$ is 1 up to a cutoff, and beyond it falls with the square of the odds $h/(1 - h)$. High
leverage does not make a point wrong: it means that no other point can vouch for it.
""",
)

MOST_INTRUDERS = 12
GRID = np.linspace(-5, 5, 81)
_EACH_SIDE = 50
_NOISE = 0.2
_GAMMA, _LAM, _SCALE, _REG = 0.3, 0.002, 0.6, 1.0


def truth(x: Array) -> Array:
    return 1.5 * np.sin(0.6 * x)


class Intrusion(NamedTuple):
    """Two fits to the good points and the intruders, who come last; and their mean leverage."""

    intruders: int
    x: Array
    y: Array
    gm: KernelGMRegressor
    by_residual: KernelGMRegressor
    leverage: float
    against_trusted: float
    for_a_line: float

    @property
    def cutoff(self) -> float:
        return high_leverage(self.gm.leverage_)

    @property
    def caught(self) -> bool:
        return bool((self.gm.eta_[-self.intruders :] < REJECTED_BELOW).all())

    @property
    def note(self) -> str:
        weight = self.gm.leverage_weights_[-self.intruders :].mean()
        facts = f"Leverage {self.leverage:.2f} earns a leverage weight of {weight:.2f}"
        if self.caught:
            return (
                "With residual weights alone the curve dives into the gap, and finds no large "
                f"residual there. {facts}, too little to bend the GM curve."
            )
        if self.leverage > self.cutoff:
            return f"{facts}. Together the group now weighs enough to capture the GM curve too."
        return (
            f"{facts}: the group is masked, and looks ordinary. Against the good points alone, "
            f"each member's leverage is still {self.against_trusted:.2f}."
        )


class Masking(NamedTuple):
    intrusions: list[Intrusion]

    @property
    def steps(self) -> list[Step]:
        return [Step(str(each.intruders), each.note) for each in self.intrusions]


def compute() -> Masking:
    rng = np.random.default_rng(1)
    side = np.linspace(2, 5, _EACH_SIDE)
    good = np.concatenate([-side[::-1], side])
    x = np.concatenate([good, rng.uniform(-0.3, 0.3, MOST_INTRUDERS)])
    y = np.concatenate([truth(good), np.full(MOST_INTRUDERS, -3)]) + rng.normal(0, _NOISE, len(x))
    sizes = range(len(good) + 1, len(x) + 1)
    return Masking([_intrusion(x[:size], y[:size], size - len(good)) for size in sizes])


def _intrusion(x: Array, y: Array, count: int) -> Intrusion:
    X, trusted = x[:, None], np.arange(len(x)) < len(x) - count
    gm, by_residual = (
        KernelGMRegressor(gamma=_GAMMA, lam=_LAM, scale=_SCALE, leverage=kind, reg=_REG).fit(X, y)
        for kind in ("regularised", None)
    )
    leverages = (
        gm.leverage_,
        leverage_against(gm.recipe_, X, trusted, _REG),
        Hat.fit(Recipe(Kernel("linear")), X).diagonal(0),
    )
    return Intrusion(count, x, y, gm, by_residual, *(each[~trusted].mean() for each in leverages))
