"""The words of a lesson."""

from typing import NamedTuple


class Lesson(NamedTuple):
    """`takeaway` and `formula` are Markdown, and `control` labels the one slider."""

    title: str
    question: str
    control: str
    takeaway: str
    formula: str
    opening: int = 0  # the slider's step when the lesson opens


class Step(NamedTuple):
    """One position of the slider: its name, and what to see there."""

    label: str
    note: str


def signed(value: float, decimals: int = 2) -> str:
    """A number for a sentence, with a true minus sign and no decimals once it is large."""
    return f"{value:z,.{decimals if abs(value) < 100 else 0}f}".replace("-", "−")
