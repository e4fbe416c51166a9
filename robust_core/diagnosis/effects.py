"""Each feature's effect: the average change in the fit when that feature alone is changed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri, stdtr

from robust_core.arrays import Array, Indices
from robust_core.automatic.sample import evenly_along
from robust_core.automatic.terms import Levels
from robust_core.columns.encodings import Category, Number
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.description import ROUNDING, bending, seasons, telling_pairs
from robust_core.diagnosis.effect_wording import Effect, Wording
from robust_core.errors import InputError
from robust_core.wording import about, shown

COLUMNS = [
    *("feature", "level", "where", "estimate", "std_error", "lower", "upper", "p_value"),
    *("classical", "measure", "ratio", "importance", "sentence"),
]
_AVERAGED_ROWS = 200
_SPAN = (0.1, 0.9)  # the quantiles between which a slope is averaged
_FEW_VALUES = 6  # an interacting column with no more has the effect given at each of them


class _Contrast(NamedTuple):
    """A change in one feature from `start` to `end`, with any other column `held` at a value."""

    feature: str
    start: float
    end: float
    per: float = 1.0
    level: str | None = None
    comparisons: int = 1
    held: tuple[str, float] | None = None


def effect_table(assessment: Assessment, level: float) -> pd.DataFrame:
    """Estimates are per unit of a feature's own scale, on the scale on which the terms add up."""
    if not 0 < level < 1:
        raise InputError(f"The level must be a probability between 0 and 1, not {level!r}.")
    effects = _Effects(assessment, level)
    importance = effects.importance()
    lines = [
        line | {"feature": name, "importance": importance[name]}
        for name in sorted(importance, key=importance.__getitem__, reverse=True)
        for line in effects.of(name)
    ]
    table = pd.DataFrame(lines, columns=["term", *COLUMNS]).set_index("term")
    table["measure"] = table["measure"].astype(object).fillna(effects.wording.measure)
    logarithmic = table["measure"].isin(["log ratio", "log odds ratio"])
    table["ratio"] = np.exp(table["estimate"].where(logarithmic).clip(upper=700))
    return table


