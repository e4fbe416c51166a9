"""A model chosen by a few plain settings, the methods it is compared with, and their scores."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from robust_core.arrays import Array, Mask
from robust_core.datasets import Sample
from robust_core.diagnosis import Design, build_design, is_binary
from robust_core.estimators.gm import KernelGMRegressor
from robust_core.estimators.penalised import PenalisedRegressor
from robust_core.estimators.robust import RobustRegressor
from robust_core.estimators.variational import VariationalRegressor
from robust_core.kernels import Kernel
from robust_core.models.basis import Recipe
from robust_core.models.tuning import Tuning
from robust_core.objective.losses import LOSSES, REJECTED_BELOW
from robust_core.objective.problem import DEFAULT_KEPT_SHARE
from robust_core.tables import Table
from robust_core.wording import counted, named

METHODS = {"relax": "Relax and round", "alternate": "Alternate only", "gm": "Kernel GM"}
AUTOMATIC = "automatic"
RIVALS = {AUTOMATIC: "Automatic fit", **METHODS} | {name: LOSSES[name].label for name in LOSSES}

# A control must be answered at once, so a choice is fitted on few features and with little effort.
INTERACTIVE_RANK = 60
HURRIED_SECONDS = 0.1
HURRIED_ROWS_PER_SECOND = 100_000  # a long table gets longer
_TEST_ROWS = 2_000


@dataclass(frozen=True)
class Choice:
    """A model, with λ, scale and gamma as multiples of the automatic ones to suit any table."""

    method: str = "relax"
    loss: str = "clipped_l2"
    kernel: str = "linear"
    smoothing: float = 1.0
    scale: float = 1.0
    sharpness: float = 1.0
    degree: int = 3
    keep: float = DEFAULT_KEPT_SHARE
    reg: float = 1.0

    @property
    def untuned(self) -> Recipe:
        """All that the automatic settings depend on, besides the table."""
        return Recipe(Kernel(self.kernel, degree=self.degree), max_rank=INTERACTIVE_RANK)

    def recipe(self, tuning: Tuning) -> Recipe:
        gamma = tuning.recipe.kernel.gamma
        if gamma is None or not tuning.recipe.kernel.local:
            return tuning.recipe
        return tuning.recipe.with_gamma(gamma * self.sharpness)

    def estimator(self, tuning: Tuning) -> PenalisedRegressor:
        """Unfitted, with a number for every setting."""
        loss, weighted = LOSSES[self.loss], self.method == "gm"
        kind = KernelGMRegressor if weighted else VariationalRegressor
        own: dict[str, Any] = {"reg": self.reg} if weighted else {"method": self.method}
        scale = self.scale * tuning.scale(loss)
        return kind(
            loss=self.loss,
            kernel=self.kernel,
            gamma=self.recipe(tuning).kernel.gamma,
            lam=self.smoothing * tuning.lam(loss, scale, kind.shift_allowed),
            scale=scale,
            degree=self.degree,
            standardise=True,
            max_rank=tuning.recipe.max_rank,
            keep=self.keep if loss.trimmed else None,
            **own,
        )

    def rival(self, name: str) -> Self:
        """This choice with another method, or with another loss (and no leverage weights)."""
        if name in METHODS:
            return replace(self, method=name)
        return replace(self, loss=name, method="relax")

    @property
    def label(self) -> str:
        loss = LOSSES[self.loss].label
        return loss if self.method == "relax" else f"{loss}, {METHODS[self.method]}"


def plain_design(
    table: Table, response: str, features: Sequence[str], log: Sequence[str]
) -> Design:
    """The design for the papers' methods, with `notes` on what only the automatic fit can take."""
    design, notes = build_design(table, response, features, log), []
    if crowded := design.choices.groups:
        design = build_design(table, response, [n for n in features if n not in crowded], log)
        notes.append(f"These methods leave out {named(crowded)}, for having too many levels.")
    if absent := len(table.frame) - len(design.positions):
        notes.append(f"These methods leave out {counted(absent)} with a blank or unusable cell.")
    if is_binary(table.frame[response]):
        notes.append(
            f"These methods take {response} for a number, 0 or 1, so they may reject every row of "
            "the rarer kind. The automatic fit on Diagnose is made for such a response."
        )
    return replace(design, notes=notes)


def hurried(estimator: PenalisedRegressor, rows: int) -> PenalisedRegressor:
    """The estimator with a small relaxation: enough for a good fit, if not for the best R1."""
    if estimator.get_params().get("method") != "relax":
        return estimator
    return clone(estimator).set_params(effort=HURRIED_SECONDS + rows / HURRIED_ROWS_PER_SECOND)


class Fitted(NamedTuple):
    """A fit among those compared. `name` is a key of `RIVALS`, or None for the chosen model."""

    name: str | None
    label: str
    predict: Callable[[pd.DataFrame], Array]
    rejected: Mask

    @classmethod
    def of(cls, name: str | None, label: str, model: PenalisedRegressor) -> Self:
        basis, theta = model.basis_, model.theta_  # and not the model, which holds all its features
        rejected = model.weights_ < REJECTED_BELOW
        return cls(name, label, lambda X: basis.predict(X.to_numpy(), theta), rejected)

    @classmethod
    def automatic(cls, pilot: RobustRegressor) -> Self:
        """From an automatic fit to plain arrays."""
        return cls(
            AUTOMATIC, RIVALS[AUTOMATIC], lambda X: pilot.predict(X.to_numpy()), pilot.outliers_
        )


def scores(
    fits: Iterable[Fitted], X: pd.DataFrame, y: pd.Series, sample: Sample | None = None
) -> pd.DataFrame:
    """One row per fit. With the generated `sample`, they are scored against its truth."""
    return pd.DataFrame(
        {
            "Method": fit.label,
            "Rows rejected": int(fit.rejected.sum()),
            "Median miss": float(np.median(np.abs(y - fit.predict(X)))),
        }
        if sample is None
        else {"Method": fit.label, **_against_truth(fit, sample, X.columns)}
        for fit in fits
    )


def _against_truth(fit: Fitted, sample: Sample, columns: pd.Index) -> dict[str, float]:
    fresh, _ = sample.clean_rows(_TEST_ROWS)
    error = fit.predict(pd.DataFrame(fresh, columns=columns)) - sample.truth(fresh)
    return {
        "Error": float(np.sqrt(np.mean(error**2))),
        "Outliers found": int(np.sum(fit.rejected & sample.planted)),
        "Outliers missed": int(np.sum(~fit.rejected & sample.planted)),
        "Good rows rejected": int(np.sum(fit.rejected & ~sample.planted)),
    }
