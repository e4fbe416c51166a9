"""One account of the table: a smoothness, and the rows that follow a curve that smooth."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.curve.basis import Basis, Smoothness, blocks
from robust_core.automatic.curve.evidence import best_smoothness, deviance
from robust_core.automatic.curve.points import Points
from robust_core.automatic.ridge import quadratic_form
from robust_core.automatic.strays import stray_log_likelihood
from robust_core.automatic.trust import FIRST_ALARM, Judgement, Rows, cutoff

ROUNDS = 6
MAX_TUNINGS = 6
FEW = 0.01  # a share of the rows too small to change the tuning, unless they are lonely
LONELY = 1 / 3  # a row with more leverage can bend the tuning to suit itself
# The power of the noise SD in its prior, plus one for each column. In a small table, a curve
# that is tuned to a fluke among some of the rows would otherwise be likelier than the truth.
NOISE_PRIOR = 5


@dataclass(frozen=True, eq=False)
class Candidate:
    points: Points
    basis: Basis
    judgement: Judgement

    @classmethod
    def of(cls, points: Points, smoothness: Smoothness, trusted: Mask) -> Self:
        """The curve through just these rows."""
        basis, rows = _ridge_problem(points, smoothness, trusted)
        return cls(points, basis, rows.judge(trusted.astype(float)))

    @classmethod
    def judged(cls, points: Points, smoothness: Smoothness, trusted: Mask) -> Self:
        """Starting from `trusted`, choose the rows that follow a curve of this smoothness."""
        basis, rows = _ridge_problem(points, smoothness, trusted)
        for _ in range(ROUNDS):
            curve = cls(points, basis, rows.settle(trusted, ROUNDS))
            # Lonely neighbours that contradict each other both survive. The odder one has to go.
            oddness = (
                curve.surprise * curve.trusted * (np.abs(curve.judgement.studentised) > curve.limit)
            )
            if not oddness.any():
                break
            trusted = curve.trusted & (oddness < oddness.max())
        return curve

    @classmethod
    def tuned(cls, points: Points, smoothness: Smoothness, trusted: Mask) -> Self:
        """Tune on the trusted rows and choose them again, in turn, until they stay the same."""
        for _ in range(MAX_TUNINGS):
            smoothness = best_smoothness(points[trusted], smoothness)
            curve = cls.judged(points, smoothness, trusted)
            changed = curve.trusted != trusted
            if changed.mean() <= FEW and not (changed & curve.lonely).any():
                break
            trusted = curve.trusted
        return curve

    @property
    def smoothness(self) -> Smoothness:
        return self.basis.smoothness

    @property
    def trusted(self) -> Mask:
        return self.judgement.trusted

    @property
    def lonely(self) -> Mask:
        return self.judgement.leverage > LONELY

    @property
    def scale(self) -> float:
        return max(float(self.judgement.scale), self.points.resolution)

    @property
    def limit(self) -> float:
        """The SDs beyond which a row is off the curve."""
        return float(cutoff(FIRST_ALARM / len(self.points), self.judgement.dof))

    @property
    def surprise(self) -> Array:
        """How many SDs each row is from what the others predict, taking the curve at its word."""
        errors = np.abs(self.judgement.fit.loo_residuals)
        return errors * np.sqrt(1 - self.judgement.leverage) / self.scale

    @cached_property
    def log_posterior(self) -> float:
        """Of a Gaussian process on the trusted rows and strays elsewhere, weighted by the votes."""
        votes = self.points.votes
        strays = stray_likelihood(self.judgement.fit.residuals, self.scale, votes, self.trusted)
        noise = NOISE_PRIOR + self.points.Z.shape[1]
        inside = replace(self.points, weights=votes)[self.trusted]
        return strays + noise * np.log(self.scale) - deviance(inside, self.smoothness)[0] / 2

    def predict(self, Z: Array) -> Array:
        return self.basis.design(Z) @ self.judgement.fit.coef

    def trusts(self, others: Points) -> Mask:
        """Which rows lie where this curve expects them; they are its own, or a larger sample."""
        if len(others) == len(self.points):
            return self.trusted
        fit, foreseen = self.judgement.fit, []
        for rows in blocks(len(others)):
            design = self.basis.design(others.Z[rows])
            variance = 1 + quadratic_form(design, fit.covariance) + self.basis.unexplained(design)
            errors = others.y[rows] - design @ fit.coef
            foreseen.append(np.abs(errors) <= self.limit * self.scale * np.sqrt(variance))
        return np.concatenate(foreseen) & (others.distance <= self.points.horizon)


def stray_likelihood(residuals: Array, scale: float, votes: Array, trusted: Mask) -> float:
    """Of the rejected rows, in logarithm; the nearest of them may be noise after all."""
    order = np.flatnonzero(~trusted)[np.argsort(-np.abs(residuals[~trusted]))]
    errors, votes, total = residuals[order] / scale, votes[order], votes.sum()
    as_noise = -votes * (errors**2 + np.log(2 * np.pi)) / 2
    rest = np.r_[np.cumsum(as_noise[::-1])[::-1], 0]
    best = (stray_log_likelihood(errors, votes, total) + rest).max()
    return float(best - votes.sum() * np.log(scale))


def _ridge_problem(points: Points, smoothness: Smoothness, trusted: Mask) -> tuple[Basis, Rows]:
    basis = points[trusted].basis(smoothness)
    design = basis.design(points.Z)
    return basis, Rows(
        design, points.y, points.weights, points.resolution, basis.penalty,
        cautious=points.cautious, beyond=basis.unexplained(design), barred=points.barred,
    )  # fmt: skip
