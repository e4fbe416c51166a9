"""Which rows to trust: each is judged against the fit to the others, until the choice settles."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from robust_core.arrays import Array, Mask
from robust_core.automatic.ridge import Ridge

FIRST_ALARM = 0.04  # the chance of setting aside any row of a clean Gaussian table
SUSPECT_LEVEL = 0.01  # a row that is already set aside counts as an outlier below this p-value
# Where a row's peers are outliers at even odds, it is set aside below this p-value. That is about
# where a group 6 SDs off becomes likelier than the Gaussian tail.
EVEN_ODDS_LEVEL = 0.03
REMOTE_CEILING = 0.2  # however bad its peers, a remote row within about 1.3 SDs is trusted
# For ordinary rows the level stops where it would cost a row or two, or in a large table 3 SDs:
# trimming more from one side would bias the fit.
SPARED_ROWS = 1.5
LARGE_TABLE_CEILING = 0.003
NEAR = 7  # SDs; outliers further off say nothing about a row at the edge of the noise
FAR_COUNT = 0.5  # except among remote rows, where they show that wild ones are about
REMOTE_FACTOR = 3  # times the average leverage
UNCHECKED_LEVERAGE = 0.99  # the fit to the other rows is then ten noise SDs uncertain
# A round drops only rows that are at least this share as far off as the worst trusted one,
# since that one drags the fit away from its good neighbours.
WORST_SHARE = 0.6
MIN_SHARE = 1 / 3  # of the weight: no round drops rows if that would leave less
MAX_ROUNDS = 12
SETTLED_SHARE = 2e-4  # of the rows may still change sides: too few to move a large table's fit
MAX_PULL = 1e8  # caps weight × ‖row‖², so that a wild row cannot ruin the normal equations


@dataclass(frozen=True, eq=False)
class Judgement:
    """A fit and what it says of each row. A batch of fits gives every field a leading axis."""

    eta: Array
    fit: Ridge
    scale: Array
    """The noise SD of a row whose relative spread is 1."""
    dof: Array
    studentised: Array
    """The leave-one-out residual over its SD, with the scale too estimated without the row."""
    leverage: Array
    """The hat value that each row has, or would have, in a fit with the trusted rows."""

    def __getitem__(self, index: int) -> "Judgement":
        """One fit of a batch."""
        fit = Ridge(*(getattr(self.fit, field.name)[index] for field in fields(Ridge)))
        per_fit = self.scale, self.dof, self.studentised, self.leverage
        return Judgement(self.eta[index], fit, *(values[index] for values in per_fit))

    @property
    def trusted(self) -> Mask:
        return self.eta > 0

    @cached_property
    def leverage_cutoff(self) -> Array:
        """The leverage above which a row is remote: three times the average, taken as odds."""
        mean = (self.eta * self.leverage).sum(axis=-1) / np.maximum(self.eta.sum(axis=-1), 1)
        return REMOTE_FACTOR * mean / (1 + (REMOTE_FACTOR - 1) * mean)

    @cached_property
    def remote(self) -> Mask:
        return self.leverage > self.leverage_cutoff[..., None]

    @property
    def unchecked(self) -> Mask:
        """The rows so far out that their residuals say nothing about the noise."""
        return self.leverage > UNCHECKED_LEVERAGE


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows to be judged, as a ridge regression; `AutomaticFit` explains the shared fields."""

    design: Array
    y: Array
    weights: Array
    """How much each row counts, up to 1 for a whole observation."""
    resolution: float
    penalty: Array | float = 0.0
    spread: Array | float = 1.0
    """Each row's relative noise SD."""
    cautious: Callable[[Array], Array] = np.asarray
    beyond: Array | float = 0.0
    barred: Mask | bool = False
    kept: Mask | bool = False
    """Rows that are trusted whatever their residuals."""

    def judge(self, eta: Array) -> Judgement:
        """Fit with the weights `eta`, and studentise every residual."""
        counts, noise = eta * self.steady_weights, self.spread**2
        fit = Ridge.fit(self.design, self.y, counts / noise, self.penalty)
        slack = fit.slack
        squares = fit.weights * fit.residuals**2
        total = squares.sum(axis=-1, keepdims=True)
        dof = np.maximum((counts * slack).sum(axis=-1, keepdims=True), 1)
        others = np.where(dof < 1.5, total, total - squares / slack)  # with 1 dof none would remain
        of_fit = fit.variance / slack + self.beyond
        variance = np.maximum(others / np.maximum(dof - counts, 1), self.resolution**2 / noise)
        variance *= noise + self.cautious(of_fit)
        studentised = fit.residuals / (slack * np.sqrt(variance))
        scale = np.sqrt(total / dof)[..., 0]
        return Judgement(eta, fit, scale, dof[..., 0], studentised, of_fit / (noise + of_fit))

    def settle(self, trusted: Mask, rounds: int = MAX_ROUNDS) -> Judgement:
        """Starting from `trusted`, readmit the rows that fit and drop those that do not."""
        trusted, before = self.allowed(trusted), None
        for _ in range(rounds - 1):
            judgement = self.judge(trusted.astype(float))
            following = self._following(judgement)
            if np.count_nonzero(following != trusted) <= SETTLED_SHARE * len(self.y):
                return judgement
            del judgement  # before the next one takes as much memory
            if before is not None and (following == before).all():
                # Rows that only condemn each other, such as the two of a rare category, both stay.
                trusted = trusted | following
                break
            trusted, before = following, trusted
        return self.judge(trusted.astype(float))

    def allowed(self, trusted: Mask) -> Mask:
        """`trusted` without the barred rows, and with the kept ones."""
        return (trusted > self.barred) | self.kept

    def _following(self, judgement: Judgement) -> Mask:
        """The rows to trust in the next round."""
        trusted, excess = judgement.trusted, np.abs(judgement.studentised) / _limits(judgement)
        worst = (excess * (trusted > self.kept)).max(axis=-1, keepdims=True)
        following = self.allowed((excess <= 1) | (trusted & (excess < WORST_SHARE * worst)))
        too_few = following @ self.weights < MIN_SHARE * self.weights.sum()
        return following | (trusted & too_few[..., None])

    @cached_property
    def steady_weights(self) -> Array:
        """The `weights`, but less for a row so far out that it would swamp the arithmetic."""
        lengths = np.einsum("ij,ij->i", self.design, self.design)
        return self.weights / np.maximum(1, lengths / (MAX_PULL * (lengths.min() + 1)))


