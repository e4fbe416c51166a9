"""Features that look wrong before any fit: far out in their column, or at odds with the others."""

from typing import NamedTuple

import numpy as np

from robust_core.arrays import Array, Mask, Standardiser
from robust_core.automatic.families import written_step
from robust_core.automatic.ridge import gram, inverse
from robust_core.automatic.transforms import Log, Transform, has_logarithm, is_skewed
from robust_core.columns.encodings import Number
from robust_core.diagnosis.design import Design
from robust_core.diagnosis.repairs.slips import is_placeholder

# A value is wild when it is this many times as far from the median as any of the other values.
_WILD_GAP, _PLACEHOLDER_GAP, _FAR_GAP = 20.0, 2.0, 1.4
_TAME_SHARE = 0.8  # of a column's distinct values, at least
_USUAL = 0.9  # the quantile of the distances, or residuals, that the next two are multiples of
_FAR, _AT_ODDS = 3.0, 12.0  # for Gaussian values, 5 and 20 SDs
_FEW = 0.025  # of the rows
_TIGHT = 0.3  # of a column's spread: the most that its usual residual may be
_FEWEST_VALUES, _ROWS_PER_COLUMN = 8, 10
_FEWEST_STEPS = 3
_SAMPLE_ROWS = 5_000


class Contradiction(NamedTuple):
    """A cell that breaks a tight relation with the `others`, which expect another value."""

    column: str
    expected: float
    others: list[str]


class Screening(NamedTuple):
    """The rows with a `wild` cell, those with one that is only `far`, and the contradictions."""

    wild: Mask
    far: Mask
    contradictions: dict[int, Contradiction]


def screen(design: Design) -> Screening:
    rows = len(design.positions)
    wild, names, scales = np.zeros(rows, bool), [], []
    for name, encoding in design.encodings.items():
        if isinstance(encoding, Number) and name != design.choices.exposure:
            values = design.numbers[name]
            wild |= _wild(encoding.to_scale(values), is_placeholder(values, small_too=False))
            sample = values[:: 1 + rows // _SAMPLE_ROWS]
            counts = np.unique(sample, return_counts=True)[1]
            if len(counts) >= _FEWEST_VALUES and counts.max() < len(sample) / 2:
                names.append(name)
                scales.append(_tamest(sample, values))
    if not names:
        return Screening(wild > design.kept, np.zeros(rows, bool), {})
    scaled = np.array([scale(design.numbers[n]) for n, scale in zip(names, scales, strict=True)]).T
    units = Standardiser.fit(scaled[:: 1 + rows // _SAMPLE_ROWS])
    Z = units.transform(scaled)
    far = np.array(
        [
            _beyond_a_gap(np.abs(z), _FAR_GAP, least)
            for z, least in zip(Z.T, _FAR * _usual(Z), strict=True)
        ]
    ).T
    blank = np.array([design.blank(name) for name in names]).T
    contradictions = {}
    if 1 < len(names) <= rows / _ROWS_PER_COLUMN:
        for row, column, expected, others in _contradictions(
            Z, far, blank.any(axis=1) | design.kept
        ):
            value = scales[column].inverse(units.centre[column] + units.spread[column] * expected)
            contradictions[row] = Contradiction(
                names[column], float(value), [names[c] for c in others]
            )
    return Screening(wild > design.kept, far.any(axis=1) > design.kept, contradictions)


def _contradictions(Z: Array, far: Mask, exempt: Mask) -> list[tuple[int, int, float, list[int]]]:
    """The row, column and expected value of each, and the columns that say most of it.

    Each column is regressed on the others. A row's far cells are suspected together; if it has
    none, the one cell whose removal does most is.
    """
    step, design = 1 + len(Z) // _SAMPLE_ROWS, np.column_stack([Z, np.ones(len(Z))])
    sample, weights = design[::step], 1.0 * ~(far.any(axis=1) | exempt)[::step]
    if weights.sum() < _ROWS_PER_COLUMN * Z.shape[1] / 2:
        return []
    for _ in range(3):
        precision = inverse(gram(sample, weights / weights.sum()), 1e-8)
        usual = _usual((sample @ precision / precision.diagonal())[weights > 0])[:-1]
        excess = np.abs(sample @ precision / precision.diagonal())[:, :-1] / usual
        weights = weights * (excess.max(axis=1) < _FAR)
    sizes = np.abs(design @ precision / precision.diagonal())[:, :-1]
    # A relation that more than a few rows break is no rule.
    few = max(int(_FEW * len(sample)), 2)
    usual = np.maximum(usual, np.sort(sizes[::step], axis=0)[-few - 1] / 2)
    excess = sizes / usual
    found = []
    for row in np.flatnonzero(((excess > _AT_ODDS) | far).any(axis=1) & ~exempt).tolist():
        pull = precision @ design[row]
        likeliest = np.argmax(np.abs(pull[:-1]) / np.sqrt(precision.diagonal()[:-1]))
        cells = np.flatnonzero(far[row]) if far[row].any() else np.array([likeliest])
        covariance = np.linalg.inv(precision[np.ix_(cells, cells)])
        errors = covariance @ pull[cells]
        spreads = usual[cells] * np.sqrt(covariance.diagonal() * precision.diagonal()[cells])
        worst = int(np.argmax(np.abs(errors) / spreads * (spreads < _TIGHT)))
        if spreads[worst] < _TIGHT and abs(errors[worst]) > max(_AT_ODDS * spreads[worst], 1):
            slopes = np.abs(covariance[worst] @ precision[cells, :-1])
            slopes[cells] = 0
            others = [c for c in np.argsort(-slopes)[:3].tolist() if slopes[c] > 0.1 * slopes.max()]
            found.append((row, int(cells[worst]), Z[row, cells[worst]] - errors[worst], others))
    return found


def _usual(distances: Array) -> Array:
    """Of each column, counting only the values off its centre, and no less than rounding."""
    sizes = np.abs(distances[:: 1 + len(distances) // _SAMPLE_ROWS]).T
    return np.array([np.quantile(s[s > 0], _USUAL) if s.any() else 0 for s in sizes]).clip(1e-4)


def _tamest(sample: Array, values: Array) -> Transform:
    """A log, if it evens the column out, or leaves it much as it is but for a zero or a slip."""
    low, middle = np.quantile(sample, [0.05, 0.5])
    amount = has_logarithm(sample) and (is_skewed(sample) or low > middle / 2)
    # Among small whole numbers, 0 is the next below 1 and not infinitely far from it.
    floor = max(Log.fit(values).floor, _FEWEST_STEPS * written_step(sample))
    return Log(floor) if amount else Transform()


def _wild(values: Array, placeholder: Mask) -> Mask:
    distance = np.abs(values - np.median(values))
    steps = np.unique(distance[distance > 0])
    least = steps[min(int(_TAME_SHARE * len(steps)), len(steps) - 1)] if len(steps) else 0
    return _beyond_a_gap(distance, _WILD_GAP, least) | (
        placeholder & _beyond_a_gap(distance, _PLACEHOLDER_GAP, least)
    )


def _beyond_a_gap(distance: Array, ratio: float, least: float) -> Mask:
    """The distances from the first, of `least` or more, that is `ratio` times the one before."""
    steps = np.unique(
        np.append(distance[distance >= least], distance.max(where=distance < least, initial=0))
    )
    gaps = steps[1:][(steps[1:] > ratio * steps[:-1]) & (steps[:-1] > 0)]
    return distance >= gaps.min(initial=np.inf)
