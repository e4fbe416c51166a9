"""A quick look for a pattern in a line's residuals, which spares most tables a curve's search."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import chdtrc, ndtr
from scipy.stats import rankdata

from robust_core.arrays import Array

ALARM = 0.01  # the chance that each of the three tests sees a pattern in pure noise
WAVES = 32
NEIGHBOURS = 4


def may_bend(X: Array, design: Array, residuals: Array) -> bool:
    """Whether the residuals from the least-squares fit on `design` depend on the features X."""
    spare = len(residuals) - design.shape[1]
    if spare < 3:
        return False
    residuals = residuals / np.sqrt(residuals @ residuals / spare)
    plane = np.linalg.qr(design)[0]
    ranks = (rankdata(X, axis=0) - 0.5) / len(X)
    return (
        min(
            _along_columns(ranks, plane, residuals),
            _between_columns(ranks, plane, residuals),
            _among_neighbours(ranks, residuals),
        )
        < ALARM
    )


def _along_columns(ranks: Array, plane: Array, residuals: Array) -> float:
    """Neyman's smooth test: the p-value of the best short cosine series in any one feature."""
    count = min(WAVES, len(ranks) // 3)
    best = 1.0
    for column in ranks.T:
        terms = min(count, len(np.unique(column)) - 2)
        if terms < 1:
            continue
        waves = np.cos(np.pi * np.outer(column, np.arange(2, terms + 2)))
        waves -= plane @ (plane.T @ waves)
        factor = np.linalg.cholesky(waves.T @ waves + 1e-6 * np.eye(terms))
        explained = np.cumsum(np.linalg.solve(factor, residuals @ waves) ** 2)
        best = min(best, chdtrc(np.arange(1, terms + 1), explained).min())
    return 3 * best * ranks.shape[1]


def _between_columns(ranks: Array, plane: Array, residuals: Array) -> float:
    """The p-value of the strongest product of two features."""
    centred = ranks - 0.5
    sums = centred.T @ (centred * residuals[:, None])
    variances = (centred**2).T @ centred**2 - (centred.T @ centred) ** 2 / len(ranks)
    return chdtrc(1, (sums**2 / (variances + 1e-9)).max()) * sums.size / 2


def _among_neighbours(ranks: Array, residuals: Array) -> float:
    """Moran's test: the p-value of the agreement between nearby rows' residuals."""
    distance = cdist(ranks, ranks, "sqeuclidean")
    np.fill_diagonal(distance, np.inf)
    k = min(NEIGHBOURS, len(ranks) - 2)
    near = distance <= np.partition(distance, k, axis=1)[:, k, None] + 1e-12
    near |= near.T
    return ndtr(-(residuals @ near @ residuals) / np.sqrt(2 * near.sum()))
