"""The search for the rows to trust and the smoothness that suits them."""

import numpy as np

from robust_core.arrays import Mask
from robust_core.automatic.curve.basis import Smoothness
from robust_core.automatic.curve.candidate import Candidate
from robust_core.automatic.curve.evidence import deviance, tuned
from robust_core.automatic.curve.points import Points
from robust_core.automatic.curve.start import core, start_residuals
from robust_core.automatic.curve.warp import Warp
from robust_core.automatic.neighbours import neighbours
from robust_core.automatic.scale import s_scale

LONGEST = 2.0  # of the first length scales, in robust SDs per column
LENGTH_STEP = 2.2
MAX_TRIALS = 7
ROWS_PER_LENGTH = 2  # at the shortest
WIDTH = 2.7  # of evenly spread rows, in robust SDs
FIRST_RIDGE = 0.03  # a curve that varies about six times as much as the noise
GENEROUS = 5.0  # S-scales
STIFFENING = (1, 2)  # a stiffer curve bridges a stretch where the outliers are the majority
QUARTILES = [0.25, 0.5, 0.75]
STRETCH_NEIGHBOURS = 6
LONELY = 1 / 3  # a row with more leverage can bend the tuning to suit itself
SURPRISING = 2.0  # SDs
LENIENCE = 3.0  # odds of 20 to 1 that the curve, and not a lonely row, is what is wrong


def search(points: Points) -> Candidate:
    """The likeliest of the accounts that a handful of robust starts lead to."""
    trials = _first_trials(points)
    best = likeliest(_settled(_starts(points, trials)))
    # A whole stretch of rows can be off because the starts cut through a peak.
    if (stretch := _stretches(points, ~best.trusted)).any():
        trusted = best.trusted | stretch
        start = min(trials, key=lambda trial: deviance(points[trusted], trial)[0])
        best = likeliest([best, Candidate.tuned(points, start, trusted)])
    rivals = [best]
    if warp := Warp.fit(points.Z, best.trusted):
        rivals.append(Candidate.tuned(points, trials[1]._replace(warp=warp), best.trusted))
    return likeliest([reconsidered(rival, rival.judgement.leverage > LONELY) for rival in rivals])


def reconsidered(curve: Candidate, lonely: Mask, lenience: float = 0) -> Candidate:
    """The likeliest of the curve and its rivals that are tuned with, or without, lonely rows.

    Such a row tends to confirm the first verdict on it: in the fit it gets a tuning that excuses
    it, and out of the fit one that cannot reach it.
    """
    surprising = lonely & (curve.surprise > SURPRISING)
    options = (curve.trusted | lonely, curve.trusted & ~surprising)
    others = [rows for rows in options if (rows != curve.trusted).any()]
    rivals = [curve, *(Candidate.tuned(curve.points, curve.smoothness, rows) for rows in others)]
    return likeliest(rivals, lenience * lonely)


def likeliest(curves: list[Candidate], credit=0) -> Candidate:
    """The most probable of the curves, with the benefit of the doubt for `lonely` rows."""
    if len(curves) == 1:
        return curves[0]
    return max(curves, key=lambda c: c.log_posterior + (c.trusted * credit).sum())


def _starts(points: Points, trials: list[Smoothness]) -> list[Candidate]:
    """A first curve finds which columns matter; quartile curves then start again from that."""
    medians = np.vstack([start_residuals(points, trial, [0.5]) for trial in trials])
    scales = s_scale(medians, points.votes).clip(points.resolution)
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


def _stretches(points: Points, rejected: Mask) -> Mask:
    """The rejected rows with no trusted row among their neighbours, and those neighbours."""
    near = neighbours(points.Z, rejected, STRETCH_NEIGHBOURS)
    found = np.zeros(len(points), bool)
    inner = rejected[near].all(axis=1)
    found[near[inner]] = found[np.flatnonzero(rejected)[inner]] = True
    return found


def _first_trials(points: Points) -> list[Smoothness]:
    """One length for all columns, from nearly straight down to what the rows can resolve."""
    rows, columns = points.Z.shape
    longest, shortest = (
        LONGEST * np.sqrt(columns),
        WIDTH * (ROWS_PER_LENGTH / rows) ** (1 / columns),
    )
    count = max(int(np.log(longest / shortest) / np.log(LENGTH_STEP)), 1) + 1
    return [
        Smoothness(np.full(columns, longest / LENGTH_STEP**step), FIRST_RIDGE)
        for step in range(min(count, MAX_TRIALS))
    ]