class _Effects:
    def __init__(self, assessment: Assessment, level: float) -> None:
        self.assessment, self.design, self.level = assessment, assessment.design, level
        self.wording = Wording(self.design, level)
        rows = np.flatnonzero(~assessment.outlier)
        self.inliers: Indices = rows
        rows = rows[evenly_along(assessment.fitted[rows], _AVERAGED_ROWS)]
        self.sample = {name: self.design.numbers[name][rows] for name in self.design.features}
        self.estimate = assessment.model.estimate_ if assessment.automatic else None
        self.bent = self.design.features * (not assessment.straight)
        self.pairs = telling_pairs(assessment) if self.design.choices.interactions else []
        if self.estimate:
            self.classical = assessment.model.classical(np.ones(len(assessment.fitted), bool))
            self.bent = bending(assessment)

    def importance(self) -> dict[str, float]:
        """Each feature's share of the variance that is lost by shuffling them one at a time."""
        features = self.design.features
        if self.estimate:
            losses = self.assessment.model.importance_
        else:
            fitted, order = (
                self.assessment.predict(self.sample),
                np.random.default_rng(0).permutation,
            )
            shuffled = ({**self.sample, name: order(self.sample[name])} for name in features)
            losses = np.array([np.var(self.assessment.predict(each) - fitted) for each in shuffled])
        shares = dict(zip(features, losses / (losses.sum() or 1), strict=True))
        return {name: shares[name] for name in features if name != self.design.choices.exposure}

    def of(self, feature: str) -> Iterator[dict[str, Any]]:
        encoding = self.design.encodings[feature]
        if isinstance(encoding, Category) and encoding.group:
            yield from self._between_levels(feature) if self.estimate else ()
            return
        for contrast in self._contrasts(feature):
            yield self._line(contrast)
            for held in self._conditions(feature):
                yield self._line(contrast._replace(held=held))
        yield from self._seasons(feature) if self.estimate else ()

    def _contrasts(self, feature: str) -> list[_Contrast]:
        encoding, values = (
            self.design.encodings[feature],
            self.design.numbers[feature][self.inliers],
        )
        if isinstance(encoding, Category):
            # A level whose rows are all flagged has shown nothing of its effect.
            others = [each for each in enumerate(encoding.levels) if each[0] in values[values > 0]]
            return [_Contrast(feature, 0, code, 1, name, len(others)) for code, name in others]
        ends = np.quantile(values, _SPAN, method="nearest")
        if ends[0] == ends[1]:
            ends = np.array(
                [self.design.numbers[feature].min(), self.design.numbers[feature].max()]
            )
        return [_Contrast(feature, ends[0], ends[1], float(np.ptp(encoding.expand(ends))))]

    def _conditions(self, feature: str) -> Iterator[tuple[str, float]]:
        """The values of interacting columns at which to give the effect too."""
        for pair in self.pairs:
            other = pair[pair[0] == feature]
            if feature in pair and other not in (self.design.choices.groups or ()):
                values = self.design.numbers[other][self.inliers]
                if len(few := np.unique(values)) > _FEW_VALUES:
                    ordered = not isinstance(self.design.encodings[other], Category)
                    few = (
                        np.quantile(values, _SPAN, method="nearest")
                        if ordered
                        else few[:_FEW_VALUES]
                    )
                yield from ((other, float(value)) for value in np.unique(few))

    def _line(self, contrast: _Contrast) -> dict[str, Any]:
        feature, start, end, per, level, comparisons, held = contrast
        rows = len(self.sample[feature])
        fixed = {held[0]: np.full(rows, held[1])} if held else {}
        after, before = ({**self.sample, **fixed, feature: np.full(rows, v)} for v in (end, start))
        line: dict[str, Any] = dict.fromkeys(["std_error", "lower", "upper", "p_value"], np.nan)
        if self.estimate:
            line |= self._inference(after, before, per, comparisons, feature)
        else:
            change = self.assessment.predict(after) - self.assessment.predict(before)
            line["estimate"] = float(change.mean() / per)
        encoding, where = self.design.encodings[feature], self._in_words(held)
        term = f"{feature} = {level}" if level is not None else encoding.names[0]
        effect = Effect(line["estimate"], line["lower"], line["upper"], where)
        if level is None:
            two = bool(np.isin(self.design.numbers[feature], [start, end]).all())
            sentence = self.wording.slope(encoding, effect, (start, end), feature in self.bent, two)
        else:
            sentence = self.wording.difference(encoding, level, effect)
        term += f", where {where}" if where else ""
        return line | {"term": term, "level": level, "where": where, "sentence": sentence}

    def _inference(
        self, after: dict[str, Array], before: dict[str, Array], per: float, count: int, name: str
    ) -> dict[str, float]:
        """With the interval and the p-value adjusted for `count` comparisons, by Šidák's rule."""
        assert self.estimate
        place = self.design.features.index(name)
        additive = all(len(t.columns) == 1 for t in self.estimate.shapes if place in t.columns)
        ends = (
            np.column_stack(list(each.values()))[: 1 if additive else None]
            for each in (after, before)
        )
        combination = np.subtract(*map(self.estimate.average, ends))[None] / per
        (value,), (error,) = self.estimate.combined(combination)
        if abs(value * per) < ROUNDING * self.estimate.family.unit:
            value = 0.0
        if place in self.estimate.confounded:
            error = np.inf
        reach = self.estimate.multiple(self.level ** (1 / count)) * error
        p_value = 2 * stdtr(self.estimate.dof, -abs(value) / max(error, 1e-300 * (abs(value) + 1)))
        return {
            "estimate": value,
            "std_error": error,
            "lower": value - reach,
            "upper": value + reach,
            "p_value": min(-np.expm1(count * np.log1p(-min(p_value, 1 - 1e-16))), 1),
            "classical": self.classical.combined(combination)[0][0],
        }

    def _between_levels(self, group: str) -> Iterator[dict[str, Any]]:
        """The SD of a group's effects, whose interval is that of a variance from its levels."""
        assert self.estimate
        family, penalties = self.estimate.family, self.estimate.coefficients.penalties
        place = self.design.features.index(group)
        term = next(t for t in penalties if isinstance(t, Levels) and t.columns == (place,))
        sd = family.unit * np.sqrt(family.dispersion / penalties[term])
        dof = max(self.estimate.edf[term], 1)
        lower, upper = sd * np.sqrt(dof / chdtri(dof, [(1 - self.level) / 2, (1 + self.level) / 2]))
        line = {
            "term": f"{group} (SD between levels)",
            "estimate": sd,
            "lower": lower,
            "upper": upper,
        }
        yield line | {"measure": "SD", "sentence": self.wording.spread(group, sd)}

    def _seasons(self, feature: str) -> Iterator[dict[str, Any]]:
        assert self.estimate
        X = np.column_stack(
            [self.design.numbers[name][self.inliers[:5000]] for name in self.sample]
        )
        for season, name in seasons(self.assessment):
            if self.design.features[season.columns[0]] == feature:
                pattern = season.effect(X, self.estimate.function.parts[season])
                swing = self.estimate.family.unit * float(np.ptp(pattern))
                sentence = self.wording.season(name, swing)
                yield {"term": f"{feature} ({name[2:]})", "estimate": swing, "sentence": sentence}

    def _in_words(self, held: tuple[str, float] | None) -> str | None:
        if held is None:
            return None
        encoding = self.design.encodings[held[0]]
        cell = encoding.cells(np.array([held[1]]))[0]
        return f"{held[0]} is {about(cell) if isinstance(encoding, Number) else shown(cell)}"
