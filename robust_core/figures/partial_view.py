"""A diagnosis seen along one feature: which rows and levels to show, and where each row lies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.columns import find_column
from robust_core.columns.encodings import Category, Encoding
from robust_core.diagnosis import Diagnosis
from robust_core.diagnosis.design import Numbers
from robust_core.diagnosis.partial import typical_numbers
from robust_core.errors import InputError
from robust_core.figures import theme
from robust_core.figures.slices import near

MOST_LEVELS_ALONG = 40
TYPICAL_LEVEL = -1.0  # of a group
_CANDIDATE_LEVELS = 30  # the commonest of a group, whose own curves are the best known
_CURVE_POINTS, _PROBES = 200, 20
_BINS, _ROWS_PER_BIN = 15, 20


@dataclass(frozen=True, eq=False)
class PartialView:
    """The model along `feature`, with the other features held at typical values."""

    diagnosis: Diagnosis
    feature: str

    @classmethod
    def of(cls, diagnosis: Diagnosis, feature: str | None = None) -> Self:
        """By default along the leading feature."""
        if feature is None:
            return cls(diagnosis, leading_feature(diagnosis))
        feature = find_column(diagnosis.table.frame, feature)
        if feature not in diagnosis.features:
            raise InputError(f"“{feature}” is not one of the fit's features.")
        return cls(diagnosis, feature)

    @property
    def encoding(self) -> Encoding:
        return self.diagnosis.design.encodings[self.feature]

    @property
    def x(self) -> Array:
        return self.diagnosis.design.numbers[self.feature]

    @cached_property
    def rows(self) -> Mask:
        """Those with a place on the axis: not a blank, nor a rare one of very many levels."""
        known = ~self.diagnosis.design.blank(self.feature)
        if isinstance(self.encoding, Category):
            return known & (self.x < MOST_LEVELS_ALONG)
        return known

    @cached_property
    def split(self) -> Category | None:
        """The column whose levels get a colour and a curve each."""
        diagnosis = self.diagnosis
        if not diagnosis.assessment.automatic:
            return None
        pairs = (pair for pair in diagnosis.interactions if self.feature in pair)
        names = [name for pair in pairs for name in pair if name != self.feature]
        if not isinstance(self.encoding, Category):
            names += diagnosis.groups
        columns = (diagnosis.design.encodings[name] for name in names)
        return next((each for each in columns if isinstance(each, Category)), None)

    @property
    def levels(self) -> int:
        """How many `split` has."""
        return len(self.split.levels) if self.split else 0

    @cached_property
    def codes(self) -> list[int]:
        """The levels of `split` to colour: the commonest, or a group's from highest to lowest."""
        split, most = self.split, len(theme.LEVELS)
        if not (split and split.group and self.levels > most):
            return list(range(min(self.levels, most)))
        codes = np.arange(min(self.levels, _CANDIDATE_LEVELS))
        middle = np.full(len(codes), self._typical[self.feature])
        order = np.argsort(-self.robust(self.at(middle, codes.astype(float))))
        return order[np.linspace(0, len(order) - 1, most).round().astype(int)].tolist()

    def members(self, code: int) -> Mask:
        """The rows of one level of `split`."""
        assert self.split
        design, name = self.diagnosis.design, self.split.column
        return (design.numbers[name] == code) & ~design.blank(name)

    def at(self, x: Array, level: Array | float | None = None) -> Numbers:
        """Typical rows with these values of the feature, and this level of `split`."""
        numbers = {name: np.full(len(x), value) for name, value in self._typical.items()}
        if self.split and level is not None:
            numbers[self.split.column][:] = level
        return numbers | {self.feature: x}

    def grid(self, rows: Mask | bool = True) -> Array:
        """Values of the feature that span these rows, but for any that are far out."""
        spanned = self.x[self._framed & rows]
        if isinstance(self.encoding, Category) or not len(spanned):
            return np.unique(spanned)
        return self.encoding.grid(spanned, _CURVE_POINTS)

    def robust(self, numbers: Numbers) -> Array:
        """The fit, in the response's units."""
        return self.diagnosis.design.target.from_scale(self.diagnosis.assessment.predict(numbers))

    @cached_property
    def classical(self) -> Callable[[Numbers], Array]:
        """The same terms and family with every row trusted, or a line beside an adopted model."""
        diagnosis, design = self.diagnosis, self.diagnosis.design
        if not diagnosis.assessment.automatic:
            return lambda at: design.target.from_scale(diagnosis.least_squares.predict(at))
        estimate = diagnosis.model.classical(np.ones(len(self.x), bool))
        return lambda at: estimate.predict(design.stacked(at).to_numpy())

    @cached_property
    def heights(self) -> Array:
        """Each response, moved as the fit moves when the row's other features are made typical.

        Counts move by a factor and shares by their odds, so that they stay possible.
        """
        design, family = self.diagnosis.design, self.diagnosis.family
        y = design.numbers[design.response]
        if len(design.features) == 1 or family == "binary":
            return y
        own, typical = self._fits
        with np.errstate(all="ignore"):
            if family == "proportion":
                odds = y * typical * (1 - own)
                moved = odds / (odds + (1 - y) * own * (1 - typical))
                moved = np.where((y >= 0) & (y <= 1), moved, y)
            elif family == "count" or design.target.log:
                moved = y * typical / own
            else:
                moved = y - own + typical
        return np.where(np.isfinite(moved), moved, y)

    def shares(self, rows: Mask | bool = True) -> tuple[Array, Array]:
        """For a 0/1 response: places along the feature, and the share of 1s among the rows there.

        The shares are adjusted to typical values of the other features.
        """
        design, (own, typical) = self.diagnosis.design, self._fits
        y = design.numbers[design.response]
        counted = self._framed & rows & np.isin(y, (0, 1))
        x, adjusted = self.x[counted], (y - own + typical)[counted]
        bins = np.unique(x, return_inverse=True)[1]
        if bins.max(initial=0) >= _BINS and not isinstance(self.encoding, Category):
            count = np.clip(len(x) // _ROWS_PER_BIN, 1, _BINS)
            bins = np.searchsorted(np.quantile(x, np.arange(1, count) / count), x)
        inside = [bins == each for each in np.unique(bins)]
        means = np.array([adjusted[each].mean() for each in inside])
        return np.array([np.median(x[each]) for each in inside]), means.clip(0, 1)

    @cached_property
    def _fits(self) -> tuple[Array, Array]:
        """Each row's own fit, and that of the curve which it is drawn around."""
        design, level = self.diagnosis.design, None
        if self.split:
            level = np.full(len(self.x), self._typical[self.split.column])
            for code in self.codes:
                level[self.members(code)] = code
        own = design.target.from_scale(self.diagnosis.assessment.fitted)
        return own, self.robust(self.at(self.x, level))

    @cached_property
    def _typical(self) -> dict[str, float]:
        groups = dict.fromkeys(self.diagnosis.groups, TYPICAL_LEVEL)
        return typical_numbers(self.diagnosis.design) | groups

    @cached_property
    def _framed(self) -> Mask:
        trusted = self.rows & ~self.diagnosis.assessment.outlier
        return self.rows & near(self.encoding, self.x, trusted)


def leading_feature(diagnosis: Diagnosis) -> str:
    """The feature along which the fit changes most, taking numbers and dates before categories."""
    design, assessment = diagnosis.design, diagnosis.assessment
    typical = {name: np.full(_PROBES, value) for name, value in typical_numbers(design).items()}

    def interest(name: str) -> tuple[bool, bool, float]:
        values = design.numbers[name][~assessment.outlier]
        probes = np.quantile(values, np.linspace(0, 1, _PROBES), method="nearest")
        change = np.ptp(assessment.predict(typical | {name: probes}))
        ordered = not isinstance(design.encodings[name], Category)
        return name != design.choices.exposure, ordered, change

    return max(design.features, key=interest)
