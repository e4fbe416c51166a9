"""The families, and which of them a response could follow."""

from collections.abc import Callable

import numpy as np

from robust_core.arrays import Array, robust_spread
from robust_core.automatic.data import RESPONSE, Data
from robust_core.automatic.families.base import Family
from robust_core.automatic.families.bounded import Bounded, Proportion
from robust_core.automatic.families.continuous import Continuous
from robust_core.automatic.families.discrete import Binary, Count
from robust_core.automatic.transforms import Log, Logit, Transform

MOST = 0.85  # of a column's values decide what it is; the others may be wrong
LOG_PRICE = 6.0  # effects are easiest to read in the units that were given
_NATURAL_PRICE = -3.0  # of a family that keeps the fit off values that the response cannot have
_FLIPS_PRICE, _FLIPS_PENALTY = 1.5, 1.0  # without a prior, flips and a steep slope trade off freely
_COUNT_CREDIT = 0.015
_SMALL_COUNT = 5  # a column of whole numbers that hardly gets this low is rather a measurement
_BOUND_SHARE, _BOUND_ROWS = 0.04, 4  # that an extreme value needs, to be a bound; 0 needs half
_SAMPLE_ROWS = 2_000


def candidate_families(data: Data) -> list[Family]:
    """The families and scales to compare: those that were asked for, or all that suit."""
    names = _names(data)
    families = [family for name in names for family in FAMILIES[name](data)]
    if names[0] == "bounded" and "count" in names:  # a count has the logarithm that zeros allow
        return [family for family in families if not isinstance(family.scale, Log)]
    return families


def _names(data: Data) -> list[str]:
    y, asked = data.y, data.structure
    if asked.family or asked.exposure is not None:
        return [asked.family or "count"]
    measured = "bounded" if np.isfinite(bounds(y)).any() else "continuous"
    if asked.log is not None and RESPONSE in asked.log:
        return [measured]
    # Any kind of column may be mostly zeros, so it is the other values that tell.
    others = y[y != 0] if y.any() else y
    whole = np.mean((others % 1 == 0) & (others > 0)) >= MOST
    two_valued = np.isin(y, [0, 1]).mean() >= MOST and set(y[np.abs(y - 0.5) <= 0.5]) == {0, 1}
    if two_valued and np.mean(others == 1) > 0.5:
        return ["binary", "count"] if (y == 2).any() else ["binary"]
    share = np.mean((others > 0) & (others <= 1)) > 0.95 and np.mean(others > 1) < 0.03
    count = whole and np.count_nonzero(y <= _SMALL_COUNT) > max(0.05 * len(y), 2)
    return [measured, *["proportion"] * int(share), *["count"] * int(count)]


def _measured(kind: type[Continuous], data: Data, **parameters: float) -> list[Family]:
    """As it is, on a log scale, or both if that is left open."""
    y, log = data.y, data.structure.log
    links: dict[Transform, float] = {}
    if log is None or RESPONSE not in log:
        links[Transform()] = 0
    if (
        RESPONSE in log
        if log is not None
        else np.mean((y > 0) | (y == parameters.get("floor"))) >= MOST
    ):
        links[Log.fit(y)] = LOG_PRICE
    step = written_step(y)
    return [kind.of(y, link, price=price, step=step, **parameters) for link, price in links.items()]


def _bounded(data: Data) -> list[Family]:
    floor, ceiling = bounds(data.y)
    return _measured(Bounded, data, floor=floor, ceiling=ceiling)


def _proportion(data: Data) -> list[Family]:
    y = data.y
    price = _NATURAL_PRICE if np.mean(np.abs(y - 0.5) > 0.4) > 0.05 else LOG_PRICE
    return [Proportion.of(y, Logit.fit(y), step=written_step(y), price=price)]


def _count(data: Data) -> list[Family]:
    family = Count(exposure=data.structure.exposure)
    centre = float(np.median(family.rough_level(data)))
    # A density with tails and a spread of its own flatters small whole numbers, row by row.
    price = _NATURAL_PRICE - _COUNT_CREDIT * min(len(data), _SAMPLE_ROWS)
    return [Count(exposure=family.exposure, centre=centre, price=price)]


FAMILIES: dict[str, Callable[[Data], list[Family]]] = {
    "continuous": lambda data: _measured(Continuous, data),
    "bounded": _bounded,
    "proportion": _proportion,
    "count": _count,
    "binary": lambda _: [
        Binary(),
        Binary(flips=0.05, price=_FLIPS_PRICE, weak_penalty=_FLIPS_PENALTY),
    ],
}


def bounds(y: Array) -> tuple[float, float]:
    """The floor and the ceiling, each infinite if there is none."""
    return _floor(y), -_floor(-y)


def _floor(y: Array) -> float:
    """A value that rows pile up on, next to the others and with only wild ones below it."""
    values, counts = np.unique(y, return_counts=True)
    needed = np.maximum(_BOUND_SHARE * len(y) / np.where(values == 0, 2, 1), _BOUND_ROWS)
    piles = np.flatnonzero((counts >= needed)[:-2])
    for at in piles[:2]:
        pile, above, below = values[at], y[y > values[at]], y[y < values[at]]
        spread = robust_spread(above).item()
        adjoins = values[at + 1] - pile <= spread and counts[at] > 2 * counts[at + 1 : at + 3].max()
        lowest = (
            len(below) < (1 - MOST) * min(len(y), counts[at])
            if pile == 0
            else (below < pile - 2 * spread).all()
        )
        if adjoins and lowest:
            return float(pile)
    return -np.inf


def written_step(values: Array) -> float:
    """The last decimal place that most of the values are written to, or 0 past the sixth."""
    values = values[:: 1 + len(values) // _SAMPLE_ROWS]
    values = values[(values != 0) & (np.abs(values) < 1e12)]
    multiples = values * 10.0 ** np.arange(7)[:, None]
    whole = np.abs(multiples - multiples.round()) < 1e-9 * np.abs(multiples).clip(max=1e3)
    enough = np.flatnonzero(whole.sum(axis=1) > MOST * len(values))
    return 10.0 ** -int(enough[0]) if len(enough) else 0.0
