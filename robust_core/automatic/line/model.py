"""The automatic straight-line fit: search a sample of the rows, then extend it to all of them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from robust_core.arrays import Array, Indices, Mask, Standardiser
from robust_core.automatic.fit import AutomaticFit
from robust_core.automatic.line.basis import LineBasis, standardised
from robust_core.automatic.line.rivals import likeliest_account
from robust_core.automatic.line.rounding import PRECISION, resolution
from robust_core.automatic.line.search import Search, starting_subsets
from robust_core.automatic.ridge import quadratic_form
from robust_core.automatic.row_weights import crowding, outlyingness
from robust_core.automatic.sample import sample_standardised
from robust_core.automatic.scale import BISQUARE_REACH, rough_scale, s_scale
from robust_core.automatic.trust import FIRST_ALARM, REMOTE_FACTOR, Rows, cutoff
from robust_core.objective.problem import Problem, alternate

SEARCH_ROWS = (400, 1500)  # a fifth of the table is searched, within these limits
ROWS_PER_TERM = 12  # or more, so that half the sample still fixes every coefficient well
SPARE_ROWS = 2  # beyond the coefficients: one row to judge, and one to measure the noise
OUTLYING = 1.5  # rows beyond this outlyingness are in no start: they have to earn their place
START_REACHES = np.array([BISQUARE_REACH, 4, 12, np.inf])  # in S-scales
LAMBDA = 1e-6  # a certificate needs some; this moves no coefficient by a millionth of its size


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that are searched, and the starts that rival the search's own minimum."""

    rows: Indices
    search: Search
    ordinary: Mask
    rivals: Mask


@dataclass(frozen=True, eq=False)
class LineFit(AutomaticFit):
    """A plane, with the S-estimate `theta` of the standardised response that it follows from."""

    features: LineBasis
    response: Standardiser
    y: Array
    weights: Array
    sample: Sample
    theta: Array

    def basis(self, X: Array) -> Array:
        return self.features(X)

    @property
    def resolution(self) -> float:
        return float(self.sample.search.resolution * self.response.spread)

    def objective(self) -> tuple[Problem, Array]:
        search = self.sample.search
        bend = _scale(search, self.theta) * BISQUARE_REACH / np.sqrt(3)  # Tukey's g ends at t = 3
        problem = Problem(search.design, search.y, "tukey", LAMBDA, bend, search.weights)
        return problem, alternate(problem, self.theta).theta

    def restarted(self, theta: Array) -> Self:
        scale = _scale(self.sample.search, theta)
        trusted, contested = _trusted(self.design, self.y, self.weights, self.sample, theta, scale)
        return replace(self, trusted=trusted, contested=contested, theta=theta)


def fit_line(X: Array, y: Array, weights: Array) -> LineFit:
    """Find the rows that follow one plane. `weights` are positive and at most 1."""
    inputs, response = Standardiser.fit(X), Standardiser.fit(y)
    Z, y = standardised(inputs, X), standardised(response, y)
    features = LineBasis.fit(inputs, Z)
    design = features.of_standardised(Z)
    count, terms = design.shape
    if count < terms + SPARE_ROWS:
        raise ValueError(
            f"Too few rows to tell an outlier: {count} sample{'s' * (count > 1)} for "
            f"{X.shape[1]} features. Add rows or leave out features."
        )
    size = max(min(max(count // 5, SEARCH_ROWS[0]), SEARCH_ROWS[1]), ROWS_PER_TERM * terms)
    rows = sample_standardised(Z, y, size)
    Z = Z[rows]
    sample, theta, scale = _searched(
        rows, Z, np.asfortranarray(design[rows]), y[rows], weights[rows]
    )
    trusted, contested = _trusted(design, y, weights, sample, theta, scale)
    return LineFit(
        design,
        np.zeros(terms),
        trusted,
        features,
        response,
        y,
        weights,
        sample,
        theta,
        contested=contested,
    )


def _searched(
    rows: Indices, Z: Array, design: Array, y: Array, weights: Array
) -> tuple[Sample, Array, float]:
    """The sample, with the coefficients and the value of its smallest S-scale."""
    weights = weights * crowding(Z)
    distance = outlyingness(Z, weights)
    enough = min((3 * len(y) + design.shape[1] + 2) // 4, len(y) - 1)
    ordinary = distance <= max(
        OUTLYING,
        np.partition(distance, len(y) // 2 + design.shape[1] // 2)[
            len(y) // 2 + design.shape[1] // 2
        ],
    )
    search = Search(design, y, weights / np.maximum(1, distance), PRECISION)
    residuals = search.residuals(search.median_plane())
    halves = search.best_halves(starting_subsets(Z, search, residuals, distance))
    theta, scale = search.minimum(halves)
    search = replace(search, resolution=resolution(y, search.residuals(theta)))
    if search.resolution > scale:
        theta, scale = search.minimum(halves)
    median_core = np.abs(residuals) <= 2.5 * rough_scale(residuals**2, search.breakdown)
    return Sample(rows, search, ordinary, np.vstack([halves, median_core])), theta, scale


def _trusted(
    design: Array, y: Array, weights: Array, sample: Sample, theta: Array, scale: float
) -> tuple[Mask, Mask | bool]:
    """The rows of the whole table to trust, given the search's minimum."""
    search = sample.search
    near = np.abs(search.residuals(theta)) <= scale * START_REACHES[:, None]
    rows = Rows(search.design, search.y, weights[sample.rows], search.resolution)
    starts = np.vstack([near & sample.ordinary, sample.rivals & sample.ordinary, near[-1]])
    trusted, contested = likeliest_account(rows, starts, search.weights)
    if len(trusted) == len(y):
        return trusted, contested
    # The sample's plane is too rough to judge remote rows: they wait for the fit to all the others.
    found = rows.judge(trusted.astype(float))
    variance = quadratic_form(design, found.fit.covariance)
    limit = cutoff(FIRST_ALARM / len(trusted), found.dof) * max(found.scale, search.resolution)
    ordinary = variance <= 2 * REMOTE_FACTOR * found.fit.variance[trusted].mean()
    return ordinary & (np.abs(y - design @ found.fit.coef) <= limit), False


def _scale(search: Search, theta: Array) -> float:
    scale = s_scale(search.residuals(theta), search.weights, search.breakdown)
    return max(float(scale), search.resolution)
