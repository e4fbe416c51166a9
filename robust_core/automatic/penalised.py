"""The design matrix, and the weighted ridge regression on it that also tunes its penalties."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from robust_core.arrays import Array, Indices
from robust_core.automatic.linear import Line
from robust_core.automatic.ridge import MIN_SLACK, gram, inverse, quadratic_form
from robust_core.automatic.sample import GOLDEN
from robust_core.automatic.terms import Levels, Product, Term

_PENALTY_RANGE = (1e-9, 1e9)  # from noise-free data to a term that is switched off
_TUNING_STEPS, _TUNED = 3, 0.2
_TRIED_PENALTIES = np.logspace(-6, 1.5, 31)[:, None]  # times the block's largest eigenvalue

Penalties = Mapping[Term, float]  # the noise variance over the prior variance of each term


@dataclass(frozen=True, eq=False)
class Basis:
    """The line, the penalised terms, and one `group` that may have any number of levels.

    The group's indicators are never written out: they are orthogonal, so `solve` eliminates them.
    """

    line: Line
    terms: tuple[Term, ...] = ()
    group: Levels | None = None

    def shapes(self, groups: Collection[int]) -> list[Term]:
        """The terms that take the model beyond a straight line for each level of the `groups`."""
        return [
            term
            for term in self.terms
            if not isinstance(term, Levels)
            and not (isinstance(term, Product) and not set(term.columns).isdisjoint(groups))
        ]

    def at(self, X: Array, line: Array | None = None) -> "Design":
        """The design at the rows X. `line` is the line's block there, if that is at hand."""
        block = self.line(X) if line is None else line
        levels = self.group.places(X) if self.group else None
        return Design(replace(self, terms=()), block, (), levels).extended(self.terms, X)


@dataclass(frozen=True, eq=False)
class Design:
    """A basis at some rows.

    Attributes:
        blocks: The columns of `matrix` that each of the basis's terms has.
        levels: Each row's level of the group; rows that have none share an extra one.
    """

    basis: Basis
    matrix: Array
    blocks: tuple[slice, ...]
    levels: Indices | None

    def extended(self, terms: Sequence[Term], X: Array) -> Self:
        if not terms:
            return self
        added = [term(X) for term in terms]
        ends = self.matrix.shape[1] + np.cumsum([0] + [block.shape[1] for block in added])
        basis = replace(self.basis, terms=(*self.basis.terms, *terms))
        blocks = (*self.blocks, *map(slice, ends[:-1], ends[1:]))
        return replace(self, basis=basis, matrix=np.hstack([self.matrix, *added]), blocks=blocks)

    @cached_property
    def terms(self) -> dict[Term, slice]:
        return dict(zip(self.basis.terms, self.blocks, strict=True))

    def penalty(self, penalties: Penalties, weak: float = 0) -> Array:
        """On each column: its term's, and `weak` on the line."""
        penalty = np.full(self.matrix.shape[1], weak, float)
        for term, at in self.terms.items():
            penalty[at] = penalties[term]
        return penalty

    def level_sums(self, weights: Array, values: Array) -> Array:
        """Σ weight × values over the rows of each level. With no group, there are no levels."""
        if self.basis.group is None:
            return np.zeros((0, *values.shape[1:]))
        shape = len(self.basis.group.codes) + 1, len(weights)
        return csr_array((weights, (self.levels, np.arange(len(weights)))), shape) @ values

    def of_level(self, values: Array) -> Array | float:
        """Each row's entry among `values`, which has one for each level."""
        return 0.0 if self.levels is None else values[self.levels]


