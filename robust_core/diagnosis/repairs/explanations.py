"""The rival explanations of a flagged row, each with its likelihood.

Named faults compete with "this cell is just wrong" and "this row is of another kind". Without
those rivals, the best of a hundred repairs would always look convincing.
"""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from robust_core.arrays import Array, Indices
from robust_core.columns.encodings import Category
from robust_core.diagnosis.repairs.profiles import log_cauchy
from robust_core.diagnosis.repairs.slips import LOG_EXTRA_DECIMAL, is_placeholder, slips
from robust_core.diagnosis.repairs.suspects import FITS_WITHIN, Suspects, log_noise

# Shares of one column's faults, beside those of the slips.
_PLACEHOLDER_SHARE = 0.08
_UNKNOWN_SHARE = 0.15
_SWAP_SHARE = 0.08  # with the next column; less with columns further away
_TRADE_SHARE = 0.04
_WRONG_LEVEL_SHARE = 0.1
# Shares of all faults: a row may be off the fit with nothing mistyped at all.
_ODD_RESPONSE_SHARE = 0.1
_OTHER_KIND_SHARE = 0.04
_ODD_FEATURES = 0.4  # the share of features that are unusual in a row of another kind

_SWAP_REACH = 6  # columns
_MOST_LEVELS_TRIED = 20
_BANDS = 12  # equal shares of a feature's values, over which its unknown right value is summed
_PLACEHOLDER_DENSITY = 100.0  # per spread: a placeholder is one of few exact values
_NEAR_MISS = 8.0  # standard deviations: the usual size of a small gross error
_TIGHTEST_GROUP = 0.05  # in spreads of a feature


class Kind(Enum):
    SLIP = auto()  # the right value can be worked out; a wrong category is one too
    SWAP = auto()  # two cells of a row changed places
    TRADE = auto()  # a cell changed places with that of another row
    PLACEHOLDER = auto()
    UNKNOWN = auto()  # the cell, or with no column the whole row, is wrong in no known way


class Fault(NamedTuple):
    """One way that a row goes wrong, and its share of all faults."""

    kind: Kind
    columns: tuple[str, ...]
    share: float
    cause: str = ""


class Explanation(NamedTuple):
    """The suspects that a fault could explain, and the value that would fit in its first column."""

    fault: Fault
    rows: Indices
    log_likelihood: Array
    values: Array


def explain(suspects: Suspects, partners: Indices) -> list[Explanation]:
    """Every explanation of every suspect."""
    design = suspects.design
    each = 1 / len(design.columns)
    profiled = [name for name in design.features if name in suspects.profiles]
    unusual = {name: _log_unusual(suspects, name) for name in profiled}
    found = [*_wrong_response(suspects, each), *_other_kinds(suspects, unusual)]
    found += _swaps(suspects, each)
    for name, encoding in design.columns.items():
        if isinstance(encoding, Category) and not encoding.group:
            found += _wrong_levels(suspects, encoding, each)
        if name in suspects.numeric:
            found += _slips(suspects, name, each)
        if name in unusual:
            found += _wrong_feature(suspects, name, each, unusual[name])
    found += list(_trades(suspects, partners, found, each))
    found = [_in_written_cells(suspects, explanation) for explanation in found]
    return [explanation for explanation in found if len(explanation.rows)]


def _in_written_cells(suspects: Suspects, explanation: Explanation) -> Explanation:
    """A blank that was filled in is nobody's fault."""
    fault, rows, *others = explanation
    imputed = suspects.design.imputed
    blank = [imputed[name][suspects.places[rows]] > 0 for name in fault.columns if name in imputed]
    written = ~np.any(blank, axis=0) if blank else slice(None)
    return Explanation(fault, rows[written], *(values[written] for values in others))


def trading_partners(suspects: Suspects) -> Indices:
    """For each suspect, the one that is as far off in the other direction; or itself, if none."""
    residuals, everyone = suspects.residuals, suspects.all
    order = np.argsort(residuals)
    above = np.searchsorted(residuals[order], -residuals)
    nearest = order[np.clip([above - 1, above], 0, len(order) - 1)]
    options = np.vstack([np.clip([everyone - 1, everyone + 1], 0, len(order) - 1), nearest])
    mismatch = np.abs(residuals[options] + residuals) / (np.sqrt(2) * suspects.noise)
    neighbours = np.abs(suspects.places[options] - suspects.places) == 1
    partners = options[np.argmin(mismatch - FITS_WITHIN * neighbours, axis=0), everyone]
    return np.where(partners[partners] == everyone, partners, everyone)


