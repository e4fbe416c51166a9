"""A second opinion beyond the data, where a Gaussian process falls short of any exponential."""

import numpy as np

from robust_core.arrays import Mask
from robust_core.automatic.curve.candidate import Candidate
from robust_core.automatic.curve.points import Points

STRIDE = 0.2  # of the way from the centre to the edge of the trusted rows
LEEWAY = 3.0  # on the growth that the curve misses, since the rate is known only roughly
MAX_EXPONENT = 30.0  # keeps the continuation finite


def continues_growth(curve: Candidate, points: Points, trusted: Mask) -> Mask:
    """The rows outside the trusted ones that lie between the curve and its geometric sequel.

    The curve is read at four even strides out to its edge, on the way from the centre to the row.
    If each rise exceeds the last, the sequel goes on growing at that rate.
    """
    inside = points.Z[trusted]
    boxed = points.Z.clip(inside.min(axis=0), inside.max(axis=0))
    outside = (boxed != points.Z).any(axis=1) & ~points.barred
    Z, known = points.Z[outside], curve.points.Z[curve.trusted]
    with np.errstate(all="ignore"):  # a level curve has no rate, and excuses no row
        edges = np.where(Z > 0, known.max(axis=0), known.min(axis=0))
        reach = np.where(edges * Z > 0, edges / Z, 1).min(axis=1)
        stops = [reach * (1 - back * STRIDE) for back in (3, 2, 1, 0)]
        levels = np.array([curve.predict(Z * stop[:, None]) for stop in stops])
        rises = np.diff(levels, axis=0)
        rate = (rises[1:] / rises[:-1]).min(axis=0)
        growth = np.expm1(np.minimum(np.log(rate) * (1 / reach - 1) / STRIDE, MAX_EXPONENT))
        sequel, expected = levels[-1] + rises[-1] * growth * rate / (rate - 1), curve.predict(Z)
        share = (points.y[outside] - expected) / (sequel - expected)
    outside[outside] = (rate > 1) & (share > 0) & (share <= LEEWAY)
    return outside
