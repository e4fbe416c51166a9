"""The Playground's points and settings, and the text that carries them in a link."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self
from urllib.parse import urlencode

import numpy as np

from robust_core.arrays import Array
from robust_core.errors import InputError
from robust_core.limits import check_limit
from robust_core.objective.losses import LOSSES

WIDTH, HEIGHT = 20.0, 10.0  # points stay in this field, so that the axes never move
DECIMALS = 2  # about a pixel
MAX_POINTS = 150  # with more, a drag would lag and a link would pass 2,000 characters

SHAPES = {"linear": "Line", "rbf": "Curve"}
BOUNDED_LOSSES = {name: loss.label for name, loss in LOSSES.items() if loss.bounded}
NOISES = (0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1.2, 2.0)
LAMS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)


def write_points(points: Array) -> str:
    """x₁_y₁_x₂_y₂…, which needs no escaping in a link."""
    return "_".join(f"{value:g}" for value in points.round(DECIMALS).ravel())


def read_points(text: str) -> Array:
    """One row of x and y for each point that `write_points` wrote."""
    check_limit(text.count("_") // 2 + 1, MAX_POINTS, "points")
    try:
        points = np.array(text.split("_") if text else [], dtype=float).reshape(-1, 2)
    except ValueError:
        raise InputError("The points must be pairs of numbers, as in 1_2.5_4_3.") from None
    if not ((points >= 0) & (points <= (WIDTH, HEIGHT))).all():
        raise InputError(f"Each point needs x from 0 to {WIDTH:g} and y from 0 to {HEIGHT:g}.")
    return points.round(DECIMALS)


class Method(NamedTuple):
    label: str
    hint: str


RELAXED = "relaxed"
METHODS = {
    "l2": Method("Least squares", "gives every point its full weight"),
    "huber": Method("Huber", "caps the pull of a large residual, but not that of a far x"),
    RELAXED: Method(
        "Relax and round", "minimises a bounded loss; the weights and bounds are its own"
    ),
    "automatic": Method("Automatic", "is the fit of the Diagnose page, which needs no settings"),
    "alternate": Method("Alternate only", "descends from a convex fit, and can get stuck"),
    "gm": Method("GM", "also gives less weight to points of high leverage"),
}


@dataclass(frozen=True)
class Settings:
    """How the points are fitted. Each loss's scale follows from `noise`, the SD to expect."""

    methods: tuple[str, ...] = ("l2", "huber", RELAXED, "automatic")
    shape: str = "linear"
    loss: str = "clipped_l2"
    noise: float = 0.4
    lam: float = 0.01

    def query(self) -> str:
        return urlencode(asdict(self) | {"methods": ",".join(self.methods)})

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> Self:
        """The settings that `query` wrote. Only what the page's controls offer is accepted."""
        offered = {"shape": SHAPES, "loss": BOUNDED_LOSSES, "noise": NOISES, "lam": LAMS}
        chosen: dict[str, Any] = {}
        for name, options in offered.items():
            by_text = {str(option): option for option in options}
            if query.get(name) not in by_text:
                raise InputError(f"The setting {name} must be one of {', '.join(by_text)}.")
            chosen[name] = by_text[query[name]]
        wanted = query.get("methods", "").split(",")
        return cls(tuple(name for name in METHODS if name in wanted), **chosen)
