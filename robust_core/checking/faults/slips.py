"""The slips that change one number into another.

Each is a function from the written values to a `Slips`, and a line in `slips`.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array
from robust_core.checking.faults.units import mix_ups
from robust_core.checking.model.digits import FINEST, Steps, places

_POWER_SHARES = {10: 0.05, 100: 0.025, 1_000: 0.025, 10_000: 0.001, 1_000_000: 0.002}
_LOOSE_ROUNDING = 0.1  # the chance that undoing a slip and redoing it gives other last digits
_SIGN, _SWAPPED, _TYPO, _DOUBLED, _LOST = 0.08, 0.18, 0.04, 0.01, 0.02
_POSITIONS = np.array([0.6, 0.3, 0.1])[:, None]  # where, among slips large enough to show


class Fault(NamedTuple):
    """One way that a cell goes wrong.

    Attributes:
        cause: What to say after the column's name.
        share: Of a column's faults, before the table's own are counted.
        mendable: Whether undoing it gives the very value that was meant.
        recurs: Whether it comes from a habit or a source, so that one case makes more likely.
    """

    cause: str
    share: float
    mendable: bool = True
    recurs: bool = False


class Slips(NamedTuple):
    """What some cells might have been, with a line for each of the `faults` and a column per cell.

    `chance` is that of the fault turning the `right` value into what is written; it is 0 where
    the fault cannot have happened.
    """

    faults: Sequence[Fault]
    right: Array
    chance: Array


def slips(name: str, digits: Steps, written: Array) -> Iterator[Slips]:
    """Every slip that could have left these values in the column called `name`."""
    first, last = places(written)
    step = np.minimum(last, digits.grid or first * FINEST)
    yield _powers_and_sign(written)
    yield _other_unit(name, digits, written, step)
    typed = np.where((step >= digits.grid / 2) & (written != 0), written, np.nan)
    yield _swapped_digits(typed, first, step)
    yield _mistyped_digit(typed, first, step)
    yield _doubled_digit(typed, first, step)
    yield Slips(
        [Fault("has lost a digit", _LOST, False)], 10 * typed[None], 10.0 * (step[None] == 1)
    )


_POWERS = {
    **{
        Fault(f"is {n:,} times too large", share, recurs=True): n
        for n, share in _POWER_SHARES.items()
    },
    **{
        Fault(f"is {n:,} times too small", share, recurs=True): 1 / n
        for n, share in _POWER_SHARES.items()
    },
    Fault("has the wrong sign", _SIGN, recurs=True): -1,
}


def _powers_and_sign(written: Array) -> Slips:
    right = written / np.array(list(_POWERS.values()))[:, None]
    return Slips(list(_POWERS), right, np.ones(right.shape))


def _other_unit(name: str, digits: Steps, written: Array, step: Array) -> Slips:
    faults, factor, offset = _units(name)
    right = digits.rounded((written - offset) / factor)
    ways = step / factor / (digits.grid or places(right)[0] * FINEST)  # to each written value
    redone = np.abs(right * factor + offset - written) <= 0.501 * step
    exact = (1 - _LOOSE_ROUNDING) * redone + _LOOSE_ROUNDING * ways
    telling = np.abs(written) >= 10 * step  # one digit could be anything in another unit
    return Slips(faults, right, np.where(ways < 1, exact, ways) * telling)


def rescalings(name: str) -> list[tuple[Fault, float, float]]:
    """Each power of ten and unit, with the factor and offset that give the written value."""
    powers = [(fault, factor, 0.0) for fault, factor in _POWERS.items() if factor > 0]
    faults, factors, offsets = _units(name)
    return [*powers, *zip(faults, factors[:, 0], offsets[:, 0], strict=True)]


def _units(name: str) -> tuple[list[Fault], Array, Array]:
    found = mix_ups(name)
    faults = [
        Fault(f"looks like {m.wrong} instead of {m.right}", m.share, recurs=True) for m in found
    ]
    factor, offset = np.array([(each.factor, each.offset) for each in found]).T[..., None]
    return faults, factor, offset


def _digit(written: Array, unit: Array) -> Array:
    return np.floor(np.abs(written) / unit + 1e-9) % 10


def _swapped_digits(written: Array, first: Array, step: Array) -> Slips:
    """The first pair is a zero in front and the first digit: 09 may stand for 90."""
    unit = first / 10.0 ** np.arange(4)[:, None]
    left, right = _digit(written, 10 * unit), _digit(written, unit)
    swapped = written + np.sign(written) * 9 * unit * (right - left)
    chance = np.vstack([0.5 * _POSITIONS[:1], _POSITIONS[:3]]) * (unit > step / 2)
    chance[1] *= (right[1] > 0) | (first <= 1)  # but 90 does not stand for 09
    return Slips([Fault("has two digits swapped", _SWAPPED)] * 4, swapped, chance)


def _mistyped_digit(written: Array, first: Array, step: Array) -> Slips:
    unit = np.repeat(first / 10.0 ** np.arange(2)[:, None], 10, axis=0)
    meant = np.tile(np.arange(10), 2)[:, None]
    right = written + np.sign(written) * unit * (meant - _digit(written, unit))
    chance = np.repeat(_POSITIONS[:2], 10, axis=0) / 9 * (unit > step / 2)
    chance[0] *= 0.1 * (np.abs(right[0]) > first / 1e9)  # a digit in front of the number
    return Slips([Fault("has a wrong digit", _TYPO)] * 20, right, chance)


def _doubled_digit(written: Array, first: Array, step: Array) -> Slips:
    unit = first / 10.0 ** np.arange(1, 5)[:, None]
    doubled = (_digit(written, 10 * unit) == _digit(written, unit)) & (unit >= 1)
    size = np.abs(written)
    right = np.sign(written) * (np.floor(size / (10 * unit)) * unit + size % unit)
    return Slips([Fault("has a digit twice", _DOUBLED)] * 4, right, doubled / 3)
