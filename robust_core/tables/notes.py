"""What the reader tells the user: sentences that also know which option they are about."""

from collections.abc import Callable, Mapping
from typing import Any, Self


class Note(str):
    """A sentence such as "Row 1 is skipped; set header_row to start elsewhere.", and its parts.

    Attributes:
        fact: What was found or decided.
        option: The field of `ReadOptions` that decides otherwise, if there is one.
        advice: What setting that option is for.
        doubt: Whether cells may be wrong or missing until the user acts.
        readings: For a question, what each value of the option would mean.
    """

    fact: str
    option: str | None
    advice: str
    doubt: bool
    readings: Mapping[Any, str]

    def __new__(
        cls,
        fact: str,
        option: str | None = None,
        advice: str = "",
        *,
        doubt: bool = False,
        readings: Mapping[Any, str] | None = None,
    ) -> Self:
        note = super().__new__(cls, _sentence(fact, option, advice))
        note.fact, note.option, note.advice = fact, option, advice
        note.doubt, note.readings = doubt, readings or {}
        return note

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.fact, self.option, self.advice

    def after(self, opening: str) -> "Note":
        """The same note, with an `opening` such as "In kg, " before its fact."""
        fact = opening + self.fact
        return Note(fact, self.option, self.advice, doubt=self.doubt, readings=self.readings)


def reworded(message: str | Exception, name_of: Callable[[str], str]) -> str:
    """A note or a refusal for someone who knows the options by other names."""
    note = note_in(message)
    if note is None or note.option is None:
        return str(message)
    return _sentence(note.fact, name_of(note.option), note.advice)


def note_in(message: str | Exception) -> Note | None:
    """The note that a message is, or that a refusal was raised with."""
    held = message.args[0] if isinstance(message, Exception) and message.args else message
    return held if isinstance(held, Note) else None


def _sentence(fact: str, option: str | None, advice: str) -> str:
    return f"{fact}; set {option} {advice}." if option else f"{fact}."
