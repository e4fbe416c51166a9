"""How likely a line's outliers are: where they lie, how far off they are, and their clumps."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import gammaln

from robust_core.arrays import Array, Mask
from robust_core.automatic.ridge import gram, regularised
from robust_core.automatic.sample import evenly_along

FIRST_EDGE = 3.0  # in noise SDs: where the first bin of sizes begins; anything nearer joins it
BIN_RATIO = 1.5  # between the ends of a bin
BIN_PRIOR = 0.1  # pseudo-rows in each bin
TOTAL_PRIOR = 1.6  # and in all: errors are expected to span about eight bins on each side
GROUP_SD = 1.15  # of a shifted group's residuals: the noise, and a little error of the fit
SHIFT_RANGE = 6  # the logarithm of a shift is expected within a range of 3, on either side
SD_RANGE = 8  # the logarithm of a group's own SD is expected within this range
TIGHTEST = 0.01  # in noise SDs: the least that a group's own SD can be
ROWS_PER_TERM = 3  # that a second plane needs
MIN_CLUMP = 3  # rows
CLUMP_REACH = 3.0  # in noise SDs, from the residual at its centre
CENTRES_TRIED = 40
REMOTE_COST = 1.5  # of saying that the rate of outliers changes beyond some leverage
TIE = 1e-9  # relative: distances this close are on the same side of a boundary


@dataclass(frozen=True, eq=False)
class Strays:
    """The rows as one account sees them. Responses and residuals are in its noise SDs."""

    design: Array
    y: Array
    residuals: Array
    weights: Array
    rejected: Mask
    remote: Mask
    leverage: Array

    def log_likelihood(self, clumps: int) -> float:
        """Of which rows are rejected and of their responses, with at most so many `clumps`."""
        whole = self._sizes() + self._places()
        if not clumps or np.count_nonzero(self.rejected) < MIN_CLUMP:
            return whole
        members, place = self._densest_clump()
        if np.count_nonzero(members) < 2:
            return whole
        weights, rejected = self.weights * ~members, self.rejected & ~members
        rest = replace(self, weights=weights, rejected=rejected).log_likelihood(clumps - 1)
        return max(whole, place + self._together(members) + rest)

    def _places(self) -> float:
        """Outliers occur at one rate, or at another beyond some leverage."""
        anywhere = labelling(self.weights @ self.rejected, self.weights.sum())
        _, split = _best_boundary(self.leverage, self.rejected, self.weights)
        return float(np.logaddexp(anywhere, split - REMOTE_COST))

    def _sizes(self) -> float:
        """The responses are wrong; or in remote rows it is the features, and `y` is ordinary."""
        wrong_y = self._errors(self.rejected)
        usual = self.y[~self.rejected & (self.weights > 0)]
        variance = usual.var() + 1
        as_usual = -((self.y - usual.mean()) ** 2 / variance + np.log(2 * np.pi * variance)) / 2
        suspects = self.rejected & self.remote
        misplaced = suspects & (as_usual > _finding(self.residuals))
        if not misplaced.any():
            return wrong_y
        weights = self.weights * misplaced
        wrong_x = weights @ as_usual + labelling(weights.sum(), self.weights @ suspects)
        return float(np.logaddexp(wrong_y, wrong_x + self._errors(self.rejected & ~misplaced)))

    def _errors(self, rows: Mask) -> float:
        """Wrong responses are scattered, in one group, or on a plane of their own."""
        if not rows.any():
            return 0.0
        apart = scattered(self.residuals[rows], self.weights[rows])[-1]
        ways = [apart, self._together(rows), self._on_second_plane(rows)]
        return float(np.logaddexp.reduce(ways) - np.log(2))

    def _on_second_plane(self, rows: Mask) -> float:
        """Another plane, whose coefficients differ by about as much as the residuals are large."""
        design, residuals, weights = self.design[rows], self.residuals[rows], self.weights[rows]
        count, terms = weights.sum(), design.shape[1]
        if count < ROWS_PER_TERM * terms or self.remote[rows].mean() > 0.5:
            return -np.inf
        size = weights @ residuals**2 / count + 1
        precision = regularised(gram(design, weights), 1 / size)
        errors = residuals - design @ np.linalg.solve(precision, (weights * residuals) @ design)
        occam = np.linalg.slogdet(precision * size)[1] + terms
        return float(-(weights @ errors**2 + count * np.log(2 * np.pi) + occam) / 2)

    def _together(self, rows: Mask) -> float:
        """One group: a shifted copy of the noise, or with an SD of its own, on a plane or level."""
        residuals, y, weights = self.residuals[rows], self.y[rows], self.weights[rows]
        copied, count = float(shifted(residuals, weights)[-1]), weights.sum()
        # Ties, as of repeated rows, are no evidence of a small SD.
        if count < MIN_CLUMP or np.count_nonzero(np.diff(np.sort(residuals)) > 1e-6) < 2:
            return copied
        shift, level = weights @ residuals / count, weights @ y / count
        squares = min(weights @ (residuals - shift) ** 2, weights @ (y - level) ** 2)
        own = unknown_sd(max(squares, count * TIGHTEST**2), count - 1) - np.log(2 * SD_RANGE)
        return float(np.logaddexp(copied, own + _finding(shift) - np.log(count) / 2))

    def _densest_clump(self) -> tuple[Mask, float]:
        """Rejected rows that share a residual and a ball of features, and the cost of saying so."""
        design, residuals = self.design[self.rejected], self.residuals[self.rejected]
        tried = evenly_along(residuals, CENTRES_TRIED)
        alike = np.exp(-(((residuals[tried, None] - residuals) / CLUMP_REACH) ** 2))
        alike *= self.weights[self.rejected] / (1 + cdist(design[tried], design, "sqeuclidean"))
        densest = alike.sum(axis=1).argmax()
        centre = alike[densest] @ design / alike[densest].sum()
        like = self.rejected & (np.abs(self.residuals - residuals[tried[densest]]) < CLUMP_REACH)
        ball, _ = _best_boundary(((self.design - centre) ** 2).sum(axis=1), like, self.weights)
        members = like & ball
        which = labelling(self.weights @ members, self.weights @ ball)
        return members, float(which - np.log(self.weights.sum()) - 1)


def unknown_sd(squares: float, dof: float) -> float:
    """The log-likelihood of Gaussian residuals with this sum of squares, over all SDs."""
    return float(gammaln(dof / 2) - dof / 2 * np.log(np.pi * squares))


def _finding(shift: Array) -> Array:
    """The log-density of an error that could have been of any order of magnitude."""
    return -np.log(SHIFT_RANGE * np.maximum(np.abs(shift), FIRST_EDGE))


def _best_boundary(distance: Array, marked: Mask, weights: Array) -> tuple[Mask, float]:
    """The rows within the `distance` that best separates the `marked` rows from the others.

    Also gives the log-probability of the marks, if each side has its own rate of them.
    """
    order = np.argsort(distance)
    ordered = distance[order]
    within, hits = np.cumsum(weights[order]), np.cumsum((weights * marked)[order])
    scores = labelling(hits, within) + labelling(hits[-1] - hits, within[-1] - within)
    scores[:-1][ordered[1:] <= ordered[:-1] * (1 + TIE)] = -np.inf
    best = scores.argmax()
    return distance <= ordered[best], float(scores[best])


def largest_as_outliers(residuals: Array, weights: Array, total_weight: float) -> Array:
    """Entry k: the log-likelihood that the first k of these rows are the table's outliers.

    `residuals` are in noise SDs. The value includes the cost of singling those rows out from
    among all `total_weight`.
    """
    count = np.cumsum(weights)
    sizes = np.logaddexp(scattered(residuals, weights), shifted(residuals, weights)) - np.log(2)
    values = sizes + labelling(count, total_weight)
    return np.concatenate([[0], values - labelling(0, total_weight)])


def labelling(outliers: Array | float, total: Array | float) -> Array:
    """The log-probability of one choice of `outliers` among `total` rows, at an unknown rate."""
    others = np.maximum(total - outliers, 0)
    return gammaln(outliers + 1) + gammaln(others + 1) - gammaln(total + 2)


def scattered(residuals: Array, weights: Array) -> Array:
    """A histogram over sign and size with a Dirichlet prior, which learns from the outliers."""
    steps = np.log(np.maximum(np.abs(residuals) / FIRST_EDGE, 1)) // np.log(BIN_RATIO)
    widths = FIRST_EDGE * (BIN_RATIO - 1) * BIN_RATIO**steps
    alike = _earlier_weight(2 * steps + (residuals > 0), weights) + BIN_PRIOR
    each = gammaln(alike + weights) - gammaln(alike) - weights * np.log(widths)
    return np.cumsum(each) + gammaln(TOTAL_PRIOR) - gammaln(np.cumsum(weights) + TOTAL_PRIOR)


def shifted(residuals: Array, weights: Array) -> Array:
    """A copy of the noise around one unknown shift."""
    count = np.cumsum(weights) + 1e-300
    shift = np.cumsum(weights * residuals) / count
    scatter = np.maximum(np.cumsum(weights * residuals**2) - count * shift**2, 0)
    first = np.minimum(count, 1)  # one row's worth of weight goes to finding the shift
    around = scatter / GROUP_SD**2 + (count - first) * np.log(2 * np.pi * GROUP_SD**2)
    finding = first * np.log(SHIFT_RANGE * np.maximum(np.abs(shift), FIRST_EDGE))
    return -(around + np.log(np.maximum(count, 1))) / 2 - finding


def _earlier_weight(bins: Array, weights: Array) -> Array:
    """For each row, the weight of the rows before it in the same bin."""
    order = np.argsort(bins, kind="stable")
    grouped = bins[order]
    before = np.cumsum(weights[order]) - weights[order]
    earlier = np.empty(len(bins))
    earlier[order] = before - before[np.searchsorted(grouped, grouped)]
    return earlier


def outlier_log_likelihood(
    design: Array,
    y: Array,
    residuals: Array,
    weights: Array,
    outliers: Mask,
    remote: Mask,
    leverage: Array,
    clumps: int,
) -> float:
    """Of which rows are `outliers` and of their responses. `y` and `residuals` are in noise SDs."""
    return Strays(design, y, residuals, weights, outliers, remote, leverage).log_likelihood(clumps)
