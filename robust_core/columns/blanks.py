"""Fills in blank features from the rest of their rows, and says how much that leaves unknown."""

import numpy as np
from scipy.special import ndtri

from robust_core.arrays import Array

_SCORES = ndtri(np.linspace(0.01, 0.99, 50))
_QUANTILES = np.linspace(0.01, 0.99, 50)
_LEAST_VARIANCE = 0.02  # of the normal scores, in any direction
_BLOCK_CELLS = 4_000_000


def filled(X: Array) -> tuple[Array, Array]:
    """X with each NaN at its median given the row's other cells, under a Gaussian copula.

    Also gives, for each of those cells, the share of its column's variance that is left.
    """
    blank = np.isnan(X)
    knots = [np.quantile(column[~np.isnan(column)], _QUANTILES) for column in X.T]
    scores = np.column_stack([_normal_scores(*each) for each in zip(X.T, knots, strict=True)])
    scores[blank] = 0
    precision, unknown = _precision(scores, ~blank), np.zeros(X.shape)
    pull, counts = -scores @ precision, blank.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count**2 // _BLOCK_CELLS):
            columns = np.nonzero(blank[rows])[1].reshape(len(rows), count)
            covariance = np.linalg.inv(precision[columns[:, :, None], columns[:, None, :]])
            cells = rows[:, None], columns
            scores[cells] = np.einsum("ijk,ik->ij", covariance, pull[cells])
            unknown[cells] = np.einsum("ijj->ij", covariance)
    guesses = [
        np.interp(each, _SCORES, values) for each, values in zip(scores.T, knots, strict=True)
    ]
    return np.where(blank, np.column_stack(guesses), X), unknown


def _normal_scores(values: Array, knots: Array) -> Array:
    distinct, which = np.unique(knots, return_inverse=True)
    return np.interp(values, distinct, np.bincount(which, _SCORES) / np.bincount(which))


def _precision(scores: Array, present: np.ndarray) -> Array:
    """From each pair's correlation on the rows that have both, shrunk where those are few."""
    squares = (scores**2).T @ present
    pairs = 1.0 * present.T @ present
    correlation = scores.T @ scores / np.sqrt(squares * squares.T + 1e-12)
    correlation *= pairs / (pairs + len(pairs))
    np.fill_diagonal(correlation, 1)
    variances, directions = np.linalg.eigh(correlation)
    return (directions / variances.clip(_LEAST_VARIANCE)) @ directions.T
