"""The noise around a fit, as limits on the residuals and in words."""

from dataclasses import dataclass

import numpy as np

from robust_core.arrays import Array
from robust_core.automatic.noise.shape import Shape
from robust_core.automatic.noise.spread import Spread
from robust_core.automatic.trust import cutoff

BOTH_SIDES = np.array([-1.0, 1.0])
ENOUGH_BEYOND = 10


@dataclass(frozen=True, eq=False)
class Noise:
    """With no `shape` the noise is Gaussian, and with no `spread` it is the same on every row."""

    shape: Shape | None = None
    spread: Spread | None = None
    driver: str = "the level"
    """The name of what the spread depends on."""
    log_helps: bool = False
    """Whether the noise is nearer to even and Gaussian for the logarithm of the response."""

    @property
    def description(self) -> str | None:
        """What is unusual about the noise, as a sentence."""
        findings = []
        if self.shape:
            findings.append(f"the noise is {self.shape.in_words}")
        if self.spread:
            whose = "its spread" if findings else "the spread of the noise"
            findings.append(f"{whose} {self.spread.verb} with {self.driver}")
        if not findings:
            return None
        return f"T{', and '.join(findings)[1:]}; rows are judged with that in mind."

    def relative_sd(self, X: Array, fitted: Array) -> Array | float:
        return self.spread(X, fitted) if self.spread else 1.0

    def prediction_limits(self, level: float, dof: float) -> Array:
        """The `quantiles`, read off the residuals themselves where enough lie beyond them."""
        if self.shape and level * len(self.shape.observed) >= ENOUGH_BEYOND:
            return np.quantile(self.shape.observed, [level / 2, 1 - level / 2], method="weibull")
        return self.quantiles(level, dof)

    def quantiles(self, level: float, dof: float) -> Array:
        """The two studentised residuals outside which a share `level` of clean rows falls."""
        if self.spread:  # each row's SD rests on the rows near it alone
            dof /= len(self.spread.knots)
        gaussian = BOTH_SIDES * cutoff(level, dof)
        return self.shape.quantile(gaussian) if self.shape else gaussian

    def limits(self, level: float, dof: float) -> Array:
        """The `quantiles`, but short of a separate group and never inside the Gaussian ones."""
        sizes = BOTH_SIDES * self.quantiles(level, dof)
        if self.shape:
            sizes = np.maximum(np.minimum(sizes, self.shape.reach), cutoff(level, dof))
        return BOTH_SIDES * sizes
