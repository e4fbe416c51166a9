"""Fit a model to a design, and say the same things of each row whichever model it is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from robust_core.arrays import Array, Mask, Standardiser
from robust_core.automatic.conclusion import doubt_level, flag_level
from robust_core.automatic.inliers import cutoff, leverage_cutoff
from robust_core.automatic.ridge import Ridge
from robust_core.automatic.sample import evenly_along
from robust_core.automatic.scale import s_scale
from robust_core.diagnosis.design import Design, Numbers
from robust_core.estimators.robust import RobustRegressor

_ONE_SD = 0.6827  # the level of an interval that reaches one standard deviation each way
_NOISE_ROWS, _NOISE_BANDS = 200, 5
_PINNED = 0.99  # the leverage beyond which a fit passes through a row, whatever its response
_ROUNDING = 1e-10  # of the response's size: the noise of an exact fit


@dataclass(frozen=True, eq=False)
class Assessment:
    """A fitted model's view of a design's rows, on the scale of the design's `y`.

    Attributes:
        studentised: Each residual in standard deviations. Rows outside `limits` are outliers.
        leverage: Measured against the trusted rows. Rows above `leverage_cutoff` are remote.
        scale: The standard deviation of the noise.
    """

    design: Design
    model: Any
    fitted: Array
    studentised: Array
    eta: Array
    leverage: Array
    outlier: Mask
    doubtful: Mask
    limits: Array
    leverage_cutoff: float
    scale: float

    @classmethod
    def of(cls, design: Design, estimator: Any, held_out: Mask, false_alarm: float) -> Self:
        """Fit a copy of the estimator. Rows that are `held_out` are judged, but have no say."""
        rows = {"sample_weight": 1.0 - held_out, "trusted": design.kept}
        if not isinstance(estimator, RobustRegressor):
            model = clone(estimator).fit(design.X, design.y, **rows)
            return cls._by_residuals(design, model, model.predict(design.X), held_out, false_alarm)
        if design.imputed:
            shares = dict.fromkeys(design.features, np.zeros(len(held_out))) | design.imputed
            rows["imputed"] = design.stacked(shares).to_numpy()
        model = clone(estimator).set_params(structure=design.structure)
        model.fit(design.stacked(design.numbers), design.numbers[design.response], **rows)
        return cls._automatic(design.settled(model.structure_, model.estimate_.logs), model)

    def readmitting(self, rows: Mask) -> Self:
        """For the automatic fit: the same model, in which these held-out rows have a say."""
        return self._automatic(self.design, self.model.readmitting(rows))

    @classmethod
    def _automatic(cls, design: Design, model: RobustRegressor) -> Self:
        return cls(
            design,
            model,
            design.target.to_scale(model.predict(design.stacked(design.numbers))),
            model.studentised_,
            model.eta_,
            model.leverage_,
            model.outliers_,
            model.doubtful_,
            model.limits_,
            model.leverage_cutoff_,
            model.scale_,
        )

    @classmethod
    def _by_residuals(
        cls, design: Design, model: Any, fitted: Array, held_out: Mask, false_alarm: float
    ) -> Self:
        """The papers' estimators flag nothing themselves, so their residuals are tested here."""
        X, y, open_to_doubt = design.X.to_numpy(), design.y.to_numpy(), ~design.kept
        residuals, rows = y - fitted, len(y)
        freedom = rows - X.shape[1] - 1
        scale = float(s_scale(residuals, np.ones(rows))) * np.sqrt(rows / freedom)
        studentised = residuals / max(scale, _ROUNDING * np.abs(np.median(y)))
        limit = cutoff(flag_level(rows, false_alarm), freedom)
        outlier = (np.abs(studentised) > limit) & open_to_doubt
        doubtful = np.abs(studentised) > cutoff(doubt_level(rows, false_alarm), freedom)
        basis = np.column_stack([np.ones(rows), Standardiser.fit(X).transform(X)])
        inliers = 1.0 - (outlier | held_out)
        variance = Ridge.fit(basis, np.zeros(rows), inliers).loo_variance
        leverage = variance / (1 + variance)
        return cls(
            design,
            model,
            fitted,
            studentised,
            np.where(held_out, 0.0, model.weights_),
            leverage,
            outlier,
            doubtful & open_to_doubt & ~outlier,
            np.array([-limit, limit]),
            float(leverage_cutoff(inliers, leverage)),
            scale,
        )

    @property
    def automatic(self) -> bool:
        """Whether the model is the automatic fit, which alone has intervals."""
        return isinstance(self.model, RobustRegressor)

    @property
    def straight(self) -> bool:
        """Whether the model is a line, and so has coefficients."""
        return hasattr(self.model, "coef_")

    @property
    def remote(self) -> Mask:
        return self.leverage > self.leverage_cutoff

    @property
    def pinned(self) -> Mask:
        """The trusted rows that no other row can check."""
        return (self.leverage > _PINNED) & ~self.outlier

    @cached_property
    def residuals(self) -> Array:
        return self.design.y.to_numpy() - self.fitted

    def predict(self, numbers: Numbers) -> Array:
        design = self.design
        if not self.automatic:
            return self.model.predict(design.expand(numbers))
        X = np.array([numbers[name] for name in design.features]).T
        return design.target.to_scale(self.model.estimate_.predict(X))

    def interval(self, numbers: Numbers, level: float = 0.95, kind: str = "confidence") -> Array:
        """Of the automatic fit, in the response's own units."""
        return self.model.predict_interval(self.design.stacked(numbers), level, kind)

    def noise_at(self, level: Array) -> Array:
        """How far a right row typically lies from the fit, where the fit has this value."""
        return np.interp(level, *self._noise_by_level)

    @cached_property
    def _noise_by_level(self) -> tuple[Array, Array]:
        trusted = np.flatnonzero(~self.outlier)
        rows = trusted[evenly_along(self.fitted[trusted], _NOISE_ROWS)]
        rows = rows[np.argsort(self.fitted[rows])]
        levels, noise = self.fitted[rows], np.full(len(rows), self.scale)
        if self.automatic:
            numbers = {name: values[rows] for name, values in self.design.numbers.items()}
            low, high = self.design.target.to_scale(self.interval(numbers, _ONE_SD, "prediction")).T
            # At a bound, or among a few whole values, an interval can have no width.
            noise = np.where(high > low, high - low, (high - low).max() or 1.0) / 2
        noise = np.maximum(noise, _ROUNDING * (np.abs(levels).max() or 1))
        bands = np.array_split(np.column_stack([levels, noise]), min(_NOISE_BANDS, len(rows)))
        return tuple(np.array([np.median(band, axis=0) for band in bands]).T)
