"""The lessons' pictures, drawn at every step of their controls."""

from typing import Any, NamedTuple

from robust_core.figures.lessons import breakdown, envelope, local_minima, masking, one_point
from robust_core.figures.moving import Panel
from robust_core.teaching import lessons
from robust_core.teaching.lessons.lesson import Step


class Flipbook(NamedTuple):
    steps: list[Step]
    panels: list[Panel]


_MAKERS: dict[str, tuple[Any, Any]] = {
    "one_point": (lessons.one_point.compute, one_point.panels),
    "envelope": (lessons.envelope.compute, envelope.panels),
    "local_minima": (lessons.local_minima.compute, local_minima.panels),
    "masking": (lessons.masking.compute, masking.panels),
    "breakdown": (lessons.breakdown.compute, breakdown.panels),
}


def flipbook(lesson: str) -> Flipbook:
    """Compute and draw the lesson of this name in `LESSONS`."""
    compute, draw = _MAKERS[lesson]
    result = compute()
    return Flipbook(result.steps, draw(result))
