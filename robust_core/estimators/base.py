"""The input checks that all estimators share."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from robust_core.arrays import Array, Mask
from robust_core.errors import InputError, checking_input


class Regressor(RegressorMixin, BaseEstimator):
    """A scikit-learn regressor whose `fit` and `predict` work on checked float arrays."""

    def _training_data(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Array, Array, Array]:
        """X, y and one weight per row; records the features' number and names."""
        with checking_input():
            inputs, response = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        return inputs, np.asarray(response, dtype=float), _row_weights(sample_weight, len(inputs))

    def _new_data(self, X: ArrayLike) -> Array:
        """X, checked against the features that were fitted."""
        check_is_fitted(self)
        with checking_input():
            return validate_data(self, X, dtype=np.float64, reset=False)


def trusted_rows(trusted: ArrayLike | None, rows: int) -> Mask:
    """The mask of rows that the caller vouches for; by default there are none."""
    mask = np.zeros(rows, bool) if trusted is None else np.asarray(trusted, bool)
    if mask.shape != (rows,):
        raise InputError(f"trusted has shape {mask.shape}, but there are {rows} rows.")
    return mask


def _row_weights(sample_weight: ArrayLike | None, rows: int) -> Array:
    if sample_weight is None:
        return np.ones(rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    with checking_input():
        weights = check_array(
            sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
        )
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, but there are {rows} rows.")
    if (weights < 0).any():
        raise InputError("Negative values in sample_weight are not allowed.")
    if not weights.any():
        raise InputError("Every sample weight is zero; at least one must be positive.")
    return weights
