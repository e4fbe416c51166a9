"""A stretch of rows, or a group, in another unit. Its cells would vouch for each other."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array, Indices, Mask, centre_and_spread
from robust_core.automatic.ridge import gram, inverse
from robust_core.automatic.transforms import Log, Transform
from robust_core.checking.faults.slips import rescalings
from robust_core.checking.model.digits import Digits
from robust_core.checking.patterns.pattern import Pattern
from robust_core.checking.sheet import Sheet
from robust_core.columns.profile import correlation
from robust_core.wording import counted

_ODDS = 50.0
_FEWEST_ROWS, _MOST_LEVELS, _MOST_PREDICTORS = 5, 50, 8
_APART, _SHIFT = 3.0, 5.0  # SDs, for one row and for their median
_VAST = 10.0
_STRAGGLERS = 0.15
_MOSTLY = 0.8
_LIKELY_UNIT = 0.02  # a share of faults: a power of ten, or a unit that the name hints at


class _Misses(NamedTuple):
    """A column on its `scale`, less what the other amounts predict, in SDs of that."""

    column: int
    scale: Transform
    expected: Array
    sd: float

    def of(self, values: Array, rows: Indices | slice) -> Array:
        return (self.scale(values) - self.expected[rows]) / self.sd


def other_units(sheet: Sheet) -> Iterator[Pattern]:
    """Rows that stand apart in one column, and are like the rest once a unit is converted."""
    if not sheet.amounts:
        return
    scales = [_scale(sheet.values[at, sheet.sample], sheet.is_date(at)) for at in sheet.amounts]
    Z = np.array([scale(sheet.values[at]) for at, scale in zip(sheet.amounts, scales, strict=True)])
    units = np.array([centre_and_spread(z[~np.isnan(z)]) for z in Z[:, sheet.sample]])
    Z = np.nan_to_num((Z - units[:, :1]) / units[:, 1:]).clip(-1e3, 1e3)
    tamed = Z[:, sheet.sample].clip(-3, 3)
    closeness = np.abs(tamed @ tamed.T)
    np.fill_diagonal(closeness, -1)
    for place, column in enumerate(sheet.amounts):
        if sheet.is_date(column):
            continue
        others = np.argsort(-closeness[place])[
            : min(_MOST_PREDICTORS, len(Z) - 1, len(tamed.T) // 10)
        ]
        fitted, sd = _robust_line(Z[others].clip(-4, 4), Z[place], sheet.sample)
        centre, spread = units[place]
        misses = _Misses(column, scales[place], centre + spread * fitted, sd * spread)
        written = misses.of(sheet.values[column], slice(None))
        for rows, where in _blocks(sheet, written):
            if _stand_apart(written, rows) and (pattern := _converted(sheet, misses, rows, where)):
                yield pattern
                break


def _scale(values: Array, dates: bool) -> Transform:
    return Log.fit(values) if not dates and np.mean(values <= 0) < 0.02 else Transform()


def _robust_line(predictors: Array, z: Array, sample: Indices) -> tuple[Array, float]:
    design = np.vstack([np.ones(len(z)), predictors]).T
    X, y = design[sample], z[sample]
    residuals, sd, coef = y, 1.0, np.zeros(design.shape[1])
    for _ in range(4):
        weights = 1 / (1 + (residuals / sd / 2) ** 4)
        coef = inverse(gram(X, weights), 1e-3) @ (weights * y @ X)
        residuals = y - X @ coef
        centre, sd = centre_and_spread(residuals)
        residuals, sd = residuals - centre, max(sd, 0.01)
    return design @ coef + centre, sd


def _blocks(sheet: Sheet, misses: Array) -> Iterator[tuple[Indices, str]]:
    """The levels and the stretches in which most rows are far off on one side."""
    present = ~np.isnan(misses)
    for side in (misses, -misses):
        far = side > _APART
        if far.sum() < _FEWEST_ROWS:
            continue
        for column in sheet.categories:
            if len(sheet.profiles[column].counts) <= _MOST_LEVELS and column not in sheet.amounts:
                yield from _far_levels(sheet, column, far, present)
        far = side > max(np.median(side[far]) / 2, _APART - 1)
        score = np.r_[0, np.cumsum(np.where(far, 1, -2.0 * present))]
        end = np.argmax(score - np.minimum.accumulate(score))
        rows = np.flatnonzero(present[:end])
        rows = rows[rows >= np.argmin(score[: end + 1])]
        if len(rows) >= _FEWEST_ROWS:
            first, last = sheet.table.file_rows[rows[[0, -1]]]
            yield rows, f"from row {first} to row {last}"


def _far_levels(
    sheet: Sheet, column: int, far: Mask, present: Mask
) -> Iterator[tuple[Indices, str]]:
    levels, counts = np.unique(sheet.values[column, far], return_counts=True)
    for level, count in zip(
        levels[counts >= _FEWEST_ROWS], counts[counts >= _FEWEST_ROWS], strict=True
    ):
        rows = np.flatnonzero((sheet.values[column] == level) & present)
        if count >= _MOSTLY * len(rows) > 0:
            yield rows, f"where {sheet.names[column]} is {sheet.said(column, level)}"


def _stand_apart(misses: Array, rows: Indices) -> bool:
    """Whether a clear gap parts these rows from the rest, and from the rows beside them."""
    shift = np.median(misses[rows])
    share = misses / shift
    rest = np.delete(share, rows)
    beside = np.r_[share[max(rows[0] - 3, 0) : rows[0]], share[rows[-1] + 1 : rows[-1] + 4]]
    between = np.count_nonzero((share > 0.35) & (share < 0.65))
    return bool(
        abs(shift) > _SHIFT
        and between <= _STRAGGLERS * len(rows)
        and np.count_nonzero(np.abs(rest) > 0.5) < len(rows)
        and np.count_nonzero(beside > 0.3) <= len(beside) / 3
    )


def _converted(sheet: Sheet, misses: _Misses, rows: Indices, where: str) -> Pattern | None:
    """The one likely conversion that puts the rows on the fit, and among the column's values."""
    name, values = sheet.names[misses.column], sheet.values[misses.column]
    rest = np.delete(values, rows)
    rest = rest[~np.isnan(rest)]
    if len(rest) <= len(rows) or np.ptp(values[rows]) == 0:
        return None
    low, high = np.quantile(rest, [0.01, 0.99])
    # Readings that drift are fewer than they seem.
    others = np.nan_to_num(np.delete(misses.of(values, slice(None)), rows)).clip(-3, 3)
    drift = np.clip(correlation(others[1:], others[:-1]), 0, 0.99)
    error = 1 / np.sqrt(max(len(rows) * (1 - drift) / (1 + drift), 1))
    tolerance = min(0.3 + 2.5 * error, abs(np.median(misses.of(values[rows], rows))) / 4)
    for fault, factor, offset in sorted(rescalings(name), key=lambda each: -each[0].share):
        right = (values[rows] - offset) / factor
        if (
            fault.share < _LIKELY_UNIT
            or not low - (high - low) / 2 < np.median(right) < high + (high - low) / 2
        ):
            continue
        centre, spread = centre_and_spread(misses.of(right, rows))
        # No other cause moves values a hundredfold, so then the fit need not be close.
        slack = abs(np.log(factor)) / _VAST / misses.sd if not 0.011 < factor < 99 else 0
        if abs(centre) < tolerance + slack and 0.5 - error < spread < 2 + slack:
            right = Digits.fit(rest[:: 1 + len(rest) // 1_000], high - low).rounded(right)
            said = f"{name} {fault.cause} {where}"
            finding = f"{said} ({counted(len(rows))})."
            return Pattern(rows, (misses.column,), _ODDS, finding, lambda row: said, fault, right)  # noqa: B023
    return None
