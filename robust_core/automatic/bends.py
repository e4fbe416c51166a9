"""Signs of a bend in a line's residuals. They are quick to read, and spare most tables a curve."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from scipy.special import betaincc, chdtrc, ndtr

from robust_core.arrays import Array, Mask
from robust_core.automatic.neighbours import neighbours

MIN_SPARE = 3  # rows beyond the line's coefficients
MAX_WAVES = 24  # half periods along a feature; shorter ones show among neighbours
SERIES_TRIED = 3  # the nested series along one feature count as about this many tests
NEIGHBOURS = 4
MAX_PAIRED_ROWS = 500
JITTER = 1e-6
ROUNDING = 1e-9  # of the response: smaller residuals are those of an exact line

PATH_NEIGHBOURS = 12
PATH_REACH = 4.0  # times the distance from the centre that holds nine in ten trusted rows
STEP = 2.0  # from one row to the next, a departure from the line that grows faster is a jump,
NOISE_REACH = 2.0  # counting a row nearer than this many SDs as being this far off,
SLOPE = 1.5  # unless a quarter of the row's neighbours are this many times farther off still
GAP_SHARE = 0.2  # of the plausible rows' extent: a narrower gap parts no groups
CELLS = 200  # across that extent; rows in one cell count once, which saves time
GAP_SPACINGS = 2.0  # beyond log(rows) mean spacings, about the widest that chance leaves


def main_group(Z: Array, trusted: Mask, plausible: Mask) -> Mask:
    """The rows that no wide gap in the features parts from the bulk of the trusted ones."""
    cells = np.round(Z * CELLS / (np.ptp(Z[plausible], axis=0).max() or 1))
    sites, site = np.unique(cells, axis=0, return_inverse=True)
    held = sites[np.unique(site[trusted])]
    if len(held) == 1:
        return trusted
    spacings = (np.log(len(held)) + GAP_SPACINGS) ** (1 / Z.shape[1])
    gap = max(spacings * linkage(held)[:, 2].mean(), GAP_SHARE * CELLS)
    groups = fcluster(linkage(sites), gap, "distance")[site]
    return groups == np.bincount(groups, trusted).argmax()


def with_gradual(Z: Array, residuals: Array, trusted: Mask) -> Mask:
    """The trusted rows, and those that a path of neighbours leads to with no jump.

    A line can fit one arm of a bend perfectly and reject the other. That arm leaves the line
    little by little, where a group of outliers lies across a gap.
    """
    distance = np.linalg.norm(Z, axis=1)
    others = ~trusted & (distance <= PATH_REACH * np.quantile(distance[trusted], 0.9))
    near = neighbours(Z, others, PATH_NEIGHBOURS)
    own, side = np.abs(residuals[others, None]), np.sign(residuals[others, None])
    theirs = side * residuals[near]
    small_step = own <= STEP * np.maximum(theirs, NOISE_REACH * residuals[trusted].std())
    on_a_slope = np.quantile(theirs, 0.75, axis=1, keepdims=True) >= SLOPE * own
    reached = trusted.copy()
    for _ in range(len(near)):
        following = (reached[near] & (small_step | on_a_slope)).any(axis=1)
        if (following == reached[others]).all():
            break
        reached[others] = following
    return reached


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