def cutoff(level: Array | float, dof: Array | float) -> Array:
    """The size that a clean row's studentised residual exceeds with probability `level`."""
    return -stdtrit(np.maximum(dof - 1, 1), level / 2)


def _limits(judgement: Judgement) -> Array:
    """How far off each row may be: the less, the more of its peers are outliers.

    The remote rows are one set of peers, and the others above and below the fit are two more. So a
    remote row among many wild ones, which may well fit by chance, has to agree closely, and a
    shifted group cannot creep back in row by row.
    """
    remote, above = judgement.remote, judgement.studentised > 0
    distance, dof = np.abs(judgement.studentised), judgement.dof[..., None]
    rows = distance.shape[-1]
    off = distance > cutoff(FIRST_ALARM / rows, dof)
    off |= ~judgement.trusted & (distance > cutoff(SUSPECT_LEVEL, dof))
    counted = off * np.where(distance < NEAR, 1, FAR_COUNT * remote)
    peers = np.array([remote, above & ~remote, ~(above | remote)])
    odds = (peers * counted).sum(axis=-1) / ((peers & ~off).sum(axis=-1) + 1)
    levels = np.minimum(EVEN_ODDS_LEVEL * odds, REMOTE_CEILING)
    levels[1:] = np.minimum(levels[1:], max(SPARED_ROWS / rows, LARGE_TABLE_CEILING))
    far, high, low = cutoff(np.maximum(levels, FIRST_ALARM / rows)[..., None], dof)
    return np.where(remote, far, np.where(above, high, low))
