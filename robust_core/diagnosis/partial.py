"""Partial residuals: how the response follows one feature once the others are allowed for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from robust_core.arrays import Array
from robust_core.diagnosis.columns import find_column
from robust_core.diagnosis.design import Design
from robust_core.diagnosis.encodings import Category, Encoding, Number

Predictor = Callable[[pd.DataFrame], Array]  # from rows like those of `Design.X`

_GRID_POINTS = 200


@dataclass(frozen=True, eq=False)
class PartialResiduals:
    """A fit along one feature, with the others held at typical values, and the rows around it.

    Attributes:
        encoding: The feature's encoding.
        x: The feature on each usable row, as the user knows it: numbers, dates or levels.
        y: The fit at that value plus the row's residual, on the scale of `Design.y`.
            With a single feature this is the response itself.
        grid: Values of the feature to draw the fit at.
        grid_X: Those values as rows of the design, for other fits and for intervals.
        curve: The fit at them.
    """

    encoding: Encoding
    x: Any
    y: Array
    grid: Any
    grid_X: pd.DataFrame
    curve: Array

    @property
    def categorical(self) -> bool:
        return isinstance(self.encoding, Category)

    @property
    def log(self) -> bool:
        return isinstance(self.encoding, Number) and self.encoding.log


def partial_residuals(design: Design, predict: Predictor, feature: str) -> PartialResiduals:
    """The partial residuals of `feature` under any fitted model's `predict`."""
    feature = find_column(design.table.frame, feature)
    if feature not in design.encodings:
        raise ValueError(f"'{feature}' is not one of the fit's features.")
    encoding, values = design.encodings[feature], design.numbers[feature]
    typical = typical_numbers(design)

    def along(numbers: Array) -> pd.DataFrame:
        others = {name: np.full(len(numbers), value) for name, value in typical.items()}
        return design.expand(others | {feature: numbers})

    y = design.y.to_numpy()
    if len(design.features) > 1:
        y = y - predict(design.X) + predict(along(values))
    grid = _grid(encoding, values)
    grid_X = along(grid)
    return PartialResiduals(
        encoding, encoding.cells(values), y, encoding.cells(grid), grid_X, predict(grid_X)
    )


def typical_numbers(design: Design) -> dict[str, float]:
    """Each feature's median, or a category's commonest level."""
    return {
        name: 0.0 if isinstance(encoding, Category) else float(np.median(design.numbers[name]))
        for name, encoding in design.encodings.items()
    }


def _grid(encoding: Encoding, values: Array) -> Array:
    even = encoding.grid(values, _GRID_POINTS)
    if isinstance(encoding, Category):
        return even
    # One remote row would leave an even grid with no points where the other rows are.
    return np.union1d(even, np.quantile(values, np.linspace(0, 1, _GRID_POINTS // 2)))
