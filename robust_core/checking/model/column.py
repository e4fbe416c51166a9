"""The model of one column: a mixture of its marginal and its fits on three scales."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from robust_core.arrays import Array, Indices, Mask
from robust_core.checking.model.marginal import Chances, Marginal, Placed
from robust_core.checking.model.mixture import mixture_shares
from robust_core.checking.model.neighbours import LEADING_ROWS, Neighbours, despiked, telling_lags
from robust_core.checking.model.predictors import Predictors, Rows, Scale
from robust_core.checking.model.regression import Prediction, Regression, Target, spans_on

_PRIOR_ALONE, _PRIOR_FIT = 0.1, 0.3  # in rows
_FIRST_SHARE, _LEAST_SHARE = 0.03, 0.1  # a fit with less is dropped: at first, and in the end
# A relation need not hold in every row. But so many of its exceptions are taken to be errors:
_ERROR_SHARE, _ERROR_ROWS = 0.006, 4.0
_GROSS_ERRORS = 2.0  # or this many times the share that stands clear of a light-tailed noise
_LEAST_EXCEPTIONS = 0.05  # times the column's rate of errors
_SUSPECT_ALONE = 0.05  # a chance
_LEAST_SOUND = 0.5  # a far predictor is not always wrong
_VAGUE = 4.0  # a variance, in squared spreads
_BEYOND = 0.5  # spreads
_NEAR_MISS = 12.0  # SDs
_MANY_ROWS, _AS_GOOD = 500, 0.015  # the second in log likelihood per row
_RANGE = np.array([0.025, 0.5, 0.975])


class Cells(NamedTuple):
    """A column's cells in some rows, each as seen from the other rows. A blank is not `present`."""

    placed: Placed
    chances: Chances
    present: Mask


@dataclass(frozen=True, eq=False)
class ColumnModel:
    """The chance of each value in a cell, given the rest of its row.

    Attributes:
        at: The column's place in the sheet.
        rate: The share of its cells that are expected to be wrong.
        sampled: Its values in the sampled rows.
        shares: Of the `fits`. What they leave is the marginal's.
    """

    at: int
    rate: float
    sampled: Array
    marginal: Marginal
    fits: tuple[Regression, ...] = ()
    shares: tuple[float, ...] = ()

    def cells(self, values: Array) -> Cells:
        """Of rows outside the sample."""
        present = ~np.isnan(values)
        placed = self.marginal.place(np.where(present, values, self.marginal.distinct[0]))
        return Cells(placed, self.marginal.chances(placed), present)

    @cached_property
    def sampled_cells(self) -> Cells:
        present = ~np.isnan(self.sampled)
        ranks = np.searchsorted(self.marginal.distinct, self.sampled)
        placed = self.marginal.placed.take(np.where(present, ranks, self.marginal.trusted[0]))
        return Cells(placed, self.marginal.chances(placed, held_out=True), present)

    def distrusting(self, wrong: Array) -> Self:
        """With the marginal of the right cells, where `wrong` is the chance that each is not."""
        present = ~np.isnan(self.sampled)
        ranks = np.searchsorted(self.marginal.distinct, self.sampled[present])
        shares = 1 - np.bincount(ranks, wrong[present]) / self.marginal.counts
        return replace(self, marginal=self.marginal.trusting(shares))

    def fitted(self, predictors: Predictors, wrong: Array) -> Self:
        """On the other columns. `wrong` is the chance that each sampled cell of the sheet is."""
        axes, series = predictors.axes[self.at], predictors.sheet.values[self.at]
        lags = telling_lags(axes[Scale.RANK](series[:LEADING_ROWS]))
        fits = []
        for scale in Scale:
            if scale is Scale.PLAIN or axes[scale] is not axes[Scale.PLAIN]:
                bridged = despiked(axes[scale](series)) if lags else series
                near = [Neighbours((self.at,), bridged, lag) for lag in lags]
                first = Regression.first(self._target(predictors, scale), predictors, near, wrong)
                fits.append(first.grown(predictors, wrong))
        fits = [fit.grown(predictors, wrong) for fit in self._mixing(fits, _FIRST_SHARE).fits]
        return self._mixing(fits, _FIRST_SHARE)

    def refitted(self, predictors: Predictors, wrong: Array, grow: bool = False) -> Self:
        """With a better idea of which cells are `wrong`, and with any interactions."""
        model, fits = self.distrusting(wrong[self.at]), []
        for fit in self.fits:
            target = model._target(predictors, fit.target.scale)
            fit = fit.refitted(wrong, fit.interactions(), target=target)
            fits.append((fit.grown(predictors, wrong) if grow else fit).refitted(wrong))
        return model._mixing(fits, _LEAST_SHARE)

    @cached_property
    def importance(self) -> dict[int, float]:
        """The variance that each column gives the fits; its own is that of its neighbours."""
        sizes: dict[int, float] = {}
        for fit, share in zip(self.fits, self.shares, strict=True):
            for term, size in fit.importance.items():
                for at in term.columns:
                    sizes[at] = sizes.get(at, 0) + share * size
        return dict(sorted(sizes.items(), key=lambda item: -item[1]))

    def forecast(self, rows: Rows, wrong_alone: Array) -> "Forecast":
        """`wrong_alone` is the chance that each cell of the rows is wrong, by its column alone."""
        predictions = [fit.held_out if rows is fit.rows else fit.predict(rows) for fit in self.fits]
        others = [at for at in self.importance if at != self.at]
        # An ordinary predictor may be wrong too, but that is a charge against its own cell.
        wrong = np.where(wrong_alone[others] > _SUSPECT_ALONE, wrong_alone[others], 0)
        sound = np.prod(1 - wrong, axis=0, dtype=float)
        for fit, prediction in zip(self.fits[:1], predictions, strict=False):
            # Nor is a fit believed that is vaguer than the marginal, or expects the impossible.
            low, high = fit.target.axis(self.marginal.span)
            beyond = np.abs(prediction.mean - prediction.mean.clip(low - _BEYOND, high + _BEYOND))
            sound /= 1 + (prediction.variance / _VAGUE + beyond).clip(max=1e3) ** 2
        return Forecast(self, predictions, np.maximum(sound, _LEAST_SOUND))

    def alone(self, rows: int) -> "Forecast":
        """For that many rows, from the marginal."""
        return Forecast(replace(self, fits=(), shares=()), [], np.ones(rows))

    def _target(self, predictors: Predictors, scale: Scale) -> Target:
        axis, (placed, chances, present) = predictors.axes[self.at][scale], self.sampled_cells
        z = axis(placed.values)
        spans = spans_on(scale, axis, placed.values, z, chances)
        return Target(self.at, scale, axis, z, spans, present)

    def _mixing(self, fits: Sequence[Regression], least: float) -> Self:
        """With the likeliest shares, and without the fits that have no terms or little share."""
        if not (fits := [fit for fit in fits if fit.importance]):
            return replace(self, fits=(), shares=())
        placed, chances, _ = self.sampled_cells
        masses = [fit.mass(fit.held_out, placed.values, chances) for fit in fits]
        trust = np.min([fit.trust for fit in fits], axis=0)
        prior = np.array([_PRIOR_FIT] * len(fits) + [_PRIOR_ALONE])
        likelihoods = np.array([*masses, chances.mass])
        shares = mixture_shares(likelihoods, trust, prior)
        # With many rows, a single fit that does as well as them all saves most of the work.
        singly = likelihoods[:-1] + shares[-1] * chances.mass + 1e-200
        gains = np.log(singly / (shares @ likelihoods + 1e-200)) @ trust
        if trust.sum() > _MANY_ROWS and gains.max() > -_AS_GOOD * trust.sum():
            shares[:-1] = (1 - shares[-1]) * (np.arange(len(fits)) == gains.argmax())
        gross = _GROSS_ERRORS * fits[int(shares[:-1].argmax())].noise.gross
        errors = max(self.rate, _ERROR_SHARE, gross) + _ERROR_ROWS / (trust.sum() + 1)
        alone = max(shares[-1] - errors, 0) + _LEAST_EXCEPTIONS * self.rate
        kept = np.flatnonzero(shares[:-1] >= least)
        scaled = shares[kept] * (1 - alone) / shares[kept].sum()
        return replace(self, fits=tuple(fits[at] for at in kept), shares=tuple(scaled))


