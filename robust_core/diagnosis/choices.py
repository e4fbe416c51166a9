"""The choices that make a model, each of which the user can make or leave to the fit."""

from typing import Any, NamedTuple, Self

import pandas as pd

from robust_core.automatic.families import FAMILIES
from robust_core.columns import find_column, find_columns
from robust_core.errors import InputError
from robust_core.wording import listed


class Choices(NamedTuple):
    """`diagnose`'s arguments of the same names, by the table's own column names. None is open."""

    log: tuple[str, ...] | None = None
    family: str | None = None
    groups: tuple[str, ...] | None = None
    exposure: str | None = None
    interactions: tuple[tuple[str, str], ...] | None = None
    seasons: bool = True
    spread: bool = True

    @classmethod
    def of(cls, frame: pd.DataFrame, **given: Any) -> Self:
        """From arguments as typed, where "auto" leaves a choice open and False is none."""
        asked = cls(**{name: value for name, value in given.items() if not _is_auto(value, frame)})
        if asked.family is not None and asked.family not in FAMILIES:
            families = listed(["auto", *FAMILIES], "or")
            raise InputError(f"The family must be {families}, not {asked.family!r}.")
        if asked.exposure is not None and asked.family not in (None, "count"):
            raise InputError(f"An exposure goes with counts, not with the {asked.family} family.")
        return asked._replace(
            log=None if asked.log is None else find_columns(frame, asked.log),
            groups=None if asked.groups is None else find_columns(frame, asked.groups),
            exposure=None if asked.exposure is None else find_column(frame, asked.exposure),
            interactions=None if asked.interactions is None else _pairs(frame, asked.interactions),
            seasons=bool(asked.seasons),
            spread=bool(asked.spread),
        )

    @property
    def needed(self) -> list[str]:
        """The columns that have to be in the model, whichever features were named."""
        paired = (name for pair in self.interactions or () for name in pair)
        return [*(self.groups or ()), *paired, *([self.exposure] if self.exposure else [])]


def _is_auto(value: Any, frame: pd.DataFrame) -> bool:
    return (
        value is None
        or value is True
        or (isinstance(value, str) and value == "auto" and value not in frame)
    )


def _pairs(frame: pd.DataFrame, pairs: Any) -> tuple[tuple[str, str], ...]:
    """Each as two names, or as "first:second"; a single pair needs no list around it."""
    pairs = [] if pairs is False else [pairs] if isinstance(pairs, str) else list(pairs)
    if len(pairs) == 2 and all(isinstance(n, str) and (n in frame or ":" not in n) for n in pairs):
        pairs = [pairs]
    found = []
    for pair in pairs:
        names = find_columns(frame, pair.split(":") if isinstance(pair, str) else pair)
        if len(names) != 2:
            raise InputError(f"An interaction is a pair of different columns, not {pair!r}.")
        found.append((names[0], names[1]))
    return tuple(found)