def _slips(suspects: Suspects, name: str, each: float) -> Iterator[Explanation]:
    profile, written = suspects.profiles[name], suspects.written[name]
    vouched = profile.log_favour(written)  # a value that many right rows hold is hardly a slip
    for cause, share, right, log_odds in slips(profile, written):
        rows, likelihood = suspects.try_out({name: right})
        fault = Fault(Kind.SLIP, (name,), share * each, cause)
        yield Explanation(fault, rows, likelihood + (log_odds - vouched)[rows], right[rows])


def _swaps(suspects: Suspects, each: float) -> Iterator[Explanation]:
    used, written = suspects.design.columns, suspects.written
    for (left, first), (right, second) in combinations(enumerate(suspects.numeric), 2):
        if right - left > _SWAP_REACH or not (first in used or second in used):
            continue
        swapped = {first: written[second], second: written[first]}
        rows, likelihood = suspects.try_out(swapped)
        for name, values in swapped.items():
            cells = np.stack([values[rows], written[name][rows]])
            after, before = (suspects.profiles[name].extra_decimals(v) > 0 for v in cells)
            likelihood += LOG_EXTRA_DECIMAL * (1.0 * after - before)
        pair = (first, second) if first in used else (second, first)
        fault = Fault(Kind.SWAP, pair, _SWAP_SHARE * each / (right - left))
        yield Explanation(fault, rows, likelihood, written[pair[1]][rows])


def _trades(
    suspects: Suspects, partners: Indices, others: list[Explanation], each: float
) -> Iterator[Explanation]:
    """One trade explains two rows, so it also gains by what it does for the partner."""
    otherwise = np.full(len(partners), -np.inf)
    for fault, rows, likelihood, _ in others:
        otherwise[rows] = np.logaddexp(otherwise[rows], likelihood + np.log(fault.share))
    table_rows = len(suspects.design.positions)
    neighbours = np.abs(suspects.places[partners] - suspects.places) == 1
    # The chance of trading with that very row, over the chance that it has a fault of its own.
    log_odds = np.log((0.25 * neighbours + 0.5 / table_rows) * table_rows / len(partners))
    for name in suspects.numeric:
        if name in suspects.design.columns:
            right = suspects.written[name][partners]
            likelihood = np.full(len(partners), -np.inf)
            np.put(likelihood, *suspects.try_out({name: right}))
            likelihood += log_odds + (likelihood - otherwise)[partners]
            rows = np.flatnonzero(np.isfinite(likelihood))
            fault = Fault(Kind.TRADE, (name,), _TRADE_SHARE * each)
            yield Explanation(fault, rows, likelihood[rows], right[rows])


def _wrong_levels(suspects: Suspects, category: Category, each: float) -> Iterator[Explanation]:
    name, count = category.column, len(category.levels)
    frequency = np.bincount(suspects.usual[name].astype(int), minlength=count) + 1
    fault = Fault(Kind.SLIP, (name,), _WRONG_LEVEL_SHARE * each, "may be the wrong category")
    for level in range(min(count, _MOST_LEVELS_TRIED)):
        right = np.full(len(suspects.all), float(level))
        rows, likelihood = suspects.try_out({name: right})
        written = suspects.written[name][rows].astype(int)
        log_odds = np.log(frequency[level] / frequency[written] / max(count - 1, 1))
        yield Explanation(fault, rows, likelihood + log_odds, right[rows])


def _wrong_response(suspects: Suspects, each: float) -> Iterator[Explanation]:
    name = suspects.design.response
    fitting = suspects.design.target.from_scale(suspects.fitted)
    fault = Fault(Kind.UNKNOWN, (name,), _UNKNOWN_SHARE * each + _ODD_RESPONSE_SHARE)
    yield Explanation(fault, suspects.all, _log_gross_error(suspects), fitting)
    yield _placeholder(suspects, name, each, np.zeros(len(fitting)), fitting)


def _wrong_feature(
    suspects: Suspects, name: str, each: float, unusual: Array
) -> Iterator[Explanation]:
    likelihood, fitting = _without_feature(suspects, name)
    likelihood += suspects.dependence.log_gain(suspects.all, {name: fitting})
    likelihood -= suspects.log_density[name]
    fault = Fault(Kind.UNKNOWN, (name,), _UNKNOWN_SHARE * each)
    yield Explanation(fault, suspects.all, likelihood + unusual, fitting)
    if name in suspects.numeric:
        yield _placeholder(suspects, name, each, likelihood, fitting)


