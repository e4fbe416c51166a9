"""Learns the noise together with the fit, since each changes what the other sees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from robust_core.arrays import Array, Indices, Mask, Standardiser, median
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.noise.model import Noise
from robust_core.automatic.noise.second_plane import apart_from_second_plane
from robust_core.automatic.noise.shape import best_shape, unusual_shape
from robust_core.automatic.noise.spread import Spread, uneven_along
from robust_core.automatic.ridge import Ridge
from robust_core.automatic.sample import evenly_along
from robust_core.automatic.trust import FIRST_ALARM, MAX_ROUNDS, Judgement, Rows
from robust_core.automatic.units import in_data_units, standardised

ROUNDS = 3
SAMPLE_ROWS = 3000  # are enough to see an uneven spread, or to try a log scale
MIN_SPREAD_RATIO = 1.5  # a spread that varies less than this over most rows is not worth a word
LOG_EVIDENCE = 3.0  # the log-likelihood that a log scale must gain
DIGITS = 1e-14  # of the response's size: the least noise that its digits could show


@dataclass(frozen=True, eq=False)
class Learnt:
    """A model and its noise, with the fit that allows for both. `rows.y` is standardised."""

    model: AutomaticFit
    response: Standardiser
    rows: Rows
    judgement: Judgement
    noise: Noise

    @property
    def fitted(self) -> Array:
        """In the data's units."""
        return in_data_units(self.response, self.rows.y - self.judgement.fit.residuals)

    @property
    def trusted_sample(self) -> Indices:
        trusted = np.flatnonzero(self.judgement.trusted)
        return trusted[evenly_along(self.judgement.studentised[trusted], SAMPLE_ROWS)]


def learn_noise(
    model: AutomaticFit, X: Array, y: Array, weights: Array, kept: Mask, names: Sequence[str]
) -> Learnt:
    """Take the noise as even and Gaussian, unless the residuals clearly say otherwise."""
    response = _response_units(y[model.trusted], model.resolution)
    resolution = float(
        max(model.resolution, DIGITS * np.abs(y[model.trusted]).max()) / response.spread
    )
    rows = Rows(model.design, standardised(response, y), weights, resolution, kept=kept)
    rows = _under(model, rows)
    rounds = 1 if model.conclusive and not kept.any() else MAX_ROUNDS
    learnt = Learnt(model, response, rows, rows.settle(model.trusted, rounds), Noise())
    if learnt.judgement.scale <= resolution:
        return learnt
    if apart := apart_from_second_plane(rows, learnt.judgement):
        return replace(learnt, judgement=apart)
    learnt = _with_shape(_with_spread(_without_wild_rows(learnt), X, names))
    if learnt.noise.description and _log_helps(learnt, y):
        return replace(learnt, noise=replace(learnt.noise, log_helps=True))
    return learnt


def _response_units(trusted: Array, resolution: float) -> Standardiser:
    """Units in which the trusted responses are about 1, so that their squares are safe."""
    centre = median(trusted)
    return Standardiser(np.array(centre), np.maximum(np.abs(trusted - centre).max(), resolution))


def _without_wild_rows(even: Learnt) -> Learnt:
    """Bar the rejected rows that lie so far out that their miss is all the fit's, not the noise's.

    No spread or tail can excuse such a row, and once readmitted it would dictate a coefficient.
    """
    wild = ~even.judgement.trusted & even.judgement.unchecked
    return replace(even, rows=replace(even.rows, barred=even.rows.barred | wild))


def _under(model: AutomaticFit, rows: Rows) -> Rows:
    return replace(
        rows,
        design=model.design,
        penalty=model.penalty,
        cautious=model.cautious,
        beyond=model.beyond,
        barred=model.barred | rows.barred,
    )


def _with_spread(even: Learnt, X: Array, names: Sequence[str]) -> Learnt:
    """Refit with each row weighted by its precision, if the spread is uneven."""
    sample = even.trusted_sample
    sample = sample[~even.judgement.unchecked[sample]]
    found = uneven_along(X[sample], even.fitted[sample], even.judgement.studentised[sample])
    if found is None:
        return even
    learnt = even
    for _ in range(ROUNDS):
        spread = Spread.fit(found, X, learnt.fitted, learnt.judgement)
        relative = spread(X, learnt.fitted)
        narrow, wide = np.quantile(relative[learnt.judgement.trusted], [0.02, 0.98])
        if wide < MIN_SPREAD_RATIO * narrow:
            return even
        rows = replace(even.rows, spread=relative)
        learnt = replace(even, rows=rows, judgement=rows.settle(learnt.judgement.trusted, ROUNDS))
    model = even.model.retuned(learnt.judgement.fit.weights)
    rows = _under(model, learnt.rows)
    noise = Noise(spread=spread)
    if spread.column is not None:
        noise = replace(noise, driver=names[spread.column])
    return Learnt(model, even.response, rows, rows.settle(learnt.judgement.trusted), noise)


def _with_shape(gaussian: Learnt) -> Learnt:
    """Refit with the weights and the limits of the noise's shape, if it is not Gaussian.

    Remote rows have no say in the shape: wild ones would pass for a tail. If they are the
    majority of the remote rows, they stay out.
    """
    rows, judgement = gaussian.rows, gaussian.judgement
    ordinary = ~judgement.remote
    shape = unusual_shape(judgement.studentised[ordinary])
    if shape is None:
        return gaussian
    wild = judgement.remote & ~judgement.trusted
    wild &= 2 * wild.sum() > judgement.remote.sum() + 2
    for _ in range(ROUNDS):
        noise = replace(gaussian.noise, shape=shape)
        low, high = noise.limits(FIRST_ALARM / len(rows.y), float(judgement.dof))
        for _ in range(1 if shape.skew else 2):
            residuals = judgement.studentised
            weights = np.maximum(shape.weights(residuals), rows.kept)
            plausible = rows.allowed((low <= residuals) & (residuals <= high) & ~wild)
            judgement = rows.judge(np.where(plausible, weights, 0.0))
        shape, _ = best_shape(judgement.studentised[ordinary])
    return replace(gaussian, judgement=judgement, noise=replace(gaussian.noise, shape=shape))


def _log_helps(learnt: Learnt, y: Array) -> bool:
    """Box and Cox's (1964) comparison, for the log of the response alone or of both sides."""
    if (y[learnt.judgement.trusted] <= 0).any():
        return False
    sample, rows = learnt.trusted_sample, learnt.rows
    design, fitted = rows.design[sample], learnt.fitted[sample]
    logs = np.log(y[sample])

    def scatter(values: Array) -> float:
        fit = Ridge.fit(design, values - values.mean(), np.ones(len(sample)), rows.penalty)
        return float(fit.residuals.std())

    logged = scatter(logs)
    if (fitted > 0).all():
        logged = min(logged, float((logs - np.log(fitted)).std()))
    logged *= np.exp(logs.mean() + LOG_EVIDENCE / len(sample))
    return bool(logged < scatter(rows.y[sample]) * learnt.response.spread)
