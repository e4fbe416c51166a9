"""A model in the running, and the first of them for each family: the straight line."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Indices, Mask
from robust_core.automatic.data import Data
from robust_core.automatic.families.base import Family
from robust_core.automatic.fitting import Fit, State
from robust_core.automatic.linear import Line
from robust_core.automatic.penalised import Basis, Design
from robust_core.automatic.row_weights import extreme_features, unvouched
from robust_core.automatic.search import LineSearch, search_line
from robust_core.automatic.terms import Levels, Product, Slope, Term
from robust_core.automatic.transforms import Log, Transform

SPARE_ROWS = 2  # beyond the coefficients: one row to judge, and one to measure the noise
# Large categories but the largest group share so many coefficients; their rarest levels go without.
_PENALISED_LEVELS, _FEW_LEVELS = 200, 30
_BEND_PRICE = 3.0  # that any model pays for leaving the line
_OVERRULING, MOST_OVERRULING = 1.5, 8.0  # for each row that a plainer model judged otherwise
_CREDIBLE = (0.5, 0.6)  # of the rows: a model that keeps a bare half has no such standing
_REJECTING = 0.3  # for each row more that is called an outlier
_VARIANCE_ROUNDS = 12
_TWICE_SEARCHED, _MEDIAN_ROWS = 100, 6  # the fewest rows in the table, and in a level
_SWALLOWED = 0.15  # of the rows
_FEWEST_ALIKE = 3  # rows of one level that are off together, for it to be their level that differs
_LONE_LEVEL_SD = 3.0  # of the effect of a level that has one row, in robust SDs of the response


@dataclass(frozen=True, eq=False)
class Candidate:
    """A fit, and how it came about.

    Attributes:
        search: The one that started its line.
        logged: The features on a log scale.
        family: The one that it began with.
    """

    fit: Fit
    search: LineSearch | None
    logged: tuple[int, ...]
    family: Family

    @cached_property
    def price(self) -> float:
        """The log-likelihood that its choices gain by chance, being made with the rows in view."""
        basis, data = self.fit.design.basis, self.fit.data
        choice = np.log(len(data.features))  # among more columns, chance gains more
        price = self.family.price + sum(t.price + choice / 2 for t in basis.terms if t.price)
        return float(
            price + (_BEND_PRICE + 1.75 * choice) * bool(basis.shapes(data.structure.groups))
        )

    @property
    def pairs(self) -> tuple[tuple[int, ...], ...]:
        """Of the columns that interact."""
        return tuple(term.columns for term in self.fit.design.terms if isinstance(term, Product))

    @property
    def score(self) -> float:
        return self.fit.log_likelihood - self.price

    def gain_over(self, plain: "Candidate") -> float:
        """In score, less a price for overruling `plain` on which rows are outliers.

        Rows that both reject count for neither, and a clump that `plain` rejects hardly counts.
        Nor do remote rows unless nearly all come to fit: a curve can pass through a few of any.
        """
        if self is plain:
            return 0.0
        mine, theirs, data = self.fit.inliers, plain.fit.inliers, self.fit.data
        remote, credit = plain.fit.remote & ~theirs, mine * data.uncrowded
        if remote.any():
            precision = self.fit.solution.weights  # a row that a wide spread excuses does not fit
            say = np.minimum(4 * precision / np.median(precision[mine]), credit)
            credit[remote] *= np.mean(say[remote]) ** 4
        weights = data.leverage_weights * np.where(theirs, 1, credit)
        gain, base = (each.fit.weighted_log_likelihood(weights) for each in (self, plain))
        overruling = min(_OVERRULING * np.count_nonzero(mine != theirs), MOST_OVERRULING)
        overruling *= np.interp(theirs.mean(), _CREDIBLE, [0, 1])
        overruling += _REJECTING * weights @ (1.0 * theirs - mine)
        return float(gain - base - self.price + plain.price - overruling)


def fit_line(data: Data, family: Family, logged: Collection[int], widest: int) -> Candidate:
    """The line, from a high-breakdown search.

    Categories that would take it past `widest` columns are penalised instead. With 0 it is only a
    constant, which a curve starts from.
    """
    fixed, random, group = _categories(data, widest - len(data.numeric))
    slopes = [slope(data.X, column, column in logged) for column in data.numeric if widest]
    line, Z = Line.fit(sorted([*slopes, *fixed], key=lambda term: term.columns), data.X)
    design = Basis(line, tuple(random), group).at(data.X, line.whitened(Z))
    rows, search = family.searchable(data), None
    if np.count_nonzero(rows) >= line.size + SPARE_ROWS:
        some = slice(None) if rows.all() else rows  # a slice spares a copy
        matrix, level = design.matrix[some, : line.size], family.rough_level(data)[some]
        features, weights = Z[some] if Z.size else 0 * matrix, data.weights[some]
        search = search_line(matrix, features, level, weights)
        # A large category is not in the line, and its effects would pass for a wide noise.
        large = (*random, group) if widest and len(data) >= _TWICE_SEARCHED else ()
        places = [term.places(data.X)[some] for term in large if isinstance(term, Levels)]
        if places and (effects := _level_medians(places, level - matrix @ search.theta)).any():
            search = search_line(matrix, features, level - effects, weights)
    extreme = unvouched(extreme_features(Z), family.rough_level(data))
    del Z
    fit = from_search(data, design, family, search, extreme, simple=not widest)
    return Candidate(fit, search, tuple(c for c in data.numeric if c in logged), family)


def _level_medians(categories: list[Indices], residuals: Array) -> Array:
    """What each row's levels explain of its residual, or zeros if that is little in all."""
    rest = pd.Series(residuals)
    for places in categories:
        levels = rest.groupby(places)
        rest = rest - levels.transform("median") * (levels.transform("size") >= _MEDIAN_ROWS)
    return (residuals - rest.to_numpy()) * (rest.abs().median() < np.median(np.abs(residuals)) / 2)


