"""What the model asks of a family: the distribution of a response, given the model's level."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.data import Data
from robust_core.automatic.inliers import cutoff
from robust_core.automatic.penalised import Solution
from robust_core.automatic.transforms import Transform

BOTH_SIDES = np.array([-1.0, 1.0])


class Evidence(NamedTuple):
    """What a family's parameters are fitted to, and its rows judged by.

    Attributes:
        counts: Each row's weight if it is an inlier, and 0 if not.
        imputed: The variance that filled-in cells add to each row's level.
        simple: Whether to leave the noise even and Gaussian, as the comparison of starts does.
    """

    data: Data
    solution: Solution
    counts: Array
    imputed: Array | float
    simple: bool = False


class Residuals(NamedTuple):
    """Each response against the distribution that the other rows predict for it.

    Attributes:
        studentised: Its distance from the prediction, in SDs.
        leverage: The share of that distance's variance that is the fit's own.
        log_density: In the response's units; a probability, where the value is discrete.
        log_slope: The logarithm of the derivative of `studentised` by the response.
    """

    studentised: Array
    leverage: Array
    log_density: Array
    log_slope: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Family(ABC):
    """A distribution with its parameters. The level is the sum of the model's terms.

    Attributes:
        weak_penalty: On the line, where the data could push it to infinity.
        dispersion: The variance of a working response whose precision is 1.
        dof: The degrees of freedom with which the noise is known.
        link, centre, unit: The fitted response is `link.inverse(centre + unit × level)`.
        resolution: The least root of the dispersion.
        price: The log-likelihood by which it has to beat the plainest family.
    """

    name: ClassVar[str]
    linear: ClassVar[bool] = False  # whether the working response is the same at any level
    weak_penalty: float = 0.0
    dispersion: float = 1.0
    dof: float = np.inf
    link: Transform = Transform()
    centre: float = 0.0
    unit: float = 1.0
    resolution: float = 1.0
    price: float = 0.0

    @abstractmethod
    def rough_level(self, data: Data) -> Array:
        """Each response by itself, as a level."""

    def searchable(self, data: Data) -> Mask:
        """The rows whose `rough_level` says enough for a high-breakdown search."""
        return np.ones(len(data), bool)

    def mean(self, X: Array, level: Array) -> Array:
        """The fitted response."""
        return self.link.inverse(self.centre + self.unit * level)

    def expected(self, X: Array, level: Array) -> Array:
        """The response on average, on its `scale`."""
        return self.scale(self.mean(X, level))

    @abstractmethod
    def working(self, data: Data, level: Array, imputed: Array | float) -> tuple[Array, Array]:
        """The response and the precisions for a step of least squares from this level."""

    @abstractmethod
    def fitted(self, evidence: Evidence) -> Self:
        """With the parameters that suit the inliers."""

    @abstractmethod
    def residuals(self, evidence: Evidence) -> Residuals: ...

    @abstractmethod
    def interval(self, X: Array, level: Array, variance: Array, chance: float) -> Array:
        """The two ends outside which a new response falls with this `chance`, shape (rows, 2)."""

    def limits(self, chance: float) -> Array:
        """The studentised residuals outside which a sound row falls with this `chance`."""
        return BOTH_SIDES * cutoff(chance, self.dof)

    def robust_weights(self, studentised: Array) -> Array | float:
        """At most 1: less for rows in a heavy tail."""
        return 1.0

    def simplest(self) -> Self:
        """Without what was learnt of the noise around an earlier fit."""
        return self

    def classical(self) -> Self:
        """As a textbook has it, with nothing that guards against outliers."""
        return self.simplest()

    @property
    def noise_price(self) -> float:
        """The log-likelihood that the noise's parameters gain by chance."""
        return 0.0

    @property
    def scale(self) -> Transform:
        """The scale on which the response is read: its own, or its logarithm."""
        return Transform()

    @property
    def exact(self) -> bool:
        """Whether the inliers have no noise."""
        return False

    @property
    def irregular(self) -> bool:
        """Whether the noise has needed more than the family's simplest form."""
        return False

    @property
    def plain(self) -> bool:
        """Whether one fit by least squares is the whole fit."""
        return self.linear and not self.irregular
