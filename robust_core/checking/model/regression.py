"""One column fitted on the others, on one scale, by the terms and solver of the automatic fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from robust_core.arrays import MAD_TO_SD, Array, Indices, Mask, median
from robust_core.automatic.linear import Line
from robust_core.automatic.penalised import Basis, Design, Penalties, Solution, solve
from robust_core.automatic.ridge import steadied
from robust_core.automatic.terms import Levels, Product, Slope, Term
from robust_core.checking.model.marginal import Axis, Chances
from robust_core.checking.model.neighbours import Neighbours
from robust_core.checking.model.noise import Noise
from robust_core.checking.model.predictors import Predictors, Rows, Scale
from robust_core.checking.model.spread import Spread

_IDLE = 0.1  # effective coefficients: a term with fewer is dropped
_EXACT = 0.006  # the median miss, in spreads
_FAR_ROW = 2.0  # spreads
_HALF_WEIGHT = 4.0  # SDs
_MOST_PRECISE = 10.0  # times the usual row's weight
_PRODUCT_PRICE, _WIDEST_PRODUCT = 4.0, 24
_CONSTANT = Line.constant()


class Prediction(NamedTuple):
    """For some rows, on a regression's own scale."""

    mean: Array
    variance: Array

    def take(self, at: Indices) -> "Prediction":
        return Prediction(self.mean[at], self.variance[at])


class Target(NamedTuple):
    """The column at the sampled rows, on one scale, with the range that each value stands for."""

    column: int
    scale: Scale
    axis: Axis
    z: Array
    spans: Array
    present: Mask


