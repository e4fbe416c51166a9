"""The ways in which generated rows go wrong. Each rewrites the rows chosen for it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from robust_core.arrays import Array
from robust_core.datasets.shapes import Function


class Process(NamedTuple):
    """How the clean rows came about."""

    function: Function
    span: tuple[float, float]
    noise: float


class Contamination(NamedTuple):
    label: str
    spoil: Callable[[Generator, Array, Array, Process], tuple[Array, Array]]
    harmful: bool = True  # False where the rewritten rows still follow the model


def _offsets(rng: Generator, count: int, process: Process) -> Array:
    """Errors of 8 to 25 noise SDs, or of that many units where there is no noise."""
    return rng.uniform(8, 25, count) * (process.noise or 1.0)


def _beyond(rng: Generator, X: Array, process: Process) -> Array:
    """Inputs that lie half a range to a whole range past the clean ones."""
    low, high = process.span
    return high + (high - low) * rng.uniform(0.5, 1, X.shape)


def _vertical(rng: Generator, X: Array, y: Array, process: Process) -> tuple[Array, Array]:
    return X, y + rng.choice([-1, 1], len(y), p=[0.2, 0.8]) * _offsets(rng, len(y), process)


def _bad_leverage(rng: Generator, X: Array, y: Array, process: Process) -> tuple[Array, Array]:
    far = _beyond(rng, X, process)
    return far, process.function(far) - 1.5 * _offsets(rng, len(y), process)


def _good_leverage(rng: Generator, X: Array, y: Array, process: Process) -> tuple[Array, Array]:
    far = _beyond(rng, X, process)
    return far, y - process.function(X) + process.function(far)


def _clump(rng: Generator, X: Array, y: Array, process: Process) -> tuple[Array, Array]:
    low, high = process.span
    centre = np.full((1, X.shape[1]), low + 0.85 * (high - low))
    level = process.function(centre) - 15 * (process.noise or 1.0)
    return (
        centre + rng.normal(0, 0.01 * (high - low), X.shape),
        level + rng.normal(0, 0.3 * process.noise, len(y)),
    )


def _heavy_tails(rng: Generator, X: Array, y: Array, process: Process) -> tuple[Array, Array]:
    return X, y + 3 * (process.noise or 1.0) * rng.standard_cauchy(len(y))


def _redrawn(rng: Generator, X: Array, y: Array, process: Process) -> tuple[Array, Array]:
    """Yu et al., Table 1, reading their 10⁴ and 10⁸ as variances."""
    return rng.normal(0, 1e2, X.shape), rng.normal(0, 1e4, len(y))


def inflate(X: Array, y: Array) -> tuple[Array, Array]:
    """Yu et al., Table 2: inputs times 100 and the response times 10,000."""
    return 100 * X, 10_000 * y


CONTAMINATIONS = {
    "vertical": Contamination("Vertical outliers", _vertical),
    "bad_leverage": Contamination("Bad leverage points", _bad_leverage),
    "good_leverage": Contamination("Good leverage points", _good_leverage, harmful=False),
    "clump": Contamination("A tight clump", _clump),
    "heavy_tails": Contamination("Heavy-tailed noise", _heavy_tails),
    "redrawn": Contamination("Redrawn far away (Yu et al., Table 1)", _redrawn),
    "inflated": Contamination("Inflated (Yu et al., Table 2)", lambda _, X, y, __: inflate(X, y)),
}