class Forecast(NamedTuple):
    """What a model expects of its cell in some rows.

    `sound` is the chance that the predictors are right. If not, the marginal is all there is.
    """

    model: ColumnModel
    predictions: Sequence[Prediction]
    sound: Array

    def take(self, at: Indices) -> "Forecast":
        return Forecast(self.model, [each.take(at) for each in self.predictions], self.sound[at])

    def mass(self, values: Array, chances: Chances) -> Array:
        """The chance of one value in each row, given its `chances` in the column alone."""
        model, fitted = self.model, np.zeros(len(values))
        for fit, share, prediction in zip(model.fits, model.shares, self.predictions, strict=True):
            fitted += share * fit.mass(prediction, values, chances)
        alone = (1 - self.sound * sum(model.shares)) * chances.mass
        return alone + self.sound * fitted + 1e-200

    def near_miss(self, values: Array, chances: Chances) -> Array:
        """The chance of each value in a cell that is off by a few times the noise, for no cause."""
        if not self.model.fits:
            return np.zeros(len(values))
        misses, spans = self.model.fits[0].misses(self.predictions[0], values, chances)
        return spans * _NEAR_MISS / np.pi / (_NEAR_MISS**2 + misses**2)

    def exact_mass(self, values: Array) -> Array:
        """The chance of one value in each row, down to its last digit."""
        placed = self.model.marginal.place(values)
        return self.mass(values, self.model.marginal.chances(placed)) * placed.fine

    @property
    def informed(self) -> Mask:
        """The rows in which the other cells say more than the column alone."""
        return self.sound * sum(self.model.shares) > 0.5

    def expected(self) -> Array:
        """Of shape (3, rows): the low end of the 95% range, the median and the high end."""
        model = self.model
        alone = np.tile(model.marginal.quantiles(_RANGE)[:, None], len(self.sound))
        if not model.fits:
            return alone
        # The rank scale knows no value beyond those that it has seen.
        ranked = np.array([fit.target.scale is Scale.RANK for fit in model.fits])
        best = int(np.argmax(model.shares / (1 + ranked)))
        fitted = model.fits[best].quantiles(self.predictions[best], _RANGE)
        low, high = model.marginal.span
        # A vague range says no more than the column's own, and an amount is never negative.
        inside = (low <= fitted[1]) & (fitted[1] <= high)
        vague = inside & (np.ptp(fitted, axis=0) > model.marginal.axes[0].spread)
        fitted = np.where(vague, fitted.clip(low, high), fitted.clip(0 if low >= 0 else -np.inf))
        return np.where(self.informed, fitted, alone)
