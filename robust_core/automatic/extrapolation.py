"""A second opinion beyond the data, where a Gaussian process falls short of any exponential."""

import numpy as np

from robust_core.arrays import Mask
from robust_core.automatic.fitting import Fit
from robust_core.automatic.kernel import Kernel

_STOPS = np.array([0.4, 0.6, 0.8, 1])  # of the way from the centre to the edge of the inliers
_LEEWAY = 3.0  # on the growth that the curve misses, since its rate is known only roughly


def continues_growth(fit: Fit) -> Mask:
    """The rows beyond the inliers that lie between a kernel's curve and its geometric sequel.

    The curve is read at even strides towards each row. If each rise exceeds the last, the sequel
    goes on growing at that rate.
    """
    data, solution, rows = fit.data, fit.solution, np.zeros(len(fit.data), bool)
    if not (fit.family.linear and any(isinstance(term, Kernel) for term in fit.design.terms)):
        return rows
    known = data.X[fit.inliers][:, data.numeric]
    centre, low, high = np.quantile(known, [0.5, 0, 1], axis=0)
    rows = ((data.X[:, data.numeric] < low) | (data.X[:, data.numeric] > high)).any(axis=1)
    if not rows.any():
        return rows
    X, levels = data.X[rows], np.empty((len(_STOPS), rows.sum()))
    way = X[:, data.numeric] - centre
    with np.errstate(all="ignore"):  # a level curve has no rate, and excuses no row
        reach = np.fmin(np.abs((np.where(way > 0, high, low) - centre) / way), 1).min(axis=1)
        for level, stop in zip(levels, _STOPS, strict=True):
            X[:, data.numeric] = centre + way * (stop * reach)[:, None]
            level[:] = solution.function(X)
        rises = np.diff(levels, axis=0)
        rate, strides = (rises[1:] / rises[:-1]).min(axis=0), (1 / reach - 1) / np.diff(_STOPS)[0]
        sequel = levels[-1] + rises[-1] * (rate**strides - 1) * rate / (rate - 1)
        share = solution.residuals[rows] / (sequel - solution.fitted[rows])
    rows[rows] = (rate > 1) & (share > 0) & (share <= _LEEWAY) & ~data.extreme[rows]
    return rows
