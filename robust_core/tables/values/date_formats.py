"""Writing a date as its column writes the others, by filling in one of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import permutations

import pandas as pd

from robust_core.tables.values.dates import (
    COMPACT_DAY,
    TIME,
    offset_of,
    parse_day,
    parse_time,
    split_moment,
)
from robust_core.tables.values.months import Names, month_names, month_number, weekday_names
from robust_core.wording import shown

LAST_DAY = 31
_ORDINALS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}


@dataclass(frozen=True)
class DateFormat:
    """How a column writes its dates."""

    examples: list[str]
    day_first: bool | None  # None if neither they nor the file's other dates say

    def write(self, moment: pd.Timestamp, old: str | None = None) -> str:
        """Like the cell's `old` text, or else the `examples`; in ISO 8601 if they cannot be."""
        for example in (old or "", *self.examples):
            for text in self._fillings(example.strip(), moment.to_pydatetime(warn=False)):
                if self._read(text) == moment:
                    return text
        return shown(moment)

    def offset_near(self, moment: pd.Timestamp) -> timedelta:
        """How far the column's clock is ahead of UTC at about that time."""
        dated = {read: example for example in self.examples if (read := self._read(example))}
        nearest = min(dated, key=lambda other: abs(moment - other), default=None)
        return offset_of(split_moment(dated[nearest])[1]) if nearest else timedelta()

    def _read(self, text: str) -> datetime | None:
        day_text, time_text = split_moment(text)
        day, time = parse_day(day_text, bool(self.day_first)), parse_time(time_text)
        return None if day is None or time is None else datetime(*day.timetuple()[:3]) + time

    def _fillings(self, example: str, moment: datetime) -> Iterator[str]:
        """The example with the moment's year, month and day in it, in every order."""
        if self._read(example) is None:
            return
        day_text, time_text = split_moment(example)
        joint = example[len(day_text) : len(example) - len(time_text)]
        moment += offset_of(time_text)
        if not time_text and moment.time() != datetime.min.time():
            joint, time_text = " ", "00:00:00"
        time = joint + _fill_time(time_text, moment) if time_text else ""
        if COMPACT_DAY.fullmatch(day_text):
            yield f"{moment:%Y%m%d}{time}"
        pieces = re.split(r"(\d+)", self._fill_words(day_text, moment))
        fields = moment.year, moment.month, moment.day, (moment.month + 2) // 3
        for order in permutations(fields, len(pieces) // 2):
            filled = pieces.copy()
            filled[1::2] = map(self._fill_number, pieces[1::2], order)
            yield "".join(filled) + time

    def _fill_number(self, was: str, number: int) -> str:
        if number > LAST_DAY:  # the year, in two digits or four
            return str(number)[-len(was) :]
        return str(number).zfill(len(was) if len(was) > 2 or self._is_padded else 1)

    @cached_property
    def _is_padded(self) -> bool:
        days = " ".join(split_moment(example)[0] for example in self.examples)
        return not re.search(r"(?<!\d)\d(?!\d)", days)

    def _fill_words(self, text: str, day: date) -> str:
        def fill(match: re.Match[str]) -> str:
            word = match[0]
            if word.lower() in ("st", "nd", "rd", "th"):
                new = _ORDINALS.get(day.day, "th")
            elif week := [names for names in weekday_names() if word.title() in names]:
                new = week[0][day.weekday()]
            elif month_number(word.lower()):
                new = self._month_names[day.month - 1]
            else:
                return word
            return new.upper() if word.isupper() else new.title() if word.istitle() else new.lower()

        return re.sub(r"[^\W\d]+", fill, text)

    @cached_property
    def _month_names(self) -> Names:
        """The language and length that most of the column's words agree with."""
        words = set(re.findall(r"[^\W\d]+", " ".join(self.examples).lower()))
        return max(month_names(), key=lambda names: len(words & set(map(str.lower, names))))


def _fill_time(example: str, moment: datetime) -> str:
    match = TIME.fullmatch(example)
    if match is None:
        return example
    hour = (moment.hour - 1) % 12 + 1 if match["half"] else moment.hour
    half = "ap"[moment.hour >= 12]
    _, mark, digits = (match["second"] or "").replace(",", ".").partition(".")
    fraction = mark and match["second"][2] + f"{moment:%f}".ljust(len(digits), "0")[: len(digits)]
    new = {
        "hour": f"{hour:0{len(match['hour'])}}",
        "minute": f"{moment:%M}",
        "second": f"{moment:%S}{fraction}",
        "half": half.upper() if (match["half"] or "").isupper() else half,
    }
    for name in reversed(new):
        if match[name]:
            example = example[: match.start(name)] + new[name] + example[match.end(name) :]
    return example
