"""How a column's numbers are written, which turns a density into the chance of one value.

It is what makes 322000.0 better evidence of a factor of 1,000 than 322417.3, and 12.84 suspect
among values of one decimal.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from robust_core.arrays import Array
from robust_core.checking.model.mixture import mixture_shares

FINEST = 1e-11  # of a value's first digit: anything beyond is the dust of floating point
_TYPED = 5e-7  # and a column with more digits than this was computed
_OFF_GRID = 0.03  # the most cells, or else two, that have more decimals than their column
_PRIOR_ROUNDED, _PRIOR_OFF_GRID = 0.1, 0.1  # in rows
_NEGATIVE = 0.02  # the discount on a minus sign in a column that has none
_ROUNDINGS = 0.1 ** np.arange(5)[:, None]  # people round to between one and five digits


def places(values: Array) -> tuple[Array, Array]:
    """The units of each value's first and last digits that are not 0: 100 and 0.1 for 128.4."""
    size = np.where(values == 0, 1, np.abs(values))
    first = 10.0 ** np.floor(np.log10(size) + 1e-13)
    last = first * FINEST
    digits = np.rint(size / last)
    for power in (1e8, 1e4, 1e2, 1e1):
        shorter = digits / power
        whole = shorter == np.rint(shorter)
        digits, last = np.where(whole, shorter, digits), np.where(whole, last * power, last)
    return first, np.where(values == 0, np.inf, last)


@dataclass(frozen=True)
class Steps:
    """Values that lie on a `grid` and have no digits to speak of, as dates do."""

    grid: float

    def widths(self, values: Array) -> tuple[Array, Array]:
        """The range of amounts that each value stands for, and the discount on its spelling."""
        return np.full(len(values), self.grid), np.ones(len(values))

    def rounded(self, values: Array) -> Array:
        return values


@dataclass(frozen=True)
class Digits(Steps):
    """Numbers to so many decimals, of which some are rounded further. Computed ones have grid 0.

    Attributes:
        largest: The unit of the first digit of the large values; any larger keep their decimals.
        coarsest: No value is rounded to more than this.
        off_grid, negative: The discounts on more decimals, and on a minus sign.
        shares: Of the values that are rounded to 1, 2, … digits, and last of the rest.
    """

    largest: float
    coarsest: float
    off_grid: float
    negative: float
    shares: Array = field(default_factory=lambda: np.eye(len(_ROUNDINGS) + 1)[-1])

    @classmethod
    def fit(cls, values: Array, spread: float) -> Self:
        # Sign errors must not vouch for each other: negative values have to reach up to zero.
        sizes = np.sort(np.abs(values[values != 0]))
        near = np.count_nonzero(
            (values < 0) & (values >= -sizes[: len(sizes) // 4 + 1].max(initial=0))
        )
        negative = 1.0 if near > 1 + len(values) // 500 or np.mean(values < 0) > 0.1 else _NEGATIVE
        first, last = places(values[values != 0])
        if not len(last) or np.mean(last < _TYPED * first) > 0.5:
            return cls(0.0, np.inf, spread, 1.0, negative)
        few = min(max(2, int(_OFF_GRID * len(last))), len(last) // 4)
        grid = 10.0 ** round(np.log10(np.sort(last)[few]))
        grid = min(grid, 1.0) if last.min() < grid / 2 else grid  # among tens, 25 is no surprise
        on_grid = last > grid / 2
        off_grid = (max(int(np.sum(~on_grid)) - 1, 0) + _PRIOR_OFF_GRID) / len(last)
        digits = cls(grid, np.sort(first)[-1 - few], spread, off_grid, negative)
        steps = digits._steps(first[on_grid], last[on_grid])
        return replace(digits, shares=mixture_shares(steps, np.ones(len(steps.T)), _PRIOR_ROUNDED))

    def widths(self, values: Array) -> tuple[Array, Array]:
        first, last = places(values)
        on_grid = last > self.grid / 2
        zero = self.grid or self.coarsest * FINEST
        width = np.where(values == 0, zero, self.shares @ self._steps(first, last))
        halves = (self.grid == 1) & (values % 1 == 0.5)  # which are common among whole numbers
        discount = np.where(on_grid, 1, np.where(halves, self.off_grid**0.5, self.off_grid))
        discount *= np.where(values < 0, self.negative, 1)
        return np.where(on_grid, width, last), discount

    def rounded(self, values: Array) -> Array:
        return values.round(-round(np.log10(self.grid))) if self.grid else values

    def _steps(self, first: Array, last: Array) -> Array:
        """For each way of rounding, its step where it could have given the value, and else 0."""
        finest = np.maximum(self.grid, first * FINEST)
        steps = np.minimum(first, self.largest) * _ROUNDINGS
        possible = last > steps / 2
        return np.vstack([possible * np.maximum(np.minimum(steps, self.coarsest), finest), finest])
