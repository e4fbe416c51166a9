"""Partial residuals: how the response follows one feature once the others are allowed for."""

from collections.abc import Callable

import numpy as np

from robust_core.arrays import Array
from robust_core.columns.encodings import Category
from robust_core.diagnosis.design import Design, Numbers


def partial_residuals(design: Design, predict: Callable[[Numbers], Array], feature: str) -> Array:
    """Each row's residual, plus the fit at its value of `feature` and typical values of the rest.

    `predict` is that of any model fitted to the design. With one feature this is the response.
    """
    y = design.y.to_numpy()
    if len(design.features) > 1:
        held = {name: np.full(len(y), value) for name, value in typical_numbers(design).items()}
        y = y - predict(design.numbers) + predict(held | {feature: design.numbers[feature]})
    return y


def typical_numbers(design: Design) -> dict[str, float]:
    """Each feature's median, or a category's commonest level."""
    return {
        name: 0.0 if isinstance(encoding, Category) else float(np.median(design.numbers[name]))
        for name, encoding in design.encodings.items()
    }
