"""`certify`, for the estimators whose fit minimises a `Problem`."""

import zlib
from abc import ABCMeta, abstractmethod
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from robust_core.arrays import Array
from robust_core.errors import InputError
from robust_core.estimators.base import Regressor
from robust_core.objective.problem import Problem
from robust_core.proof import Certificate, Progress, certify, quick_to_certify

_CHECKSUM_ROWS = 10_000  # at a time, so that a large table is never copied whole


class Certifying(Regressor, metaclass=ABCMeta):
    """A regressor that can prove its search optimal.

    Its `fit` reads the data through `_training_data`, and sets `problem_` to the objective that
    it searched (None if it searched none) and `theta_` to the minimiser that it found.
    """

    problem_: Problem | None
    theta_: Array

    @abstractmethod
    def refit_from(self, theta: Array, X: ArrayLike, y: ArrayLike) -> Self:
        """A new fitted estimator that follows from the minimiser `theta` of `problem_`."""

    def certify(
        self, X: ArrayLike, y: ArrayLike, time_limit: float = 10, progress: Progress | None = None
    ) -> Certificate:
        """Bound R0, the global minimum of the objective that was fitted to X and y.

        The search stops once the bounds agree to 0.1%, or after `time_limit` seconds; they hold
        either way. `progress` is called with each certificate so far. This estimator is left as
        it is: if the search finds a better optimum, the result's `model` follows from that one.
        """
        check_is_fitted(self)
        if _checksum(self._new_data(X), np.asarray(y, dtype=float)) != self._data_checksum:
            raise InputError("X and y must be the data that the model was fitted to.")
        if self.problem_ is None:
            raise InputError("There is nothing to certify: this fit came from no global search.")
        found = certify(self.problem_, self.theta_, self._lower(), time_limit, progress=progress)
        return replace(found, model=self.refit_from(found.theta, X, y)) if found.improved else found

    def quick_to_certify(self) -> bool:
        """Whether `certify` has a fair chance of a proof within about a second."""
        check_is_fitted(self)
        return self.problem_ is not None and quick_to_certify(self.problem_)

    def _lower(self) -> float | None:
        """R1, if the fit has already computed it."""
        return self.bounds_.r1 if hasattr(self, "bounds_") else None

    def _training_data(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Array, Array, Array]:
        inputs, response, weights = super()._training_data(X, y, sample_weight)
        self._data_checksum = _checksum(inputs, response)
        return inputs, response, weights


def _checksum(X: Array, y: Array) -> int:
    checksum = zlib.crc32(y.tobytes())
    for start in range(0, len(X), _CHECKSUM_ROWS):
        checksum = zlib.crc32(X[start : start + _CHECKSUM_ROWS].tobytes(), checksum)
    return checksum
