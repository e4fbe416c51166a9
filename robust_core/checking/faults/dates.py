"""The slips that change one date into another."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from robust_core.arrays import Array
from robust_core.checking.faults.slips import Fault, Slips

_DAY_AND_MONTH = Fault("has its day and month swapped", 0.2, recurs=True)
_YEAR = Fault("has the wrong year", 0.3, recurs=True)
_YEAR_STEPS = {1: 0.2, 2: 0.03, 10: 0.03, 100: 0.05, 1_000: 0.02}  # the chance of each, either way
_SWAPPED_YEAR, _ANY_YEAR = 0.1, 0.002
_MOST_YEARS = 30


def date_slips(dates: pd.DatetimeIndex, days: Array, years: range) -> Iterator[Slips]:
    """For these `dates`, counted as `days`, in a column whose right dates span `years`."""
    year, month, day = (np.asarray(part, int) for part in (dates.year, dates.month, dates.day))

    def moved(*to: np.ndarray) -> Array:
        return days + _day_number(*to) - _day_number(year, month, day)

    yield Slips([_DAY_AND_MONTH], moved(year, day, month)[None], (day <= 12)[None].astype(float))
    steps = np.array([sign * step for step in _YEAR_STEPS for sign in (1, -1)])[:, None]
    swapped = year + 9 * (year % 10 - year // 10 % 10)
    meant = np.vstack([year + steps, swapped, np.add.outer(years[-_MOST_YEARS:], 0 * year)])
    chances = [*np.repeat(list(_YEAR_STEPS.values()), 2), _SWAPPED_YEAR]
    chances += [_ANY_YEAR] * (len(meant) - len(chances))
    yield Slips(
        [_YEAR] * len(meant), moved(meant, month, day), np.outer(chances, np.ones(len(day)))
    )


def _day_number(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> Array:
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    return months.astype("datetime64[D]").astype(float) + day
