"""Search a sample of the rows for a plane, then extend its inliers to all of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.inliers import REMOTE_FACTOR, SUSPECT_LEVEL, cutoff
from robust_core.automatic.ridge import quadratic_form
from robust_core.automatic.sample import sample_standardised
from robust_core.automatic.scale import BISQUARE_REACH
from robust_core.automatic.search.partition import Partition
from robust_core.automatic.search.sample import Sample
from robust_core.objective.problem import Problem, alternate

FEWEST_SEARCHED, MOST_SEARCHED = 400, 1500  # within these limits, a fifth of the rows is searched
ROWS_PER_TERM = 12  # or more, so that half the sample still fixes every coefficient well
LAMBDA = 1e-6  # a certificate needs some; this moves a coefficient by a millionth of its size


@dataclass(frozen=True, eq=False)
class LineSearch:
    """The likeliest partition of a table, and the S-estimate `theta` that was its first start."""

    design: Array
    y: Array
    sample: Sample
    theta: Array
    partition: Partition
    """Of the searched rows."""
    disputed: Mask

    @cached_property
    def inliers(self) -> Mask:
        """For all rows. Unless `conclusive`, it leaves out some good ones and needs settling."""
        return self._extended(self.partition)

    @cached_property
    def minimum_inliers(self) -> Mask:
        """What `inliers` would be if the S-estimate had no rival."""
        return self._extended(self.sample.settled(self.theta))

    @property
    def contested(self) -> Mask | bool:
        """The rows on which a partition that is nearly as likely disagrees."""
        return self.disputed if self.conclusive else False

    @property
    def resolution(self) -> float:
        """The least noise SD that the standardised response can show."""
        return self.sample.rows.resolution

    @property
    def conclusive(self) -> bool:
        """Whether every row was searched."""
        return len(self.sample.rows.y) == len(self.y)

    def objective(self) -> tuple[Problem, Array]:
        """Tukey's loss on the searched rows at the S-scale, and its minimiser as found."""
        search = self.sample.search
        bend = search.scale(self.theta) * BISQUARE_REACH / np.sqrt(3)  # the loss is flat from t = 3
        problem = Problem(search.design, search.y, "tukey", LAMBDA, bend, search.weights)
        return problem, alternate(problem, self.theta).theta

    def restarted(self, theta: Array) -> Self:
        """The search with `theta`, such as a proved minimiser, in place of its S-estimate."""
        partition, disputed = self.sample.account(theta, self.sample.search.scale(theta))
        return replace(self, theta=theta, partition=partition, disputed=disputed)

    def _extended(self, found: Partition) -> Mask:
        """The rows near the sample's plane, but no remote ones: it is too rough to judge those."""
        if self.conclusive:
            return found.inliers
        usual = (found.variance * found.slack)[found.inliers].mean()
        ordinary = quadratic_form(self.design, found.covariance) <= 2 * REMOTE_FACTOR * usual
        limit = cutoff(SUSPECT_LEVEL, found.dof) * max(float(found.scale), self.resolution)
        return ordinary & (np.abs(self.y - self.design @ found.coef) <= limit)


def search_line(design: Array, Z: Array, y: Array, weights: Array) -> LineSearch:
    """Find the rows that follow one plane.

    `design` is a constant and the whitened features, with at least two more rows than columns.
    `Z` and `y` are the standardised features and response, and `weights` are in (0, 1].
    """
    count, terms = design.shape
    size = max(min(max(count // 5, FEWEST_SEARCHED), MOST_SEARCHED), ROWS_PER_TERM * terms)
    rows = sample_standardised(Z, y, size)
    sample = Sample.of(Z[rows], np.asfortranarray(design[rows]), y[rows], weights[rows])
    sample, theta, found = sample.solved()
    return LineSearch(design, y, sample, theta, *found)
