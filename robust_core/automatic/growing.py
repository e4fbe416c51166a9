"""Grows a line by the readable terms that its residuals call for: bends, seasons, interactions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from robust_core.automatic.candidate import Candidate, slope
from robust_core.automatic.data import Data
from robust_core.automatic.fitting import Fit
from robust_core.automatic.penalised import Basis
from robust_core.automatic.starts import core, quantile_starts
from robust_core.automatic.terms import Levels, Product, Season, Smooth, Step, Term

WORTH_TRYING = 1.0  # the gain in log marginal likelihood with which a term enters
_SWITCHED_OFF = 0.75  # effective coefficients
_SMOOTH_BUDGET, _SMOOTH_SIZES = 40, (8, 20)  # coefficients in all, and the limits for one column
_START_PENALTIES = (1e-2, 1e-4)  # of a gentle curve and of a lively one
_STRONGEST, _PARTNERS = 5, 10  # columns: those of the first are paired, and two with the second
_MOST_PAIRS = 4
_SMALL_TABLE = 500  # rows
_WIDEST_PRODUCT = 120
_STEPPED_ROWS = 40  # that a level needs, to have a step
_CALENDAR = (1, 7, 365.25)  # days
_STEPS_IN_SEASON = (4, 7, 12, 24, 52)


def with_bends(line: Candidate) -> Candidate:
    """The likeliest of what smooths and seasons make of the line's inliers, and of a curve's."""
    fit, data = line.fit, line.fit.data
    size = int(np.clip(_SMOOTH_BUDGET / max(len(data.numeric), 1), *_SMOOTH_SIZES))
    smooths = [Smooth.fit(data.X[~fit.state.barred], c, size) for c in data.numeric]
    terms = [*(each for each in smooths if each.size > 1), *_seasons(data)]
    starts = [fit]
    if fit.family.linear and (len(data) <= _SMALL_TABLE or fit.inliers.mean() < 0.98):
        inliers = _median_inliers(fit, terms)
        if (inliers != fit.inliers).mean() > 0.01:
            starts.append(Fit.once(data, fit.design, fit.state.restarted(inliers)))
    grown = [_grown(replace(line, fit=start), terms) for start in starts]
    grown = [each for each in grown if len(each.fit.design.terms) > len(fit.design.terms)]
    return max(grown, default=line, key=lambda candidate: candidate.score)


def with_interactions(additive: Candidate, asked: Sequence[tuple[int, int]] | None) -> Candidate:
    """With the pairs that were `asked` for, or else with those of strong columns that gain."""
    fit = additive.fit
    strongest = [c for c in np.argsort(-fit.importance).tolist() if c in fit.data.features]
    # A column may matter only where a strong one has a certain value.
    weak = product(strongest[:2], strongest[_STRONGEST:_PARTNERS])
    pairs = [*combinations(sorted(strongest[:_STRONGEST]), 2), *weak] if asked is None else asked
    chosen: dict[Term, tuple[float, float]] = {}
    for pair in pairs:
        gains = _gains(fit, _products(additive, *sorted(pair)))
        # The straight product comes first, and the one that bends has to earn its place.
        best = max(gains, key=lambda t: gains[t][0] - t.bends * t.price, default=None)
        if best and (asked or gains[best][0] >= best.price):
            chosen[best] = gains[best]
    best_first = sorted(chosen, key=chosen.__getitem__, reverse=True)[
        : len(asked or ()) or _MOST_PAIRS
    ]
    return extended(additive, {term: chosen[term][1] for term in best_first})


def extended(candidate: Candidate, added: dict[Term, float]) -> Candidate:
    """With these terms, starting from these penalties."""
    if not added:
        return candidate
    fit = candidate.fit
    state = replace(fit.state, penalties={**fit.state.penalties, **added})
    fit = Fit.settled(fit.data, fit.design.extended(list(added), fit.data.X), state)
    return replace(candidate, fit=fit)


def pruned(candidate: Candidate) -> Candidate:
    """Without the curves and seasons that their penalties have switched off."""
    fit = candidate.fit
    basis, edf = fit.design.basis, fit.solution.edf
    idle = [
        t for t in basis.terms if not isinstance(t, Levels | Product) and edf[t] < _SWITCHED_OFF
    ]
    if not idle:
        return candidate
    design = replace(basis, terms=tuple(t for t in basis.terms if t not in idle)).at(fit.data.X)
    fit = Fit.once(fit.data, design, fit.state)
    return replace(candidate, fit=fit)


def _grown(candidate: Candidate, terms: list[Term]) -> Candidate:
    for _ in range(2):  # a weak term shows once the strong ones are in
        gains = _gains(candidate.fit, (t for t in terms if t not in candidate.fit.design.terms))
        added = {term: penalty for term, (gain, penalty) in gains.items() if gain >= term.price}
        # Of a column's seasons, the best may well explain the others.
        seasons = sorted((t for t in added if isinstance(t, Season)), key=lambda t: gains[t][0])
        added = {term: penalty for term, penalty in added.items() if term not in seasons[:-1]}
        if not added:
            break
        candidate = extended(candidate, added)
    return pruned(candidate)


def _gains(fit: Fit, terms: Iterable[Term]) -> dict[Term, tuple[float, float]]:
    return {term: fit.solution.gain(term(fit.data.X), fit.family.dispersion) for term in terms}


def _median_inliers(fit: Fit, terms: list[Term]) -> np.ndarray:
    data, least_sd = fit.data, fit.family.resolution
    strongest = np.argsort(-fit.importance)[: 2 * _STRONGEST]
    terms = [term for term in terms if term.columns[0] in strongest]
    design = Basis(fit.design.basis.line, tuple(terms)).at(data.X)
    weights = data.leverage_weights * ~fit.state.barred
    z = fit.solution.z - fit.solution.function.only(fit.state.penalties.get)(data.X)
    trials = [
        quantile_starts(design, z, weights, dict.fromkeys(terms, each), [0.5], least_sd)
        for each in _START_PENALTIES
    ]
    return core(min(trials, key=lambda trial: trial[1][0])[0][0], least_sd) & ~fit.state.barred


def _seasons(data: Data) -> Iterator[Season]:
    """For dates, the calendar's; for another evenly stepped column, the usual periods."""
    for column in data.times if data.structure.seasons else ():
        times = np.unique(data.X[:, column])
        step = (
            float(np.quantile(np.diff(times), 0.25, method="lower")) if len(times) > 1 else np.inf
        )
        dated = column in data.structure.dates
        for period in _CALENDAR if dated else step * np.array(_STEPS_IN_SEASON):
            if 2.5 * step < period < np.ptp(times) / 1.9:
                yield Season((column,), float(period))


