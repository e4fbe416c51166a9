"""Whether a feature is the response over again: a monotone function of it, up to rounding."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from robust_core.arrays import Array
from robust_core.columns.profile import Profile, correlation, ranks

_ROWS = 500
_FEWEST_VALUES = 10
_WRONG = 0.1  # the share of rows that may hold a wrong cell
_RANK_CORRELATION = 0.99
_FINEST = 1e-6  # relative: a column may have passed through single precision
_BEND = 0.1  # a cubic's error on a smooth curve, as a share of its distance from the chord
# The upper quartile of the absolute errors, in SDs of rounding, is 1.15 where that is all they are.
_LEAST_ERROR, _MOST_ERROR = 0.7, 1.7


def restates(feature: Profile, response: Profile) -> bool:
    """Rank correlation finds a monotone relation, and the size of its noise decides."""
    if not (feature.numeric and response.numeric):
        return False
    if min(len(feature.counts), len(response.counts)) < _FEWEST_VALUES:
        return False
    rows = np.flatnonzero(~np.isnan(feature.numbers + response.numbers))
    rows = rows[:: len(rows) // _ROWS + 1]
    x, y = feature.numbers[rows], response.numbers[rows]
    across, up = ranks(x), ranks(y)
    if correlation(across, up) < 0:
        up = len(up) + 1 - up
    sound = np.sort(np.argsort(np.abs(across - up), kind="stable")[: int((1 - _WRONG) * len(x))])
    if correlation(across[sound], up[sound]) < _RANK_CORRELATION:
        return False
    # What was set in an experiment is a cause, however exactly the response follows it.
    return not feature.is_design_variable and _only_rounding(x[sound], y[sound])


def _only_rounding(x: Array, y: Array) -> bool:
    """Whether each y lies on the cubic through its four neighbours in x, as far as digits allow."""
    x, first = np.unique(x, return_index=True)
    y = y[first]
    if len(x) < _FEWEST_VALUES:
        return False
    around = [0, 1, 3, 4]
    xs, ys = (sliding_window_view(v, 5)[:, around] - v[2:-2, None] for v in (x, y))
    with np.errstate(all="ignore"):  # values of wildly different sizes; NaN then fails the tests
        lagrange = [
            np.prod([xs[:, j] / (xs[:, j] - xs[:, i]) for j in range(4) if j != i], axis=0)
            for i in range(4)
        ]
        weights = np.column_stack(lagrange)
        error = np.sum(weights * ys, axis=1)
        chord = (ys[:, 1] * xs[:, 2] - ys[:, 2] * xs[:, 1]) / (xs[:, 2] - xs[:, 1])
        slope = (ys[:, 3] - ys[:, 0]) / (xs[:, 3] - xs[:, 0])
        gain = np.sqrt((1 + np.sum(weights**2, axis=1)) / 12)
        from_y = gain * _last_place(y)[2:-2] + _BEND * np.abs(error - chord)
        from_both = np.hypot(from_y, gain * slope * _last_place(x)[2:-2])
        if_x_exact, if_x_rounded = np.quantile(np.abs(error / [from_y, from_both]), 0.75, axis=1)
    # Errors well below the rounding of x show that it is exact, as a count is, and so are noise.
    return bool(if_x_exact < _MOST_ERROR or _LEAST_ERROR < if_x_rounded < _MOST_ERROR)


def _last_place(values: Array) -> Array:
    """The unit of each value's last digit, be the column cut to decimals or significant digits."""
    size = np.maximum(np.abs(values), np.abs(values[values != 0]).min())
    leading = 10 ** np.floor(np.log10(size))
    unit = _FINEST * size
    for start in (leading, np.full_like(size, leading.max())):
        places = start / 10.0 ** np.arange(10)[:, None]
        multiples = values / places
        whole = np.abs(multiples - np.rint(multiples)) <= 1e-12 * np.abs(multiples)
        if (enough := whole.mean(axis=1) >= 1 - _WRONG).any():
            unit = np.maximum(unit, places[enough.argmax()])
    return unit
