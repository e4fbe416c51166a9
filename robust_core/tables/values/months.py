"""The names of months and weekdays, from Babel's copy of the Unicode locale data."""

from collections.abc import Iterator
from functools import cache
from typing import Literal

from babel.dates import get_day_names, get_month_names

LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "pl", "ru", "tr")
SHORTEST_NAME = 3

Names = tuple[str, ...]  # from January or from Monday, without full stops
_WIDTHS: tuple[Literal["abbreviated", "wide"], ...] = ("abbreviated", "wide")
_FORMS: tuple[Literal["format", "stand-alone"], ...] = ("format", "stand-alone")


def month_number(word: str) -> int | None:
    """From 1, for a month's name or its abbreviation in small letters."""
    if len(word) < SHORTEST_NAME:
        return None
    return _months(LANGUAGES[:1]).get(word) or _months(LANGUAGES).get(word)  # slow to load


def month_names() -> Iterator[Names]:
    """Each way to write the twelve months, the likeliest first."""
    return (names for language in LANGUAGES for names in _spellings(language))


@cache
def weekday_names() -> list[Names]:
    """In English: in full, and short."""
    found = (get_day_names(width, locale="en") for width in _WIDTHS[::-1])
    return [tuple(names[day] for day in range(7)) for names in found]


@cache
def _spellings(language: str) -> list[Names]:
    found = [
        tuple(get_month_names(width, form, language)[i].rstrip(".") for i in range(1, 13))
        for width in _WIDTHS
        for form in _FORMS
    ]
    return found + [tuple(name[:length] for name in found[-1]) for length in (3, 4)]


@cache
def _months(languages: Names) -> dict[str, int]:
    spellings = (names for language in reversed(languages) for names in _spellings(language))
    months = {name.lower(): i for names in spellings for i, name in enumerate(names, 1)}
    return months | {"mrz": 3}  # how Excel shortens März
