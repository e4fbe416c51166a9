"""The search for the rows to trust and the smoothness that suits them."""

from collections.abc import Iterable

import numpy as np

from robust_core.arrays import Mask
from robust_core.automatic.curve.basis import Smoothness
from robust_core.automatic.curve.candidate import Candidate
from robust_core.automatic.curve.evidence import tuned
from robust_core.automatic.curve.points import Points
from robust_core.automatic.curve.start import core, start_residuals
from robust_core.automatic.curve.warp import Warp
from robust_core.automatic.scale import s_scale

FIRST_LENGTHS = (2, 1, 0.5, 0.25, 0.12)  # in robust SDs per column
FIRST_RIDGE = 0.03  # a curve that varies about six times as much as the noise
GENEROUS = 5.0  # S-scales
STIFFENING = (1, 2)  # a stiffer curve bridges a stretch where the outliers are the majority
QUARTILES = [0.25, 0.5, 0.75]
LONELY = 1 / 3  # a row with more leverage can bend the tuning to suit itself
SURPRISING = 2.0  # SDs


def search(points: Points) -> Candidate:
    """The likeliest of the accounts that a handful of robust starts lead to."""
    rivals = [likeliest(_settled(_starts(points)))]
    trusted = rivals[0].trusted
    if warp := Warp.fit(points.Z[trusted]):
        rivals.append(Candidate.tuned(points, _isotropic(points, 1)._replace(warp=warp), trusted))
    return likeliest(reconsidered(rival, rival.judgement.leverage > LONELY) for rival in rivals)


def reconsidered(curve: Candidate, lonely: Mask) -> Candidate:
    """The likeliest of the curve and its rivals that are tuned with, or without, lonely rows.

    Such a row tends to confirm the first verdict on it: in the fit it gets a tuning that excuses
    it, and out of the fit one that cannot reach it.
    """
    surprising = lonely & (curve.surprise > SURPRISING)
    options = (curve.trusted | lonely, curve.trusted & ~surprising)
    others = [rows for rows in options if (rows != curve.trusted).any()]
    return likeliest(
        [curve, *(Candidate.tuned(curve.points, curve.smoothness, rows) for rows in others)]
    )


def likeliest(curves: Iterable[Candidate]) -> Candidate:
    first, *others = curves
    return max(first, *others, key=lambda curve: curve.log_posterior) if others else first


def _starts(points: Points) -> list[Candidate]:
    """A first curve finds which columns matter; quartile curves then start again from that."""
    trials = [_isotropic(points, length) for length in FIRST_LENGTHS]
    medians = np.vstack([start_residuals(points, trial, [0.5]) for trial in trials])
    scales = s_scale(medians, points.votes) + points.resolution
    residuals = medians[scales.argmin()]
    narrow, wide = core(residuals, points.resolution), np.abs(residuals) <= GENEROUS * scales.min()
    smoothness = tuned(points[narrow], trials[scales.argmin()])
    starts = [Candidate.judged(points, smoothness, trusted) for trusted in (narrow, wide)]
    for factor in STIFFENING:
        stiffer = smoothness._replace(lengths=factor * smoothness.lengths)
        for residuals in start_residuals(points, stiffer, QUARTILES):
            starts.append(Candidate.judged(points, stiffer, core(residuals, points.resolution)))
    return starts


def _settled(starts: list[Candidate]) -> list[Candidate]:
    """Each start tuned to its end, unless it trusts the very rows of an earlier one."""
    ends: list[Candidate] = []
    seen: set[bytes] = set()
    for start in starts:
        if start.trusted.tobytes() not in seen:
            ends.append(Candidate.tuned(start.points, starts[0].smoothness, start.trusted))
            seen |= {start.trusted.tobytes(), ends[-1].trusted.tobytes()}
    return ends


def _isotropic(points: Points, length: float) -> Smoothness:
    columns = points.Z.shape[1]
    return Smoothness(np.full(columns, length * np.sqrt(columns)), FIRST_RIDGE)
