"""Which rows to trust: each is judged against the fit to the others, until the choice settles."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from robust_core.arrays import Array, Mask
from robust_core.automatic.ridge import Ridge

FIRST_ALARM = 0.04  # the chance of setting aside any row of a clean Gaussian table
# Where the odds that a row is an outlier are already 1, one whose p-value is below this is set
# aside. It is about where an outlier a few SDs off becomes likelier than a Gaussian tail.
EVEN_ODDS_LEVEL = 0.03
NEAR = 10
OFF = 0.01
SPARED_ROWS = 1.5
MIN_CEILING = 0.003
MAX_LEVEL = 0.2  # however bad its peers, a row within about 1.3 SDs of the fit is trusted
REMOTE_FACTOR = 3  # times the average leverage
# A round drops only rows that are at least this share as far off as the worst trusted one,
# since that one drags the fit away from its good neighbours.
WORST_SHARE = 0.6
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

    @property
    def trusted(self) -> Mask:
        return self.eta > 0

    @cached_property
    def remote(self) -> Mask:
        return leverage(self.fit) > leverage_cutoff(self)[..., None]


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows to be judged, as a ridge regression. `spread` is each one's relative noise SD."""

    design: Array
    y: Array
    weights: Array
    resolution: float
    penalty: Array | float = 0.0
    spread: Array | float = 1.0
    cautious: Callable[[Array], Array] = np.asarray
    kept: Mask | bool = False
    """Rows that are trusted whatever their residuals."""

    def judge(self, eta: Array) -> Judgement:
        """Fit with the weights `eta`, and studentise every residual."""
        counts = eta * self._steady_weights
        noise = self.spread**2
        fit = Ridge.fit(self.design, self.y, counts / noise, self.penalty)
        slack = fit.slack
        loo = fit.residuals / slack
        squares = fit.weights * fit.residuals**2
        total = squares.sum(axis=-1, keepdims=True)
        dof = np.maximum((counts * slack).sum(axis=-1, keepdims=True), 1)
        others = (total - squares / slack) / np.maximum(dof - counts, 1)
        variance = np.maximum(others, self.resolution**2 / noise)
        variance *= noise + self.cautious(fit.variance / slack)
        scale = np.sqrt(total / dof)[..., 0]
        return Judgement(eta, fit, scale, dof[..., 0], loo / np.sqrt(variance))

    def settle(self, trusted: Mask, rounds: int = MAX_ROUNDS) -> Judgement:
        """Starting from `trusted`, readmit the rows that fit and drop those that do not."""
        trusted, before = trusted | self.kept, None
        for _ in range(rounds):
            judgement = self.judge(trusted.astype(float))
            following = next_trusted(judgement, self.kept)
            if np.count_nonzero(following != trusted) <= SETTLED_SHARE * len(self.y):
                break
            if before is not None and (following == before).all():
                # Rows that only condemn each other, such as the two of a rare category, both stay.
                return self.judge((following | trusted).astype(float))
            trusted, before = following, trusted
        return judgement

    @cached_property
    def _steady_weights(self) -> Array:
        lengths = np.einsum("ij,ij->i", self.design, self.design)
        return self.weights / np.maximum(1, lengths / (MAX_PULL * lengths.min() + MAX_PULL))


def next_trusted(judgement: Judgement, kept: Mask | bool = False) -> Mask:
    """The rows that fit, by a test that is stricter where more of a row's peers are outliers.

    Remote rows and ordinary rows are separate sets of peers. So a remote row among many wild
    ones, which may well fit by chance, has to agree closely.
    """
    residuals, trusted = judgement.studentised, judgement.trusted
    distance, dof, rows = np.abs(residuals), judgement.dof[..., None], residuals.shape[-1]
    off, remote = distance > cutoff(FIRST_ALARM / rows, dof), judgement.remote
    off |= ~trusted & (distance > cutoff(OFF, dof))
    near = off & (distance < NEAR)
    peers = np.stack([remote, ~remote & (residuals > 0), ~remote & (residuals <= 0)])
    bad = (peers & np.stack([off, near, near])).sum(axis=-1, keepdims=True)
    odds = bad / ((peers & ~off).sum(axis=-1, keepdims=True) + 1)
    ordinary = min(max(SPARED_ROWS / rows, MIN_CEILING), MAX_LEVEL)
    ceilings = np.reshape([MAX_LEVEL, ordinary, ordinary], (3,) + (1,) * dof.ndim)
    levels = np.maximum(np.minimum(EVEN_ODDS_LEVEL * odds, ceilings), FIRST_ALARM / rows)
    far, high, low = cutoff(levels, dof)
    excess = distance / np.where(remote, far, np.where(residuals > 0, high, low))
    removable = trusted & ~np.asarray(kept)
    worst = (excess * removable).max(axis=-1, keepdims=True)
    return (excess <= 1) | (trusted & (excess < WORST_SHARE * worst)) | kept


def cutoff(level: Array | float, dof: Array | float) -> Array:
    """The size that a clean row's studentised residual exceeds with probability `level`."""
    return -stdtrit(np.maximum(dof - 1, 1), level / 2)


def leverage(fit: Ridge) -> Array:
    """The hat value that each row has, or would have, in a fit with the trusted rows."""
    variance = fit.loo_variance
    return variance / (1 + variance)


def leverage_cutoff(judgement: Judgement) -> Array:
    """The leverage above which a row is remote: three times the average, taken as odds."""
    fit = judgement.fit
    mean = (fit.weights * fit.variance).sum(axis=-1) / np.maximum(fit.weights.sum(axis=-1), 1)
    return REMOTE_FACTOR * mean / (1 + (REMOTE_FACTOR - 1) * mean)
