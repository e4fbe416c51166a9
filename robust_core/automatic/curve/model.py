"""The automatic curve: search a sample of the rows, then carry the result to all of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.curve.basis import Basis, Smoothness
from robust_core.automatic.curve.candidate import Candidate
from robust_core.automatic.curve.evidence import best_smoothness
from robust_core.automatic.curve.growth import continues_growth
from robust_core.automatic.curve.precision import search_precisely
from robust_core.automatic.curve.start import core
from robust_core.automatic.curve.table import Table
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.units import standardised
from robust_core.errors import InputError
from robust_core.objective.losses import get_loss
from robust_core.objective.problem import Problem, alternate
from robust_core.objective.threads import one_thread

MIN_ROWS = 4
SEARCH_ROWS, SEARCH_RANK = 600, 200  # the search fits a hundred curves or more, so each is small
GROWTH = 5  # of the rows, from one sample to the next
RANK_GROWTH = 1.5  # and, at most, of the features that they need
# The multiplications allowed in one matrix product while tuning: a fixed sum, and more per row.
TUNING_WORK, WORK_PER_ROW = 100_000_000, 10_000
FINER = 3.0  # times as much detail, over all columns together
BIAS_SHARE = 0.45  # of the squared difference from so fine a curve; the rest is that curve's noise


@dataclass(frozen=True, eq=False)
class CurveFit(AutomaticFit):
    """A Gaussian process with an RBF kernel, as a ridge regression on low-rank features."""

    # The posterior ignores the error of the tuning. The factor comes from simulation.
    tuning_cost = 1.1

    table: Table
    searched: Candidate
    """The curve of the sample that was searched."""
    features: Basis

    @classmethod
    def of(cls, table: Table, searched: Candidate, smoothness: Smoothness, trusted: Mask) -> Self:
        """`trusted` follows the order of the table's points."""
        features = table.points[trusted].basis(smoothness)
        design = features.design(table.unsorted(table.points.Z))
        contested = table.unsorted(continues_growth(searched, table.points, trusted))
        shared = design, features.penalty, table.unsorted(trusted)
        return cls(*shared, table, searched, features, contested=contested)

    @property
    def smoothness(self) -> Smoothness:
        return self.features.smoothness

    @property
    def resolution(self) -> float:
        return self.table.points.resolution * self.table.response.spread.item()

    @cached_property
    def beyond(self) -> Array:
        return self.features.unexplained(self.design)

    @cached_property
    def barred(self) -> Mask:
        return self.table.unsorted(self.table.points.barred)

    def basis(self, X: Array) -> Array:
        return self.features.design(standardised(self.table.inputs, X))

    def unexplained_variance(self, X: Array) -> Array:
        """Also the square of what a finer curve would change: the likely bias, as at a kink."""
        Z = standardised(self.table.inputs, X)
        own, finer, share = self._rivals
        bias = (finer.predict(Z) - own.predict(Z)) / own.scale
        return self.features.unexplained(self.features.design(Z)) + BIAS_SHARE * share * bias**2

    @cached_property
    @one_thread()
    def _rivals(self) -> tuple[Candidate, Candidate, float]:
        """This curve and a finer one on a sample of the trusted rows, and the sample's share."""
        points = self.table.points[self.trusted[self.table.points.rows]]
        sample = points.sample(_affordable(min(FINER * self.features.rank, points.max_rank), 0))
        lengths = self.smoothness.lengths / FINER ** (1 / points.Z.shape[1])
        own, finer = (
            Candidate.of(sample, smoothness, np.ones(len(sample), bool))
            for smoothness in (self.smoothness, self.smoothness._replace(lengths=lengths))
        )
        return own, finer, len(sample) / len(points)

    def cautious(self, variance: Array) -> Array:
        return self.table.points.cautious(variance)

    @one_thread()
    def retuned(self, weights: Array) -> Self:
        points = replace(self.table.points, weights=weights[self.table.points.rows])
        trusted = points.weights > 0
        sample = points[trusted].sample(_affordable(self.features.rank, len(points)))
        table = replace(self.table, points=points)
        return self.of(table, self.searched, best_smoothness(sample, self.smoothness), trusted)

    def objective(self) -> tuple[Problem, Array]:
        """Tukey's loss on the searched rows, with their clump votes and the tuned penalty."""
        curve = self.searched
        points, votes = curve.points, curve.points.votes
        bend = curve.scale * get_loss("tukey").tuning
        lam = 2 * curve.smoothness.ridge / (bend**2 * float(votes @ curve.trusted))
        problem = Problem(curve.basis.design(points.Z), points.y, "tukey", lam, bend, votes)
        return problem, alternate(problem, curve.judgement.fit.coef).theta

    @one_thread()
    def restarted(self, theta: Array) -> "CurveFit":
        curve = self.searched
        points = curve.points
        trusted = core(points.y - curve.basis.design(points.Z) @ theta, points.resolution)
        return extend(self.table, Candidate.tuned(points, curve.smoothness, trusted))


def fit_curve(X: Array, y: Array, weights: Array) -> CurveFit:
    """Find the rows that follow one smooth curve. `weights` are positive and at most 1."""
    if len(y) < MIN_ROWS:
        raise InputError(
            f"Too few rows for a curve: {len(y)} sample{'s' * (len(y) > 1)}, "
            f"and it needs {MIN_ROWS}."
        )
    table = Table.of(X, y, weights)
    return extend(table, search_sample(table))


@one_thread()
def search_sample(table: Table) -> Candidate:
    """The curve of as many rows as a thorough search can afford."""
    return search_precisely(replace(table.points.sample(SEARCH_ROWS), max_rank=SEARCH_RANK))


@one_thread()
def extend(table: Table, searched: Candidate) -> CurveFit:
    """Carry a sample's curve to the whole table, by way of ever larger samples.

    More rows show finer detail, so the tuning goes on for as long as it is affordable.
    """
    precision, horizon = searched.points.precision, searched.points.horizon
    curve, points = searched, replace(table.points, precision=precision, horizon=horizon)
    while (done := len(curve.points)) < len(points):
        rank = min(RANK_GROWTH * curve.basis.rank, points.max_rank)
        size = min(GROWTH * done, _affordable(rank, len(points)), len(points))
        if size < min(2 * done, len(points)):
            break
        sample = points.sample(size)
        trusted = curve.trusts(sample)
        smoothness = best_smoothness(sample[trusted], curve.smoothness)
        curve = Candidate.judged(sample, smoothness, trusted)
    table = replace(table, points=points)
    return CurveFit.of(table, searched, curve.smoothness, curve.trusts(points))


def _affordable(rank: float, rows: int) -> int:
    """How many of the rows can be tuned on. Computing a feature costs about 100 products."""
    return int((TUNING_WORK + WORK_PER_ROW * rows) / (rank * (rank + 100)))
