"""Chooses the family, the scales and the terms, by one likelihood of the whole table."""

from dataclasses import replace

import numpy as np

from robust_core.arrays import Array
from robust_core.automatic.candidate import (
    MOST_OVERRULING,
    SPARE_ROWS,
    Candidate,
    fit_line,
    slope,
    tolerant,
    unsettled,
)
from robust_core.automatic.curves import with_kernel
from robust_core.automatic.data import Data
from robust_core.automatic.families import LOG_PRICE, MOST, candidate_families
from robust_core.automatic.families.base import Family
from robust_core.automatic.fitting import Fit, State
from robust_core.automatic.growing import with_bends, with_interactions
from robust_core.automatic.kernel import Kernel
from robust_core.automatic.kernel_search import smoothness_of
from robust_core.automatic.ridge import Ridge
from robust_core.automatic.transforms import Log, has_logarithm, is_skewed, spans_magnitudes
from robust_core.errors import InputError
from robust_core.limits import MAX_FEATURES

_SAMPLE_ROWS = 2_000

_RESCALING_PRICE = 3.0  # for a feature
_HIGHEST_RATING = 7
_ROWS_PER_COEFFICIENT, _WIDEST_LINE = 5, 60
_HOPELESS = (0.3, 1.0)  # per row: a line so far behind is not grown; the second for the plainest
_SUSPECT_SHARE = 0.85  # of the rows: a line that keeps fewer gets a rival that starts from all
_FEW_OUTLIERS = 0.03
_MIN_CURVE_ROWS = 4
_DESIGN_CELLS, _RANKS = 6_000_000, (40, 300)  # for a kernel on all the rows
_EXPECTED = 0.002  # a row starts as an inlier unless a response like it has a smaller chance


def select(data: Data, kernel: str) -> Candidate:
    """The best model of these rows: a line for "linear", a curve for "rbf", any for "auto"."""
    widest, families, asked = _widest_line(data, kernel), candidate_families(data), data.structure
    if data.forced.any() and (len(families) > 1 or asked.log is None):
        # A row that is kept against the evidence must not change the family or the scales.
        free = select(replace(data, forced=np.zeros(len(data), bool)), kernel)
        families, data = [free.family], replace(data, structure=replace(asked, log=free.logged))
    only_line = len(families) == 1 and not (data.structure.log is None or asked.interactions)
    if kernel == "linear" and only_line:
        sample = data.without_copies() if len(data) <= _SAMPLE_ROWS else data
        best = fit_line(sample, families[0], data.structure.log or (), widest)
    elif kernel == "rbf":
        sample = data.sample(_SAMPLE_ROWS).without_copies()
        best = _curve(sample, families, widest)
    else:
        sample = data.sample(_SAMPLE_ROWS).without_copies()
        lines = [_best_line(sample, family, widest) for family in families]
        line, best = _best_family(lines, kernel)
        best = _or_kernel(line, best) if kernel == "auto" else best
        if len(data) > _SAMPLE_ROWS and best is line and not line.fit.state.penalties:
            return fit_line(data, line.family, line.logged, widest)
    return best if sample is data else carried(best, data)


