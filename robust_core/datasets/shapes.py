"""The true models that generated data follow."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from robust_core.arrays import Array

Function = Callable[[Array], Array]


class Shape(NamedTuple):
    label: str
    draw_function: Callable[[Generator, int], Function]  # given the number of features
    span: tuple[float, float]  # every input is uniform over this range
    features: int
    resizable: bool = False  # takes any number of features


def _line(rng: Generator, features: int) -> Function:
    return lambda X: 2 + 1.5 * X[:, 0]


def _plane(rng: Generator, features: int) -> Function:
    slopes = rng.choice([-1, 1], features) * rng.uniform(0.5, 2, features)
    return lambda X: 2 + X @ slopes


def _curve(rng: Generator, features: int) -> Function:
    return lambda X: 10 * np.sinc(X[:, 0])


def _surface(rng: Generator, features: int) -> Function:
    return lambda X: 5 * np.sin(X[:, 0]) + 4 * np.cos(X[:, 1])


def _table1(rng: Generator, features: int) -> Function:
    slopes = rng.normal(size=features)
    return lambda X: X @ slopes


SHAPES = {
    "line": Shape("Line", _line, (0, 10), 1),
    "plane": Shape("Plane", _plane, (0, 10), 2, resizable=True),
    "curve": Shape("Curve", _curve, (-3, 3), 1),
    "surface": Shape("Curved surface", _surface, (-3, 3), 2),
    "table1": Shape("Plane of Yu et al., Table 1", _table1, (0, 1), 5, resizable=True),
}
