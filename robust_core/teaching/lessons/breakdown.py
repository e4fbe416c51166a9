"""Lesson 5: the error of four fits, by the share of outliers and by the size of the sample.

Thousands of data sets are fitted at once. That is possible because each has one coefficient, so
that the best slope under an absolute loss is found by sorting.
"""

from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array
from robust_core.objective.losses import LOSSES
from robust_core.teaching.lessons.lesson import Lesson, Step

LESSON = Lesson(
    "Breakdown and efficiency",
    "How many outliers can a fit survive, and what does that safety cost?",
    "Share of outliers",
    "More data does not rescue a convex fit from these outliers, but a bounded loss homes in on "
    "the truth while most points are good, and Tukey's gives up little when all of them are.",
    r"""
The good points follow $y = x$ for $x$ from 1 to 3, and the outliers $y = -x$ for $x$ from 5 to 7.
Each fit is a line through the origin, and its error is the root mean square of
$\hat\theta - 1$ over 200 simulated data sets.

**Breakdown.** Least absolute loss takes a median in which each point has $|x|$ votes, so these
outliers win at a quarter of the points; from further out they would need fewer. A bounded loss
gives every point one vote at most. Past one half, the outliers' line is the better description.

**Efficiency.** On clean Gaussian data every error falls as $1/\sqrt n$, and a fit's efficiency is

$$
\frac{\operatorname{Var} \hat\theta_{\text{least squares}}}{\operatorname{Var} \hat\theta}
$$

It tends to $2/\pi \approx 64\%$ for absolute loss, and to 95% for Tukey's as it is tuned here.

**Theorem 4** (Yu, Aslan and Schuurmans, 2012). If $\ell$ is Lipschitz, $\psi(\eta) = 1 - \eta$, and
the data mixes inliers and outliers with $P(\text{inlier}) > P(\text{outlier})$, then the relaxed
estimator is *loss consistent*: its loss tends to the least possible. Its inliers and outliers are
those of the paper's Definition 2, which is stricter than "good" and "bad" here, so the picture
illustrates the theorem and is no instance of it. The clipped fit drawn is the exact minimum, which
the relaxation sets out to find. Tukey's fit starts from it, and both are told the noise's SD.
""",
    opening=4,
)

SHARES = tuple(range(0, 61, 5))  # in percent
SIZES = (20, 60, 180, 540)  # each share of these is a whole number of points
SHOWN_SIZE = 2  # the place in SIZES at which the error is drawn against the share
CLIPPED = "clipped_l1"
LOSS_NAMES = (CLIPPED, "tukey", "l1", "l2")
REPEATS = 200
NOISE = 0.3
_REWEIGHTINGS = 6  # from so near a start, Tukey's slope has then settled far within its error
_BROKEN = 0.5  # an error of half the true slope


class Breakdown(NamedTuple):
    """By loss, the slope's error at each share (down) and size (across)."""

    errors: dict[str, Array]

    @property
    def steps(self) -> list[Step]:
        return [Step(f"{share}%", self._note(at)) for at, share in enumerate(SHARES)]

    def efficiency(self, loss: str) -> float:
        """On clean data, pooled over the sizes to steady it."""
        return float(np.mean((self.errors["l2"][0] / self.errors[loss][0]) ** 2))

    def _note(self, at: int) -> str:
        if not SHARES[at]:
            return (
                "On clean data every error falls as the sample grows, and least squares does best. "
                f"In this simulation Tukey's loss is {self.efficiency('tukey'):.0%} as efficient, "
                f"and the clipped absolute loss {self.efficiency(CLIPPED):.0%}."
            )
        if SHARES[at] >= 50:
            return "The good points are no longer a majority, and the bounded losses break too."
        errors = {loss: each[at, -1] for loss, each in self.errors.items()}
        absolute = "has broken down" if errors["l1"] > _BROKEN else "is pulled aside"
        return (
            "The true slope is 1, and the outliers lie far to the right, on a line of slope −1. "
            f"With {SIZES[-1]} points least squares is still off by {errors['l2']:.2f}, and least "
            f"absolute loss {absolute}. The two bounded losses keep improving with more data."
        )


def compute() -> Breakdown:
    errors = {loss: np.empty((len(SHARES), len(SIZES))) for loss in LOSS_NAMES}
    for row, column in np.ndindex(len(SHARES), len(SIZES)):
        for loss, found in slopes(*simulate(SHARES[row], SIZES[column])).items():
            errors[loss][row, column] = np.sqrt(np.mean((found - 1) ** 2))
    return Breakdown(errors)


def simulate(percent: int, size: int, repeats: int = REPEATS) -> tuple[Array, Array]:
    """x and y, with one data set to a row. All shares meet the same noise, for smooth curves."""
    rng = np.random.default_rng(size)
    bad = np.arange(size) < size * percent // 100
    x = rng.uniform(1, 3, (repeats, size)) + 4 * bad
    return x, np.where(bad, -x, x) + rng.normal(0, NOISE, x.shape)


def slopes(x: Array, y: Array) -> dict[str, Array]:
    """By loss, the slope fitted to each row of x > 0 and y."""
    tukey = LOSSES["tukey"]
    refined = clipped = _least_clipped(x, y, NOISE * LOSSES[CLIPPED].tuning)
    for _ in range(_REWEIGHTINGS):
        residuals = y - refined[:, None] * x
        refined = _least_squares(x, y, tukey.weight(residuals / (NOISE * tukey.tuning)))
    absolute = np.quantile(y / x, 0.5, axis=1, weights=x, method="inverted_cdf")
    return {CLIPPED: clipped, "tukey": refined, "l1": absolute, "l2": _least_squares(x, y, 1.0)}


def _least_squares(x: Array, y: Array, weights: Array | float) -> Array:
    return (weights * x * y).sum(axis=1) / (weights * x * x).sum(axis=1)


def _least_clipped(x: Array, y: Array, scale: float) -> Array:
    """Each point cuts a V into the flat cost. Walk along all the Vs' corners, to the lowest."""
    corners = np.hstack([(y - scale) / x, y / x, (y + scale) / x])
    order = corners.argsort(axis=1)
    corners = np.take_along_axis(corners, order, axis=1)
    gradient = np.take_along_axis(np.hstack([-x, 2 * x, -x]), order, axis=1).cumsum(axis=1)
    cost = (gradient[:, :-1] * np.diff(corners, axis=1)).cumsum(axis=1)
    return corners[np.arange(len(x)), cost.argmin(axis=1) + 1]