def carried(candidate: Candidate, data: Data, rounds: int = 3) -> Candidate:
    """The same model fitted to more rows, where a kernel can afford more landmarks."""
    fit = candidate.fit
    terms, penalties, X = list(fit.design.terms), dict(fit.state.penalties), fit.data.X[fit.inliers]
    if terms and isinstance(terms[-1], Kernel) and len(data) > 2 * len(fit.data):
        smoothness = smoothness_of(fit)
        finer = smoothness._replace(penalty=smoothness.penalty * len(fit.data) / len(data))
        terms[-1] = finer.kernel(X, int(np.clip(_DESIGN_CELLS // len(data), *_RANKS)))
        penalties[terms[-1]] = smoothness.penalty
    level = fit.solution.function(data.X)
    design = replace(fit.design.basis, terms=tuple(terms)).at(data.X)
    variance = np.full(len(data), np.median(fit.solution.held_out_variance[fit.inliers]))
    variance += design.of_level(fit.solution.coefficients.level_variances)
    low, high = fit.family.interval(data.X, level, variance * fit.family.dispersion, _EXPECTED).T
    inside = ((X.min(axis=0) <= data.X) & (X.max(axis=0) >= data.X))[:, data.numeric].all(axis=1)
    inliers = inside & (low <= data.y) & (data.y <= high)
    barred = np.zeros(len(data), bool)
    if fit.state.barred.any():
        # They stand for others, outside the sample, that lie a little nearer.
        horizon = 0.8 * fit.data.distance[fit.state.barred].min()
        barred = (data.distance > horizon) & ~inside
    state = State(fit.family, inliers, barred, level, penalties)
    return replace(candidate, fit=Fit.settled(data, design, state, rounds=rounds), search=None)


def _best_family(lines: list[Candidate], kernel: str) -> tuple[Candidate, Candidate]:
    """The line and the best readable model of the family in which that model is likeliest."""
    top, rows = _best(lines).score - 2 * LOG_PRICE, len(lines[0].fit.data)
    # Another scale may only stand in for a term that the plainest one lacks.
    hopeful = (c for c in lines if not top - c.score > _HOPELESS[c is lines[0]] * rows)
    grown = {_readable(line, kernel): line for line in hopeful}
    plainest = next(iter(grown))
    bends = grown[plainest] is lines[0] and any(term.bends for term in plainest.fit.design.terms)
    skewed = is_skewed(lines[0].fit.data.y)

    def gain(rival: Candidate) -> float:
        # A scale costs less if it spares a curve, or accounts for the whole of a long tail.
        natural = bends or (skewed and rival.fit.inliers.mean() > _SUSPECT_SHARE)
        return rival.gain_over(lines[0]) + natural * max(rival.family.price, 0) / 2

    best = max(grown, key=gain)
    return grown[best], best


def _readable(line: Candidate, kernel: str) -> Candidate:
    """The line, or what the readable terms make of it."""
    asked, starts = line.fit.data.structure.interactions, [line]
    if line.fit.inliers.mean() < _SUSPECT_SHARE:
        starts.append(tolerant(line))
    bases = [each for each in starts if each is line or each.fit.state.penalties]
    if kernel != "linear":
        bent = [each for each in map(with_bends, starts) if each not in starts]
        # A slight bend may be an interaction in disguise.
        slight = [
            each
            for each in starts
            if each.score + MOST_OVERRULING > _best([line, *bent]).score or each is not line
        ]
        if np.mean(~line.fit.inliers) > _FEW_OUTLIERS and line.fit.data.few_valued:
            slight.append(unsettled(line))  # the outliers may be what one category adds
        crossed = [with_interactions(each, None) for each in slight + bent]
        found = _best(list(dict.fromkeys([*bases, *bent, *(c for c in crossed if c.pairs)])))
        # Asking for the pairs that are found anyway leads to the very same fit.
        if asked is None or {frozenset(pair) for pair in asked} == set(map(frozenset, found.pairs)):
            return found
        bases += bent
    return _best([with_interactions(each, asked or ()) for each in bases], line)


def _or_kernel(line: Candidate, readable: Candidate) -> Candidate:
    rivals = [readable, with_kernel(readable, alone=False)]
    best, data = _best(rivals, line), line.fit.data
    if best is readable and data.detached.any() and any(t.bends for t in best.fit.design.terms):
        # The table is known to bend, so its far rows have a say in how.
        weights = data.density_weights
        return max(rivals, key=lambda each: each.fit.weighted_log_likelihood(weights) - each.price)
    return best


def _curve(data: Data, families: list[Family], widest: int) -> Candidate:
    """A constant and a kernel, in the family that suits the readable terms best."""
    family = families[0]
    if len(families) > 1 and widest:
        family = _best_family([_best_line(data, f, widest) for f in families], "auto")[0].family
    return with_kernel(fit_line(data, family, data.structure.log or (), 0), alone=True)


def _best(candidates: list[Candidate], plainest: Candidate | None = None) -> Candidate:
    if len(candidates) == 1:
        return candidates[0]
    plainest = plainest or candidates[0]
    return max(candidates, key=lambda candidate: candidate.gain_over(plainest))


def _best_line(data: Data, family: Family, widest: int) -> Candidate:
    """With the features on the scales that were asked for, or on the likeliest."""
    if data.structure.log is not None:
        return fit_line(data, family, data.structure.log, widest)
    amounts = [c for c in data.numeric if c not in data.structure.dates]
    amounts = [column for column in amounts if _is_amount(data.X[:, column])]
    skewed = [column for column in amounts if is_skewed(data.X[:, column])]
    # Where effects multiply, a power of a feature is as plain as a line is elsewhere.
    multiplies = isinstance(family.link, Log)
    vast = [column for column in skewed if spans_magnitudes(data.X[:, column])]
    first = fit_line(data, family, skewed if multiplies else vast, widest)
    price = _RESCALING_PRICE / 2 if multiplies else _RESCALING_PRICE
    changed = [
        c for c in (amounts if multiplies else skewed) if _gain_of_rescaling(first, c) > price
    ]
    if not changed:
        return first
    second = fit_line(data, family, set(first.logged) ^ set(changed), widest)
    # A line that holds little more than half the rows says nothing of the scale for a curve.
    holds = second.fit.inliers.mean() >= min(first.fit.inliers.mean() + 0.15, _SUSPECT_SHARE)
    return second if holds and second.score - price * len(changed) > first.score else first


def _is_amount(values: Array) -> bool:
    """Whether it has a logarithm, and is no code or rating such as 1 to 5."""
    rating = np.isin(values, np.arange(_HIGHEST_RATING + 1)).mean() >= MOST
    return has_logarithm(values) and not rating


def _gain_of_rescaling(line: Candidate, column: int) -> float:
    """The log-likelihood gained by taking this feature's logarithm, or by no longer taking it."""
    fit, logged = line.fit, column in line.logged
    X, votes, terms = fit.data.X, fit.data.leverage_weights, fit.design.basis.line.terms
    z = fit.solution.z - fit.solution.function.only(lambda term: term not in terms)(X)
    rest = [np.ones(len(z)), *(term(X) for term in terms if term.columns != (column,))]
    weights = fit.solution.weights * votes

    def misfit(logged: bool) -> float:
        design = np.column_stack([*rest, slope(X, column, logged)(X)])
        return float(np.log(weights @ Ridge.fit(design, z, weights).residuals ** 2 + 1e-18))

    return (misfit(logged) - misfit(not logged)) * float(votes @ fit.inliers) / 2


def _widest_line(data: Data, kernel: str) -> int:
    """The most columns that the line may have; 0 for a curve with too few rows for slopes."""
    rows, slopes = len(data), len(data.numeric)
    room = rows - 1 - SPARE_ROWS
    if kernel == "rbf" and rows < _MIN_CURVE_ROWS:
        raise InputError(
            f"Too few rows for a curve: {rows} sample{'s' * (rows > 1)}, "
            f"and it needs {_MIN_CURVE_ROWS}."
        )
    if room < slopes and room < np.count_nonzero(np.ptp(data.X[:, data.numeric], axis=0)):
        if kernel == "rbf":
            return 0
        raise InputError(
            f"Too few rows to tell an outlier: {rows} sample(s) for {data.X.shape[1]} feature(s). "
            "Add rows or leave out features."
        )
    if kernel != "linear":
        room = min(room, max(min(rows // _ROWS_PER_COEFFICIENT, _WIDEST_LINE), slopes + 3))
    return max(min(room, MAX_FEATURES), 1)
