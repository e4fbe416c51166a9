"""The flagged rows, and how believable each becomes when some of its cells are changed."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from scipy.special import betaln

from robust_core.arrays import Array, Indices
from robust_core.automatic.sample import evenly_along
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.encodings import Number, holds_numbers
from robust_core.diagnosis.repairs.profiles import Dependence, Profile

Changes = Mapping[str, Array]  # new numbers for some columns

FITS_WITHIN = 4.0  # standard deviations: a repair that leaves more would be flagged in its turn

_PROFILE_ROWS = 1_000
_FREEDOM = 10  # the noise is taken as Student's t, since real noise is seldom quite Gaussian
_MOST_BYSTANDERS = 10


class Suspects:
    """Some rows of a judged design, in the table's order. `rows` arguments index into them.

    Attributes:
        written: The cells of the response, the features and the bystanders: other numeric
            columns, which matter because a cell may have changed places with one of theirs.
        usual: The same columns on a sample of the trusted rows.
        profiles: What is usual in each numeric column, in the table's order of columns.
    """

    def __init__(self, assessment: Assessment, places: Indices) -> None:
        self.assessment, self.places = assessment, places
        self.design = design = assessment.design
        self.all = np.arange(len(places))
        self.fitted, self.residuals = assessment.fitted[places], assessment.residuals[places]
        self.noise = assessment.noise_at(self.fitted)

        trusted = np.flatnonzero(~assessment.outlier)
        trusted = trusted[evenly_along(assessment.fitted[trusted], _PROFILE_ROWS)]
        self.written, self.usual = self._numbers(places), self._numbers(trusted)
        encodings = design.columns
        self.profiles = {
            name: Profile.fit(encoding, usual[~np.isnan(usual)])
            for name in design.table.frame.columns
            if isinstance(encoding := encodings.get(name, Number(name)), Number)
            and not np.isnan(usual := self.usual.get(name, np.array([]))).all()
        }
        features = {name: self.profiles[name] for name in design.features if name in self.profiles}
        self.dependence = Dependence(
            features,
            np.array([self.usual[name] for name in features]).reshape(-1, len(trusted)).T,
            np.array([self.written[name] for name in features]).reshape(-1, len(places)).T,
        )
        self._log_density = cache(lambda name: self.profiles[name].log_density(self.written[name]))
        self._fit_without = cache(self._line_without)

    def log_density(self, column: str) -> Array:
        """Of the written cells, were they right."""
        return self._log_density(column)

    def try_out(self, changes: Changes) -> tuple[Indices, Array]:
        """The rows that fit after these changes, and the log likelihood of each.

        That is the density of the response given the features, times the factor by which the
        changes make the other cells more plausible.
        """
        possible = np.ones(len(self.all), dtype=bool)
        for name, values in changes.items():
            possible &= values != self.written[name]
            if name in self.profiles:
                possible &= self.profiles[name].within_reach(values)
        rows = np.flatnonzero(possible)
        changes = {name: values[rows] for name, values in changes.items()}
        response = changes.get(self.design.response, self.written[self.design.response][rows])
        fitted = self.predict(rows, changes)
        noise = self.assessment.noise_at(fitted)
        misfit = self.design.target.to_scale(response) - fitted
        fits = np.abs(misfit) < FITS_WITHIN * noise
        likelihood = log_noise(misfit[fits], noise[fits])
        likelihood += self.design.target.log_slope(response[fits])
        changes = {name: values[fits] for name, values in changes.items()}
        return rows[fits], likelihood + self._log_gain(rows[fits], changes)

    def predict(self, rows: Indices, changes: Changes) -> Array:
        """The fit at these rows, after the changes."""
        changed = tuple(name for name in changes if name in self.design.encodings)
        if not changed or not len(rows):
            return self.fitted[rows]
        if self.assessment.line is None:
            numbers = {name: self.written[name][rows] for name in self.design.features}
            return self.assessment.predict(self.design.expand({**numbers, **changes}))
        effects = sum(self.assessment.line.effect(name, changes[name]) for name in changed)
        return self._fit_without(changed)[rows] + effects

    def _line_without(self, changed: tuple[str, ...]) -> Array:
        # Summed afresh: taking a wild cell's effect off the fit would leave only rounding error.
        line = self.assessment.line
        assert line is not None
        others = (name for name in self.design.features if name not in changed)
        start = np.full(len(self.all), line.intercept)
        return sum((line.effect(name, self.written[name]) for name in others), start)

    def _log_gain(self, rows: Indices, changes: Changes) -> Array:
        gain = self.dependence.log_gain(rows, changes)
        for name, values in changes.items():
            if name in self.profiles and name != self.design.response:
                gain += self.profiles[name].log_density(values) - self.log_density(name)[rows]
        return gain

    def _numbers(self, places: Indices) -> dict[str, Array]:
        design = self.design
        numbers = {name: values[places] for name, values in design.numbers.items()}
        frame = design.edits.frame
        unused = (n for n in frame if n not in numbers and n != design.label)
        for name in [n for n in unused if holds_numbers(frame[n])][:_MOST_BYSTANDERS]:
            numbers[name] = Number(name).numbers(frame[name].iloc[design.positions[places]])
        return numbers


def log_noise(misfit: Array, noise: Array) -> Array:
    """The log density of a right row's residual."""
    width = noise * np.sqrt(_FREEDOM)
    tail = -(_FREEDOM + 1) * np.log(np.hypot(1, misfit / width))
    return tail - np.log(width) - betaln(0.5, _FREEDOM / 2)