def _placeholder(
    suspects: Suspects, name: str, each: float, rest_of_row: Array, fitting: Array
) -> Explanation:
    profile, written = suspects.profiles[name], suspects.written[name]
    rows = np.flatnonzero(is_placeholder(written) & profile.outside_range(written))
    density = np.log(_PLACEHOLDER_DENSITY) + profile.log_stretch(written[rows])
    fault = Fault(Kind.PLACEHOLDER, (name,), _PLACEHOLDER_SHARE * each)
    return Explanation(fault, rows, rest_of_row[rows] + density, fitting[rows])


def _without_feature(suspects: Suspects, name: str) -> tuple[Array, Array]:
    """The response's log density were this feature unknown, and the value that would fit best."""
    everyone, target = suspects.all, suspects.design.target
    edges = np.quantile(suspects.profiles[name].values, np.linspace(0, 1, _BANDS + 1))
    fits = np.array([suspects.predict(everyone, {name: np.full(len(everyone), e)}) for e in edges])
    written = suspects.written[target.column]
    middle, rise = (fits[1:] + fits[:-1]) / 2, np.diff(fits, axis=0)
    misfit = target.to_scale(written) - middle
    noise = suspects.assessment.noise_at(target.to_scale(written))
    bands = log_noise(misfit, np.hypot(noise, rise / 2))
    best = bands.argmax(axis=0)
    misfit, rise = misfit[best, everyone], rise[best, everyone]
    along = np.divide(misfit, rise, out=np.zeros_like(rise), where=np.abs(misfit) < np.abs(rise))
    fitting = edges[best] + (0.5 + along).clip(0, 1) * np.diff(edges)[best]
    return logsumexp(bands, axis=0) - np.log(_BANDS) + target.log_slope(written), fitting


def _other_kinds(suspects: Suspects, unusual: dict[str, Array]) -> Iterator[Explanation]:
    """The row shares an offset with other suspects, sits among them, or is like nothing else."""
    target = suspects.design.target
    alike = _log_among_others(suspects.residuals, suspects.noise)
    alike += target.log_slope(suspects.written[target.column])
    features = np.zeros(len(alike))
    for name, density in unusual.items():
        odd = np.log(_ODD_FEATURES) + density - suspects.log_density[name]
        features += np.logaddexp(np.log(1 - _ODD_FEATURES), odd)
    for cause, likelihood in (
        ("shifted", alike),
        ("clumped", alike + features),
        ("alien", _log_gross_error(suspects) + features),
    ):
        fault = Fault(Kind.UNKNOWN, (), _OTHER_KIND_SHARE, cause)
        yield Explanation(fault, suspects.all, likelihood, np.full(len(alike), np.nan))


def _log_unusual(suspects: Suspects, name: str) -> Array:
    """The density of a feature's cell that is not right: it is like other suspects', or wild."""
    profile, written = suspects.profiles[name], suspects.written[name]
    alike = _log_among_others(profile.standardised(written), _TIGHTEST_GROUP)
    alike += profile.log_stretch(written)
    return np.logaddexp(alike, profile.log_wild_density(written)) - np.log(2)


def _log_gross_error(suspects: Suspects) -> Array:
    """The density of a response that is wrong in no particular way, by a little or by a lot."""
    target = suspects.design.target
    written = suspects.written[target.column]
    near = log_cauchy(suspects.residuals, _NEAR_MISS * suspects.noise) + target.log_slope(written)
    far = suspects.profiles[target.column].log_wild_density(written)
    return np.logaddexp(near, far) - np.log(2)


def _log_among_others(values: Array, narrowest: Array | float) -> Array:
    """Each value's density among the others, from a window that holds a few of them."""
    count = len(values)
    few = max(2, round(np.sqrt(count)))
    if count <= few:
        return np.full(count, -np.inf)
    ordered = np.sort(values)
    widths = ordered[few:] - ordered[:-few]
    # The window lies to the value's left, around it or to its right, whichever is narrowest.
    starts = np.searchsorted(ordered, values) - np.array([[0], [few // 2], [few]])
    width = widths[starts.clip(0, len(widths) - 1)].min(axis=0)
    low, high = (np.searchsorted(ordered, values + side * narrowest) for side in (-1, 1))
    held = np.where(width < 2 * narrowest, np.maximum(high - low, few), few)
    return np.log((held - 1) / count / np.maximum(width, 2 * narrowest))
