"""An effect as a sentence in the data's own terms."""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from robust_core.columns.encodings import Category, Date, Encoding, Number
from robust_core.diagnosis.description import event
from robust_core.diagnosis.design import Design
from robust_core.wording import about, shown, to_within

_CALENDAR = {"year": 365.25, "week": 7.0, "day": 1.0, "hour": 1 / 24, "second": 1 / 86_400}
_AS_FACTOR = math.log(3)  # a larger change reads better as a factor than as a percentage
_UNKNOWN, _LARGEST_LOG = 10, 230


class Effect(NamedTuple):
    """On the scale on which the terms add up. `where` is the condition under which it holds."""

    estimate: float
    lower: float
    upper: float
    where: str | None

    def times(self, step: float) -> "Effect":
        return Effect(step * self.estimate, step * self.lower, step * self.upper, self.where)


class Wording:
    """Words the effects on one design's response, with intervals of this `level`."""

    def __init__(self, design: Design, level: float) -> None:
        family, self.level = design.choices.family, level
        self.odds = family in ("binary", "proportion")
        self.multiplies = self.odds or family == "count" or bool(design.target.log)
        self.measure = (
            "log odds ratio" if self.odds else "log ratio" if self.multiplies else "difference"
        )
        self.subject = f"{design.response} is"
        if design.choices.exposure:
            self.subject = f"{design.response} per {design.choices.exposure} is"
        if self.odds:
            what = f"that {event(design)}" if family == "binary" else f"of {design.response}"
            self.subject = f"the odds {what} are"

    def slope(
        self, feature: Encoding, effect: Effect, span: tuple[float, float], bends: bool, two: bool
    ) -> str:
        """Over a `span` of a feature, which may be its only `two` values."""
        start, end = _cells(feature, span)
        if two:
            step = float(np.ptp(feature.expand(np.array(span))))
            change = f"with {feature.column} {end} in place of {start}"
            return self._sentence(change, effect.times(step), "")
        step, each = _step(feature, span[1] - span[0])
        average = f", on average as it goes from {start} to {end}" if bends else ""
        return self._sentence(each, effect.times(step), average)

    def difference(self, category: Encoding, level: str, effect: Effect) -> str:
        assert isinstance(category, Category)
        change = f"with {category.column} “{level}” in place of “{category.levels[0]}”"
        return self._sentence(change, effect, "")

    def spread(self, group: str, sd: float) -> str:
        size = self._size(sd)
        return f"From one {group} to another, {self.subject} typically {size} higher or lower."

    def season(self, name: str, swing: float) -> str:
        size = self._size(swing)
        return f"With {name}, {self.subject} {size} higher at the peak than at the trough."

    def _sentence(self, change: str, effect: Effect, remark: str) -> str:
        where = f"where {effect.where}, " if effect.where else ""
        start = f"{where}{change}, {self.subject}"
        start = start[0].upper() + start[1:]
        if effect.lower == -np.inf:
            return f"{start} changed by an amount that cannot be told from other features' effects."
        if self.multiplies and effect.lower < -_UNKNOWN and effect.upper > 0:
            return f"{start} changed by an amount that the rows are too few to fix."
        if not effect.estimate:
            return f"{start} the same."
        # A narrow interval gets one more digit, and is left out if even that does not show it.
        margin = max(np.nan_to_num(effect.upper - effect.estimate), abs(effect.estimate) / 1000)
        if self.odds or (self.multiplies and abs(effect.estimate) > _AS_FACTOR):
            value, *ends = (_factor(each, margin) for each in effect[:3])
            result = f"multiplied by {value}"
        else:
            value, *ends = (self._size(each, margin) for each in effect[:3])
            result = f"{value} {'lower' if effect.estimate < 0 else 'higher'}"
            ends = ["+−"[int(e < 0)] + end for e, end in zip(effect[1:3], ends, strict=True)]
        if np.isnan(effect.lower) or ends[0] == ends[1]:
            return f"{start} {result}{remark}."
        unclear = ", so it may be no different" if effect.lower < 0 < effect.upper else ""
        return f"{start} {result}{remark} ({self.level:.0%} interval {' to '.join(ends)}{unclear})."

    def _size(self, change: float, margin: float = 0) -> str:
        if np.isnan(change):
            return ""
        if not self.multiplies:
            return _plainly(to_within(abs(change), 10 * margin))
        percent = 100 * abs(math.expm1(min(change, _LARGEST_LOG)))
        return f"{_plainly(about(percent, 10 * min(percent, 1e3 * margin or percent)))}%"


def _factor(change: float, margin: float) -> str:
    factor = math.exp(np.nan_to_num(change).clip(-_LARGEST_LOG, _LARGEST_LOG))
    return _plainly(to_within(factor, 10 * margin * factor))


def _plainly(number: str) -> str:
    """With no exponent, unless it would take more than a glance to count the zeros."""
    return f"{Decimal(number):f}" if 1e-9 < float(number) < 1e12 else f"{float(number):.3g}"


def _step(feature: Encoding, span: float) -> tuple[float, str]:
    """A round change in a feature that is small beside its span, on its scale and in words."""
    if isinstance(feature, Number) and feature.log:
        return math.log(2), f"when {feature.column} doubles"
    if isinstance(feature, Date):
        unit = next((name for name, days in _CALENDAR.items() if 2 * days <= span), "second")
        return _CALENDAR[unit], f"with each {unit} of {feature.column}"
    step = 10.0 ** math.floor(math.log10(span / 3)) if span != 1 and not 1 < span < 300 else 1.0
    return step, f"with each {about(step)} more of {feature.column}"


def _cells(feature: Encoding, span: tuple[float, float]) -> list[str]:
    if isinstance(feature, Number):
        return [to_within(value, span[1] - span[0]) for value in span]
    return [shown(cell) for cell in feature.cells(np.array(span))]
