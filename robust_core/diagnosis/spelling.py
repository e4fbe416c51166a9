"""Tell a misspelt category from a rare one.

With an indicator of its own, "Nrth" would be fitted exactly and never be flagged. So it has to be
found by its spelling, before the fit; the fit then says whether the row behaves like "North".
"""

import re
from collections.abc import Hashable
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA, Postfix, Prefix

from robust_core.arrays import Array, Indices
from robust_core.audit.decisions import Decision, row_ids
from robust_core.columns.encodings import Category, Encoding
from robust_core.diagnosis.assessment import Assessment
from robust_core.diagnosis.design import Design
from robust_core.diagnosis.repairs.blame import CONFIDENT, Blame, Repair
from robust_core.diagnosis.repairs.suspects import FITS_WITHIN, log_noise
from robust_core.errors import InputError
from robust_core.limits import MAX_LEVELS
from robust_core.wording import named

Misspellings = dict[tuple[str, str], list[str]]  # a column and a level: the levels it may stand for

_TIMES_COMMONER = 3  # the right spelling is at least this many times as common as a wrong one
_REPEATS, _TYPO_RATE = 3, 0.02  # a typo occurs this often, or this share as often as the right word
_LONG_TAIL = 3  # with this many rare levels unlike any other, rare levels are no surprise
_SHORTEST_WORD = 3  # letters: "A" and "B", or "II" and "III", are codes and not misspellings
_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z]*")  # "PlanB" has two


def possible_misspellings(design: Design) -> Misspellings:
    """The rare levels that are one slip of the fingers from a common one."""
    found: Misspellings = {}
    for name, category in design.encodings.items():
        if isinstance(category, Category) and len(category.levels) <= MAX_LEVELS:
            codes = design.numbers[name].astype(int)
            counts = dict(zip(category.levels, np.bincount(codes), strict=True))
            vouched_for = set(category.cells(np.unique(codes[design.kept])))
            near = _near_commoner_levels(counts)
            found |= {(name, level): near[level] for level in near if level not in vouched_for}
    if len(found) == sum(map(_width, design.encodings.values())):
        raise InputError(
            f"No feature varies: {named(design.features)} has the same value on every row, "
            f"apart from {named([level for _, level in found])}, which looks misspelt."
        )
    return found


def respelt(design: Design, misspellings: Misspellings) -> Design:
    """The design that reads each misspelling as the first level it may stand for."""
    encodings, numbers = dict(design.encodings), dict(design.numbers)
    for (name, wrong), (right, *_) in misspellings.items():
        category = encodings[name]
        assert isinstance(category, Category)
        levels = tuple(level for level in category.levels if level != wrong)
        encodings[name] = replace(
            category, levels=levels, misspelt={**category.misspelt, wrong: right}
        )
        numbers[name] = encodings[name].numbers(pd.Series(category.levels))[
            numbers[name].astype(int)
        ]
    return replace(design, encodings=encodings, numbers=numbers) if misspellings else design


def blame_spelling(
    assessment: Assessment, column: str, wrong: str, rights: list[str], places: Indices
) -> dict[int, Blame]:
    """Blame for the rows at `places`, which hold `wrong`; none if they fit as none of `rights`."""
    design = assessment.design
    misfits = np.array([_misfits_as(assessment, column, right, places) for right in rights])
    fitting = np.median(np.abs(misfits), axis=1) < FITS_WITHIN
    if not fitting.any():
        return {}
    likelihood = np.where(fitting, log_noise(misfits, np.ones(1)).sum(axis=1), -np.inf)
    chances = np.exp(likelihood - np.logaddexp.reduce(likelihood))
    options = [(rights[at], float(chances[at])) for at in np.argsort(-chances) if fitting[at]]
    cause = f"{column} “{wrong}” is misspelt"
    sure = options[0][1] >= CONFIDENT
    fits = f"{named([right for right, _ in options[: 1 if sure else None]], 'or')} would fit"

    def blame(row: Hashable) -> Blame:
        repairs = tuple(
            Repair(f"{cause}: “{to}” would fit", chance, (Decision(row, "correct", column, to),))
            for to, chance in options
        )
        return Blame(f"{cause}: {fits}", column, repairs, cause if sure else None)

    positions = design.positions[places].tolist()
    ids = row_ids(design.table.frame)[positions].tolist()
    return dict(zip(positions, map(blame, ids), strict=True))


def _width(encoding: Encoding) -> int:
    return len(encoding.levels) - 1 if isinstance(encoding, Category) else 1


def _misfits_as(assessment: Assessment, column: str, level: str, places: Indices) -> Array:
    design = assessment.design
    numbers = {name: values[places] for name, values in design.numbers.items()}
    numbers[column] = design.encodings[column].numbers(pd.Series([level] * len(places)))
    fitted = assessment.predict(numbers)
    return (design.y.to_numpy()[places] - fitted) / assessment.noise_at(fitted)


def _near_commoner_levels(counts: dict[str, int]) -> dict[str, list[str]]:
    slips = {
        (level, other): slip
        for level, other in permutations(counts, 2)
        if counts[other] > counts[level] and (slip := _slip(level, other))
    }
    typos = [pair for pair in slips if _rare_enough(*(counts[level] for level in pair))]
    lookalikes = {level for level, _ in typos}
    # Where two common levels are a letter apart, as "ohc" and "dohc" are, so may a third be.
    families = {level for pair in slips if pair[0] not in lookalikes for level in pair}
    # And among many rare names, some are a letter from a common one: Iran and Iraq, Ann and Anna.
    rare = [level for level in counts if counts[level] <= _REPEATS and level not in lookalikes]
    innocent = {"replaced", "ending"} if len(rare) >= _LONG_TAIL else set()
    near: dict[str, list[str]] = {}
    for level, other in typos:
        if other not in families | lookalikes and slips[level, other] not in innocent:
            near.setdefault(level, []).append(other)
    return near


def _rare_enough(wrong: int, right: int) -> bool:
    return wrong * _TIMES_COMMONER <= right and wrong <= max(_REPEATS, _TYPO_RATE * right)


def _slip(wrong: str, right: str) -> str | None:
    """The kind of the one slip that turns `right` into `wrong`, if there is one."""
    typed, meant = wrong.casefold(), right.casefold()
    start = Prefix.similarity(typed, meant)
    end = Postfix.similarity(typed[start:], meant[start:])
    extra, missing = typed[start : len(typed) - end], meant[start : len(meant) - end]
    if re.fullmatch(r"[\s_.'-]*", extra + missing) and not re.search(r"\d", meant):
        return "spacing"
    if OSA.distance(typed, meant) != 1 or not (extra + missing).isalpha():
        return None
    if _in_a_code(right, start) or _in_a_code(wrong, start, 2):
        return None
    if len(typed) != len(meant):
        return "dropped or added" if end else "ending"
    if len(extra) == 2:
        return "transposed"
    return None if _in_a_code(right, start, _SHORTEST_WORD + 1) else "replaced"


def _in_a_code(text: str, place: int, shortest: int = _SHORTEST_WORD) -> bool:
    """Whether the word at this place is too short for a typing error to be told from a new name."""
    words = [word[0] for word in _WORD.finditer(text) if word.start() <= place <= word.end()]
    return not words or len(words[-1]) < shortest + words[-1].isupper()
