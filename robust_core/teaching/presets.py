"""Arrangements of points to start from, each with something to try."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array
from robust_core.teaching.board import write_points

_NOISE = 0.3


class Preset(NamedTuple):
    label: str
    suggestion: str
    points: str
    shape: str = "linear"


def _along(curve: Callable[[Array], Array], start: float, end: float, count: int) -> Array:
    rng = np.random.default_rng(count)
    x = start + (end - start) * (np.arange(count) + rng.uniform(0.1, 0.9, count)) / count
    return np.column_stack([x, curve(x) + rng.normal(0, _NOISE, count)])


def _rising(x: Array) -> Array:
    return 1.5 + 0.4 * x


def _wave(x: Array) -> Array:
    return 5 + 2 * np.sin(x / 2)


def _points(*groups: Array | list[tuple[float, float]]) -> str:
    return write_points(np.vstack(groups))


PRESETS = {
    "leverage": Preset(
        "One leverage point",
        "Drag the lone point up until it joins the line, then left until it sits among the rest.",
        _points(_along(_rising, 1, 7, 14), [(19, 0.8)]),
    ),
    "vertical": Preset(
        "Vertical outliers",
        "Pull an outlier further up: least squares follows it, and Huber's line stays put.",
        _points(_along(_rising, 1, 17, 22), [(2, 8.5), (3.5, 7.6), (5, 9)]),
    ),
    "clean": Preset(
        "No outliers",
        "All the fits agree. How few points must you move to tip each one over?",
        _points(_along(_rising, 1, 12, 20)),
    ),
    "clump": Preset(
        "A tight clump",
        "Add points to the clump. How many does it take to win over the blue fit?",
        _points(_along(_rising, 1, 11, 40), _along(lambda x: np.full_like(x, 1.5), 16.5, 18.5, 10)),
    ),
    "two_lines": Preset(
        "Two lines",
        "Delete points from the rising line, and watch the blue fit jump to the other.",
        _points(_along(_rising, 1, 19, 18), _along(lambda x: 9 - 0.4 * x, 1, 19, 13)),
    ),
    "wave": Preset(
        "A wave",
        "Add a point in the gap. Alone there, it has high leverage and can bend a curve to itself.",
        _points(
            _along(_wave, 0.5, 10, 26), _along(_wave, 14.5, 19.5, 14), [(3, 2.2), (4, 1.6), (9, 8)]
        ),
        shape="rbf",
    ),
    "blank": Preset("Blank", "Click or tap anywhere to add points.", ""),
}
