"""From a search's trusted rows to the final fit and a verdict on every row, for lines and curves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.inference import Estimate
from robust_core.automatic.noise import learn_noise
from robust_core.automatic.trust import Rows, leverage, leverage_cutoff

# The Bonferroni test gets this share of the false-alarm rate. The rest covers the small tables in
# which the search, or the model of the noise, finds a pattern that is not there.
TEST_SHARE = 0.7
MAX_DOUBT = 0.012  # a clean row's chance of being doubtful; in large tables, once a table
DOUBT_PER_ALARM = 20
PRECISION = 1e-14  # of the response's size: the least noise that its digits could show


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
        studentised, hat = estimate.judge_new(X, y)
        studentised[used], hat[used] = self.studentised, self.leverage
        eta, doubtful = np.zeros(len(y)), np.zeros(len(y), bool)
        eta[used], doubtful[used] = self.eta, self.doubtful
        outliers = _outside(studentised, self.limits)
        outliers[used] = self.outliers
        return replace(
            self,
            eta=eta,
            studentised=studentised,
            outliers=outliers,
            doubtful=doubtful,
            leverage=hat,
        )


def flag_level(rows: int, false_alarm: float) -> float:
    """The p-value below which a row is flagged."""
    return TEST_SHARE * false_alarm / rows


def doubt_level(rows: int, false_alarm: float) -> float:
    """The p-value below which a row is doubtful."""
    return max(min(MAX_DOUBT, DOUBT_PER_ALARM * false_alarm / rows), flag_level(rows, false_alarm))


def conclude(
    model: AutomaticFit,
    X: Array,
    y: Array,
    weights: Array,
    kept: Mask,
    false_alarm: float,
    names: Sequence[str],
) -> tuple[Estimate, Verdict]:
    """Learn the noise, judge the rows and refit. `kept` rows are trusted whatever they show."""
    level = float(np.median(y[model.trusted]))
    resolution = max(model.resolution, PRECISION * abs(level), 1e-100)
    rows = Rows(
        model.design, y - level, np.minimum(weights, 1), resolution, model.penalty,
        cautious=model.cautious, kept=kept,
    )  # fmt: skip
    model, rows, judgement, noise = learn_noise(model, rows, X, level, names)
    contested = False if noise.description else model.contested

    dof, studentised = float(judgement.dof), judgement.studentised
    limits = noise.outer_limits(flag_level(len(y), false_alarm), dof)
    doubts = noise.outer_limits(doubt_level(len(y), false_alarm), dof)
    # The weight falls from 1 where doubt begins to 0 where a row is flagged.
    edges = [limits[0], doubts[0], doubts[1], limits[1]]
    taper = np.where(kept, 1.0, np.interp(studentised, edges, [0, 1, 1, 0]))
    eta = judgement.eta * taper
    final = judgement if (eta == judgement.eta).all() else rows.judge(eta)
    outliers = _outside(studentised, limits) & ~kept
    doubtful = (taper < 1) | (eta == 0) | contested
    verdict = Verdict(
        eta, studentised, outliers, doubtful & ~outliers & ~kept,
        leverage(judgement.fit), limits, float(leverage_cutoff(judgement)),
    )  # fmt: skip
    return Estimate.of(
        model,
        noise,
        rows,
        level,
        weights,
        judgement,
        final,
        verdict.doubtful & ~judgement.remote & (noise.shape is None),
    ), verdict


def _outside(values: Array, limits: Array) -> Mask:
    return (values < limits[0]) | (values > limits[1])
