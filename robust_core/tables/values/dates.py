"""Dates and times as people write them: 2024-03-05, 5.3.24, March 5th, 2024 2:30 pm, 2024Q1.

A cell is split into its day and its time of day. Even a huge column has few distinct values of
either, so each is read once, in Python.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from robust_core.tables.values.months import month_number, weekday_names

Moments = npt.NDArray[np.datetime64]

CENTURY_PIVOT = 69  # the POSIX rule for two-digit years: 68 is 2068 and 69 is 1969
LONGEST_DATE = 60

_FILLERS = {"st", "nd", "rd", "th", "of", "de", "at", "г", *"年月日년월일"}
_PARTS = r"(?s)^(?P<day>.*?)(?:[ T_,]+(?P<time>[0-9]{1,2}:[0-9][0-9].*))?$"
_TWO_DIGITS = re.compile(r"\d\d")
TIME = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?\s*"
    r"(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?)",
    re.IGNORECASE,
)
_ISO_DAY = re.compile(r"[12]\d{3}-\d\d-\d\d")
COMPACT_DAY = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")


def split_moment(text: str) -> tuple[str, str]:
    """The day and the time of day, which may be empty."""
    parts = re.match(_PARTS, text)
    return (parts["day"], parts["time"] or "") if parts else (text, "")


def is_date(text: str) -> bool:
    """Whether `text` is a date with its day and month in either order."""
    if len(text) > LONGEST_DATE or not _TWO_DIGITS.search(text):
        return False
    day, time = split_moment(text) if ":" in text else (text, "")
    if parse_time(time) is None:
        return False
    return bool(parse_day(day, True) or (day[:1].isdigit() and parse_day(day, False)))


def both_readings(text: str) -> tuple[date, date] | None:
    """The day first and the month first, for a date such as 01/02/2024 that depends on it."""
    day, _ = split_moment(text)
    one, other = parse_day(day, True), parse_day(day, False)
    return (one, other) if one and other and one != other and not settled_order([day]) else None


def parse_day(text: str, day_first: bool) -> date | None:
    """The day that `text` names; a month or a quarter stands for its first day."""
    text = text.strip().lower()
    if _ISO_DAY.fullmatch(text):
        with suppress(ValueError):
            return date.fromisoformat(text)
    if len(text) > LONGEST_DATE or not re.fullmatch(r"\w[\w\s,./'-]*", text):
        return None
    words = [word for word in re.findall(r"[^\W\d]+", text) if not _is_filler(word)]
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


def _is_filler(word: str) -> bool:
    return word in _FILLERS or (len(word) > 2 and f" {word}" in _weekdays())


@cache
def _weekdays() -> str:
    return " " + " ".join(weekday_names()[0]).lower()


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
    dated = days or len(year) == 4 or re.fullmatch(r"\D+[-']\d\d", text)
    if dated and (month := month_number(words[0])):
        return year, str(month), days[0] if days else "1"
    if days and len(year) == 4 and re.search(r"q[1-4]\b|\dm\d\d$", text):
        return year, str(3 * int(days[0]) - 2) if words[0] == "q" else days[0], "1"
    return None


def parse_time(text: str) -> timedelta | None:
    """The time since midnight, in UTC if `text` has an offset."""
    if not text:
        return timedelta()
    match = TIME.fullmatch(text.strip())
    if match is None or int(match["hour"]) > 24:
        return None
    hours, seconds = int(match["hour"]), float((match["second"] or "0").replace(",", "."))
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"] in "pP")
    return timedelta(hours=hours, minutes=int(match["minute"]), seconds=seconds) - offset_of(text)


def offset_of(time: str) -> timedelta:
    """How far a time of day is ahead of UTC, if it says."""
    match = TIME.fullmatch(time.strip())
    sign, hours, minutes = match.groups(default="0")[-3:] if match else ("+", "0", "0")
    return timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if sign == "-" else 1)


def has_offset(text: str) -> bool:
    """Whether a date and time names its zone."""
    match = TIME.fullmatch(split_moment(text)[1])
    return bool(match and match["zone"])


def settled_order(days: Sequence[str]) -> bool | None:
    """Whether the day comes first, if more of the `days` make sense one way than the other."""
    lead = sum(bool(parse_day(day, True)) - bool(parse_day(day, False)) for day in days)
    if lead:
        return lead > 0
    # No country writes the month first with points.
    return True if any(re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d+", day) for day in days) else None


def days_of(texts: Sequence[str]) -> list[str]:
    """The distinct days in `texts`, without the times."""
    return list(dict.fromkeys(split_moment(text)[0] for text in texts))


class Dates(NamedTuple):
    """A column of dates."""

    moments: Moments  # NaT where a cell has none
    day_first: bool | None = None  # if the cells themselves say
    two_way: str | None = None  # a day that depends on it


def parse_dates(cells: pa.ChunkedArray, day_first: bool) -> Dates:
    """Read the cells in the order that they settle, or else by `day_first`."""
    for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):  # Arrow itself reads ISO 8601
            return Dates(cells.cast(iso).to_numpy())
    distinct = cells.combine_chunks().dictionary_encode(null_encoding="encode")
    parts = pc.extract_regex(pc.utf8_trim_whitespace(distinct.dictionary.fill_null("")), _PARTS)
    written = pc.unique(parts.field("day")).tolist()
    order = settled_order(written)
    day_first = day_first if order is None else order
    days = _each(parts.field("day"), lambda text: parse_day(text, day_first), "datetime64[us]")
    times = _each(parts.field("time"), parse_time, "timedelta64[us]")
    two_way = next(filter(both_readings, written), None)
    return Dates((days + times)[distinct.indices.to_numpy()], order, two_way)


def _each(texts: pa.Array, parse: Callable[[str], Any], dtype: str) -> npt.NDArray[Any]:
    distinct = texts.dictionary_encode()
    values = np.array([parse(text) for text in distinct.dictionary.tolist()], dtype)
    return values[distinct.indices.to_numpy()]
