"""The file's decimal mark and order of day and month, for the cells that read both ways."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from robust_core.tables.values.cells import Kind
from robust_core.tables.values.dates import days_of, parse_day, settled_order
from robust_core.tables.values.profiles import Profile

UNEVEN = 30  # how many times more uneven one reading's gaps must be for the other to win


def choose_decimal(profiles: Collection[Profile], separator: str | None) -> str:
    """The decimal mark that most columns show, or else the likelier one."""
    numeric = [profile for profile in profiles if profile.kind is Kind.NUMBER]
    votes = Counter(profile.style.decimal for profile in numeric if profile.style.decimal)
    votes = votes or Counter(_likelier_decimal(p, separator) for p in numeric if p.style.two_way)
    return "," if votes[","] > votes["."] else "."


def _likelier_decimal(profile: Profile, separator: str | None) -> str:
    """For a column in which every mark has three digits after it, as in 1,234."""
    # 987 beside 1,234 suggests thousands; semicolons suggest a country of decimal commas.
    whole = [text for text in profile.sample if re.fullmatch(r"\D*\d+\D*", text)]
    thousands = any(re.search(r"\d{3}", text) for text in whole)
    if "," in (profile.style.two_way or ""):
        return "," if separator == ";" and not thousands else "."
    return "," if separator == ";" and thousands else "."


def choose_day_first(profiles: Collection[Profile]) -> bool | None:
    """Whether the day comes first; None if nothing in the file says."""
    dated = (profile for profile in profiles if profile.kind is Kind.DATE)
    days = [day for profile in dated for day in days_of(profile.sample)]
    if (order := settled_order(days)) is not None:
        return order
    # The firsts of the months over three years are not twelve days in each January.
    by_day, by_month = _unevenness(days, True), _unevenness(days, False)
    return by_day < by_month if max(by_day, by_month) > UNEVEN * min(by_day, by_month) else None


def _unevenness(days: list[str], day_first: bool) -> float:
    parsed = filter(None, (parse_day(day, day_first) for day in days))
    gaps = np.diff(sorted({day.toordinal() for day in parsed}))
    return float(gaps.max() / np.median(gaps)) if len(gaps) else 1.0
