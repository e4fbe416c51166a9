"""Definition 2 and Theorem 3 of Yu, Aslan and Schuurmans (2012), checked on a problem.

Theorem 3 says that one row, however it is changed, cannot carry the estimate off to infinity.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.objective.problem import Problem


@dataclass(frozen=True, eq=False)
class RowClasses:
    """Definition 2: each row judged alone, before anything is fitted.

    Attributes:
        cost: Each row's base loss when the fit is zero, ℓ(yᵢ).
        sway: The most by which a fit can lower that cost, net of its penalty: L²Kᵢᵢ / 2λ.
        trusted_below: −ψ′(1). A row whose term is below it has η = 1.
        rejected_above: −ψ′(0). A row whose term is above it has η = 0.
    """

    cost: Array
    sway: Array
    trusted_below: float
    rejected_above: float

    @classmethod
    def of(cls, problem: Problem) -> Self | None:
        """None where the definition does not apply: it needs a Lipschitz ℓ, a ψ and λ > 0."""
        loss = problem.loss
        if loss.base.lipschitz == np.inf or loss.convex or not problem.lam:
            return None
        kernel_diagonal = ((problem.features / problem.scale) ** 2).sum(axis=1)
        return cls(
            cost=loss.base(problem.y / problem.scale),
            sway=loss.base.lipschitz**2 * kernel_diagonal / (2 * problem.lam),
            trusted_below=-float(loss.psi_slope(1.0)),
            rejected_above=-float(loss.psi_slope(0.0)),
        )

    @property
    def inliers(self) -> Mask:
        return self.cost + self.sway < self.trusted_below

    @property
    def outliers(self) -> Mask:
        return self.cost > self.sway + self.rejected_above


class Assumption(NamedTuple):
    statement: str
    holds: bool
    reason: str


def assumptions(problem: Problem) -> list[Assumption]:
    """What Theorem 3 asks of the loss and the data. It applies if all of them hold."""
    loss, classes = problem.loss, RowClasses.of(problem)
    lipschitz = loss.base.lipschitz < np.inf
    gentle = bool(np.isfinite(loss.psi_slope(0.0)))
    inliers = 0 if classes is None else int(classes.inliers.sum())
    return [
        Assumption(
            "The loss is bounded",
            loss.bounded,
            "A row costs at most a fixed amount." if loss.bounded else "A row's cost has no cap.",
        ),
        Assumption(
            "The base loss is Lipschitz",
            lipschitz,
            "Its slope has a limit." if lipschitz else "A square grows ever steeper.",
        ),
        Assumption(
            "The penalty ψ has a bounded slope",
            gentle,
            "A large enough residual gets weight 0." if gentle else "No weight ever reaches 0.",
        ),
        Assumption("At least one row is an inlier", inliers > 0, _on_inliers(classes, inliers)),
    ]


def _on_inliers(classes: RowClasses | None, count: int) -> str:
    if classes is None:
        return "Inliers are not defined for this loss."
    if not classes.trusted_below:
        return "This loss allows none: any residual lowers the weight."
    if count:
        return f"Inliers: {count:,}."
    room = classes.trusted_below - classes.cost
    if room.max() <= 0:
        return "None is: a flat fit misses every row by too much."
    times = (classes.sway[room > 0] / room[room > 0]).min()  # the sway falls as 1/λ
    return f"None is, until the smoothing λ is over {times:,.1f} times what it is now."
