"""How likely a table is, given which of its rows are outliers.

Every row counts in full, so rejecting a remote group has its price. A clump cannot outvote the
other rows all the same, because calling it a clump explains its rows as well as fitting it does.
"""

from dataclasses import dataclass

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.inliers import FIRST_ALARM, cutoff
from robust_core.automatic.outliers import outlier_log_likelihood, unknown_sd
from robust_core.automatic.ridge import gram
from robust_core.automatic.search.partition import Partition, Table

MIN_TRUSTED_SHARE = 0.45  # of the weight: under half, as a few good rows may be set aside too
COEFFICIENT_SD = 3  # a priori, in standardised units; it matters only where few trusted rows reach
MAX_CLUMPS = 4
UNREACHED = 1e8  # the fit's variance per unit of design, in a direction that no trusted row spans
# What is believed before the responses are seen, as costs in log-likelihood:
STRAY_COST = 0.1  # per outlier, so that a line which merely fits badly rejects no third of the rows
# A fluke among clean rows leaves many mild outliers. Their share has a half-Gaussian prior.
USUAL_RATE = 0.16  # its SD
MILD = (2, 4)  # cutoffs: an outlier counts as mild up to the first, and less up to the second
# For trusting a row with absurd features, if its response is ordinary or most such rows are wrong.
ABSURD_COST = 3.0
ORDINARY = 4  # robust SDs of the response
UNEVEN_COST = 3.0  # for a noise SD that changes with the level
SD_RATIOS = np.array([[4], [12]])  # that are tried, between the two ends of the levels
LEVEL_LINE = 1e-6  # in robust SDs of the response: a smaller rise is rounding error


@dataclass(frozen=True, eq=False)
class Evidence:
    """The rows, how much each counts, and those whose features are `absurd`."""

    rows: Table
    weights: Array
    absurd: Mask
    uncrowded: Array
    """Weights in which a remote clump counts as a few rows."""

    def log_likelihood(self, account: Partition, clumps: int = MAX_CLUMPS) -> float:
        """Of Gaussian noise around an unknown plane on the trusted rows, and strays elsewhere."""
        rows, trusted, fit = self.rows, account.inliers, account
        inside = self.weights * trusted
        dof = float(inside @ fit.slack)
        sd = max(float(inside @ fit.residuals**2 / max(dof, 0.5)) ** 0.5, rows.resolution)
        # An exact fit is likelier than anything else, so it needs a true majority.
        needed = 0.5 if sd == rows.resolution else MIN_TRUSTED_SHARE
        share = min(float(trusted @ each / each.sum()) for each in (self.weights, rows.weights))
        if dof < 0.5 or share <= needed or (self.unreached(account) & ~trusted).any():
            return -np.inf
        precision = gram(
            rows.design, inside / np.maximum(1, (rows.design**2).sum(axis=1) / UNREACHED)
        )
        precision += np.eye(len(precision)) * (sd / COEFFICIENT_SD) ** 2
        noise = unknown_sd(dof * sd**2, dof) - np.linalg.slogdet(precision)[1] / 2
        if sd > rows.resolution:
            counts = (self.uncrowded * fit.slack)[trusted]  # a tight clump is no low noise
            noise += _unevenness(rows.y[trusted], fit.residuals[trusted], counts)
        y, residuals = rows.y / sd, fit.residuals / sd
        strays = outlier_log_likelihood(
            rows.design, y, residuals, self.weights, ~trusted, account.remote, fit.variance, clumps
        )
        strays -= (self.weights - inside).sum() * np.log(sd)
        limit = cutoff(FIRST_ALARM / len(y), dof)
        return float(noise + strays - self._cost(trusted, residuals / limit))

    def unreached(self, account: Partition) -> Mask:
        """Rows where the trusted ones leave the plane free, so that they cannot be off it."""
        return account.variance * account.slack > UNREACHED * (self.rows.design**2).sum(axis=1)

    def _cost(self, trusted: Mask, excess: Array) -> float:
        outside, total = self.weights * ~trusted, self.weights.sum()
        mild = outside @ np.interp(np.abs(excess), MILD, [1, 0])
        many = STRAY_COST * outside.sum() + (mild / total / USUAL_RATE) ** 2 / 2
        discredited = outside @ self.absurd > self.weights @ self.absurd / 2
        suspect = trusted & self.absurd & (discredited | (np.abs(self.rows.y) < ORDINARY))
        return float(many + ABSURD_COST * self.weights @ suspect)


def _unevenness(y: Array, residuals: Array, weights: Array) -> float:
    """What is gained by letting the SD follow the level, so that the noisy end is not rejected."""
    level = y - residuals
    if np.ptp(level) < LEVEL_LINE:
        return 0.0
    rising = (level - level.min()) / np.ptp(level)
    spreads = 1 + np.vstack([(SD_RATIOS - 1) * rising, (SD_RATIOS - 1) * (1 - rising)])
    squares = weights * residuals**2
    gains = -weights.sum() / 2 * np.log(spreads**-2 @ squares / squares.sum())
    gains -= np.log(spreads) @ weights
    return float(np.logaddexp(0, gains.max() - UNEVEN_COST))
