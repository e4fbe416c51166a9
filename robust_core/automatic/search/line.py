"""Search a sample of the rows for a plane, then extend its inliers to all of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.inliers import REMOTE_FACTOR, SUSPECT_LEVEL, cutoff
from robust_core.automatic.ridge import quadratic_form
from robust_core.automatic.row_weights import crowding, extreme_features, outlyingness, unvouched
from robust_core.automatic.sample import sample_standardised
from robust_core.automatic.scale import BISQUARE_REACH
from robust_core.automatic.search.partition import Partition, Table
from robust_core.automatic.search.rivals import MIN_INLIERS, Rivals
from robust_core.automatic.search.s_estimate import SEstimator
from robust_core.automatic.search.ties import PRECISION, level_spreads, resolution
from robust_core.objective.problem import Problem, alternate

SEARCHED_ROWS = 400
ROWS_PER_TERM = 12  # or more, so that half the sample still fixes every coefficient well
# With so few rows, or so little of their weight left, the weighted search is easily misled.
FEW_ROWS, LITTLE_WEIGHT = 60, 0.75
LAMBDA = 1e-6  # a certificate needs some; this moves a coefficient by a millionth of its size


@dataclass(frozen=True, eq=False)
class LineSearch:
    """The S-estimate `theta` of the searched rows, and the likeliest partition of all of them."""

    design: Array
    y: Array
    estimator: SEstimator
    rivals: Rivals
    ordinary: Mask
    """The searched rows whose features are not outlying."""
    theta: Array

    @cached_property
    def inliers(self) -> Mask:
        """For all rows. Unless `conclusive`, it leaves out some good ones and needs settling."""
        return self._extended(self._choice[0])

    @cached_property
    def minimum_inliers(self) -> Mask:
        """What `inliers` would be if `theta` had no rival."""
        return self._extended(self.rivals.table.settle(self._start))

    @property
    def contested(self) -> Mask | bool:
        """The rows on which a partition that is nearly as likely disagrees."""
        return self._choice[1] if self.conclusive else False

    @property
    def resolution(self) -> float:
        """The least noise SD that the standardised response can show."""
        return self.estimator.resolution

    @property
    def conclusive(self) -> bool:
        """Whether every row was searched."""
        return len(self.ordinary) == len(self.y)

    def objective(self) -> tuple[Problem, Array]:
        """Tukey's loss on the searched rows at the S-scale, and its minimiser as found."""
        rows = self.estimator
        bend = rows.scale(self.theta) * BISQUARE_REACH / np.sqrt(3)  # the loss is flat from t = 3
        problem = Problem(rows.design, rows.y, "tukey", LAMBDA, bend, rows.weights)
        return problem, alternate(problem, self.theta).theta

    def restarted(self, theta: Array) -> Self:
        """The search with `theta`, such as a proved minimiser, as its S-estimate."""
        return replace(self, theta=theta)._resolved()

    @cached_property
    def _start(self) -> Mask:
        reach = 2 * BISQUARE_REACH * self.estimator.scale(self.theta)
        return self.ordinary & (self.estimator.squares(self.theta) <= reach**2)

    @cached_property
    def _choice(self) -> tuple[Partition, Mask]:
        return self.rivals.likeliest(self._start)

    def _resolved(self) -> Self:
        """The search at a coarser resolution, if ties made its fit look exact."""
        floor = resolution(self.estimator.y, self._choice[0].residuals)
        if floor <= self.resolution:
            return self
        estimator = replace(self.estimator, resolution=floor)
        rivals = replace(self.rivals, table=replace(self.rivals.table, resolution=floor))
        theta = estimator.minimum(np.vstack([self._start, rivals.starts]))
        return replace(self, estimator=estimator, rivals=rivals, theta=theta)

    def _extended(self, fit: Partition) -> Mask:
        """The rows near the sample's plane, but no remote ones: it is too rough to judge those."""
        if self.conclusive:
            return fit.inliers
        usual = (fit.variance * fit.slack)[fit.inliers].mean()
        ordinary = quadratic_form(self.design, fit.covariance) <= 2 * REMOTE_FACTOR * usual
        limit = cutoff(SUSPECT_LEVEL, fit.dof) * max(float(fit.scale), self.resolution)
        return ordinary & (np.abs(self.y - self.design @ fit.coef) <= limit)


def search_line(design: Array, Z: Array, y: Array, weights: Array) -> LineSearch:
    """Find the rows that follow one plane.

    `design` is a constant and the whitened features, with at least two more rows than columns.
    `Z` and `y` are the standardised features and response, and `weights` are in (0, 1].
    """
    terms = design.shape[1]
    rows = sample_standardised(Z, y, max(SEARCHED_ROWS, ROWS_PER_TERM * terms))
    table = Table(np.asfortranarray(design[rows]), y[rows], weights[rows], PRECISION)
    count, Z = len(rows), Z[rows] / level_spreads(Z[rows])

    uncrowded = table.weights * crowding(Z)
    distance = outlyingness(Z, uncrowded)
    guarded = uncrowded / np.maximum(1, distance)
    half = (count + terms) // 2  # a plane can pass through any `terms` rows
    ordinary = distance <= max(1, np.partition(distance, half)[half])

    estimator = SEstimator(table.design, table.y, guarded, PRECISION, (count - terms) / (2 * count))
    halves = estimator.best_halves(Z, distance)
    starts = [halves & ordinary, halves]
    if count <= FEW_ROWS or guarded.sum() < LITTLE_WEIGHT * table.weights.sum():
        breakdown = 1 - max(MIN_INLIERS, (terms + 1) / count)
        plain = replace(estimator, weights=table.weights, breakdown=breakdown)
        starts += [plain.best_halves(Z, distance), ~halves, ordinary, np.ones(count, bool)]
    rivals = Rivals(table, np.vstack(starts), unvouched(extreme_features(Z), table.y))
    return LineSearch(design, y, estimator, rivals, ordinary, estimator.minimum(halves))._resolved()
