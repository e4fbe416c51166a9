"""The part of the input space that a figure shows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Mask
from robust_core.columns.encodings import Category, Encoding, Number
from robust_core.diagnosis import Design
from robust_core.diagnosis.design import Numbers
from robust_core.diagnosis.partial import typical_numbers
from robust_core.figures import theme

REACH = 5.0  # a row further out than this many ranges of the trusted rows would flatten a chart
_MARGIN = 0.06
_LINEAR_TICKS_TO, _FEW_DECADES = 0.62, 3  # below the first, Plotly ticks a log axis evenly


def drawable(encoding: Encoding, numbers: Array) -> Mask:
    """The values that have a place on the column's axis: on a log scale, the positive ones."""
    return (numbers > 0) | (not (isinstance(encoding, Number) and encoding.log))


def near(encoding: Encoding, numbers: Array, trusted: Mask) -> Mask:
    """The values of one column that can share an axis with those of the trusted rows."""
    if isinstance(encoding, Category):
        return np.ones(len(numbers), dtype=bool)
    scaled, placed = encoding.expand(numbers)[:, 0], drawable(encoding, numbers)
    if not len(usual := scaled[trusted & placed]):
        return placed
    low, high = usual.min(), usual.max()
    reach = REACH * (high - low) or np.inf
    return placed & (scaled >= low - reach) & (scaled <= high + reach)


def within_reach(design: Design, trusted: Mask) -> Mask:
    """The rows that are `near` in every column."""
    columns = (design.target, *design.encodings.values())
    return np.all([near(each, design.numbers[each.column], trusted) for each in columns], axis=0)


def span(encoding: Encoding, low: float, high: float) -> dict[str, Any]:
    """The layout that holds an axis to these values, however far a fit runs beyond them."""
    if isinstance(encoding, Category) or low == high:
        return {}
    ends, ticks = np.array([low, high]), {}
    if isinstance(encoding, Number) and encoding.log:
        ends = np.log10(ends)  # in which a log axis counts
        ticks = log_ticks(np.ptp(ends))
    return ticks | {
        "range": list(encoding.cells(ends + _MARGIN * np.ptp(ends) * np.array([-1, 1])))
    }


def log_ticks(decades: float) -> dict[str, Any]:
    """For a log axis of this length. Over a decade or two, powers of ten alone are too few."""
    if _LINEAR_TICKS_TO < decades < _FEW_DECADES:
        return {"dtick": "D2", "minorloglabels": "complete"}
    return {"minorloglabels": "none"}


def ordered_features(design: Design) -> list[str]:
    """The numbers and dates, which can run along an axis."""
    return [name for name, kind in design.encodings.items() if not isinstance(kind, Category)]


def axis(encoding: Encoding) -> dict[str, Any]:
    """The layout of an axis that shows this column as the user knows it."""
    layout: dict[str, Any] = {"title": {"text": theme.plain(encoding.column)}}
    if isinstance(encoding, Category):
        return layout | {"type": "category", "categoryorder": "category ascending"}
    if isinstance(encoding, Number) and encoding.log:
        return layout | {"type": "log", "minorloglabels": "none"}
    return layout


def shown(encoding: Encoding, numbers: Array) -> Any:
    """A column's values as a chart takes them."""
    cells = encoding.cells(numbers)
    return [theme.plain(level) for level in cells] if isinstance(encoding, Category) else cells


@dataclass(frozen=True)
class Slice:
    """A grid over one or two features, with the others held at typical values."""

    ticks: list[Any]  # along each feature, as shown
    numbers: Numbers  # at each grid point; the first feature runs fastest
    X: pd.DataFrame  # the same as rows of the design

    @classmethod
    def over(cls, design: Design, features: list[str], rows: Mask, points: int) -> Self:
        """The grid spans the values that the features take on `rows`."""
        encodings = [design.encodings[name] for name in features]
        grids = [each.grid(design.numbers[each.column][rows], points) for each in encodings]
        varied = dict(zip(features, map(np.ravel, np.meshgrid(*grids)), strict=True))
        size = len(varied[features[0]])
        held = {name: np.full(size, value) for name, value in typical_numbers(design).items()}
        ticks = [shown(each, grid) for each, grid in zip(encodings, grids, strict=True)]
        return cls(ticks, held | varied, design.expand(held | varied))

    def shaped(self, values: Array) -> Array:
        """One value per grid point, as a heat map or a surface takes them."""
        return values.reshape([len(ticks) for ticks in reversed(self.ticks)])