def _products(additive: Candidate, first: int, second: int) -> Iterator[Product]:
    """The straight interaction of two columns, the one that may bend, and any step in one level."""
    data, solution = additive.fit.data, additive.fit.solution
    X = data.X[additive.fit.inliers]
    size = 3 if {first, second} <= set(data.numeric) else _SMOOTH_SIZES[0]

    def factor(column: int, bending: bool) -> tuple[Term, int]:
        if column in data.structure.categories:
            codes = np.arange(float(data.levels[column]))
            return Levels((column,), codes), len(codes)
        if bending and (smooth := Smooth.fit(X, column, size)).size > 1:
            return smooth, smooth.size
        return slope(data.X, column, column in additive.logged), 1

    seen = set()
    for bending in (False, True):
        (one, width), (other, height) = factor(first, bending), factor(second, bending)
        if width * height <= _WIDEST_PRODUCT and (width, height) not in seen:
            seen.add((width, height))
            yield Product.of(one, other)
    for switch, column in ((first, second), (second, first)):
        if column in data.numeric and column not in data.few_valued:
            for value in data.few_valued.get(switch, ()):
                weights = solution.weights * (data.X[:, switch] == value)
                if np.count_nonzero(weights) >= _STEPPED_ROWS:
                    line = slope(data.X, column, column in additive.logged)
                    step = Step.fit(data.X, line, solution.residuals, weights)
                    yield Product.of(Levels((switch,), np.array([value])), step)
