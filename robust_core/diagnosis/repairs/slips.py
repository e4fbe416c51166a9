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
_DIGITS_SHARE = 0.1

_LOOSE_ROUNDING = 0.05  # the chance that undoing a slip and redoing it gives other last digits
_LEADING_PAIRS = 4  # a swap further to the right changes too little to be seen
_LEADING_ZERO = 0.3  # the chance that a swap which puts a zero in front goes unnoticed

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
    for power, share in _POWER_SHARES.items():
        yield _rescaled(profile, written, f"is {power:,} times too large", share, power)
        yield _rescaled(profile, written, f"is {power:,} times too small", share, 1 / power)
    yield _rescaled(profile, written, "has the wrong sign", _SIGN_SHARE, -1)
    for wrong, right, factor, offset, share in mix_ups(profile.encoding.column):
        cause = f"looks like {wrong} instead of {right}"
        yield _rescaled(profile, written, cause, share, factor, offset)
    if profile.decimals is not None:
        yield from _swapped_digits(written, profile.decimals)


def is_placeholder(values: Array, small_too: bool = True) -> Mask:
    """Whether each value is one that commonly stands for "missing"."""
    return np.isin(values, _CODES + _SMALL_CODES if small_too else _CODES)


def _rescaled(
    profile: Profile, written: Array, cause: str, share: float, factor: float, offset: float = 0
) -> Slip:
    right = profile.rounded((written - offset) / factor)
    stretch = 1 / abs(factor)  # how many right values lead to each written one
    if profile.decimals is None:
        return Slip(cause, share, right, np.full(len(written), np.log(stretch)))
    redone = np.abs(right * factor + offset - written) <= 0.501 * 10.0**-profile.decimals
    log_odds = np.where(redone, np.log(max(stretch, 1)), np.log(stretch * _LOOSE_ROUNDING))
    return Slip(cause, share, right, log_odds)


def _swapped_digits(written: Array, decimals: int) -> Iterator[Slip]:
    digits = np.abs(written * 10.0**decimals).round()
    pairs = np.floor(np.log10(np.maximum(digits, 1)))
    log_odds = -np.log(np.maximum(pairs, 1))
    # The first pair is a leading zero and the first digit: 0.57 may stand for 5.07, 09 for 90.
    for pair in range(-1, _LEADING_PAIRS):
        unit = 10.0 ** (pairs - pair - 1)
        left, right = digits // (10 * unit) % 10, digits // unit % 10
        swapped = np.copysign(digits + 9 * unit * (right - left), written) / 10.0**decimals
        odds = log_odds + np.log(_LEADING_ZERO) * (pair < 0)
        yield Slip(
            "has two digits swapped", _DIGITS_SHARE, np.where(unit >= 1, swapped, np.nan), odds
        )
