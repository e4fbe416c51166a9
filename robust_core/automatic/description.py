"""What was found out about the noise, in words."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from robust_core.automatic.data import RESPONSE
from robust_core.automatic.families.continuous import Continuous
from robust_core.automatic.fitting import Fit
from robust_core.automatic.ridge import Ridge
from robust_core.automatic.sample import evenly_along
from robust_core.wording import listed

_SAMPLE_ROWS = 3000
_LOG_GAIN = 3.0  # in log-likelihood


class Noise(NamedTuple):
    """A `description` of anything unusual, and whether a log of the response would even it out."""

    description: str | None = None
    log_helps: bool = False

    @classmethod
    def of(cls, fit: Fit, names: Sequence[str]) -> Self:
        family, findings = fit.family, []
        if not isinstance(family, Continuous):
            return cls()
        if family.tails:
            findings.append(f"the noise is {family.tails.in_words}")
        ways = [
            f"{'differs by' if column in fit.data.structure.categories else f'{factor.verb} with'} "
            + ("the level" if column == RESPONSE else names[column])
            for factor in family.spread.factors
            for column in [factor.column]
        ]
        if ways:
            findings.append(
                f"{'its spread' if findings else 'the spread of the noise'} {listed(ways)}"
            )
        if not findings:
            return cls()
        sentence = f"T{', and '.join(findings)[1:]}; rows are judged with that in mind."
        return cls(sentence, fit.data.structure.log == () and _log_helps(fit))


def _log_helps(fit: Fit) -> bool:
    """Box and Cox's (1964) comparison, for the log of the response alone or of both sides."""
    rows = np.flatnonzero(fit.inliers)
    if (fit.data.y[rows] <= 0).any():
        return False
    rows = rows[evenly_along(fit.residuals.studentised[rows], _SAMPLE_ROWS)]
    y, fitted = fit.data.y[rows], fit.family.mean(fit.data.X[rows], fit.solution.fitted[rows])
    values = np.array([y / y.max(), np.log(y)])
    design, penalty = fit.design.matrix[rows], fit.solution.coefficients.penalty
    plain, logged = (Ridge.fit(design, v, np.ones(len(y)), penalty).residuals.std() for v in values)
    if (fitted > 0).all():
        logged = min(logged, np.log(y / fitted).std())
    return bool(logged * np.exp(values[1].mean() + _LOG_GAIN / len(y)) < plain * y.max())
