"""The automatic curve: search a sample of the rows, then carry the result to all of them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from robust_core.arrays import Array, Indices, Mask, Standardiser
from robust_core.automatic.curve.basis import Basis, unexplained
from robust_core.automatic.curve.candidate import Candidate, cautious
from robust_core.automatic.curve.detached import search_outwards
from robust_core.automatic.curve.evidence import tuned
from robust_core.automatic.curve.points import RESOLUTION, Points, Smoothness
from robust_core.automatic.curve.start import clump_votes, core
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.line.basis import standardised
from robust_core.automatic.sample import sample_standardised
from robust_core.objective.losses import get_loss
from robust_core.objective.problem import Problem, alternate

MIN_ROWS = 4
SEARCH_ROWS = 600
GROWTH = 5  # from one sample to the next
TUNING_CELLS = 2_000_000  # rows times features, in the largest sample that is tuned on
DESIGN_CELLS = 25_000_000  # and in the whole table
RANKS = (40, 400)


@dataclass(frozen=True, eq=False)
class Table:
    """The standardised rows, and the way back to the caller's order and units."""

    inputs: Standardiser
    response: Standardiser
    points: Points
    order: Indices

    @classmethod
    def of(cls, X: Array, y: Array, weights: Array) -> Self:
        inputs, response = Standardiser.fit(X), Standardiser.fit(y)
        Z, y = standardised(inputs, X), standardised(response, y)
        # The response breaks ties, so that the order depends on nothing but the rows' values.
        order = np.argsort(np.linalg.norm(Z, axis=1) + np.arctan(np.abs(y)) / 100)
        max_rank = int(np.clip(DESIGN_CELLS // len(y), *RANKS))
        return cls(inputs, response, Points(Z, y, weights, max_rank)[order], order)

    def unsorted(self, values: np.ndarray) -> np.ndarray:
        restored = np.empty_like(values)
        restored[self.order] = values
        return restored


@dataclass(frozen=True, eq=False)
class CurveFit(AutomaticFit):
    """A Gaussian process with an RBF kernel, as a ridge regression on low-rank features."""

    table: Table
    smoothness: Smoothness
    features: Basis
    searched: Candidate
    horizon: float

    @classmethod
    def of(
        cls,
        table: Table,
        smoothness: Smoothness,
        trusted: Mask,
        searched: Candidate,
        horizon: float,
    ) -> Self:
        features = table.points[trusted].basis(smoothness)
        design = features.design(table.unsorted(table.points.Z))
        penalty, trusted = features.penalty(smoothness.ridge), table.unsorted(trusted)
        return cls(design, penalty, trusted, table, smoothness, features, searched, horizon)

    @property
    def length_scales(self) -> Array:
        """In the units of each feature."""
        return self.smoothness.lengths * self.table.inputs.spread

    @property
    def resolution(self) -> float:
        return float(RESOLUTION * self.table.response.spread)

    @cached_property
    def beyond(self) -> Array:
        return unexplained(self.design) / self.smoothness.ridge

    @property
    def barred(self) -> Mask:
        return self.table.unsorted(~_within(self.table.points, self.horizon))

    def basis(self, X: Array) -> Array:
        return self.features.design(standardised(self.table.inputs, X))

    def unexplained_variance(self, X: Array) -> Array:
        return unexplained(self.basis(X)) / self.smoothness.ridge

    def cautious(self, variance: Array) -> Array:
        return cautious(variance)

    def retuned(self, weights: Array) -> Self:
        points = replace(self.table.points, weights=weights[self.table.order])
        trusted = points.weights > 0
        sample = _sample(points[trusted], TUNING_CELLS // self.features.rank)
        smoothness = tuned(sample, self.smoothness)
        table = replace(self.table, points=points)
        return self.of(table, smoothness, trusted, self.searched, self.horizon)

    def objective(self) -> tuple[Problem, Array]:
        """Tukey's loss on the searched rows, with their clump votes and the tuned penalty."""
        found = self.searched
        points, votes = found.points, clump_votes(found.points)
        bend = found.scale * get_loss("tukey").tuning
        lam = 2 * found.smoothness.ridge / (bend**2 * (votes @ found.trusted))
        problem = Problem(found.basis.design(points.Z), points.y, "tukey", lam, bend, votes)
        return problem, alternate(problem, found.judgement.fit.coef).theta

    def restarted(self, theta: Array) -> Self:
        points, smoothness = self.searched.points, self.searched.smoothness
        trusted = core(points.y - self.searched.basis.design(points.Z) @ theta)
        searched = Candidate.settled(points, smoothness, trusted & _within(points, self.horizon))
        return self.of(
            self.table,
            *_extended(searched, self.table.points, self.horizon),
            searched,
            self.horizon,
        )


def fit_curve(X: Array, y: Array, weights: Array) -> CurveFit:
    """Find the rows that follow one smooth curve. `weights` are positive and at most 1."""
    if len(y) < MIN_ROWS:
        raise ValueError(
            f"Too few rows for a curve: {len(y)} sample{'s' * (len(y) > 1)}, "
            f"and it needs {MIN_ROWS}."
        )
    table = Table.of(X, y, weights)
    searched, horizon = search_outwards(_sample(table.points, SEARCH_ROWS))
    return CurveFit.of(table, *_extended(searched, table.points, horizon), searched, horizon)


def _extended(curve: Candidate, points: Points, horizon: float) -> tuple[Smoothness, Mask]:
    """The smoothness and trusted rows of the whole table, by way of ever larger samples.

    More rows show finer detail, so the tuning goes on for as long as it is affordable.
    """
    while len(curve.points) < len(points):
        size = min(GROWTH * len(curve.points), TUNING_CELLS // curve.basis.rank)
        if size < min(2 * len(curve.points), len(points)):
            return curve.smoothness, curve.foresees(points) & _within(points, horizon)
        sample = _sample(points, size)
        trusted = curve.foresees(sample) & _within(sample, horizon)
        curve = Candidate.settled(sample, curve.smoothness, trusted)
    return curve.smoothness, curve.trusted


def _sample(points: Points, size: int) -> Points:
    return points[sample_standardised(points.Z, points.y, size)]


def _within(points: Points, horizon: float) -> Mask:
    return np.linalg.norm(points.Z, axis=1) < horizon
