"""The search for the rows to trust and the smoothness that suits them."""

import numpy as np

from robust_core.arrays import Array
from robust_core.automatic.curve.candidate import Candidate
from robust_core.automatic.curve.evidence import tuned
from robust_core.automatic.curve.points import Points, Smoothness
from robust_core.automatic.curve.start import clump_votes, core, start_residuals
from robust_core.automatic.scale import s_scale

FIRST_LENGTHS = (2, 1, 0.5, 0.25, 0.12)  # in robust SDs per column
FIRST_RIDGE = 0.03
STIFFENING = (1, 2)  # a stiffer curve bridges a stretch where the outliers are the majority
QUARTILES = [0.25, 0.5, 0.75]
GENEROUS = 5.0  # S-scales


def search(points: Points) -> Candidate:
    """The likeliest of the accounts that a handful of robust starts lead to."""
    votes = clump_votes(points)
    residuals, smoothness = _first_guess(points, votes)
    first = core(residuals, points.resolution)
    smoothness = tuned(points[first], smoothness)
    starts = [
        first,
        np.abs(residuals) <= GENEROUS * (s_scale(residuals, votes) + points.resolution),
    ]
    for factor in STIFFENING:
        stiffer = smoothness._replace(lengths=factor * smoothness.lengths)
        curves = start_residuals(points, votes, stiffer, QUARTILES)
        starts += [core(residuals, points.resolution) for residuals in curves]

    rivals: list[Candidate] = []
    seen: set[bytes] = set()
    for trusted in starts:
        rival = Candidate.judged(points, smoothness, trusted)
        if rival.trusted.tobytes() not in seen:
            rivals.append(rival.settled())
            seen |= {rival.trusted.tobytes(), rivals[-1].trusted.tobytes()}
    return max(rivals, key=lambda rival: rival.log_posterior(votes))


def _first_guess(points: Points, votes: Array) -> tuple[Array, Smoothness]:
    """Of the median curves with one length for all columns, the one with the least S-scale."""
    columns = points.Z.shape[1]
    trials = [
        Smoothness(np.full(columns, length * np.sqrt(columns)), FIRST_RIDGE)
        for length in FIRST_LENGTHS
    ]
    residuals = np.vstack([start_residuals(points, votes, trial, [0.5]) for trial in trials])
    best = s_scale(residuals, votes).argmin()
    return residuals[best], trials[best]
