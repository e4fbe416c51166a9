"""The terms from which each column's fit may draw. They are made once, for all the columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri

from robust_core.arrays import Array, Indices, Mask, Standardiser
from robust_core.automatic.ridge import gram, inverse
from robust_core.automatic.sample import even_ranks
from robust_core.automatic.terms import Levels, Slope, Smooth, Term
from robust_core.automatic.transforms import Transform
from robust_core.checking.model.marginal import Axis, Marginal
from robust_core.checking.sheet import Sheet
from robust_core.columns.blanks import filled

_KNOTS = 400
_SMOOTH_SIZE = 6
_FEW_LEVELS = 12  # a category with more is a group, of which a fit takes one
_MOST_CANDIDATES = 24
_TELLING, _TELLING_SPREAD = 2.0, 3.5  # standard errors
_PRICE, _PRICE_PER_COEFFICIENT = 5.0, 1.5  # on a chi-squared scale
_MOST_ADDED = 4
_USUAL, _OUTLYING = 0.95, 3.0  # a quantile of the misses, and a multiple of it
_TWIN = 0.95  # a rank correlation


class Scale(IntEnum):
    PLAIN = 0
    LOG = 1
    RANK = 2


@dataclass(frozen=True, eq=False)
class NormalScores(Transform):
    """The Gaussian quantile of a value's rank. Skew, ties and floors all vanish on this scale."""

    knots: Array
    scores: Array

    @classmethod
    def of(cls, marginal: Marginal) -> Self:
        trusted, weights = marginal.trusted, marginal.weights
        at = np.unique([*trusted[:10], *trusted[even_ranks(len(trusted), _KNOTS)], *trusted[-10:]])
        shares = (weights.cumsum() - weights / 2 + 0.5) / (weights.sum() + 1)
        return cls(marginal.distinct[at], ndtri(shares[at]))

    def __call__(self, values: Array) -> Array:
        return np.interp(values, self.knots, self.scores)

    def inverse(self, scaled: Array) -> Array:
        return np.interp(scaled, self.scores, self.knots)


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows: their cells `X` with the blanks filled in, and last their positions."""

    X: Array
    unknown: Array  # the share of its column's variance that each filled-in cell leaves open
    _blocks: dict[Term, Array] = field(default_factory=dict)

    def block(self, term: Term) -> Array:
        if term not in self._blocks:
            self._blocks[term] = term(self.X)
        return self._blocks[term]

    @cached_property
    def positions(self) -> Indices:
        return self.X[:, -1].astype(np.intp)


class Predictors:
    """For each column a slope on each scale, and a smooth or the levels of a category."""

    def __init__(self, sheet: Sheet, marginals: Mapping[int, Marginal], wrong: Array) -> None:
        """`wrong` is the chance that each sampled cell is."""
        self.sheet, self._amounts = sheet, list(marginals)
        self._filled, self._unknown = _with_blanks_filled(sheet, self._amounts)
        self.sample = self.rows(sheet.sample)
        self.axes = {
            column: (each.axes[0], each.axes[-1], Axis(NormalScores.of(each), 0, 1))
            for column, each in marginals.items()
        }
        self.slopes = {column: _slopes(column, axes) for column, axes in self.axes.items()}
        X = self.sample.X
        self._shapes: dict[int, Term] = {c: Smooth.fit(X, c, _SMOOTH_SIZE) for c in marginals}
        self._groups: dict[Levels, Indices] = {}
        for column in sheet.categories:
            codes, level = np.unique(X[:, column], return_inverse=True)
            if len(codes) > _FEW_LEVELS:
                self._groups[Levels((column,), codes)] = level
            elif len(codes) > 1:
                self._shapes[column] = Levels((column,), codes)
        self._trusted = 1.0 * (wrong < 0.5)
        self._bases: dict[Term, Array] = {}

    def rows(self, positions: Indices) -> Rows:
        X = np.vstack([self._filled[:, positions], positions]).T
        return Rows(X, self._unknown[:, positions].T)

    def rows_without(self, positions: Indices, wrong: Mask) -> Rows:
        """With the `wrong` cells, of shape (columns, rows), filled in as if they were blank."""
        rows, amounts = self.rows(positions), self._amounts
        blanked = np.where(wrong[amounts].T, np.nan, rows.X[:, amounts])
        values, unknown = filled(np.vstack([blanked, self.sample.X[:, amounts]]))
        rows.X[:, amounts] = values[: len(positions)]
        rows.unknown[:, amounts] += unknown[: len(positions)]
        return rows

    def lines(self, column: int, scale: Scale) -> list[Term]:
        """The slopes that tell something of a column, even beside all the others."""
        precision, own = self._precisions[scale], self._amounts.index(column)
        sizes = np.sqrt(precision.diagonal() * precision[own, own] / len(self.sample.X))
        partial = np.abs(precision[own]) / sizes * (np.arange(len(sizes)) != own)  # in errors
        telling = np.flatnonzero(partial > _TELLING)
        telling = telling[np.argsort(-partial[telling])[:_MOST_CANDIDATES]]
        lines = [self.slopes[self._amounts[at]][scale] for at in telling]
        # A column may be the logarithm of its closest, or the other way about.
        sizes = np.abs(self.correlations[Scale.RANK][own])
        twins = (self._amounts[at] for at in np.flatnonzero(sizes > _TWIN)[:3])
        lines += [slope for at in twins if at != column for slope in self.slopes[at]]
        return list(dict.fromkeys(lines))

    def promising(
        self, column: int, scale: Scale, residuals: Array, taken: Sequence[Term]
    ) -> tuple[list[Term], Levels | None]:
        """The terms that would explain most of these residuals, and the group that would."""
        unit = residuals / (np.sqrt(np.mean(residuals**2)) or 1)
        gains: dict[Term, float] = {}
        for other in self._candidates(column):
            for term in (self._shapes[other], *self.slopes.get(other, ())[scale : scale + 1]):
                if term not in taken:
                    pull = self._orthonormal(term) @ unit
                    gains[term] = float(pull @ pull) - _PRICE_PER_COEFFICIENT * len(pull) - _PRICE
        best = sorted((t for t in gains if gains[t] > 0), key=gains.__getitem__, reverse=True)
        between = {
            group: (np.bincount(level, unit) ** 2 / np.bincount(level)).sum()
            - len(group.codes)
            - 4 * np.sqrt(2 * len(group.codes))
            for group, level in self._groups.items()
            if group.columns != (column,)
        }
        group = max(between, key=between.__getitem__, default=None)
        return best[:_MOST_ADDED], group if group and between[group] > 0 else None

    def outlying_rows(self) -> Indices:
        """A quick screen of all rows, for those far from a linear fit of any amount on the rest."""
        outlying, sample = np.zeros(self.sheet.rows, bool), self.sheet.sample
        if not self._amounts or len(sample) == len(outlying):
            return sample
        for scale in (Scale.PLAIN, Scale.LOG):
            Z = np.array([axes[scale](self._filled[at]) for at, axes in self.axes.items()])
            sds = (Z[:, sample] * self._trusted[self._amounts]).std(axis=1, keepdims=True) + 1e-9
            for misses in (Z, self._precisions[scale] @ (Z / sds)):
                misses = np.abs(misses - np.median(misses[:, sample], axis=1, keepdims=True))
                usual = np.quantile(misses[:, sample], _USUAL, axis=1, keepdims=True)
                outlying |= (misses > _OUTLYING * usual).any(axis=0)
        return np.flatnonzero(outlying)

    def closest(self, column: int) -> float:
        """The largest rank correlation of another amount with this one."""
        sizes = np.abs(self.correlations[Scale.RANK][self._amounts.index(column)])
        return float(np.sort(sizes)[-2])

    def explained(self, column: int, other: int) -> float:
        """The share of the variance of a column's ranks that the other explains by itself."""
        ranks = self._ranks[self._amounts.index(column)]
        if other in self._shapes:
            return float(np.sum((self._orthonormal(self._shapes[other]) @ ranks) ** 2))
        level = next(each for group, each in self._groups.items() if group.columns == (other,))
        return float((np.bincount(level, ranks) ** 2 / np.bincount(level)).sum())

    def telling_spread(self, column: int, sizes: Array) -> list[Term]:
        """The column, if any, along which the `sizes` of a fit's misses clearly grow or shrink."""
        pulls = np.abs(self._ranks @ (sizes - sizes.mean())) / (sizes.std() or 1)
        pulls[self._amounts.index(column)] = 0
        best = self.slopes[self._amounts[pulls.argmax()]][Scale.RANK]
        return [best] if pulls.max() > _TELLING_SPREAD else []

    @cached_property
    def _ranks(self) -> Array:
        ranks = np.vstack([self.sample.block(each[Scale.RANK]).T for each in self.slopes.values()])
        ranks = ranks - ranks.mean(axis=1, keepdims=True)
        return ranks / (np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-9)

    def _candidates(self, column: int) -> list[int]:
        others = [other for other in self._shapes if other != column]
        if len(self._amounts) <= _MOST_CANDIDATES:
            return others
        sizes = np.abs(self.correlations[Scale.RANK][self._amounts.index(column)])
        distant = {self._amounts[at] for at in np.argsort(-sizes)[_MOST_CANDIDATES:]}
        return [other for other in others if other not in distant]

    def _orthonormal(self, term: Term) -> Array:
        if term not in self._bases:
            block = self.sample.block(term)
            trusted = self._trusted[term.columns[0]]
            block = (block - trusted @ block / (trusted.sum() or 1)) * trusted[:, None]
            sizes, directions = np.linalg.eigh(block.T @ block)
            real = sizes > 1e-9 * sizes.max(initial=1e-9)
            self._bases[term] = (directions[:, real] / np.sqrt(sizes[real])).T @ block.T
        return self._bases[term]

    @cached_property
    def correlations(self) -> list[Array]:
        """Between the amounts, on each scale."""
        found, trusted = [], self._trusted[self._amounts].T
        weights = trusted.prod(axis=1)
        weights = weights if weights.mean() > 0.5 else np.ones(len(weights))
        for scale in Scale:
            Z = trusted * np.hstack([self.sample.block(s[scale]) for s in self.slopes.values()])
            products = gram(Z - weights @ Z / weights.sum(), weights)
            sizes = np.sqrt(products.diagonal()) + 1e-12
            found.append(products / sizes / sizes[:, None])
        return found

    @cached_property
    def _precisions(self) -> list[Array]:
        """With few rows to a column, the correlations are shrunk before they are inverted."""
        shrinkage = (len(self._amounts) / len(self.sample.X)) ** 3
        return [inverse(each.copy(), shrinkage) for each in self.correlations]


def _slopes(column: int, axes: tuple[Axis, ...]) -> tuple[Slope, ...]:
    """An axis that serves for two scales gives both the same term."""
    units = {axis: Standardiser(np.r_[axis.centre], np.r_[axis.spread]) for axis in axes}
    made = {axis: Slope((column,), axis.transform, each) for axis, each in units.items()}
    return tuple(made[axis] for axis in axes)


def _with_blanks_filled(sheet: Sheet, amounts: list[int]) -> tuple[Array, Array]:
    """A blank category is a level of its own."""
    values, unknown = sheet.values.copy(), np.zeros(sheet.values.shape)
    if np.isnan(values[amounts]).any():
        guesses, left = filled(values[amounts].T)
        values[amounts], unknown[amounts] = guesses.T, left.T
    return np.nan_to_num(values, copy=False, nan=-1), unknown
