"""Each row's residual as the fit goes from least squares to fully robust."""

from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array
from robust_core.automatic.data import robustly_standardised
from robust_core.automatic.ridge import Ridge
from robust_core.automatic.sample import evenly_along
from robust_core.diagnosis.assessment import Assessment
from robust_core.kernels import FeatureMap, Kernel

_STEPS = 21
_FIT_ROWS = 5_000
_REFITS = 3  # at each step
_CURVE_RANK, _CURVE_PENALTY = 60, 0.05


class Monitoring(NamedTuple):
    """The fits that ignore a growing share of the rows, those that fit worst.

    Attributes:
        ignored: The shares, from 0 (least squares) to 0.5 (as robust as a fit can be).
        residuals: One row for each share, in standard deviations of the robust fit's noise.
    """

    ignored: Array
    residuals: Array


def monitor(assessment: Assessment) -> Monitoring:
    """Least trimmed squares at every share, each started from the last and the first from ours."""
    basis, penalty = _basis(assessment)
    noise = assessment.noise_at(assessment.fitted)
    sample = evenly_along(assessment.residuals, _FIT_ROWS)
    rows, start = basis[sample], assessment.residuals[sample]
    ignored = np.linspace(0, 0.5, _STEPS)
    path = np.empty((_STEPS, len(noise)))
    distance = np.abs(assessment.studentised[sample])
    spare = max(len(sample) - basis.shape[1], len(sample) / 2)  # beyond those of an exact fit
    for step in reversed(range(_STEPS)):
        keep = len(sample) - int(ignored[step] * spare)
        for _ in range(_REFITS):
            fit = Ridge.fit(rows, start, 1.0 * (distance <= np.sort(distance)[keep - 1]), penalty)
            distance = np.abs(fit.residuals) / noise[sample]
        path[step] = (assessment.residuals - basis @ fit.coef) / noise
    return Monitoring(ignored, path)


def _basis(assessment: Assessment) -> tuple[Array, float]:
    """The functions in which a less robust fit may depart from the robust one."""
    X = assessment.design.X.to_numpy()
    Z, penalty = robustly_standardised(X), 0.0
    if Z.size and not assessment.straight:
        Z, penalty = FeatureMap.fit(Kernel("rbf"), Z, _CURVE_RANK).transform(Z), _CURVE_PENALTY
    return np.column_stack([np.ones(len(Z)), Z]), penalty
