"""From a search's trusted rows to the final fit and a verdict on each row, for lines and curves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.inference import Estimate
from robust_core.automatic.noise import Learnt, learn_noise
from robust_core.automatic.ridge import gram, inverse, quadratic_form
from robust_core.automatic.trust import Judgement, Rows

# The Bonferroni test gets this share of the false-alarm rate. The rest covers the small tables in
# which the search, or the model of the noise, finds a pattern that is not there.
TEST_SHARE = 0.7
MAX_DOUBT = 0.01  # a clean row's chance of being doubtful for the size of its residual
DOUBT_PER_ALARM = 20  # so that by default a large clean table has about one doubtful row


@dataclass(frozen=True, eq=False)
class Verdict:
    """What the fit says of each row."""

    eta: Array
    studentised: Array
    outliers: Mask
    doubtful: Mask
    leverage: Array
    limits: Array
    """The studentised residuals below and above which a row is an outlier."""
    leverage_cutoff: float

    def with_left_out(self, used: Mask, estimate: Estimate, X: Array, y: Array) -> Self:
        """Extends a verdict on the `used` rows to all of X and y, judging the others as new."""
        studentised, leverage = estimate.judge_new(X, y)
        fields = {
            "eta": np.zeros(len(y)),
            "studentised": studentised,
            "outliers": _outside(studentised, self.limits),
            "doubtful": np.zeros(len(y), bool),
            "leverage": leverage,
        }
        for name, values in fields.items():
            values[used] = getattr(self, name)
        return replace(self, **fields)  # type: ignore[arg-type]


def flag_level(rows: int, false_alarm: float) -> float:
    """The p-value below which a row is flagged."""
    return TEST_SHARE * false_alarm / rows


def doubt_level(rows: int, false_alarm: float) -> float:
    """The p-value below which a row is doubtful."""
    usual = min(MAX_DOUBT, DOUBT_PER_ALARM * false_alarm / rows)
    return max(usual, 2 * flag_level(rows, false_alarm))


def conclude(
    model: AutomaticFit,
    X: Array,
    y: Array,
    weights: Array,
    kept: Mask,
    false_alarm: float,
    names: Sequence[str],
) -> tuple[Estimate, Verdict]:
    """Learn the noise, judge the rows and refit. `kept` rows are trusted whatever they show.

    A weight of 1 is one whole observation. Heavier rows pull the final fit harder, but have no
    more say in the judging.
    """
    learnt = learn_noise(model, X, y, np.minimum(weights, 1), kept, names)
    verdict = _verdict(learnt, kept, false_alarm)
    return Estimate.of(learnt, weights, verdict.eta, verdict.doubtful), verdict


def _verdict(learnt: Learnt, kept: Mask, false_alarm: float) -> Verdict:
    judgement, noise, count = learnt.judgement, learnt.noise, len(kept)
    studentised, dof = judgement.studentised, float(judgement.dof)
    limits = noise.limits(flag_level(count, false_alarm), dof)
    doubts = noise.limits(doubt_level(count, false_alarm), dof)
    # A row's weight falls from 1 where doubt begins to 0 where it is flagged.
    taper = np.interp(studentised, [limits[0], *doubts, limits[1]], [0, 1, 1, 0])
    # The rival accounts took the noise as even and Gaussian.
    contested = np.logical_and(learnt.model.contested, noise.description is None)
    outliers = (_outside(studentised, limits) & ~contested) | learnt.model.barred
    doubtful = (taper < 1) | ~judgement.trusted | contested
    return Verdict(
        eta=np.maximum(judgement.eta * taper, kept),
        studentised=studentised,
        outliers=outliers & ~kept,
        doubtful=doubtful & ~(outliers | kept),
        leverage=_unmasked_leverage(learnt.rows, judgement),
        limits=limits,
        leverage_cutoff=float(judgement.leverage_cutoff),
    )


def _unmasked_leverage(rows: Rows, judgement: Judgement) -> Array:
    """Measures a rejected row against the ordinary trusted rows: good remote ones would mask it."""
    rejected, leverage = ~judgement.trusted, judgement.leverage.copy()
    if rejected.any() and (judgement.remote & ~rejected).any():
        ordinary = gram(rows.design, judgement.fit.weights * ~judgement.remote)
        variance = quadratic_form(rows.design[rejected], inverse(ordinary, rows.penalty))
        noise = np.broadcast_to(rows.spread, len(rejected))[rejected] ** 2
        leverage[rejected] = np.maximum(leverage[rejected], variance / (noise + variance))
    return leverage


def _outside(values: Array, limits: Array) -> Mask:
    return (values < limits[0]) | (values > limits[1])
