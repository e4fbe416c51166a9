"""How much likelier a curve and its outliers make some rows than a line and its outliers do."""

from dataclasses import replace

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.curve.candidate import Candidate, stray_likelihood
from robust_core.automatic.curve.evidence import deviance
from robust_core.automatic.curve.points import Points
from robust_core.automatic.ridge import Ridge

MOSTLY_GOOD = 6  # the power of the good rows' share in its prior: half are seldom outliers


def log_odds(curve: Candidate, design: Array, trusted: Mask, rows: Mask) -> float:
    """On `rows` of the curve's points. The line has this `design`, and follows `trusted`."""
    points = replace(curve.points, weights=curve.points.votes)
    rows = rows & np.isin(points.rows, points.distinct().rows)  # copies flatter a curve
    errors, votes = curve.judgement.fit.residuals[rows], points.weights[rows]
    curved = stray_likelihood(errors, curve.scale, votes, curve.trusted[rows])
    curved -= deviance(points[rows & curve.trusted], curve.smoothness)[0] / 2
    kept = (votes @ curve.trusted[rows] + 1) / (votes @ trusted[rows] + 1)
    return (
        MOSTLY_GOOD * np.log(kept)
        + curved
        - _line_evidence(points[rows], design[rows], trusted[rows])
    )


def _line_evidence(points: Points, design: Array, trusted: Mask) -> float:
    """The logarithm of the likelihood with the coefficients integrated out, as for the curve."""
    fit, terms = Ridge.fit(design, points.y, points.weights * trusted), design.shape[1]
    freedom = max(float(fit.weights.sum()) - terms, 1)
    misfit = float(fit.weights @ fit.residuals**2)
    variance = max(misfit / freedom, points.precision**2)
    cost = freedom * np.log(2 * np.pi * variance) + misfit / variance
    # The standardised slopes share a Gaussian prior, tuned as the curve's is, of variance up to 1.
    squares = (fit.coef**2 + variance * np.diag(fit.covariance))[1:]
    cost += np.log(2 * np.pi * np.e * min(squares.mean(), 1)) * (terms - 1)
    cost -= np.linalg.slogdet(fit.covariance)[1]
    scale = max(np.sqrt(variance), points.resolution)
    return stray_likelihood(fit.residuals, scale, points.weights, trusted) - cost / 2