def from_search(
    data: Data,
    design: Design,
    family: Family,
    search: LineSearch | None,
    extreme: Mask,
    simple: bool = False,
) -> Fit:
    """Settle the search's inliers. Rows that it could not judge start inside, unless remote."""
    searched = family.searchable(data) & (search is not None)
    inliers = np.ones(len(data), bool) if searched.all() else (data.remoteness <= 3) & ~extreme
    if search:
        inliers[searched] = search.inliers
        family = replace(family, resolution=max(family.resolution, search.resolution))
    for term in (*design.terms, design.basis.group):
        if isinstance(term, Levels):  # the search knew nothing of their effects
            level = term.places(data.X)
            rows, kept = np.bincount(level)[level], np.bincount(level, inliers)[level]
            inliers |= (
                (rows >= _FEWEST_ALIKE) & (kept < rows / 2) & (level < len(term.codes)) & ~extreme
            )
    state = State(family, inliers, extreme & ~inliers, family.rough_level(data), {}, simple=simple)
    if design.basis.group and family.linear:
        state = _with_variances_apart(data, design, state)
    fit = Fit.settled(data, design, state, searched=bool(search and search.conclusive))
    if fit.family.irregular and np.mean(fit.inliers > inliers) > _SWALLOWED:
        # Heavy tails and an uneven spread, between them, can swallow a whole second plane.
        even = Fit.settled(data, design, replace(state, simple=True))
        if even.log_likelihood > fit.log_likelihood + MOST_OVERRULING:
            return replace(even, state=replace(even.state, simple=False))
    return fit


def _with_variances_apart(data: Data, design: Design, state: State) -> State:
    """Until the group's variance is told from the noise's, it would pass for an uneven spread."""
    even = replace(state, simple=True)
    for _ in range(_VARIANCE_ROUNDS):
        before, fit = even.family.dispersion, Fit.once(data, design, even)
        even = replace(fit.state, inliers=fit.next_inliers())
        if even.family.dispersion > before / 2:
            break
    return replace(even, simple=state.simple)


def tolerant(line: Candidate) -> Candidate:
    """The same line, settled from all the rows: what the search rejects may be a missing term."""
    return replace(line, fit=Fit.settled(line.fit.data, line.fit.design, _all_rows(line)))


def unsettled(line: Candidate) -> Candidate:
    """The same line through all the rows, none of which has been judged yet."""
    fit = Fit.once(line.fit.data, line.fit.design, replace(_all_rows(line), simple=True))
    return replace(line, fit=replace(fit, state=replace(fit.state, simple=False)))


def _all_rows(line: Candidate) -> State:
    state = line.fit.state.restarted(~line.fit.state.barred)
    return replace(state, family=replace(line.family, dispersion=1.0), penalties={})


def slope(X: Array, column: int, logged: bool) -> Slope:
    return Slope.fit(X, column, Log.fit(X[:, column]) if logged else Transform())


def _categories(data: Data, room: int) -> tuple[list[Term], list[Term], Levels | None]:
    """The terms that join the line, those that are penalised, and the largest group."""
    counts = {
        column: np.bincount(data.X[:, column].astype(np.intp) + 1, minlength=levels + 1)[1:]
        for column, levels in data.levels.items()
    }
    by_size = sorted(counts, key=lambda column: len(counts[column]))
    largest = next((c for c in reversed(by_size) if c in data.structure.groups), None)
    large = sum(len(counts[column]) > _FEW_LEVELS for column in counts if column != largest)
    fixed: list[Term] = []
    random: list[Term] = []
    group = None
    for column in by_size:
        rows, codes = counts[column], np.arange(float(len(counts[column])))
        if column == largest:
            group = Levels((column,), codes)
        elif column in data.structure.groups or len(codes) - 1 > room:
            share = max(_PENALISED_LEVELS // max(large, 1), _FEW_LEVELS)
            random.append(Levels((column,), codes[:share]))
        else:
            room -= len(codes) - 1
            fixed.append(Levels((column,), codes[1:][rows[1:] > 1]))
            # With a free coefficient, the only row of a level would fit whatever its value.
            if len(lone := codes[1:][rows[1:] <= 1]):
                random.append(Levels((column,), lone, prior_sd=_LONE_LEVEL_SD))
    return fixed, random, group
