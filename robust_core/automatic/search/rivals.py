"""The choice among rival partitions, by the marginal likelihood of the whole table.

Every row counts in full, so rejecting a remote group has its price. Yet a clump cannot outvote the
other rows, because the outlier model explains it as well as a plane through it does.
"""

from dataclasses import dataclass

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.outliers import FIRST_EDGE, outlier_log_likelihood, unknown_sd
from robust_core.automatic.ridge import gram
from robust_core.automatic.search.partition import Partition, Table

MIN_INLIERS = 0.45  # of the weight: under half, as a few good rows may be set aside too
# In log-likelihood:
OUTLIER_COST = 0.3  # so that a line which merely fits badly rejects no third of the rows
CLEAR = 3.0  # the prior against an uneven spread, and against each inlier with extreme features
CLOSE = 1.8  # a rival this near the best leaves the rows that they disagree on contested


@dataclass(frozen=True, eq=False)
class Rivals:
    """Starting inliers for partitions of a table, and its rows with extreme features."""

    table: Table
    starts: Mask
    extreme: Mask

    def likeliest(self, start: Mask) -> tuple[Partition, Mask]:
        """The best partition that `start` or a rival settles to, and the contested rows."""
        settled = self.table.settle(_distinct(np.vstack([start, self.starts])))
        on_plane = np.abs(settled.residuals) < FIRST_EDGE * settled.scale[:, None]
        inliers = settled.inliers | on_plane
        inliers = _distinct(np.vstack([inliers, inliers & ~self.extreme]))
        batch = self.table.fit(inliers)
        if len(inliers) == 1:
            return batch.at(0), np.zeros_like(start)
        scores = np.array([self.log_likelihood(batch.at(k)) for k in range(len(inliers))])
        close = inliers[scores >= scores.max() - CLOSE]
        best = np.lexsort([inliers.sum(axis=1), scores])[-1]
        return batch.at(best), close.any(axis=0) & ~close.all(axis=0)

    def log_likelihood(self, fit: Partition) -> float:
        """Gaussian inliers with the plane and the SD integrated out, the outliers, and priors."""
        table = self.table
        inside, outside = table.weights * fit.inliers, table.weights * ~fit.inliers
        dof = float(inside @ fit.slack)
        sd = max(float(inside @ fit.residuals**2 / max(dof, 0.5)) ** 0.5, table.resolution)
        exact = sd == table.resolution  # likelier than anything else, so it needs a true majority
        if dof < 0.5 or inside.sum() / table.weights.sum() <= (0.5 if exact else MIN_INLIERS):
            return -np.inf
        precision = gram(table.design, fit.inliers * table.steady_weights)
        precision += np.eye(len(precision)) * sd**2  # a priori, each coefficient has SD 1
        total = unknown_sd(dof * sd**2, dof) - np.linalg.slogdet(precision)[1] / 2
        total += 0 if exact else _uneven_gain(table.y, fit, inside * fit.slack)
        y, residuals = table.y / sd, fit.residuals / sd
        total += outlier_log_likelihood(
            table.design, y, residuals, table.weights, ~fit.inliers, fit.variance
        )
        total -= CLEAR * inside @ self.extreme
        return float(total - outside.sum() * (np.log(sd) + OUTLIER_COST))


def _uneven_gain(y: Array, fit: Partition, weights: Array) -> float:
    """The log-likelihood gained if the SD may rise or fall tenfold along the fitted values."""
    level, squares = (y - fit.residuals)[fit.inliers], fit.residuals[fit.inliers] ** 2
    if np.ptp(level) < 1e-6:
        return 0.0
    rising, weights = (level - level.min()) / np.ptp(level), weights[fit.inliers]
    spreads = 1 + 9 * np.vstack([rising, 1 - rising])
    ratios = squares / spreads**2 @ weights / (squares @ weights)
    gains = -weights.sum() / 2 * np.log(ratios) - np.log(spreads) @ weights
    return float(np.logaddexp(0, gains.max() - CLEAR))


def _distinct(masks: Mask) -> Mask:
    return np.array(list({mask.tobytes(): mask for mask in masks}.values()))
