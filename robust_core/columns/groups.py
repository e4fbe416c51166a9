"""Which features are grouping units, such as subjects, runs and shops."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from robust_core.columns.names import Hint
from robust_core.columns.profile import (
    FEW_LEVELS,
    Profile,
    correlation,
    profiles,
    ranks,
)

_LEADING_ROWS = 50_000  # not a random sample, which would leave one row of each small group
_ERRORS = 4.0  # standard errors that make an effect plain
_STEADY = 0.8  # a correlation of the levels' means with their values
_SMOOTH = 0.5  # a correlation of the levels' means, with their order or with their neighbours


def guess_groups(frame: pd.DataFrame, response: str, features: Sequence[str]) -> list[str]:
    """Those of the `features` whose levels are units that were each observed several times."""
    columns = profiles(frame)
    return [name for name in features if _is_group(columns[name], columns[response])]


def _is_group(column: Profile, response: Profile) -> bool:
    if not (column.text or column.is_whole) or len(column.counts) < 3:
        return False
    many = len(column.counts) > FEW_LEVELS
    if column.hint is Hint.IDENTIFIER:
        return column.repeats
    if column.text:
        return (many or column.hint is Hint.UNIT) and column.repeats
    if column.hint is Hint.UNIT or (many and column.hint is Hint.CATEGORY):
        return column.repeats and not _acts_as_amount(column, response)
    return many and column.is_numbering and _effects_are_unordered(column, response)


def _acts_as_amount(column: Profile, response: Profile) -> bool:
    """As "school" does where it holds years of schooling: small, and with a trend.

    Subjects too are often numbered by their class, so unless the values bunch it must be steady.
    """
    if column.present.max() >= 100:
        return False
    both = ~np.isnan(column.numbers + response.numbers)
    x, y = column.numbers[both], ranks(response.numbers[both])
    if column.is_bunched:
        return bool(abs(correlation(ranks(x), y)) * np.sqrt(both.sum()) > _ERRORS)
    values, level, counts = np.unique(x, return_inverse=True, return_counts=True)
    uneven = len(values) > FEW_LEVELS and counts.var() > counts.mean() / 2  # as by chance
    return bool(uneven and abs(correlation(values, np.bincount(level, y) / counts)) > _STEADY)


def _effects_are_unordered(column: Profile, response: Profile) -> bool:
    """Whether the response differs between levels, and neighbouring numbers are no more alike.

    A measurement has a smooth effect or none, so it fails one test or the other.
    """
    rows = np.arange(min(len(column.cells), _LEADING_ROWS))
    x, y = (Profile(c.name, c.cells.iloc[rows], rows).numbers for c in (column, response))
    both = ~np.isnan(x + y)
    _, level, counts = np.unique(x[both], return_inverse=True, return_counts=True)
    levels, spare = len(counts), len(level) - len(counts)
    if min(levels, spare) <= FEW_LEVELS:
        return False
    y = ranks(y[both])
    means = np.bincount(level, y) / counts
    # An F test of the steps between neighbouring levels, which a smooth effect hardly raises.
    between = np.mean(np.diff(means) ** 2 / (1 / counts[1:] + 1 / counts[:-1]))
    within = np.sum((y - means[level]) ** 2) / spare
    differ = between > within * (1 + _ERRORS * np.sqrt(3 / levels + 2 / spare))
    trend = correlation(np.arange(levels, dtype=float), means)
    return bool(differ and max(abs(trend), correlation(means[1:], means[:-1])) < _SMOOTH)