class Coefficients(NamedTuple):
    """A solution. Variances are in units of the noise's.

    Attributes:
        covariance: Of `values`, with the group's effects integrated out.
        level_effects, level_variances: The group's effects, and their variances given `values`.
        level_means: How much each level's effect falls as each of `values` rises.
        penalty: The one on each of `values`.
    """

    values: Array
    covariance: Array
    level_effects: Array
    level_variances: Array
    level_means: Array
    penalty: Array
    penalties: Penalties

    def fitted(self, design: Design) -> Array:
        return design.matrix @ self.values + design.of_level(self.level_effects)

    def variance(self, design: Design, covariance: Array | None = None, noise: float = 1) -> Array:
        """Of the fit at each row. Another `covariance` comes with its `noise` variance."""
        centred = design.matrix
        if design.levels is not None:
            centred = centred - self.level_means[design.levels]
        covariance = self.covariance if covariance is None else covariance
        return quadratic_form(centred, covariance) + noise * design.of_level(self.level_variances)

    def omitted_variance(self, design: Design) -> Array | float:
        """The prior variance of the fit that the design cannot express."""
        blocks = design.terms.items()
        return sum(term.omitted(design.matrix[:, at]) / self.penalties[term] for term, at in blocks)


class Additive(NamedTuple):
    """The fitted level, as a constant and each term with its coefficients."""

    constant: float
    parts: dict[Term, Array]

    def __call__(self, X: Array) -> Array:
        effects = (term.effect(X, coef) for term, coef in self.parts.items())
        return sum(effects, np.full(len(X), self.constant))

    def only(self, wanted: Callable[[Term], object]) -> "Additive":
        """The sum of some of the terms."""
        return Additive(0.0, {term: coef for term, coef in self.parts.items() if wanted(term)})

    def importance(self, X: Array) -> Array:
        """For each column, the variance of the level that is lost if its values are shuffled."""
        shuffled, losses = X.copy(), np.zeros(X.shape[1])
        for column in {column for term in self.parts for column in term.columns}:
            part = self.only(lambda term: column in term.columns)  # noqa: B023
            # Each value meets the rows in a golden-ratio order, which needs no seed.
            order = np.argsort(np.arange(len(X)) * GOLDEN % 1)
            shuffled[np.argsort(X[:, column], kind="stable"), column] = np.sort(X[:, column])[order]
            losses[column] = np.mean((part(X) - part(shuffled)) ** 2) / 2
            shuffled[:, column] = X[:, column]
        return losses


@dataclass(frozen=True, eq=False)
class Solution:
    """The minimiser of Σ wᵢ (zᵢ − fitᵢ)² + Σ λₖ ‖βₖ‖², and its leave-one-out predictions.

    Attributes:
        variance: Of the fit at each row, in units of the noise variance.
        edf: The effective number of coefficients of each term.
        least_noise: The noise variance below which some penalty would have to leave its range.
    """

    design: Design
    z: Array
    weights: Array
    coefficients: Coefficients
    fitted: Array
    variance: Array
    edf: dict[Term, float]
    least_noise: float

    @cached_property
    def residuals(self) -> Array:
        return self.z - self.fitted

    @property
    def within_groups(self) -> Array:
        """The response without the group's effects."""
        return self.z - self.design.of_level(self.coefficients.level_effects)

    @cached_property
    def unleveraged(self) -> Array:
        """One minus the hat value: the share of its own error that a row's residual shows."""
        return np.maximum(1 - self.weights * self.variance, MIN_SLACK)

    @cached_property
    def held_out(self) -> Array:
        """The fit to the other rows, at each row."""
        return self.fitted - self.residuals * (1 / self.unleveraged - 1)

    @cached_property
    def held_out_variance(self) -> Array:
        return self.variance / self.unleveraged + self.coefficients.omitted_variance(self.design)

    @cached_property
    def function(self) -> "Additive":
        basis, known = self.design.basis, self.coefficients
        coef = known.values[: basis.line.size]
        parts = dict(basis.line.parts(coef))
        parts |= {term: known.values[at] for term, at in self.design.terms.items()}
        parts |= {basis.group: known.level_effects} if basis.group else {}
        return Additive(float(basis.line.offset @ coef), parts)

    def gain(self, block: Array, noise: float) -> tuple[float, float]:
        """The most that a new term's block adds to the log marginal likelihood, and its penalty.

        This is Tipping and Faul's (2003) step, for a block. The noise variance is held fixed.
        """
        design, known = self.design, self.coefficients
        weighted, sums = block * self.weights[:, None], design.level_sums(self.weights, block)
        cross = design.matrix.T @ weighted - known.level_means.T @ sums
        unknown = block.T @ weighted - (sums.T * known.level_variances) @ sums
        sizes, directions = np.linalg.eigh(unknown - cross.T @ known.covariance @ cross)
        penalties = _TRIED_PENALTIES * max(sizes[-1], 1e-6 * np.trace(unknown), 1e-9)
        sizes, pull = sizes.clip(0), (self.residuals @ weighted @ directions) ** 2 / noise
        gains = (pull / (sizes + penalties) - np.log1p(sizes / penalties)).sum(axis=1) / 2
        return float(gains.max()), float(penalties[gains.argmax(), 0])


