"""One account of the table: a smoothness, and the rows that follow a curve that smooth."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.curve.basis import Basis, blocks, unexplained
from robust_core.automatic.curve.evidence import deviance, tuned
from robust_core.automatic.curve.points import Points, Smoothness
from robust_core.automatic.ridge import quadratic_form
from robust_core.automatic.strays import stray_log_likelihood
from robust_core.automatic.trust import FIRST_ALARM, Judgement, Rows, cutoff

MAX_WIDENING = 9.0
ROUNDS = 6
MAX_TUNINGS = 6
FEW = 0.005  # a share of the rows too small to change the tuning
# The power of the noise SD in its prior. In a small table, a curve that is tuned to a fluke
# among some of the rows would otherwise be likelier than the truth.
NOISE_PRIOR = 6


def cautious(variance: Array) -> Array:
    """Widens a prediction's SD, up to three times, where it exceeds the noise.

    There the curve is extrapolating, on an assumption of smoothness that no row has tested.
    """
    return variance * variance.clip(1, MAX_WIDENING)


@dataclass(frozen=True, eq=False)
class Candidate:
    points: Points
    smoothness: Smoothness
    basis: Basis
    judgement: Judgement

    @classmethod
    def judged(
        cls, points: Points, smoothness: Smoothness, trusted: Mask, rounds: int = ROUNDS
    ) -> Self:
        """Choose the rows to trust, starting from `trusted`; one round only judges them."""
        basis = points[trusted].basis(smoothness)
        design, penalty = basis.design(points.Z), basis.penalty(smoothness.ridge)
        beyond = unexplained(design) / smoothness.ridge
        rows = Rows(
            design, points.y, points.weights, points.resolution, penalty,
            cautious=cautious, beyond=beyond,
        )  # fmt: skip
        return cls(points, smoothness, basis, rows.settle(trusted, rounds))

    @property
    def trusted(self) -> Mask:
        return self.judgement.trusted

    @property
    def scale(self) -> float:
        return max(float(self.judgement.scale), self.points.resolution)

    def settled(self) -> Self:
        """Tune on the trusted rows and choose them again, in turn, until they stay the same."""
        curve = self
        for _ in range(MAX_TUNINGS):
            trusted = curve.trusted
            curve = self.judged(self.points, tuned(self.points[trusted], curve.smoothness), trusted)
            if np.mean(curve.trusted != trusted) <= FEW:
                break
        return curve

    def log_posterior(self, votes: Array) -> float:
        """Of a Gaussian process on the trusted rows and strays elsewhere, counting `votes`."""
        inside = replace(self.points, weights=votes)[self.trusted]
        errors, outside = self.judgement.fit.residuals[~self.trusted], votes[~self.trusted]
        strays = stray_log_likelihood(errors / self.scale, outside, votes.sum())[-1]
        noise = (NOISE_PRIOR - outside.sum()) * np.log(self.scale)
        return strays + noise - deviance(inside, self.smoothness)[0] / 2

    def foresees(self, others: Points) -> Mask:
        """Which of the other rows lie where this curve expects them."""
        fit, foreseen = self.judgement.fit, []
        limit = self.scale * cutoff(FIRST_ALARM / len(self.points), self.judgement.dof)
        for rows in blocks(len(others)):
            design = self.basis.design(others.Z[rows])
            variance = quadratic_form(design, fit.covariance)
            variance += unexplained(design) / self.smoothness.ridge
            errors = others.y[rows] - design @ fit.coef
            foreseen.append(np.abs(errors) <= limit * np.sqrt(1 + variance))
        return np.concatenate(foreseen)
