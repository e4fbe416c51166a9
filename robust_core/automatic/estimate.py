"""The final fit as a function, with its standard errors and intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.signal import lfilter
from scipy.special import stdtrit

from robust_core.arrays import Array, Mask
from robust_core.automatic.data import RESPONSE, Data
from robust_core.automatic.families.base import BOTH_SIDES, Family
from robust_core.automatic.fitting import Fit, State, irls
from robust_core.automatic.kernel import Kernel, Smoothness
from robust_core.automatic.penalised import Additive, Basis, Coefficients, Solution
from robust_core.automatic.ridge import Ridge, gram
from robust_core.automatic.sample import evenly_along
from robust_core.automatic.terms import Levels, Slope, Smooth, Term
from robust_core.automatic.transforms import Log

# A sandwich variance leans on the rows at the edges, so it is as uncertain as a pooled variance
# from about this share of the rows. In the smallest tables it is mostly pooled.
_SANDWICH_SHARE, _POOLED_DOF = 0.4, 5
_FEWEST_CLUSTERS = 8  # for a sandwich; with fewer, the model's own variances are used
_TUNING_COST = 1.1  # the factor by which tuning a curve on the same rows raises its variance
_BIAS_ROWS, _BIAS_PENALTY, _BIAS_SHARE = 1_000, 1.0, 0.8
_WILD = 10.0  # a level from which Newton's steps still find their way back
_REACH = 1.0  # ranges of the fitted levels: an exponential is not extrapolated further
_MOST_CORRELATION = 0.95
_ROUNDING = 1e-5  # of an exact fit's tiny scale: a smaller effect is arithmetic, and shown as 0


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fitted model, without its rows.

    Attributes:
        covariance: Of the coefficients' `values`, with `dof` degrees of freedom.
        groups: The columns whose levels are random effects.
        serial: The correlation of successive errors that the covariance allows for.
        reach: The lowest and the highest level that is predicted.
        edf: Each penalised term's effective number of coefficients.
        bias: How far a kernel may be off where it rounds a kink, as a level.
    """

    basis: Basis
    family: Family
    coefficients: Coefficients
    function: Additive
    covariance: Array
    dof: float
    groups: tuple[int, ...]
    serial: float
    reach: tuple[float, float]
    edf: dict[Term, float]
    bias: Additive

    @classmethod
    def of(cls, fit: Fit, weights: Array) -> Self:
        """Of the final fit, with errors that count each row with these `weights`."""
        final = fit.solution
        design, known, noise = final.design, final.coefficients, fit.family.dispersion
        dof, serial = float((fit.data.weights * fit.inliers) @ final.unleveraged), 0.0
        dof = max(_SANDWICH_SHARE * dof, min(dof, _POOLED_DOF), 1)
        clusters = int(np.count_nonzero(design.level_sums(weights, weights)[:-1]))
        if clusters:
            scores = design.level_sums(final.weights * final.residuals, design.matrix)
            meat = scores.T @ scores * (clusters >= _FEWEST_CLUSTERS) * (1 + 3 / clusters)
            dof = min(dof, clusters - 1) if clusters >= _FEWEST_CLUSTERS else dof
        else:
            # A row that fits itself shows little of its noise; the pooled noise stands in.
            meat = gram(design.matrix, weights**2 * (final.residuals**2 + final.variance * noise))
            serial, lagged = _serial(fit.data, final, weights)
            meat, dof = meat + lagged, max(dof * (1 - serial) / (1 + serial), min(dof, _POOLED_DOF))
        meat = meat * _reweighting_cost(fit) + np.diag(noise * known.penalty)
        if any(isinstance(term, Kernel | Smooth) for term in design.terms):
            meat *= _TUNING_COST
        covariance = known.covariance @ meat @ known.covariance
        if clusters:  # a sandwich of few groups is noisy, so the model's own is the least
            covariance = _at_least(noise * known.covariance, covariance)
        groups, reach = fit.data.structure.groups, (-np.inf, np.inf)
        if isinstance(fit.family.link, Log):
            low, high = np.quantile(final.fitted[fit.inliers], [0, 1])
            reach = (low - _REACH * (high - low), high + _REACH * (high - low))
        return cls(
            design.basis,
            fit.family,
            known,
            final.function,
            covariance,
            dof,
            groups,
            serial,
            reach,
            final.edf,
            _bias(fit),
        )

    @cached_property
    def shapes(self) -> list[Term]:
        return self.basis.shapes(self.groups)

    @cached_property
    def confounded(self) -> set[int]:
        """The columns with a slope or a level that other columns could stand in for."""
        line = self.basis.line
        columns = np.repeat([term.columns[0] for term in line.terms], line.widths)
        return set(columns[~line.identified[1:]].tolist())

    @property
    def logs(self) -> dict[int, Log]:
        """The logarithm that is taken of each column on that scale, the `RESPONSE` among them."""
        slopes = (term for term in self.basis.line.terms if isinstance(term, Slope))
        scales = {slope.columns[0]: slope.transform for slope in slopes}
        scales[RESPONSE] = self.family.scale
        return {column: scale for column, scale in scales.items() if isinstance(scale, Log)}

    def classical(self, data: Data, rows: Mask) -> Self:
        """The same terms by least squares or maximum likelihood, trusting all these `rows`."""
        level, known = self.function(data.X).clip(-_WILD, _WILD), self.coefficients.penalties
        state = State(self.family.classical(), rows, ~rows, level, known)
        solution = irls(data, self.basis.at(data.X), state, rows.astype(float), learn=False)
        return replace(self, coefficients=solution.coefficients, function=solution.function)

    def predict(self, X: Array) -> Array:
        return self.mean(X, self.function(X))

    def mean(self, X: Array, level: Array) -> Array:
        """The response at these levels."""
        return self.family.mean(X, level.clip(*self.reach))

    def interval(self, X: Array, level: float, kind: str) -> Array:
        """Lower and upper ends, for the fit at each row of X or for a new response there."""
        design, noise = self.basis.at(X), self.family.dispersion
        fitted = self.coefficients.fitted(design).clip(*self.reach)
        variance = self.coefficients.variance(design, self.covariance, noise)
        variance += noise * self.coefficients.omitted_variance(design) + self.bias(X) ** 2
        if kind == "prediction":
            return self.family.interval(X, fitted, variance, 1 - level)
        reach = self.multiple(level) * np.sqrt(variance)[:, None] * BOTH_SIDES
        return self.family.mean(X, fitted[:, None] + reach)

    def multiple(self, level: float) -> float:
        """The standard errors that an interval of this level reaches each way."""
        return float(stdtrit(self.dof, (1 + level) / 2))

    def average(self, X: Array) -> Array:
        """The design's mean over these rows, for a level of each group that is typical."""
        X = X.copy()
        X[:, list(self.groups)] = -1
        return self.basis.at(X).matrix.mean(axis=0)

    def combined(self, combinations: Array) -> tuple[Array, Array]:
        """These combinations of the coefficients, on the link's scale, and their SEs."""
        sizes = np.abs(combinations).max(axis=1) + np.finfo(float).tiny  # taken out before squaring
        scaled = combinations / sizes[:, None]
        values, variances = scaled @ self.coefficients.values, (scaled @ self.covariance) * scaled
        if self.family.exact:
            values[np.abs(values) < _ROUNDING * self.family.resolution] = 0
        unit = sizes * self.family.unit
        return unit * values, unit * np.sqrt(variances.sum(axis=1).clip(0))

    def line_table(self) -> tuple[list[tuple[int, int | None]], Array, Array]:
        """A straight model's slopes and levels as (column, level), its coefficients and their SEs.

        The intercept comes first among the values. An SE is infinite where the data fix no value.
        """
        line, size = self.basis.line, len(self.coefficients.values)
        rows = list(np.pad(line.to_data_units, [(0, 0), (0, size - line.size)]))
        keys = [key for term in line.terms for key in _keys(term)]
        identified, start = list(line.identified), line.size
        for term in self.basis.terms:
            block = np.eye(len(self.function.parts[term]), size, start)
            start += len(block)
            if isinstance(term, Levels) and term.columns[0] not in self.groups:
                base = block[term.codes == 0].sum(axis=0)
                rows[0] = rows[0] + base
                rows += list(block[term.codes > 0] - base)
                keys += [key for key in _keys(term) if key[1]]
        values, errors = self.combined(np.array(rows))
        values[0] += self.family.centre
        if self.family.exact and abs(values[0]) < 1e-12 * abs(self.family.centre):
            values[0] = 0
        errors[: len(identified)][~np.array(identified)] = np.inf
        order = sorted(range(len(keys)), key=keys.__getitem__)
        places = [0, *(place + 1 for place in order)]
        return [keys[place] for place in order], values[places], errors[places]


