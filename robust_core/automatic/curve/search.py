"""The search for the rows to trust and the smoothness that suits them."""

import numpy as np

from robust_core.arrays import Array, Mask
from robust_core.automatic.curve.basis import Smoothness
from robust_core.automatic.curve.candidate import Candidate
from robust_core.automatic.curve.evidence import deviance
from robust_core.automatic.curve.points import Points
from robust_core.automatic.curve.start import FIRST_RIDGE, core, first_trials, start_residuals
from robust_core.automatic.curve.warp import Warp
from robust_core.automatic.neighbours import neighbours
from robust_core.automatic.scale import s_scale

GENEROUS = 5.0  # S-scales
STIFFENING = (1, 2)  # a stiffer curve bridges a stretch where the outliers are the majority
QUARTILES = [0.25, 0.5, 0.75]
ALIKE = 0.02  # starts that differ on no more than this share of the rows share a tuning
PROMISING = 3.0  # a trial whose deviance is this near the best, untuned, may well beat it
STRETCH_NEIGHBOURS = 6  # so many rejected rows side by side are seldom chance
SURPRISING = 2.0  # SDs
SELF_FITTED = 0.9  # the leverage of a row that no other row vouches for
MAX_SELF_FITTED = 4


def search(points: Points) -> Candidate:
    """The likeliest of the accounts that a handful of robust starts lead to."""
    trials = first_trials(points)
    best = _retried(_restarted(_first_guess(points, trials)), trials)
    if warp := Warp.fit(points.Z, best.trusted):
        start = trials[1]._replace(warp=warp)
        best = _likeliest([best, Candidate.tuned(points, start, best.trusted)])
    return reconsidered(best, best.lonely)


def reconsidered(curve: Candidate, lonely: Mask, lenience: float = 0) -> Candidate:
    """The likeliest of the curve and its rivals that are tuned with, or without, lonely rows.

    Such a row tends to confirm the first verdict on it: in the fit it gets a tuning that excuses
    it, and out of the fit one that cannot reach it. Trusting one earns the log odds `lenience`.
    """
    surprising = lonely & (curve.surprise > SURPRISING)
    rivals = [curve] + [
        Candidate.tuned(curve.points, curve.smoothness, trusted)
        for trusted in (curve.trusted | lonely, curve.trusted & ~surprising)
        if (trusted != curve.trusted).any() and trusted.mean() > 0.5
    ]
    return _likeliest(rivals, lenience * lonely * curve.points.votes)


def _likeliest(rivals: list[Candidate], credit: Array | float = 0.0) -> Candidate:
    """The first, or a likelier one that does not just bend to each of many rows in turn."""

    def bends(rival: Candidate) -> int:
        added = rival.trusted & ~rivals[0].trusted
        return int(np.sum(added & (rival.judgement.leverage > SELF_FITTED)))

    honest = [rival for rival in rivals if bends(rival) <= MAX_SELF_FITTED]
    return max(honest, key=lambda rival: rival.log_posterior + np.sum(credit * rival.trusted))


def _first_guess(points: Points, trials: list[Smoothness]) -> Candidate:
    """From the tightest of the trials' median curves. It shows which columns matter, and how."""
    medians = np.vstack([start_residuals(points, trial, [0.5]) for trial in trials])
    scales = s_scale(medians, points.votes).clip(points.resolution)
    tightest = scales.argmin()
    narrow = Candidate.tuned(points, trials[tightest], core(medians[tightest], points.resolution))
    wide = np.abs(medians[tightest]) <= GENEROUS * scales[tightest]
    return _likeliest(_with_rival([narrow], wide))


def _restarted(guess: Candidate) -> Candidate:
    """The likeliest of the guess and of what follows from quartile curves about as smooth."""
    points, rivals = guess.points, [guess]
    for factor in STIFFENING:
        lengths, ridge, _ = guess.smoothness
        smoothness = Smoothness(factor * lengths, min(ridge, FIRST_RIDGE))
        for residuals in start_residuals(points, smoothness, QUARTILES):
            start = Candidate.judged(points, smoothness, core(residuals, points.resolution))
            rivals = _with_rival(rivals, start.trusted)
    return _likeliest(rivals)


def _retried(curve: Candidate, trials: list[Smoothness]) -> Candidate:
    """Tunes afresh where that looks promising, giving whole rejected stretches another chance.

    Robust starts follow the majority, so on a flat baseline they cut straight through a peak.
    """
    trusted = curve.trusted | _stretches(curve.points, ~curve.trusted)
    inside = curve.points[trusted]
    current, *costs = (deviance(inside, each)[0] for each in (curve.smoothness, *trials))
    if min(costs) > current + PROMISING and (trusted == curve.trusted).all():
        return curve
    return _likeliest([curve, Candidate.tuned(curve.points, trials[np.argmin(costs)], trusted)])


def _with_rival(rivals: list[Candidate], trusted: Mask) -> list[Candidate]:
    """Adds what follows from these rows, unless a rival has them. Near misses keep its tuning."""
    nearest = min(rivals, key=lambda rival: np.count_nonzero(rival.trusted != trusted))
    if (difference := np.mean(nearest.trusted != trusted)) == 0:
        return rivals
    carry_on = Candidate.judged if difference <= ALIKE else Candidate.tuned
    return [*rivals, carry_on(nearest.points, nearest.smoothness, trusted)]


def _stretches(points: Points, rejected: Mask) -> Mask:
    """The rejected rows whose neighbours are all rejected too, and those neighbours."""
    near = neighbours(points.Z, rejected, STRETCH_NEIGHBOURS)
    groups = np.column_stack([np.flatnonzero(rejected), near])
    return np.isin(np.arange(len(points)), groups[rejected[near].all(axis=1)])
