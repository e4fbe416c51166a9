"""Fit a model to a design, and say the same things of each row whichever model it is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from robust_core.arrays import Array, Mask, Standardiser
from robust_core.automatic.conclusion import doubt_level, flag_level
from robust_core.automatic.sample import evenly_along
from robust_core.automatic.scale import s_scale
from robust_core.automatic.trust import Rows, cutoff
from robust_core.diagnosis.design import Design
from robust_core.diagnosis.line import Line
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
        model = clone(estimator).fit(
            design.X, design.y, sample_weight=1.0 - held_out, trusted=design.kept
        )
        fitted = model.predict(design.X)
        if not isinstance(model, RobustRegressor):
            return cls._by_residuals(design, model, fitted, held_out, false_alarm)
        return cls(
            design,
            model,
            fitted,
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
        inputs = Rows(basis, np.zeros(rows), np.ones(rows), 1.0).judge(1.0 - (outlier | held_out))
        return cls(
            design,
            model,
            fitted,
            studentised,
            np.where(held_out, 0.0, model.weights_),
            inputs.leverage,
            outlier,
            doubtful & open_to_doubt & ~outlier,
            np.array([-limit, limit]),
            float(inputs.leverage_cutoff),
            scale,
        )

    @property
    def automatic(self) -> bool:
        """Whether the model is the automatic fit, which alone has intervals."""
        return isinstance(self.model, RobustRegressor)

    @property
    def log_helps(self) -> bool:
        return self.automatic and self.model.noise_.log_helps and not self.design.target.log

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

    @cached_property
    def line(self) -> Line | None:
        """The model, unless it is a curve."""
        if not hasattr(self.model, "coef_"):
            return None
        return Line(self.design, self.model.intercept_, self.model.coef_)

    def predict(self, X: pd.DataFrame) -> Array:
        return self.model.predict(X)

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
            low, high = self.model.predict_interval(
                self.design.X.iloc[rows], _ONE_SD, "prediction"
            ).T
            noise = (high - low) / 2
        noise = np.maximum(noise, _ROUNDING * (np.abs(levels).max() or 1))
        bands = np.array_split(np.column_stack([levels, noise]), min(_NOISE_BANDS, len(rows)))
        return tuple(np.array([np.median(band, axis=0) for band in bands]).T)
