"""The automatic straight-line fit: search a sample of the rows, then extend it to all of them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask, Standardiser
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.line.basis import LineBasis
from robust_core.automatic.line.rivals import Account
from robust_core.automatic.line.sample import Sample
from robust_core.automatic.ridge import quadratic_form
from robust_core.automatic.sample import sample_standardised
from robust_core.automatic.scale import BISQUARE_REACH
from robust_core.automatic.trust import REMOTE_FACTOR, SUSPECT_LEVEL, cutoff
from robust_core.automatic.units import standardised
from robust_core.errors import InputError
from robust_core.objective.problem import Problem, alternate

FEWEST_SEARCHED, MOST_SEARCHED = 400, 1500  # within these limits, a fifth of the rows is searched
ROWS_PER_TERM = 12  # or more, so that half the sample still fixes every coefficient well
SPARE_ROWS = 2  # beyond the coefficients: one row to judge, and one to measure the noise
LAMBDA = 1e-6  # a certificate needs some; this moves a coefficient by a millionth of its size


@dataclass(frozen=True, eq=False)
class LineFit(AutomaticFit):
    """A plane, and the S-estimate `theta` for the standardised response `y` behind it."""

    features: LineBasis
    response: Standardiser
    y: Array
    sample: Sample
    theta: Array

    def basis(self, X: Array) -> Array:
        return self.features(X)

    @property
    def resolution(self) -> float:
        return self.sample.rows.resolution * self.response.spread.item()

    @property
    def conclusive(self) -> bool:
        return len(self.sample.rows.y) == len(self.y)

    def objective(self) -> tuple[Problem, Array]:
        search = self.sample.search
        bend = (
            search.scale(self.theta) * BISQUARE_REACH / np.sqrt(3)
        )  # Tukey's g is flat from t = 3
        problem = Problem(search.design, search.y, "tukey", LAMBDA, bend, search.weights)
        return problem, alternate(problem, self.theta).theta

    def restarted(self, theta: Array) -> Self:
        account = self.sample.account(theta, self.sample.search.scale(theta))
        trusted, contested = _extended(self.design, self.y, self.sample, account)
        return replace(self, trusted=trusted, contested=contested, theta=theta)


def fit_line(X: Array, y: Array, weights: Array) -> LineFit:
    """Find the rows that follow one plane. `weights` are positive and at most 1."""
    inputs, response = Standardiser.fit(X), Standardiser.fit(y[:, None])
    Z, y = standardised(inputs, X), standardised(response, y)
    features = LineBasis.fit(inputs, Z)
    design = features.of_standardised(Z)
    count, terms = design.shape
    if count < terms + SPARE_ROWS:
        raise InputError(
            f"Too few rows to tell an outlier: {count} sample(s) for {X.shape[1]} feature(s). "
            "Add rows or leave out features."
        )
    size = max(min(max(count // 5, FEWEST_SEARCHED), MOST_SEARCHED), ROWS_PER_TERM * terms)
    rows = sample_standardised(Z, y, size)
    Z = Z[rows]  # frees a copy of the table
    sample = Sample.of(Z, np.asfortranarray(design[rows]), y[rows], weights[rows])
    sample, theta, account = sample.solved()
    trusted, contested = _extended(design, y, sample, account)
    penalty = np.zeros(terms)
    return LineFit(
        design, penalty, trusted, features, response, y, sample, theta, contested=contested
    )


def _extended(
    design: Array, y: Array, sample: Sample, account: Account
) -> tuple[Mask, Mask | bool]:
    """The trusted and the contested rows of the whole table, from the sample's account.

    The sample's plane is too rough to judge remote rows, which wait for the fit to all the others.
    """
    if len(account.trusted) == len(y):
        return account.trusted, account.contested
    found = sample.rows.judge(account.trusted.astype(float))
    usual = found.fit.variance[account.trusted].mean()
    ordinary = quadratic_form(design, found.fit.covariance) <= 2 * REMOTE_FACTOR * usual
    limit = cutoff(SUSPECT_LEVEL, found.dof)
    limit *= max(float(found.scale), sample.rows.resolution)
    return ordinary & (np.abs(y - design @ found.fit.coef) <= limit), False
