"""Predict the response for values that the user types in."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from robust_core.arrays import Array
from robust_core.columns import find_column
from robust_core.columns.encodings import Category, Date, Encoding
from robust_core.diagnosis.assessment import Assessment
from robust_core.errors import InputError
from robust_core.wording import named


class Prediction(NamedTuple):
    """In the response's own units. An adopted estimator has no intervals.

    Attributes:
        value: The fit.
        confidence: The interval for the fit itself.
        prediction: The interval for a new row.
        outside: The features whose values lie beyond those of the trusted rows.
    """

    value: float
    confidence: tuple[float, float] | None
    prediction: tuple[float, float] | None
    outside: list[str]


def predict_typed(assessment: Assessment, values: Mapping[Any, Any], level: float) -> Prediction:
    design = assessment.design
    given = {find_column(design.table.frame, name): value for name, value in values.items()}
    if absent := [name for name in design.features if name not in given]:
        raise InputError(f"A prediction needs a value for {named(absent)}.")
    numbers = {
        name: _number(each, design.table.read_typed(name, given[name]))
        for name, each in design.encodings.items()
    }

    if (exposure := design.choices.exposure) and numbers[exposure][0] <= 0:
        raise InputError(f"“{exposure}” is the exposure, so it needs a positive number.")

    def interval(kind: str) -> tuple[float, float] | None:
        if not assessment.automatic:
            return None
        low, high = assessment.interval(numbers, level, kind)[0].tolist()
        return low, high

    seen = {name: design.numbers[name][~assessment.outlier] for name in numbers}
    outside = [n for n in numbers if not seen[n].min() <= numbers[n][0] <= seen[n].max()]
    value = float(design.target.from_scale(assessment.predict(numbers))[0])
    return Prediction(value, interval("confidence"), interval("prediction"), outside)


def _number(encoding: Encoding, value: Any) -> Array:
    number = encoding.numbers(pd.Series([value]))
    if np.isnan(number[0]) and isinstance(encoding, Category) and encoding.group:
        return np.array([-1.0])  # a new level, of which only the usual is known
    if np.isnan(number[0]):
        raise InputError(f"“{encoding.column}” needs {_wanted(encoding)}, not {value!r}.")
    return number


def _wanted(encoding: Encoding) -> str:
    match encoding:
        case Category(levels=levels):
            return f"one of {named(sorted(levels), 'or')}"
        case Date():
            return "a date"
    return "a number"