def solve(
    design: Design, z: Array, weights: Array, penalties: Penalties, noise: float, weak: float = 0
) -> Solution:
    """Fit, moving each penalty towards the likeliest by MacKay's (1992) update.

    Args:
        penalties: Where to start from.
        noise: The variance of a row of weight 1. With 0 the penalties stay as they are.
        weak: The penalty on the line, and the least on any term.
    """
    basis, matrix = design.basis, design.matrix
    terms = [*basis.terms, *filter(None, [basis.group])]
    penalties = {term: penalties.get(term, 1.0) for term in terms}
    products, sums = gram(matrix, weights), design.level_sums(weights, matrix)
    counts, totals = (design.level_sums(weights, each) for each in (np.ones(len(z)), z))
    moments = (weights * z) @ matrix
    edf: dict[Term, float] = {}
    sizes: dict[Term, float] = {}
    for step in range(_TUNING_STEPS + 1 if terms and noise else 1):
        if step:
            updated = {t: max(_updated(t, noise, edf[t], sizes[t]), weak) for t in terms}
            # To first order, by how many coefficients the fit would change.
            ratios = np.array([updated[t] / penalties[t] for t in terms])
            if np.abs(ratios - 1).clip(max=1) @ list(edf.values()) < _TUNED and ratios.min() > 0.5:
                break
            penalties = updated
        penalty = design.penalty(penalties, weak)
        variances = 1 / (counts + (penalties[basis.group] if basis.group else 0))
        means = sums * variances[:, None]
        covariance = inverse(products - sums.T @ means, penalty)
        values = covariance @ (moments - totals @ means)
        effects = totals * variances - means @ values
        shrunk = 1 - penalty * covariance.diagonal()
        edf = {term: float(shrunk[at].sum()) for term, at in design.terms.items()}
        sizes = {term: float(values[at] @ values[at]) for term, at in design.terms.items()}
        if basis.group:
            left = variances + quadratic_form(means, covariance)
            edf[basis.group] = float((1 - penalties[basis.group] * left).sum())
            sizes[basis.group] = float(effects @ effects)
    found = Coefficients(values, covariance, effects, variances, means, penalty, penalties)
    # A second pass removes the rounding error of the explicit inverse.
    change = covariance @ ((weights * (z - found.fitted(design))) @ matrix - penalty * values)
    found = found._replace(values=values + change, level_effects=effects - means @ change)
    least = _PENALTY_RANGE[0] * max((sizes[term] / max(edf[term], 1) for term in terms), default=0)
    fitted, variance = found.fitted(design), found.variance(design)
    return Solution(design, z, weights, found, fitted, variance, edf, least)


def _updated(term: Term, noise: float, edf: float, size: float) -> float:
    precision = term.prior_sd**-2 if term.prior_sd else max(edf, 1e-12) / max(size, 1e-30)
    return float(np.clip(noise * precision, *_PENALTY_RANGE))
