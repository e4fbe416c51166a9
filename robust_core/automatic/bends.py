"""A quick look for a pattern in a line's residuals, which spares most tables a curve's search."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import betaincc, chdtrc, ndtr

from robust_core.arrays import Array

MIN_SPARE = 3  # rows beyond the line's coefficients
MAX_WAVES = 24  # half periods along a feature; shorter ones show among neighbours
SERIES_TRIED = 3  # the nested series along one feature count as about this many tests
NEIGHBOURS = 4
MAX_PAIRED_ROWS = 500
JITTER = 1e-6
ROUNDING = 1e-9  # of the response: smaller residuals are those of an exact line


def straightness(X: Array, design: Array, y: Array) -> float:
    """The least p-value of three tests that the residuals of y on `design` are unrelated to X."""
    plane = np.linalg.qr(design)[0]
    residuals = y - plane @ (y @ plane)
    spare = len(y) - design.shape[1]
    if spare < MIN_SPARE or np.linalg.norm(residuals) <= ROUNDING * np.linalg.norm(y):
        return 1.0
    # Ranks, since a line that misses a bend is too loose to have set the outliers aside.
    shares = _ranks(residuals)
    shares -= plane @ (shares @ plane)
    shares /= np.linalg.norm(shares)
    ranks = np.column_stack([_ranks(column) for column in X.T])
    along = min(_along(column, plane, shares) for column in ranks.T) * X.shape[1]
    scores = shares * np.sqrt(spare)
    return min(along, _across(ranks, scores), _nearby(ranks, scores))


def _ranks(column: Array) -> Array:
    """Between 0 and 1, and the same for equal values."""
    _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[value] / len(column)


def _along(ranks: Array, plane: Array, shares: Array) -> float:
    """Neyman's smooth test: the p-value of the best short cosine series in one feature."""
    spare = len(ranks) - plane.shape[1]
    values = len(np.unique(ranks))
    if values <= 2:
        return 1.0
    terms = np.arange(1, min(MAX_WAVES, spare // 2 + 1, values - 1) + 1)
    waves = np.cos(np.pi * np.outer(ranks, terms))
    waves -= plane @ (plane.T @ waves)
    factor = np.linalg.cholesky(waves.T @ waves + JITTER * np.eye(len(terms)))
    explained = np.cumsum(np.linalg.solve(factor, shares @ waves) ** 2).clip(0, 1)
    return SERIES_TRIED * betaincc(terms / 2, (spare - terms) / 2, explained).min()


def _across(ranks: Array, scores: Array) -> float:
    """The p-value of the strongest product of two features."""
    centred = ranks - 0.5
    sums = centred.T @ (centred * scores[:, None])
    variances = (centred**2).T @ centred**2 - (centred.T @ centred) ** 2 / len(ranks)
    return chdtrc(1, (sums**2 / (variances + JITTER)).max()) * (sums.size + len(sums)) / 2


def _nearby(ranks: Array, scores: Array) -> float:
    """Moran's test: the p-value of the agreement between the residuals of nearby rows."""
    stride = -(-len(ranks) // MAX_PAIRED_ROWS)
    ranks, scores = ranks[::stride], scores[::stride]
    distance = cdist(ranks, ranks, "sqeuclidean")
    np.fill_diagonal(distance, np.inf)
    reach = np.partition(distance, NEIGHBOURS - 1, axis=1)[:, NEIGHBOURS - 1]
    near = distance <= (1 + JITTER) * np.maximum.outer(reach, reach)
    return ndtr(-(scores @ near @ scores) / np.sqrt(2 * near.sum()))
