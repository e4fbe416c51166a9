"""Columns that are a sum or a product of others, to the last digit."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array, Mask, median
from robust_core.checking.checker import Checker
from robust_core.checking.model.column import ColumnModel
from robust_core.checking.patterns.pattern import Pattern, but_for, exception_odds
from robust_core.checking.sheet import FEWEST_VALUES, Sheet
from robust_core.wording import shown

_TIGHT = 0.05  # of the column's spread: the usual miss of a fit, or the rounding, that may be exact
_HOLDS = 0.85  # in this share of the rows
_MOST_TERMS, _ROWS_PER_TERM = 12, 5
_ERROR_SHARE = 0.06
_SINGLE, _DOUBLE = 1e-6, 1e-12  # precisions
_POWERS = {1: "", 2: "²", 3: "³"}

Rounding = tuple[Array, float]  # each column's grid, and the relative precision


class Relation(NamedTuple):
    """`column` is `constant` plus, or for a `product` times, the `terms` with their numbers.

    Those are coefficients in a sum, and exponents in a product.
    """

    column: int
    terms: dict[int, float]
    constant: float
    product: bool

    def __call__(self, values: Array) -> Array:
        others, numbers = values[list(self.terms)], np.array(list(self.terms.values()))
        if not self.product:
            return self.constant + numbers @ others
        with np.errstate(all="ignore"):
            result = self.constant * np.prod(others ** numbers[:, None], axis=0)
        return np.where(np.isfinite(result), result, np.nan)

    def tolerance(self, values: Array, grids: Array, precision: float) -> Array:
        """The most that rounding each column to its grid, and to this precision, could leave."""
        columns = [self.column, *self.terms]
        sizes, numbers = np.abs(values[columns]), np.abs([1, *self.terms.values()])
        steps = grids[columns, None] / 2 + precision * sizes
        if self.product:
            steps[1:] *= np.abs(self(values)) / np.maximum(sizes[1:], 1e-100)
        return 1.001 * numbers @ steps

    def formula(self, names: list[str]) -> str:
        terms = sorted(self.terms.items(), key=lambda term: (term[1] < 0, term[0]))
        if self.product:
            start = "" if self.constant == 1 and terms[0][1] > 0 else shown(self.constant)
            parts = [f" {'×/'[p < 0]} {names[at]}{_POWERS[int(abs(p))]}" for at, p in terms]
            return (start + "".join(parts)).removeprefix(" × ")
        sums = [(c, f"{shown(abs(c))} × " * (abs(c) != 1) + names[at]) for at, c in terms]
        if self.constant:
            place = 0 if sums[0][0] < 0 else len(sums)
            sums.insert(place, (self.constant, shown(abs(self.constant))))
        return "".join(f" {'+−'[c < 0]} {text}" for c, text in sums).removeprefix(" + ").strip()


def exact_relations(checker: Checker) -> Iterator[Pattern]:
    """Each is given once, in its plainest form."""
    found = [each for model in checker.models.values() for each in _relations(checker, model)]
    found.sort(key=lambda each: _intricacy(*each))
    tied: set[int] = set()
    for relation, rounding in found:
        columns = {relation.column, *relation.terms}
        if not columns <= tied:
            tied |= columns
            yield _enforced(checker, relation, rounding)


def _intricacy(relation: Relation, rounding: Rounding) -> tuple[int, ...]:
    """The column that was computed is the one that was rounded, and tends to come last."""
    uneven = sum(number != 1 for number in relation.terms.values())
    rounded = int(np.count_nonzero(rounding[0]))
    return len(relation.terms), rounded, 0 if rounded else uneven, -relation.column


def _relations(checker: Checker, model: ColumnModel) -> Iterator[tuple[Relation, Rounding]]:
    """The first that holds, with the least rounding that has to be allowed for."""
    sheet = checker.sheet
    tight = [
        f for f in model.fits if median(np.abs(f.solution.residuals[f.target.present])) < _TIGHT
    ]
    others = [
        at
        for at in model.importance
        if at != model.at and not (sheet.is_text(at) or sheet.is_date(at))
    ]
    if (
        not (tight and others)
        or sheet.is_date(model.at)
        or len(model.marginal.distinct) < FEWEST_VALUES
    ):
        return
    others = others[:_MOST_TERMS]
    values = sheet.values[:, sheet.sample]
    whole = ~np.isnan(values[[model.at, *others]]).any(axis=0)
    values, trusted = values[:, whole], tight[0].trust[whole] > 0.5
    grids = np.zeros(len(sheet.names))
    for at, each in checker.models.items():
        grids[at] = each.marginal.digits.grid
    own = grids * (np.arange(len(grids)) == model.at)
    roundings = [
        (0 * grids, _DOUBLE),
        (0 * grids, _SINGLE),
        (own, _DOUBLE),
        (grids, _DOUBLE),
        (grids, _SINGLE),
    ]
    spread, near = model.marginal.axes[0].spread, []
    for terms, product in itertools.product(
        dict.fromkeys([(others[0],), tuple(others)]), (False, True)
    ):
        for relation in _candidates(values, trusted, model.at, list(terms), product):
            misses = np.abs(values[model.at] - relation(values))
            if np.mean(misses < _TIGHT * spread) >= _HOLDS:
                near.append((relation, misses))
    for rounding, (relation, misses) in itertools.product(roundings, near):
        if _holds(misses, relation.tolerance(values, *rounding), spread):
            yield _completed(sheet, relation, rounding), rounding
            return


def _holds(misses: Array, tolerance: Array, spread: float) -> bool:
    """Errors miss by far. Where many rows miss narrowly, it is only an approximation."""
    broken, narrowly = misses > tolerance, (misses > tolerance) & (misses < 3 * tolerance)
    few = broken.mean() <= 1 - _HOLDS and narrowly.sum() <= broken.sum() / 4
    return bool(few and np.nanmedian(tolerance) < _TIGHT * spread)


def _completed(sheet: Sheet, relation: Relation, rounding: Rounding) -> Relation:
    """With a part that is nearly always 0, which a fit would have taken for errors."""
    values = sheet.values[:, sheet.sample]
    misses, tolerance = (
        values[relation.column] - relation(values),
        relation.tolerance(values, *rounding),
    )
    broken = np.count_nonzero(np.abs(misses) > tolerance)
    for at, sign in itertools.product(sheet.amounts, (1.0, -1.0)) if broken > 1 else ():
        mended = (
            np.count_nonzero(np.abs(misses - sign * np.nan_to_num(values[at])) > tolerance)
            < broken / 2
        )
        if mended and not relation.product and at not in (relation.column, *relation.terms):
            return _completed(sheet, relation._replace(terms=relation.terms | {at: sign}), rounding)
    return relation


def _candidates(
    values: Array, trusted: Mask, column: int, others: list[int], product: bool
) -> Iterator[Relation]:
    """From least squares on the rows that agree, with the roundest numbers first."""
    cells = values[[column, *others]][:, trusted]
    if product:
        positive = np.mean(cells > 0, axis=1) > 0.5
        others = [at for at, kept in zip(others, positive[1:], strict=True) if kept and positive[0]]
        cells = np.log(cells[positive][:, (cells[positive] > 0).all(axis=0)])
    if not others or cells.shape[1] < _ROWS_PER_TERM * (len(others) + 2):
        return
    y, *columns = cells - np.median(cells, axis=1, keepdims=True)
    design, near = np.array([*columns, np.ones(len(y))]).T, np.ones(len(y), bool)
    for _ in range(3):
        coef = np.linalg.lstsq(design[near], y[near])[0]
        misses = np.abs(y - design @ coef)
        near = misses <= np.quantile(misses, _HOLDS)
    matters = (
        np.abs(coef[:-1]) * design[near, :-1].std(axis=0)
        > 3 * misses[near].std() + 1e-9 * y[near].std()
    )
    for digits in (1,) if product else (1, 2, 3, 4, 6):
        rounded = coef.round() if product else [float(f"{c:.{digits}g}") for c in coef]
        terms = {
            at: float(c)
            for at, c, kept in zip(others, rounded, matters, strict=False)
            if kept and c
        }
        if not terms or (product and not {abs(c) for c in terms.values()} <= set(_POWERS)):
            continue
        bare = Relation(column, terms, float(product), product)(values)
        usable = trusted & ~np.isnan(bare) & ((bare != 0) | (not product))
        if usable.any():
            rest = values[column, usable]
            constant = median(rest / bare[usable] if product else rest - bare[usable])
            for each in dict.fromkeys(
                [float(product), *(float(f"{constant:.{n}g}") for n in (1, 2, 3, 4, 6))]
            ):
                yield Relation(column, terms, each, product)


def _enforced(checker: Checker, relation: Relation, rounding: Rounding) -> Pattern:
    sheet, column, results = checker.sheet, relation.column, relation(checker.sheet.values)
    misses = np.abs(sheet.values[column] - results)
    rows = np.flatnonzero(misses > relation.tolerance(sheet.values, *rounding))
    name, formula = sheet.names[column], relation.formula(sheet.names)
    rounded = checker.models[column].marginal.digits.rounded(results)

    def reason(row: int) -> str:
        result = sheet.said(column, rounded[row])
        return f"{name} is {sheet.written(column, row)}, but {formula} is {result}"

    # Two columns are often equal but for some rows, as a list price and the price paid are.
    share = _ERROR_SHARE / (10 if formula in sheet.names else 1)
    odds = exception_odds(len(rows), np.count_nonzero(~np.isnan(results)), share)
    finding = f"{name} = {formula} holds {but_for(len(rows))}."
    return Pattern(rows, (column, *relation.terms), odds, finding, reason, right=rounded[rows])
