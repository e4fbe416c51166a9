"""The slips that change one number into another, and how to undo each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.diagnosis.repairs.profiles import Profile
from robust_core.diagnosis.repairs.units import mix_ups

# Each slip's share of a column's faults, before the table's own faults are counted.
_POWER_SHARES = {10: 0.06, 100: 0.03, 1_000: 0.05, 10_000: 0.002, 1_000_000: 0.003}
_SIGN_SHARE = 0.06
_DIGITS_SHARE = 0.15

LOG_EXTRA_DECIMAL = np.log(0.05)  # a right cell seldom has more decimals than its column
_LOOSE_ROUNDING = 0.05  # the chance that undoing a slip and redoing it gives other last digits
_LEADING_PAIRS = 4  # a swap further to the right changes too little to be seen
_LEADING_ZERO = 0.2  # the chance that a swap which puts a zero in front goes unnoticed

_NINES = [10.0**digits - 1 for digits in range(2, 10)] + [99.9, 99.99, 999.9, 999.99, 9999.9]
_CODES = [*_NINES, *np.negative(_NINES), 8888, -8888, 32767, -32767, -32768, 65535, 1e20, 1e30]
_SMALL_CODES = [0, -1, -9]


class Slip(NamedTuple):
    """One way that some cells could have come about.

    `log_odds` is the chance that the slip turns the `right` value into what is written, counted
    in steps of the column's last decimal. It is what makes 322000.0 better evidence of a factor
    of 1,000 than 322417.3.
    """

    cause: str  # follows the column's name in a sentence
    share: float
    right: Array  # NaN where the slip cannot have happened
    log_odds: Array


def slips(profile: Profile, written: Array) -> Iterator[Slip]:
    """Every slip that could have left the `written` values in this column."""
    extra = profile.extra_decimals(written)
    for cause, share, factor, offset in _rescalings(profile.encoding.column):
        right = profile.rounded((written - offset) / factor)
        stretch = 1 / abs(factor)  # how many right values lead to each written one
        log_odds = np.full(len(written), np.log(stretch))
        if profile.decimals is not None:
            error = np.abs(right * factor + offset - written)
            exact = np.log(max(stretch, 1)) - LOG_EXTRA_DECIMAL * (extra > 0)
            redone = error <= 0.501 * 10.0 ** -(profile.decimals + extra)
            log_odds = np.where(redone, exact, log_odds + np.log(_LOOSE_ROUNDING))
        yield Slip(cause, share, right, log_odds)
    if profile.decimals is not None:
        yield from _swapped_digits(np.where(extra, np.nan, written), profile.decimals)


def is_placeholder(values: Array, small_too: bool = True) -> Mask:
    """Whether each value is one that commonly stands for "missing"."""
    return np.isin(values, _CODES + _SMALL_CODES if small_too else _CODES)


def _rescalings(column: str) -> Iterator[tuple[str, float, float, float]]:
    """The cause, share, factor and offset of each slip that rescales a value."""
    for power, share in _POWER_SHARES.items():
        yield f"is {power:,} times too large", share, power, 0
        yield f"is {power:,} times too small", share, 1 / power, 0
    yield "has the wrong sign", _SIGN_SHARE, -1, 0
    for wrong, right, factor, offset, share in mix_ups(column):
        yield f"looks like {wrong} instead of {right}", share, factor, offset


def _swapped_digits(written: Array, decimals: int) -> Iterator[Slip]:
    digits = np.abs(written * 10.0**decimals).round()
    pairs = np.maximum(np.floor(np.log10(np.maximum(digits, 1))), decimals)
    # Pair −1 is a zero in front and the first digit: 09 may stand for 90.
    for pair in range(-1, _LEADING_PAIRS):
        unit = 10.0 ** (pairs - pair - 1)
        left, right = digits // (10 * unit) % 10, digits // unit % 10
        swapped = digits + 9 * unit * (right - left)
        # But 90 does not stand for 09, which nobody was about to write.
        possible = (unit >= 1) & ((swapped >= 10.0**pairs) | (pairs == decimals))
        values = np.where(possible, np.copysign(swapped, written) / 10.0**decimals, np.nan)
        log_odds = np.log((_LEADING_ZERO if pair < 0 else 1) / np.maximum(pairs, 1))
        yield Slip("has two digits swapped", _DIGITS_SHARE, values, log_odds)
