"""Learns the noise together with the fit, since each changes what the other sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_core.arrays import Array
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.noise.shape import EVIDENCE, Shape, best_shape, worth_testing
from robust_core.automatic.noise.spread import MIN_RATIO, Spread, uneven_along
from robust_core.automatic.ridge import Ridge
from robust_core.automatic.sample import evenly_along
from robust_core.automatic.trust import FIRST_ALARM, Judgement, Rows, cutoff

ROUNDS = 3
SAMPLE_ROWS = 5000  # are enough to see an uneven spread, or to try a log scale
LOG_EVIDENCE = 3.0  # the log-likelihood that a log scale must gain


@dataclass(frozen=True, eq=False)
class Noise:
    """The noise around the fit. With no `shape` it is Gaussian; with no `spread`, even."""

    shape: Shape | None = None
    spread: Spread | None = None
    log_helps: bool = False
    """Whether the noise is nearer to even and Gaussian for the logarithm of the response."""
    description: str | None = None
    """What is unusual about the noise, as a sentence."""

    def relative_sd(self, X: Array, fitted: Array) -> Array | float:
        return self.spread(X, fitted) if self.spread else 1.0

    def limits(self, level: float, dof: float) -> Array:
        """The studentised residuals that a share `level` of clean rows falls below or above."""
        if self.spread:  # each row's SD rests on the rows near it alone
            dof /= len(self.spread.knots)
        gaussian = np.array([-1, 1]) * cutoff(level, dof)
        return self.shape.quantile(gaussian) if self.shape else gaussian

    def outer_limits(self, level: float, dof: float) -> Array:
        """`limits`, but never inside the Gaussian ones: a short tail is no reason to flag a row."""
        (low, high), (least, most) = self.limits(level, dof), Noise().limits(level, dof)
        reach = self.shape.reach if self.shape else np.inf
        return np.array([min(max(low, -reach), least), max(min(high, reach), most)])


def learn_noise(
    model: AutomaticFit, rows: Rows, X: Array, level: float, names: Sequence[str]
) -> tuple[AutomaticFit, Rows, Judgement, Noise]:
    """The noise, with the model, rows and fit that allow for it. `rows.y` is the response − `level`."""
    judgement, noise = rows.settle(model.trusted), Noise()
    if judgement.scale <= rows.resolution:
        return model, rows, judgement, noise
    if uneven := _uneven_spread(rows, X, judgement, level):
        rows, judgement, spread = uneven
        model = model.retuned(judgement.fit.weights)
        rows = replace(rows, design=model.design, penalty=model.penalty)
        judgement, noise = rows.settle(judgement.trusted), Noise(spread=spread)
    if worth_testing(ordinary := judgement.studentised[~judgement.remote]):
        shape, evidence = best_shape(ordinary)
        if evidence > EVIDENCE:
            judgement, noise = _with_shape(rows, judgement, replace(noise, shape=shape))
    if noise.spread or noise.shape:
        log_helps = _log_helps(rows, judgement, level)
        noise = replace(noise, log_helps=log_helps, description=_describe(noise, names))
    return model, rows, judgement, noise


def _uneven_spread(
    rows: Rows, X: Array, judgement: Judgement, level: float
) -> tuple[Rows, Judgement, Spread] | None:
    fitted = rows.y - judgement.fit.residuals + level
    sample = _trusted_sample(judgement)
    found = uneven_along(X[sample], fitted[sample], judgement.studentised[sample])
    if found is None:
        return None
    for _ in range(ROUNDS):
        spread = Spread.fit(*found, X, fitted, judgement)
        relative = spread(X, fitted)
        narrow, wide = np.quantile(relative[judgement.trusted], [0.02, 0.98])
        if wide < MIN_RATIO * narrow:
            return None
        rows = replace(rows, spread=relative)
        judgement = rows.settle(judgement.trusted, ROUNDS)
        fitted = rows.y - judgement.fit.residuals + level
    return rows, judgement, spread


def _with_shape(rows: Rows, judgement: Judgement, noise: Noise) -> tuple[Judgement, Noise]:
    """Refit with the weights of the shape, on the rows that it finds plausible."""
    wild = judgement.remote & ~judgement.trusted
    wild &= 2 * wild.sum() > judgement.remote.sum() + 2
    for _ in range(ROUNDS):
        assert noise.shape
        low, high = noise.outer_limits(FIRST_ALARM / len(rows.y), float(judgement.dof))
        for _ in range(1 if noise.shape.skew else 2):
            residuals = judgement.studentised
            plausible = (low <= residuals) & (residuals <= high) & ~wild
            weights = noise.shape.weights(judgement.studentised)
            judgement = rows.judge(np.where(rows.kept, 1.0, plausible * weights))
        noise = replace(noise, shape=best_shape(judgement.studentised[~judgement.remote])[0])
    return judgement, noise


def _log_helps(rows: Rows, judgement: Judgement, level: float) -> bool:
    """Box and Cox's (1964) comparison, for the log of the response alone or of both sides."""
    if (rows.y + level <= 0).any():
        return False
    sample = _trusted_sample(judgement)
    design, y, ones = rows.design[sample], rows.y[sample] + level, np.ones(len(sample))
    logs, fitted = np.log(y), y - judgement.fit.residuals[sample]
    plain = Ridge.fit(design, y - level, ones, rows.penalty).residuals.std()
    logged = Ridge.fit(design, logs - logs.mean(), ones, rows.penalty).residuals.std()
    if (fitted > 0).all():
        logged = min(logged, (logs - np.log(fitted)).std())
    return bool(logged * np.exp(logs.mean() + LOG_EVIDENCE / len(y)) < plain)


def _trusted_sample(judgement: Judgement) -> np.ndarray:
    trusted = np.flatnonzero(judgement.trusted)
    return trusted[evenly_along(judgement.studentised[trusted], SAMPLE_ROWS)]


def _describe(noise: Noise, names: Sequence[str]) -> str:
    parts = []
    if spread := noise.spread:
        driver = "the level" if spread.column is None else names[spread.column]
        ends = spread.heights[-1] / spread.heights[0]
        steady = max(ends, 1 / ends) ** 2 > spread.heights.max() / spread.heights.min()
        verb = ("grows" if ends > 1 else "shrinks") if steady else "varies"
        parts.append(f"the spread of the noise {verb} with {driver}")
    if shape := noise.shape:
        side = "high" if shape.skew > 0 else "low"
        kind = f"is skewed, with a long tail of {side} values" if shape.skew else "is heavy-tailed"
        parts.append(f"the noise {kind}")
    sentence = " and ".join(parts)
    return f"T{sentence[1:]}, so rows are judged by that and not by one bell curve."