def _keys(term: Term) -> Sequence[tuple[int, int | None]]:
    if isinstance(term, Levels):
        return [(term.columns[0], int(code)) for code in term.codes]
    return [(term.columns[0], None)]


def _at_least(floor: Array, covariance: Array) -> Array:
    """The covariance, raised to the `floor` in each direction in which it is below."""
    sizes, directions = np.linalg.eigh(floor)
    root = directions * np.sqrt(sizes.clip(1e-14 * sizes.max()))
    inverse = np.linalg.inv(root)
    ratios, axes = np.linalg.eigh(inverse @ covariance @ inverse.T)
    return (root @ axes * ratios.clip(1)) @ (root @ axes).T


def _bias(fit: Fit) -> Additive:
    """What a kernel with three times the detail finds in the residuals."""
    final, terms = fit.solution, fit.design.basis.terms
    if not (terms and isinstance(kernel := terms[-1], Kernel)):
        return Additive(0.0, {})
    rows = np.flatnonzero(final.weights)
    rows = rows[evenly_along(final.fitted[rows], _BIAS_ROWS)]
    X, (inputs, lengths, _) = fit.data.X[rows], kernel.smoothness
    finer = Smoothness(inputs, lengths / 3 ** (1 / len(lengths)), _BIAS_PENALTY).kernel(X, 100)
    found = Ridge.fit(finer(X), final.residuals[rows], final.weights[rows], _BIAS_PENALTY)
    return Additive(0.0, {finer: _BIAS_SHARE * np.sqrt(len(rows) / len(fit.data)) * found.coef})


