"""Tell a misspelt category from a rare one, by its spelling."""

import re

import numpy as np
from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import cdist

_TIMES_COMMONER = 3  # the right spelling is at least this many times as common as a wrong one
_REPEATS, _TYPO_RATE = 3, 0.02  # a typo occurs this often, or this share as often as the right word
_LONG_TAIL = 3  # with this many rare levels unlike any other, rare levels are no surprise
_SHORTEST_WORD = 3  # letters: "A" and "B", or "II" and "III", are codes and not misspellings
_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z]*")  # "PlanB" has two
_SPACING = r"[\s_.'-]"


def misspellings(counts: dict[str, int]) -> dict[str, list[str]]:
    """The rare levels that are one slip of the fingers from common ones, and those ones."""
    levels = np.array(list(counts), object)
    letters = [re.sub(_SPACING, "", level.casefold()) for level in counts]
    alike = np.nonzero(cdist(letters, letters, scorer=OSA.distance, score_cutoff=1) <= 1)
    slips = {
        (level, other): slip
        for level, other in levels[np.transpose(alike)]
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
    if re.fullmatch(f"{_SPACING}*", extra + missing) and not re.search(r"\d", meant):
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
