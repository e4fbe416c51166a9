"""How closely a smooth curve can be expected to follow data with little or no noise.

Such a curve rounds off a kink or a sharp peak. Judged by the tiny noise elsewhere, the rows there
would be outliers, and without them so would their neighbours. So rows are first judged no more
finely than a small share of the response's range.
"""

from dataclasses import replace

import numpy as np

from robust_core.arrays import Mask
from robust_core.automatic.curve.candidate import Candidate
from robust_core.automatic.curve.detached import search_outwards
from robust_core.automatic.curve.points import Points
from robust_core.automatic.neighbours import neighbours

COARSE = 3e-3  # of the range of the trusted responses, leaving out remote rows
FINE = 3e-5  # what the arithmetic allows
SHRUNK = 3  # a range that was this many times too wide calls for a new search


def search_precisely(points: Points) -> Candidate:
    """Search at the coarse precision, then go on to the fine one if the curve can keep up."""
    span = _span(points)
    while True:
        coarse = search_outwards(replace(points, precision=COARSE * span))
        too_wide, span = span, _span(points[coarse.trusted & ~coarse.judgement.remote])
        limited = coarse.judgement.scale < 2 * coarse.points.precision
        if not limited or too_wide < SHRUNK * span:
            break
    finer = replace(coarse.points, precision=FINE * span)
    if not limited:
        return replace(coarse, points=finer)
    fine = Candidate.tuned(finer, coarse.smoothness, coarse.trusted)
    return coarse if _in_runs(fine, coarse.trusted & ~fine.trusted) else fine


def _span(points: Points) -> float:
    return float(np.ptp(points.y)) or FINE


def _in_runs(curve: Candidate, dropped: Mask) -> bool:
    """Whether most dropped rows are next to another, as where the curve fails, or on their own."""
    nearest = neighbours(curve.smoothness.scaled(curve.points.Z), dropped, 1)[:, 0]
    beside = dropped[nearest] | curve.judgement.remote[dropped]
    return bool(2 * beside.sum() > dropped.sum())
