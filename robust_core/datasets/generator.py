"""Seeded contaminated data that keeps its truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Mask
from robust_core.datasets.contamination import CONTAMINATIONS, Process
from robust_core.datasets.shapes import SHAPES
from robust_core.errors import InputError
from robust_core.limits import MAX_CELLS, MAX_FEATURES, MAX_ROWS, check_limit


@dataclass(frozen=True)
class Sample:
    """Generated rows, with the model that they follow and the ones that do not."""

    X: Array
    y: Array
    planted: Mask  # the rows that were made wrong
    process: Process

    @property
    def frame(self) -> pd.DataFrame:
        """The rows as a table: the features `x` (or `x1`, `x2`, …), then `y`."""
        count = self.X.shape[1]
        names = ["x"] if count == 1 else [f"x{number + 1}" for number in range(count)]
        return pd.DataFrame(self.X, columns=names).assign(y=self.y)

    def truth(self, X: Array) -> Array:
        """The noise-free response at X."""
        return self.process.function(X)

    def clean_rows(self, rows: int, seed: int = 0) -> tuple[Array, Array]:
        """Fresh uncontaminated X and y from the same model, to test a fit on."""
        return _draw(np.random.default_rng([seed, 1]), self.process, rows, self.X.shape[1])


def generate(
    shape: str = "line",
    rows: int = 100,
    *,
    noise: float = 1.0,
    share: float = 0.2,
    contamination: str = "vertical",
    features: int | None = None,
    seed: int = 0,
) -> Sample:
    """Draw `rows` rows of a `shape`, and rewrite a `share` of them by a `contamination`.

    The names are the keys of `SHAPES` and `CONTAMINATIONS`, and `noise` is the Gaussian noise's
    SD. Only planes take a number of `features`. For one seed, a larger share spoils the same
    rows and more, so a slider over it changes nothing else.
    """
    if shape not in SHAPES:
        raise InputError(f"Unknown shape {shape!r}. Choose {', '.join(SHAPES)}.")
    if contamination not in CONTAMINATIONS:
        raise InputError(
            f"Unknown contamination {contamination!r}. Choose {', '.join(CONTAMINATIONS)}."
        )
    model, fault = SHAPES[shape], CONTAMINATIONS[contamination]
    features = model.features if features is None else features
    if features != model.features and not model.resizable:
        raise InputError(f"The shape {shape!r} has {model.features} feature(s), not {features}.")
    _check_sizes(rows, features, noise, share)

    rng = np.random.default_rng([seed, 0])
    process = Process(model.draw_function(rng, features), model.span, noise)
    X, y = _draw(rng, process, rows, features)
    chosen = rng.permutation(rows) < round(share * rows)
    spoilt_X, spoilt_y = fault.spoil(rng, X, y, process)
    X[chosen], y[chosen] = spoilt_X[chosen], spoilt_y[chosen]
    return Sample(X, y, chosen & fault.harmful, process)


def _draw(
    rng: np.random.Generator, process: Process, rows: int, features: int
) -> tuple[Array, Array]:
    X = rng.uniform(*process.span, (rows, features))
    return X, process.function(X) + rng.normal(0, process.noise, rows)


def _check_sizes(rows: int, features: int, noise: float, share: float) -> None:
    if rows < 1 or features < 1:
        raise InputError("Generated data needs at least one row and one feature.")
    if not 0 <= noise < np.inf:
        raise InputError(f"The noise is a standard deviation, so it cannot be {noise}.")
    if not 0 <= share <= 1:
        raise InputError(f"The share of contaminated rows must be from 0 to 1, not {share}.")
    check_limit(rows, MAX_ROWS, "rows to generate")
    check_limit(features, MAX_FEATURES, "features to generate")
    check_limit(rows * features, MAX_CELLS, "cells to generate")
