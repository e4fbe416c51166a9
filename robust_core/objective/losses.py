"""Losses in variational form, ρ(r) = min over 0 ≤ η ≤ 1 of η ℓ(r) + ψ(η).

A loss pairs a convex base loss ℓ with a price ψ for distrusting a row (Yu, Aslan and
Schuurmans, 2012). To add one, add a line to `LOSSES`, and a `Penalty` if its ψ is new.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from robust_core.arrays import Array
from robust_core.errors import InputError

TARGET_EFFICIENCY = 0.95
REJECTED_BELOW = 0.5  # a row of less weight counts as rejected
_WIDEST_BEND = 6.0  # in noise SDs: a loss that bends later would trust plain outliers


@dataclass(frozen=True)
class BaseLoss:
    """The convex loss ℓ(r) = max over |ν| ≤ lipschitz of νr − softness · ν²/2."""

    name: str
    softness: float
    lipschitz: float

    def __call__(self, r: ArrayLike) -> Array:
        nu = self.slope(r)
        return nu * (np.asarray(r) - self.softness / 2 * nu)

    def slope(self, r: ArrayLike) -> Array:
        """ℓ′(r), which is the ν that attains the maximum."""
        if not self.softness:
            return self.lipschitz * np.sign(r)
        nu = np.divide(r, self.softness)
        return nu if self.lipschitz == np.inf else nu.clip(-self.lipschitz, self.lipschitz)

    def conjugate(self, nu: Array) -> Array:
        """ℓ*(ν), for |ν| ≤ lipschitz."""
        return self.softness / 2 * nu**2


SQUARED = BaseLoss("squared", softness=0.5, lipschitz=np.inf)  # r²
ABSOLUTE = BaseLoss("absolute", softness=0.0, lipschitz=1.0)  # |r|
HUBER = BaseLoss("huber", softness=0.5, lipschitz=2.0)  # r² up to |r| = 1, then 2|r| − 1


@dataclass(frozen=True)
class Penalty:
    """A convex, decreasing ψ on [0, 1] with ψ(1) = 0, and what follows from it for t ≥ 0."""

    g: Callable[[Array], Array]  # min over η of ηt + ψ(η)
    eta: Callable[[Array], Array]  # the η that attains it, g′(t)
    psi: Callable[[Any, Any], Any]  # of η and a namespace of functions: NumPy's or cvxpy's
    slope: Callable[[Array], Array]  # ψ′
    curvature: Callable[[Array], Array]  # ψ″


_NUMERIC = SimpleNamespace(sqrt=np.sqrt, log=np.log, exp=np.exp, entr=entr)

CLIPPED = Penalty(
    g=lambda t: np.minimum(t, 1.0),
    eta=lambda t: np.where(t < 1, 1.0, 0.0),
    psi=lambda eta, xp: 1 - eta,
    slope=lambda eta: -np.ones_like(eta),
    curvature=np.zeros_like,
)
GEMAN = Penalty(
    g=lambda t: t / (1 + t),
    eta=lambda t: (1 + t) ** -2.0,
    psi=lambda eta, xp: eta - 2 * xp.sqrt(eta) + 1,
    slope=lambda eta: 1 - eta**-0.5,
    curvature=lambda eta: 0.5 * eta**-1.5,
)
LECLERC = Penalty(
    g=lambda t: -np.expm1(-t),
    eta=lambda t: np.exp(-t),
    psi=lambda eta, xp: 1 - eta - xp.entr(eta),
    slope=np.log,
    curvature=lambda eta: 1 / eta,
)
TUKEY = Penalty(
    g=lambda t: (u := np.minimum(t, 3.0) / 3) * (3 - u * (3 - u)),  # 1 − (1 − u)³, exact near 0
    eta=lambda t: (1 - np.minimum(t, 3.0) / 3) ** 2,
    psi=lambda eta, xp: 1 - 3 * eta + 2 * eta**1.5,
    slope=lambda eta: 3 * (np.sqrt(eta) - 1),
    curvature=lambda eta: 1.5 / np.sqrt(eta),
)
CAUCHY = Penalty(
    g=np.log1p,
    eta=lambda t: 1 / (1 + t),
    psi=lambda eta, xp: eta - xp.log(eta) - 1,
    slope=lambda eta: 1 - 1 / eta,
    curvature=lambda eta: eta**-2.0,
)


@dataclass(frozen=True)
class Loss:
    """A base loss and a penalty. Without a penalty η stays at 1, and the loss is convex.

    A `trimmed` loss fixes the total of η, which ties the rows together: its weights and value
    come from `Problem`, and the methods here describe the clipped loss that it is built on.
    """

    name: str
    label: str
    base: BaseLoss
    penalty: Penalty | None = None
    trimmed: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle by name, since a penalty's lambdas cannot be pickled."""
        return get_loss, (self.name,)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Loss":
        return self

    @property
    def convex(self) -> bool:
        return self.penalty is None

    @cached_property
    def bounded(self) -> bool:
        """Whether each row adds at most a fixed amount, ψ(0), to the objective."""
        return not self.trimmed and bool(np.isfinite(self.psi(0.0)))

    @property
    def no_relaxation(self) -> str | None:
        if self.convex:
            return f"The {self.label} loss is convex: its fit is optimal and needs no relaxation."
        return None

    def g(self, t: ArrayLike) -> Array:
        t = np.asarray(t, dtype=float)
        if self.penalty is None:
            return t
        return self.penalty.g(np.maximum(t, 0.0)) + np.minimum(t, 0.0)

    def eta(self, t: ArrayLike) -> Array:
        t = np.asarray(t, dtype=float)
        return np.ones_like(t) if self.penalty is None else self.penalty.eta(np.maximum(t, 0.0))

    def psi(self, eta: ArrayLike) -> Array:
        eta = np.asarray(eta, dtype=float)
        if self.penalty is None:
            return np.where(eta == 1, 0.0, np.inf)
        with np.errstate(divide="ignore"):
            return self.penalty.psi(eta, _NUMERIC)

    def psi_slope(self, eta: ArrayLike) -> Array:
        """ψ′(η), which may be −∞ at 0."""
        eta = np.asarray(eta, dtype=float)
        if self.penalty is None:
            return np.full_like(eta, -np.inf)
        with np.errstate(divide="ignore"):
            return self.penalty.slope(eta)

    def rho(self, r: ArrayLike) -> Array:
        return self.g(self.base(r))

    def weight(self, r: ArrayLike) -> Array:
        """η at the residual r; for a convex loss, its IRLS weight, capped at 1."""
        if self.convex and self.base.lipschitz < np.inf:
            return 1 / np.maximum(np.abs(r), 1.0)
        return self.eta(self.base(r))

    @cached_property
    def tuning(self) -> float:
        """The scale, in noise SDs, that gives 95% efficiency on Gaussian noise.

        A loss built on |r| cannot reach that, and aims at 95% of the efficiency of |r| itself.
        """
        if self.convex and self.base != HUBER:
            return 1.0  # r² and |r| have no bend for a scale to move
        target = TARGET_EFFICIENCY * (1.0 if self.base.softness else 2 / np.pi)
        low, high = 0.1, _WIDEST_BEND
        while high - low > 1e-5:
            middle = (low + high) / 2
            low, high = (middle, high) if self._efficiency(middle) < target else (low, middle)
        return round(high, 3)

    def _efficiency(self, scale: float) -> float:
        """(E ρ″)² / E ρ′², where Stein's identity turns E ρ″ into E zρ′ and so allows jumps."""
        z, step = np.linspace(0, 7, 3_500, endpoint=False, retstep=True)
        z += step / 2
        mass = np.sqrt(2 / np.pi) * np.exp(-(z**2) / 2) * step
        pull = self.eta(self.base(z / scale)) * self.base.slope(z / scale)
        return float((mass @ (z * pull)) ** 2 / (mass @ pull**2))


LOSSES: dict[str, Loss] = {
    loss.name: loss
    for loss in [
        Loss("clipped_l2", "Clipped squares", SQUARED, CLIPPED),
        Loss("clipped_l1", "Clipped absolute", ABSOLUTE, CLIPPED),
        Loss("geman_mcclure", "Geman–McClure", SQUARED, GEMAN),
        Loss("geman_reynolds", "Geman–Reynolds", ABSOLUTE, GEMAN),
        Loss("leclerc", "Leclerc", SQUARED, LECLERC),
        Loss("tukey", "Tukey's biweight", SQUARED, TUKEY),
        Loss("cauchy", "Cauchy", SQUARED, CAUCHY),
        Loss("trimmed", "Least trimmed squares", SQUARED, CLIPPED, trimmed=True),
        Loss("l2", "Least squares", SQUARED),
        Loss("l1", "Least absolute", ABSOLUTE),
        Loss("huber", "Huber", HUBER),
    ]
}


def get_loss(loss: str | Loss) -> Loss:
    if isinstance(loss, Loss):
        return loss
    if loss not in LOSSES:
        raise InputError(f"Unknown loss {loss!r}. Choose one of {', '.join(LOSSES)}.")
    return LOSSES[loss]
