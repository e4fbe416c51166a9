"""Dates and times as people write them: 2024-03-05, 5.3.24, March 5th, 2024 2:30 pm, 2024Q1.

A cell is split into its day and its time of day. Even a huge column has few distinct values of
either, so each is read once, in Python.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

Moments = npt.NDArray[np.datetime64]

# English, German, French, Spanish, Portuguese, Italian and Dutch.
MONTH_NAMES = (
    "january januar janvier enero janeiro gennaio januari",
    "february februar février febrero fevereiro febbraio februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august août agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dezembro dicembre",
)
WEEKDAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
CENTURY_PIVOT = 69  # the POSIX rule for two-digit years: 68 is 2068 and 69 is 1969
LONGEST_DATE = 60


def _abbreviations(names: str) -> set[str]:
    return {name[:length] for name in names.split() for length in (3, 4, len(name))}


_MONTHS = {word: i for i, names in enumerate(MONTH_NAMES, 1) for word in _abbreviations(names)}
_FILLERS = _abbreviations(WEEKDAY_NAMES + " st nd rd th of de at 年 月 日 년 월 일")
_PARTS = r"(?s)^(?P<day>.*?)(?:[ T_,]+(?P<time>[0-9]{1,2}:[0-9][0-9].*))?$"
_split = re.compile(_PARTS).match
_TWO_DIGITS = re.compile(r"\d\d")
_TIME = re.compile(
    r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?"
    r"(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?"
)
_ISO_DAY = re.compile(r"[12]\d{3}-\d\d-\d\d")
COMPACT_DAY = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")


def is_date(text: str) -> bool:
    """Whether `text` is a date with its day and month in either order."""
    parts = _split(text) if len(text) <= LONGEST_DATE and _TWO_DIGITS.search(text) else None
    if parts is None or parse_time(parts["time"] or "") is None:
        return False
    return bool(parse_day(parts["day"], True) or parse_day(parts["day"], False))


def parse_day(text: str, day_first: bool) -> date | None:
    """The day that `text` names; a month or a quarter stands for its first day."""
    text = text.strip().lower()
    if _ISO_DAY.fullmatch(text):
        with suppress(ValueError):
            return date.fromisoformat(text)
    if len(text) > LONGEST_DATE or not re.fullmatch(r"\w[\w\s,./'-]*", text):
        return None
    words = [word for word in re.findall(r"[^\W\d]+", text) if word not in _FILLERS]
    numbers = re.findall(r"\d+", text)
    fields = _named_fields(text, words, numbers) if words else _fields(text, numbers, day_first)
    if fields is None or len(fields[0]) not in (2, 4) or max(map(len, fields[1:])) > 2:
        return None
    year, month, day = map(int, fields)
    if len(fields[0]) == 2:
        year += 2000 if year < CENTURY_PIVOT else 1900
    with suppress(ValueError):
        return date(year, month, day) if 1000 < year < 2500 else None
    return None


def _fields(text: str, numbers: list[str], day_first: bool) -> Sequence[str] | None:
    """The year, month and day of a date in figures."""
    if compact := COMPACT_DAY.fullmatch(text):
        return compact.groups()
    if re.search(r"\d{4}(?:([-/.]) ?\d+\1 ?\d+|[年년].+[日일])", text) and len(numbers) == 3:
        return numbers
    if re.search(r"\d([-/.]) ?\d+\1 ?\d", text) and len(numbers) == 3:
        first, second, year = numbers
        return (year, second, first) if day_first else (year, first, second)
    if re.fullmatch(r"\d{4}[-/]\d\d|\d\d?/\d{4}|\d{4}年\d+月", text):
        return *sorted(numbers, key=len, reverse=True), "1"
    return None


def _named_fields(text: str, words: list[str], numbers: list[str]) -> Sequence[str] | None:
    """The year, month and day of a date with a month's name, or of a period such as 2024Q1."""
    if len(words) > 1 or len(numbers) not in (1, 2):
        return None
    *days, year = sorted(numbers, key=lambda number: len(number) == 4)
    if words[0] in _MONTHS and (days or len(year) == 4 or re.fullmatch(r"\D+[-']\d\d", text)):
        return year, str(_MONTHS[words[0]]), days[0] if days else "1"
    if days and len(year) == 4 and re.search(r"q[1-4]\b|\dm\d\d$", text):
        return year, str(3 * int(days[0]) - 2) if words[0] == "q" else days[0], "1"
    return None


def parse_time(text: str) -> timedelta | None:
    """The time since midnight, in UTC if `text` has an offset."""
    if not text:
        return timedelta()
    match = _TIME.fullmatch(" ".join(text.lower().split()))
    if match is None or int(match[1]) > 24:
        return None
    hour, minute, second, half, sign, zone_hours, zone_minutes = match.groups(default="0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half == "p")
    zone = timedelta(hours=int(zone_hours), minutes=int(zone_minutes))
    clock = timedelta(hours=hours, minutes=int(minute), seconds=float(second.replace(",", ".")))
    return clock + zone if sign == "-" else clock - zone


def settled_order(days: Sequence[str]) -> bool | None:
    """Whether the day comes first, if more of the `days` make sense one way than the other."""
    lead = sum(bool(parse_day(day, True)) - bool(parse_day(day, False)) for day in days)
    return lead > 0 if lead else None


def days_of(texts: Sequence[str]) -> list[str]:
    """The distinct days in `texts`, without the times."""
    matches = map(_split, texts)
    return list(dict.fromkeys(match["day"] for match in matches if match))


def parse_dates(cells: pa.ChunkedArray, day_first: bool) -> tuple[Moments, bool | None]:
    """The cells' moments, NaT where there is none, and the order that they settle, if any."""
    for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):  # Arrow itself reads ISO 8601
            return cells.cast(iso).to_numpy(), None
    distinct = cells.combine_chunks().dictionary_encode(null_encoding="encode")
    parts = pc.extract_regex(pc.utf8_trim_whitespace(distinct.dictionary.fill_null("")), _PARTS)
    order = settled_order(pc.unique(parts.field("day")).tolist())
    day_first = day_first if order is None else order
    days = _each(parts.field("day"), lambda text: parse_day(text, day_first), "datetime64[us]")
    times = _each(parts.field("time"), parse_time, "timedelta64[us]")
    return (days + times)[distinct.indices.to_numpy()], order


def _each(texts: pa.Array, parse: Callable[[str], Any], dtype: str) -> npt.NDArray[Any]:
    distinct = texts.dictionary_encode()
    values = np.array([parse(text) for text in distinct.dictionary.tolist()], dtype)
    return values[distinct.indices.to_numpy()]
