"""What a method is given, what it hands back, and how its regularisation is chosen."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.datasets import Sample

FOLDS = 10
VALIDATION_ROWS = 1_000
TEST_ROWS = 10_000
_SCORED_SHARE = 0.9  # of cross-validation's errors: the largest belong to held-out outliers


@dataclass(frozen=True)
class Trial:
    """Contaminated rows to fit, and clean ones to be scored on."""

    X: Array
    y: Array
    planted: Mask
    noise: float  # the noise's SD, or a stand-in for it
    test: tuple[Array, Array]
    validation: tuple[Array, Array] | None = None
    reference_rmse: float | None = None  # that the methods' errors are divided by
    kernel: str = "linear"  # for the methods that take one

    @classmethod
    def generated(
        cls, sample: Sample, seed: int, kernel: str = "linear", noisy_test: bool = False
    ) -> Self:
        """Scored against the true function, or with `noisy_test` against new observations."""
        X, y = sample.clean_rows(TEST_ROWS + VALIDATION_ROWS, seed)
        test = X[:TEST_ROWS], (y if noisy_test else sample.truth(X))[:TEST_ROWS]
        validation = X[TEST_ROWS:], y[TEST_ROWS:]
        noise = sample.process.noise
        return cls(sample.X, sample.y, sample.planted, noise, test, validation, kernel=kernel)

    def on_rows(self, rows: Mask) -> Self:
        return replace(self, X=self.X[rows], y=self.y[rows], planted=self.planted[rows])


@dataclass(frozen=True)
class Fit:
    """A fitted function, and the figures about it that go into its row of the results."""

    predict: Callable[[Array], Array]
    details: dict[str, float] = field(default_factory=dict)

    def rmse(self, X: Array, y: Array) -> float:
        return float(np.sqrt(np.mean((self.predict(X) - y) ** 2)))


Method = Callable[[Trial], Fit]


def best_of(candidates: Iterable[Method], trial: Trial) -> Fit:
    """The fit that does best on the validation rows, or without any by cross-validation."""
    if (validation := trial.validation) is not None:
        return min((each(trial) for each in candidates), key=lambda fit: fit.rmse(*validation))
    return min(candidates, key=lambda each: _cross_validated(each, trial))(trial)


def _cross_validated(method: Method, trial: Trial) -> float:
    folds = np.arange(len(trial.y)) % FOLDS  # the rows come shuffled
    errors = np.empty(len(folds))
    for fold in np.unique(folds):
        held = folds == fold
        errors[held] = method(trial.on_rows(~held)).predict(trial.X[held]) - trial.y[held]
    return float(np.sort(errors**2)[: int(_SCORED_SHARE * len(errors))].mean())
