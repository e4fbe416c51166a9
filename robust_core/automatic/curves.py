"""Adds the kernel term, for whatever shape the readable terms leave over."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from robust_core.arrays import Array
from robust_core.automatic.candidate import Candidate
from robust_core.automatic.fitting import Fit
from robust_core.automatic.growing import WORTH_TRYING, pruned
from robust_core.automatic.kernel import Smoothness
from robust_core.automatic.kernel_search import (
    FIRST_PENALTY,
    TUNING_RANK,
    TUNING_ROWS,
    KernelSearch,
    side_by_side,
    smoothness_of,
)
from robust_core.automatic.terms import Levels, Product, Slope, Smooth, Term
from robust_core.automatic.transforms import Log, Transform, Unskewed

_MOST_INPUTS, _MOST_LEVELS = 8, 4
_SEARCH_PRICE = 5.0
_FIRST_LENGTHS = 2.0 / 2.2 ** np.arange(6)  # in robust SDs, times the root of the dimension


def with_kernel(readable: Candidate, alone: bool) -> Candidate:
    """With a kernel beside the other terms, if the table bends; or `alone`, in any case."""
    fit = readable.fit
    ladders = [list(_ladder(inputs, fit.data.X)) for inputs in _inputs(readable, alone)]
    if not ladders or not (alone or _bends(fit, ladders[0][:3])):
        return readable
    search = KernelSearch(fit, ladders[0][0].inputs, alone)
    if alone and fit.family.linear:
        return replace(readable, fit=search.searched(ladders))
    first = search.likeliest([each for ladder in ladders for each in ladder], fit.inliers)
    best = search.tuned(fit.state, first, rounds=1)
    if fit.family.linear and _suspect(best):
        # A search of many starts finds some tighter fit by chance, without a few rows at the edges.
        rival, weights = search.searched(ladders), fit.data.density_weights
        needed = best.weighted_log_likelihood(weights) + _SEARCH_PRICE
        if rival.weighted_log_likelihood(weights) > needed:
            best = rival
    return replace(readable, fit=best) if alone else pruned(replace(readable, fit=best))


def _bends(fit: Fit, trials: list[Smoothness]) -> bool:
    if any(isinstance(term, Smooth | Product) for term in fit.design.terms):
        return True
    if side_by_side(fit.data, ~fit.inliers & ~fit.data.detached):
        return True
    X, noise = fit.data.X, fit.family.dispersion
    kernels = (each.kernel(X[fit.inliers], TUNING_RANK // 2) for each in trials)
    return any(fit.solution.gain(kernel(X), noise)[0] > 2 * WORTH_TRYING for kernel in kernels)


def _suspect(fit: Fit) -> bool:
    """Whether outliers may have misled the terms so far, and a search for others is affordable."""
    if len(fit.data) <= TUNING_ROWS:
        return not (fit.inliers.all() and fit.family.plain)
    return bool(fit.inliers.mean() < 0.95 and len(smoothness_of(fit).lengths) <= 3)


def _inputs(readable: Candidate, alone: bool) -> Iterator[tuple[Term, ...]]:
    """The strongest columns as they are, and again with the skewed ones on a log scale."""
    fit, data = readable.fit, readable.fit.data
    small = [column for column, levels in data.levels.items() if levels <= _MOST_LEVELS]
    columns = sorted(data.numeric + small, key=lambda column: -fit.importance[column])
    columns = sorted(columns if alone else columns[:_MOST_INPUTS])
    if not set(columns) & set(data.numeric):
        return
    X = data.X[~(data.extreme | data.detached)]
    scales = {column: Unskewed.fit(X[:, column]) for column in columns if column in data.numeric}
    scales |= {c: Log.fit(data.X[:, c]) for c in readable.logged if c in columns}
    for tried in [{}, scales][: 1 + any(scale != Transform() for scale in scales.values())]:
        yield tuple(
            Slope.fit(data.X, column, tried.get(column, Transform()))
            if column in data.numeric
            else Levels((column,), np.arange(1.0, data.levels[column]))
            for column in columns
        )


def _ladder(inputs: tuple[Term, ...], X: Array) -> Iterator[Smoothness]:
    """One length for all columns, from nearly straight to what the rows can resolve."""
    columns = sum(term(X[:1]).size for term in inputs)
    lengths = _FIRST_LENGTHS * np.sqrt(columns)
    shortest = min(2.7 * (2 / len(X)) ** (1 / columns), lengths[1])  # two evenly spread rows apart
    for length in lengths[lengths >= shortest]:
        yield Smoothness(inputs, np.full(columns, length), FIRST_PENALTY)
