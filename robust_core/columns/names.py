"""Find a column by its name, and read what a name says about the column."""

import re
from collections.abc import Hashable, Iterable
from difflib import get_close_matches
from enum import Enum, auto

import pandas as pd

from robust_core.errors import InputError
from robust_core.wording import named


class Hint(Enum):
    """What a column's name suggests that it holds."""

    IDENTIFIER = auto()  # "customer id", "zip"
    UNIT = auto()  # "subject", "run": a thing that is measured several times
    SERIAL = auto()  # "order", "index": an identifier only where no value repeats
    REPLICATE = auto()
    CATEGORY = auto()  # "region", "family": a grouping unit only where it has many levels
    TIME = auto()
    QUANTITY = auto()  # "age", "pupils per school": a number, however few its values
    MONEY = auto()
    UNCERTAINTY = auto()  # "SE": the precision of another column


_LAST_WORDS = {
    Hint.IDENTIFIER: "id uuid guid zip zipcode postcode phone rownames code nr",
    Hint.UNIT: (
        "subject subj patient participant individual respondent student customer user animal rat "
        "mouse tree run batch plate block plot site school clinic hospital centre center shop "
        "store firm company cluster rater operator"
    ),
    Hint.SERIAL: (
        "no num number key ref serial index idx unnamed row obs observation record case sample "
        "rank invoice order ticket"
    ),
    Hint.REPLICATE: "rep replicate",
    Hint.CATEGORY: (
        "type kind category class group treatment trt race sex gender status "
        "region district town city county state country person child family household"
    ),
    Hint.TIME: "year yr yyyy quarter month week day date timestamp period",
    Hint.MONEY: "price cost total amount net gross salary revenue sales",
    Hint.UNCERTAINTY: "se sd sem stderr uncertainty",
}
_HINTS = {word: hint for hint, words in _LAST_WORDS.items() for word in words.split()}
_QUANTITY_WORDS = {
    *("age", "dose", "rating", "score", "stars", "grade", "quality", "count", "size", "time"),
    *("years", "months", "weeks", "days", "hours", "hour", "n"),
}
_NUMBERED = re.compile(r"(.+?)(?:id|no|nr|num|number|code)")
_CURRENCIES = {"eur", "usd", "gbp", "chf"}
_RESPONSE_NAMES = {"y", "target", "response", "outcome"}
_TRANSFORM = re.compile(r"^(?:log(?:10|2)?|ln|sqrt)")


def find_column(frame: pd.DataFrame, name: Hashable) -> str:
    """The column called `name`, forgiving case, spaces and punctuation where that leaves one."""
    columns, wanted = list(frame.columns), str(name)
    if wanted in columns:
        return wanted
    matches = [column for column in columns if _squeezed(column) == _squeezed(wanted)]
    if len(matches) == 1:
        return matches[0]
    if close := matches or get_close_matches(wanted, columns):
        raise InputError(f"There is no column “{wanted}”. Did you mean {named(close, 'or')}?")
    raise InputError(
        f"There is no column “{wanted}”. The table has {named(columns) or 'no columns'}."
    )


def find_columns(frame: pd.DataFrame, names: Iterable[Hashable] | Hashable) -> tuple[str, ...]:
    several = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return tuple(dict.fromkeys(find_column(frame, name) for name in several if name is not False))


def name_words(name: str) -> list[str]:
    """The words of a column's name, in lower case: "netWeight_kg" has three."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def name_hint(name: str) -> Hint | None:
    """Mostly the last word decides: "sale price (EUR)" is money, and "total rooms" is not."""
    words = [word for word in name_words(name) if word not in _CURRENCIES]
    if not words:
        return Hint.SERIAL if name == "#" else None
    hint = _HINTS.get(words[-1])
    numbered = _NUMBERED.fullmatch("".join(words))  # "shop no" and "townid", but not "lipid"
    if words[0] == "id" or (numbered and _HINTS.get(numbered[1]) in (Hint.UNIT, Hint.CATEGORY)):
        return Hint.IDENTIFIER
    if "per" in words or (hint is Hint.MONEY and "unit" in words):
        return Hint.QUANTITY
    if len(words) > 1 and (hint in (Hint.UNIT, Hint.CATEGORY) or words[-2:] == ["of", "code"]):
        hint = None  # "distance to school" is no school
    return hint or (None if _QUANTITY_WORDS.isdisjoint(words) else Hint.QUANTITY)


def called_response(names: list[str]) -> set[str]:
    """The names that announce a response. Between x and z, y is a coordinate."""
    lower = [name.lower() for name in names]
    return {
        name
        for at, name in enumerate(names)
        if lower[at] in _RESPONSE_NAMES and lower[at - 1 : at + 2] != ["x", "y", "z"]
    }


def twins(names: list[str], response: str) -> set[str]:
    """Of each pair such as "mass" and "log_mass", the one that is not on the response's scale."""
    stems = {name: _TRANSFORM.subn("", _squeezed(name)) for name in (*names, response)}
    transformed = stems[response][1]
    alike = {stem for stem, changed in stems.values() if changed == transformed}
    return {name for name in names if stems[name][1] != transformed and stems[name][0] in alike}


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name