@dataclass(frozen=True, eq=False)
class Regression:
    """A fit, with the variance of a row of weight 1 as its `noise_variance`."""

    target: Target
    rows: Rows
    solution: Solution
    noise_variance: float
    trust: Array
    spread_terms: Sequence[Term] = ()

    @classmethod
    def first(
        cls, target: Target, predictors: Predictors, neighbours: Sequence[Term], wrong: Array
    ) -> Self:
        """On the telling lines and neighbours. `wrong` is the chance that each sampled cell is."""
        basis = Basis(_CONSTANT, (*predictors.lines(target.column, target.scale), *neighbours))
        # Far rows start with little weight, or a few of them would bend the fit and hide in it.
        sizes = np.abs(_design(basis, predictors.sample).matrix).max(axis=1).clip(max=1e9)
        precisions = 1 / (1 + (target.z / 6) ** 2) / (1 + (sizes / _FAR_ROW) ** 8)
        solution, trust = _solve(target, predictors.sample, basis, wrong, precisions, {}, 0.1)
        return cls(target, predictors.sample, solution, 0.1, trust)

    def refitted(
        self,
        wrong: Array,
        added: Sequence[Term] = (),
        group: Levels | None = None,
        target: Target | None = None,
    ) -> Self:
        """The next round: with the new weights, any `added` terms, and without the idle ones."""
        target, edf = target or self.target, self.solution.edf
        terms = [term for term in self.basis.terms if edf[term] > _IDLE]
        if self.basis.group and edf[self.basis.group] > 1:
            group = self.basis.group
        variances = self._variances(self.rows, self.solution.held_out) + target.spans**2 / 12
        usual = median(variances[target.present])
        precisions = np.minimum(usual / variances, _MOST_PRECISE)
        precisions /= 1 + (self._misses**2 / variances / _HALF_WEIGHT**2) ** 2
        basis = Basis(_CONSTANT, (*terms, *added), group)
        penalties = self.solution.coefficients.penalties
        solution, trust = _solve(target, self.rows, basis, wrong, precisions, penalties, usual)
        return replace(self, target=target, solution=solution, noise_variance=usual, trust=trust)

    def grown(self, predictors: Predictors, wrong: Array) -> Self:
        """The next round, with the terms that promise most."""
        column, scale, *_, present = self.target
        residuals = self.solution.residuals
        limit = 3 * MAD_TO_SD * median(np.abs(residuals[present]))
        clipped = residuals.clip(-limit, limit)
        pull = clipped * np.sqrt(self.solution.weights)
        terms, group = predictors.promising(column, scale, pull - pull.mean(), self.basis.terms)
        spread = predictors.telling_spread(column, np.where(present, np.abs(clipped), limit / 4))
        return replace(self.refitted(wrong, terms, group), spread_terms=spread)

    def interactions(self) -> list[Term]:
        """Products of the strongest terms, if they clearly help."""
        plain = [t for t in self.importance if isinstance(t, Slope | Levels) and t in self._terms]
        products = [Product.of(plain[0], t) for t in plain[1:3] if t.columns != plain[0].columns]
        products = [each for each in products if self.rows.block(each).shape[1] <= _WIDEST_PRODUCT]
        gains = (self.solution.gain(self.rows.block(p), self.noise_variance)[0] for p in products)
        return [each for each, gain in zip(products, gains, strict=True) if gain > _PRODUCT_PRICE]

    @property
    def basis(self) -> Basis:
        return self.solution.design.basis

    @cached_property
    def held_out(self) -> Prediction:
        """At each sampled row, from the others."""
        return self._prediction(self.rows, self.solution.held_out, self.solution.held_out_variance)

    def predict(self, rows: Rows) -> Prediction:
        design, known = _design(self.basis, rows), self.solution.coefficients
        return self._prediction(rows, known.fitted(design), known.variance(design))

    def misses(
        self, prediction: Prediction, values: Array, chances: Chances
    ) -> tuple[Array, Array]:
        """How far one value in each row is off, and the range that it stands for, both in SDs."""
        _, scale, axis, *_ = self.target
        z = axis(values)
        spans = spans_on(scale, axis, values, z, chances)
        sd = np.sqrt(prediction.variance + spans**2 / 12)
        return (z - prediction.mean) / sd, spans / sd

    def mass(self, prediction: Prediction, values: Array, chances: Chances) -> Array:
        """The chance of one value in each row, given its `chances` in the column alone."""
        misses, spans = self.misses(prediction, values, chances)
        return np.minimum(self.noise.density(misses) * spans, 1)

    def quantiles(self, prediction: Prediction, shares: Array) -> Array:
        """In the column's own units, with a line for each of the `shares`."""
        rounding = median(self.target.spans) ** 2 / 12
        steps = np.outer(self.noise.quantiles(shares), np.sqrt(prediction.variance + rounding))
        return self.target.axis.inverse(prediction.mean + steps)

    @cached_property
    def noise(self) -> Noise:
        sd = np.sqrt(self.held_out.variance + self.target.spans**2 / 12)
        misses = self.target.z - self.held_out.mean
        exact = median(np.abs(misses[self.target.present])) < _EXACT
        return Noise.fit(misses / sd, self.trust, exact)

    @cached_property
    def importance(self) -> dict[Term, float]:
        """The variance that each term gives the fit, the largest first."""
        design, known = self.solution.design, self.solution.coefficients
        effects = {t: design.matrix[:, at] @ known.values[at] for t, at in self._terms.items()}
        if self.basis.group:
            effects[self.basis.group] = known.level_effects[design.levels]
        shares = self.solution.weights / (self.solution.weights.sum() or 1)
        sizes = {t: float(shares @ (e - shares @ e) ** 2) for t, e in effects.items()}
        return dict(sorted(sizes.items(), key=lambda item: -item[1]))

    @property
    def _terms(self) -> dict[Term, slice]:
        return self.solution.design.terms

    @cached_property
    def _misses(self) -> Array:
        return (self.target.z - self.solution.held_out).clip(-1e9, 1e9)

    def _prediction(self, rows: Rows, mean: Array, leverage: Array) -> Prediction:
        variance = self._variances(rows, mean) + self.noise_variance * leverage
        if self.target.scale is Scale.RANK:
            mean = mean.clip(*self._range)
        return Prediction(mean, variance)

    @cached_property
    def _range(self) -> tuple[float, float]:
        return self.target.z.min(), self.target.z.max()

    def _variances(self, rows: Rows, mean: Array) -> Array:
        """Of the noise at these rows, and of what their blanks leave open."""
        return self._spread.variances(rows, mean) + self._unknown(rows)

    def _unknown(self, rows: Rows) -> Array:
        variance = np.zeros(len(rows.X))
        for term, at in self._terms.items():
            if isinstance(term, Neighbours):
                variance += self.solution.coefficients.values[at] ** 2 * term.unknown(rows.X)
            elif (blank := rows.unknown[:, term.columns[0]]).any():
                variance += self.importance[term] * blank
        return variance

    @cached_property
    def _spread(self) -> Spread:
        values = self.solution.coefficients.values
        near = {t: values[at].item() for t, at in self._terms.items() if isinstance(t, Neighbours)}
        strongest = max(near, key=near.__getitem__, default=None)
        weights = self.trust * (self._unknown(self.rows) <= self.noise_variance)
        fitted = self.solution.held_out
        return Spread.fit(self.rows, fitted, self._misses, weights, strongest, self.spread_terms)


def _design(basis: Basis, rows: Rows) -> Design:
    blocks = [np.ones((1, len(rows.X))), *(rows.block(term).T for term in basis.terms)]
    ends = np.cumsum([len(block) for block in blocks]).tolist()
    levels = basis.group.places(rows.X) if basis.group else None
    return Design(basis, np.vstack(blocks).T, tuple(map(slice, ends[:-1], ends[1:])), levels)


def _solve(
    target: Target,
    rows: Rows,
    basis: Basis,
    wrong: Array,
    precisions: Array,
    penalties: Penalties,
    noise_variance: float,
) -> tuple[Solution, Array]:
    """The fit, and the chance that each row's cells in it are right."""
    design = _design(basis, rows)
    used = {column for term in (*basis.terms, basis.group) if term for column in term.columns}
    trust = target.present - wrong[list(used | {target.column})].sum(axis=0)
    trust = np.where(trust > 0.02, trust, 0)
    weights = steadied(design.matrix, trust * precisions)
    return solve(design, target.z, weights, penalties, noise_variance), trust


def spans_on(scale: Scale, axis: Axis, values: Array, z: Array, chances: Chances) -> Array:
    """The range on this scale that each value stands for."""
    if scale is Scale.RANK:
        return chances.mass * np.sqrt(2 * np.pi) * np.exp(z**2 / 2)
    # On a log scale 0 stands for everything below, which must not make a far miss look near.
    return np.minimum(chances.width * axis.slope(values), 1 if scale is Scale.LOG else np.inf)
