"""Lesson 2: a robust loss as the cheapest of many weighted squares."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robust_core.arrays import Array
from robust_core.objective.losses import LOSSES
from robust_core.teaching.lessons.lesson import Lesson, Step

LESSON = Lesson(
    "A loss is a weight",
    "What would a point pay to count for less?",
    "Residual r",
    "Minimising this loss is weighted least squares in which each point picks its cheapest weight: "
    "the larger its residual, the less it chooses to count.",
    r"""
A point with residual $r$ may take any weight $\eta$ from 0 to 1. It pays $\eta\,\ell(r)$ for its
miss, and a penalty $\psi(\eta)$ for being discounted. Its loss is the lowest bill:

$$
\rho(r) = \min_{0 \le \eta \le 1}\ \eta\,\ell(r) + \psi(\eta)
$$

Each grey parabola is the bill for one $\eta$, so $\rho$ is their lower envelope. The picture has
$\ell(r) = r^2$ and $\psi(\eta) = (\sqrt\eta - 1)^2$, which give Geman and McClure's loss:

$$
\eta(r) = \frac{1}{(1 + r^2)^2}, \qquad \rho(r) = \frac{r^2}{1 + r^2}
$$

No point pays more than $\psi(0) = 1$, the price of being ignored. Another penalty gives another
loss: $\psi(\eta) = 1 - \eta$ gives $\min(r^2, 1)$, with weights of 0 or 1 only. The Fit page draws
$\rho$, $\eta$ and $\psi$ for each.
""",
    opening=8,
)

LOSS = LOSSES["geman_mcclure"]  # its weight falls smoothly, so that each residual has its own


def bill(eta: float, residuals: ArrayLike) -> Array:
    """ηℓ(r) + ψ(η): what each residual costs at one fixed weight."""
    return eta * LOSS.base(residuals) + LOSS.psi(eta)


class Envelope(NamedTuple):
    residuals: Array
    weights: Array

    @property
    def steps(self) -> list[Step]:
        return [
            Step(
                f"{r:.1f}",
                f"The cheapest weight is η = {eta:.2f}. The point pays {eta * LOSS.base(r):.2f} "
                f"for its miss and a penalty of {LOSS.psi(eta):.2f}, or {bill(eta, r):.2f} in all. "
                f"At full weight it would pay {bill(1, r):.2f}.",
            )
            for r, eta in zip(self.residuals, self.weights, strict=True)
        ]


def compute() -> Envelope:
    residuals = np.linspace(0, 3, 31)
    return Envelope(residuals, LOSS.weight(residuals))
