"""The flagged rows, and how believable each becomes when some of its cells are changed."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
from scipy.special import betaln

from robust_core.arrays import Array, Indices
from robust_core.automatic.sample import evenly_along
from robust_core.automatic.terms import Term
from robust_core.columns.encodings import Category, Number, holds_numbers
from robust_core.diagnosis.assessment import Assessment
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
        profiles: What is usual in each column of numbers or dates, in the table's order.
        numeric: Those of numbers, in which slips and swaps are sought.
        log_density: Of the written cells of the profiled columns, were they right.
    """

    def __init__(self, assessment: Assessment, places: Indices) -> None:
        self.assessment, self.places = assessment, places
        self.design = design = assessment.design
        self.all = np.arange(len(places))
        self.fitted, self.residuals = assessment.fitted[places], assessment.residuals[places]
        self.noise = np.hypot(assessment.noise_at(self.fitted), assessment.imputed_sd[places])

        trusted = np.flatnonzero(~assessment.outlier)
        trusted = trusted[evenly_along(assessment.fitted[trusted], _PROFILE_ROWS)]
        self.written, self.usual = self._numbers(places), self._numbers(trusted)
        self.profiles = dict(self._profiles())
        self.numeric = [name for name in self.profiles if holds_numbers(design.edits.frame[name])]
        features = {name: self.profiles[name] for name in design.features if name in self.profiles}
        self.dependence = Dependence(
            features,
            np.array([self.usual[name] for name in features]).reshape(-1, len(trusted)).T,
            np.array([self.written[name] for name in features]).reshape(-1, len(places)).T,
        )
        self.log_density = {
            n: each.log_density(self.written[n]) for n, each in self.profiles.items()
        }
        self._place = {name: place for place, name in enumerate(design.features)}
        self._partial_fits: dict[tuple[str, ...], Array] = {}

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
        if not len(rows):
            return rows, np.zeros(0)
        changes = {name: values[rows] for name, values in changes.items()}
        response = changes.get(self.design.response, self.written[self.design.response][rows])
        fitted = self.predict(rows, changes)
        noise = np.hypot(
            self.assessment.noise_at(fitted), self.assessment.imputed_sd[self.places[rows]]
        )
        misfit = self.design.target.to_scale(response) - fitted
        fits = np.abs(misfit) < FITS_WITHIN * noise
        if not fits.any():
            return rows[fits], np.zeros(0)
        likelihood = log_noise(misfit[fits], noise[fits])
        likelihood += self.design.target.log_slope(response[fits])
        changes = {name: values[fits] for name, values in changes.items()}
        return rows[fits], likelihood + self._log_gain(rows[fits], changes)

    def predict(self, rows: Indices, changes: Changes) -> Array:
        """The fit at these rows, after the changes."""
        changed = tuple(name for name in changes if name in self.design.encodings)
        if not changed or not len(rows):
            return self.fitted[rows]
        if not self.assessment.automatic:
            numbers = {name: self.written[name][rows] for name in self.design.features}
            return self.assessment.predict({**numbers, **changes})
        # Only the terms of the changed columns are worked out again. The others are summed afresh,
        # since to take a wild cell's effect off the fit would leave rounding error.
        estimate, places = self.assessment.model.estimate_, [self._place[n] for n in changed]
        X = self._X[rows]
        X[:, places] = np.column_stack([changes[name] for name in changed])
        part = estimate.function.only(lambda term: not set(places).isdisjoint(term.columns))
        rest = [effect for term, effect in self._effects.items() if term not in part.parts]
        if changed not in self._partial_fits:
            self._partial_fits = {
                changed: sum(rest, np.full(len(self.all), estimate.function.constant))
            }
        level = self._partial_fits[changed][rows] + part(X)
        return self.design.target.to_scale(estimate.mean(X, level))

    @cached_property
    def _X(self) -> Array:
        return np.column_stack([self.written[name] for name in self.design.features])

    @cached_property
    def _effects(self) -> dict[Term, Array]:
        parts = self.assessment.model.estimate_.function.parts
        return {term: term.effect(self._X, coef) for term, coef in parts.items()}

    def _log_gain(self, rows: Indices, changes: Changes) -> Array:
        gain = self.dependence.log_gain(rows, changes)
        for name, values in changes.items():
            if name in self.profiles and name != self.design.response:
                gain += self.profiles[name].log_density(values) - self.log_density[name][rows]
        return gain

    def _profiles(self) -> Iterator[tuple[str, Profile]]:
        encodings = self.design.columns
        for name in filter(self.usual.__contains__, self.design.table.frame):
            encoding, usual = encodings.get(name), self.usual[name]
            if not isinstance(encoding, Category) and not np.isnan(usual).all():
                scale = encoding if isinstance(encoding, Number) else Number(name)
                yield name, Profile.fit(scale, usual[~np.isnan(usual)])

    def _numbers(self, places: Indices) -> dict[str, Array]:
        design = self.design
        numbers = {name: values[places] for name, values in design.numbers.items()}
        frame = design.edits.frame
        unused = (name for name in frame if name not in numbers and name != design.label)
        for name in [n for n in unused if holds_numbers(frame[n])][:_MOST_BYSTANDERS]:
            numbers[name] = Number(name).numbers(frame[name].iloc[design.positions[places]])
        return numbers


def log_noise(misfit: Array, noise: Array) -> Array:
    """The log density of a right row's residual."""
    width = noise * np.sqrt(_FREEDOM)
    tail = -(_FREEDOM + 1) * np.log(np.hypot(1, misfit / width))
    return tail - np.log(width) - betaln(0.5, _FREEDOM / 2)