def _serial(data: Data, final: Solution, weights: Array) -> tuple[float, Array | float]:
    """The correlation of errors that are next in time, if clear, and what it adds to the meat."""
    if not data.times:
        return 0.0, 0.0
    rows = np.flatnonzero(weights)
    rows = rows[np.argsort(data.X[rows, data.times[0]], kind="stable")]
    errors = np.sqrt(weights[rows]) * final.residuals[rows]
    correlation = float(errors[1:] @ errors[:-1] / (errors @ errors + 1e-300))
    if correlation < 1.5 / np.sqrt(len(rows)):
        return 0.0, 0.0
    # Fitting a trend takes about this much off the residuals' correlation.
    correlation = min(correlation + (2 + 4 * correlation) / len(rows), _MOST_CORRELATION)
    scores = final.design.matrix[rows] * np.sqrt(weights[rows] * np.mean(errors**2))[:, None]
    lagged = scores.T @ lfilter([0, correlation], [1, -correlation], scores, axis=0)
    return correlation, lagged + lagged.T


def _reweighting_cost(fit: Fit) -> float:
    """The factor by which weights that depend on the residuals raise the variance (Huber, 1981)."""
    residuals, step = fit.residuals.studentised[fit.inliers], 1e-4
    weights = fit.family.robust_weights(residuals)
    slopes = weights + (fit.family.robust_weights(residuals * (1 + step)) - weights) / step
    return float(np.mean(weights) / np.mean(slopes)) ** 2
