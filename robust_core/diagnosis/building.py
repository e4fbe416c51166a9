"""From a table and a choice of columns to a design, or to the reason why there can be none."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from robust_core.arrays import Array, Mask
from robust_core.audit.decisions import Decision, Edits
from robust_core.automatic.candidate import SPARE_ROWS
from robust_core.automatic.families import MOST
from robust_core.automatic.transforms import Log
from robust_core.columns import (
    find_column,
    find_columns,
    guess_columns,
    guess_groups,
    is_binary,
    unused_columns,
    varies,
)
from robust_core.columns.blanks import filled
from robust_core.columns.encodings import (
    Category,
    Encoding,
    Number,
    Outcome,
    as_floats,
    encoding_for,
    holds_numbers,
)
from robust_core.diagnosis.choices import Choices
from robust_core.diagnosis.design import Design
from robust_core.errors import InputError
from robust_core.limits import MAX_CELLS, MAX_FEATURES, MAX_LEVELS, MAX_ROWS, check_limit
from robust_core.tables import Table, as_table
from robust_core.wording import counted, named, quoted, shown

_UNKNOWN_LEVEL = 1.5  # times a category's variance, for a blank that is read as its base level


def build_design(
    table: Table | pd.DataFrame,
    response: Hashable,
    features: Iterable[Hashable] | None = None,
    log: Iterable[Hashable] = (),
    decisions: Sequence[Decision] = (),
    choices: Choices | None = None,
) -> Design:
    """Encode the chosen columns, leaving out rows that are excluded or have an unusable cell.

    With `choices`, in place of `log`, the design is for the automatic fit, which also takes
    groups and blank features.

    Raises:
        InputError: No fit can be made. The message names the cause and the column.
    """
    table, automatic = as_table(table), choices is not None
    if table.frame.empty:
        raise InputError("The table has no rows of data.")
    check_limit(len(table.frame), MAX_ROWS, "rows")
    edits = Edits.of(table, decisions)
    choices = choices or Choices(find_columns(table.frame, log), "continuous", (), interactions=())
    response, chosen, notes = _chosen_columns(table, response, features, choices)
    table.explain_blank(response, *chosen)
    usable = _usable_rows(table, edits, response, chosen, choices, automatic)
    if constant := _constant_features(edits.frame, usable, response, chosen, choices):
        chosen = [name for name in chosen if name not in constant]  # which should cost no rows
        usable = _usable_rows(table, edits, response, chosen, choices, automatic)
    notes += [f"“{name}” is the same on every usable row, so it is not used." for name in constant]
    table.check_settled(*chosen)
    cells = {name: edits.frame[name][usable] for name in (response, *chosen)}
    choices = _completed(choices, table, cells, response)
    encodings = {name: _encoding(name, cells[name], choices) for name in chosen}
    target = _target(response, cells[response], choices)
    _check_size(int(usable.sum()), len(usable), encodings, automatic)
    numbers = {n: each.numbers(cells[n]) for n, each in {response: target, **encodings}.items()}
    imputed = _fill_blanks(numbers, encodings)
    positions = np.flatnonzero(usable)
    return Design(table, edits, target, encodings, positions, numbers, imputed, choices, notes)


def unusable_cells(cells: pd.Series, exposure: bool = False) -> Mask:
    """Those that are blank or too large; and for an exposure, those that are not positive."""
    if not holds_numbers(cells):
        return cells.isna().to_numpy()
    return ~(as_floats(cells) > 0) if exposure else np.isnan(as_floats(cells))


def blank_cells(table: Table, edits: Edits, name: str) -> Mask:
    """Those that hold nothing, as against something that cannot be read."""
    stray = [cell.row for cell in table.stray if cell.column == name]
    unread = table.frame.index.isin(stray)
    unread[list(edits.values.get(name, ()))] = False
    return edits.frame[name].isna().to_numpy() & ~unread


def _chosen_columns(
    table: Table, response: Hashable, features: Iterable[Hashable] | None, choices: Choices
) -> tuple[str, list[str], list[str]]:
    frame = table.frame
    target, notes = find_column(frame, response), []
    if not (holds_numbers(frame[target]) or is_binary(frame[target])):
        present = frame[target].dropna()
        found = (
            f"it holds values such as {quoted(shown(present.iloc[0]))}"
            if len(present)
            else "is empty"
        )
        raise InputError(
            f"The response “{target}” must be a numeric column, or have two levels, but {found}."
        )
    # Where nothing qualifies, the checks that follow say what is wrong with the other columns.
    _, guessed, label = guess_columns(table, target)
    wanted = (guessed or [c for c in frame if c != target]) if features is None else features
    chosen = list(dict.fromkeys([*find_columns(frame, wanted), *choices.needed]))
    if target in chosen:
        raise InputError(f"“{target}” is the response, so it cannot also be a feature.")
    if not chosen:
        raise InputError(f"At least one feature column is needed to explain “{target}”.")
    check_limit(len(chosen), MAX_FEATURES, "features")
    if set(guessed) <= set(chosen):
        notes = unused_columns(table, target, chosen, label)
    return target, chosen, notes


def _usable_rows(
    table: Table, edits: Edits, response: str, features: list[str], choices: Choices, fill: bool
) -> Mask:
    columns = [response, *features]
    gaps = {name: unusable_cells(edits.frame[name], name == choices.exposure) for name in columns}
    if empty := [name for name in columns if gaps[name].all()]:
        raise InputError(f"Every value of {named(empty)} is missing, infinite or too large.")
    for name in features if fill else ():
        fillable = gaps[name].any() and np.count_nonzero(~gaps[name]) >= 2 + SPARE_ROWS
        if fillable and name != choices.exposure:
            gaps[name] = gaps[name] & ~blank_cells(table, edits, name)
    usable = ~(np.any(list(gaps.values()), axis=0) | edits.excluded)
    if usable.sum() < 2 + SPARE_ROWS:
        worst = max(columns, key=lambda name: gaps[name].sum())
        cause = f"; “{worst}” is missing on {gaps[worst].sum():,}" if gaps[worst].any() else ""
        raise InputError(
            f"Too few rows to fit “{response}”: {usable.sum()} of {len(usable):,} can be used, "
            f"and at least {2 + SPARE_ROWS} are needed{cause}."
        )
    return usable


def _constant_features(
    frame: pd.DataFrame, usable: Mask, response: str, features: list[str], choices: Choices
) -> list[str]:
    if not varies(frame[response][usable]):
        raise InputError(
            f"The response “{response}” is constant: it has the same value on every usable row, "
            "so there is nothing to explain."
        )
    constant = [n for n in features if n != choices.exposure and not varies(frame[n][usable])]
    if len(constant) == len(features):
        raise InputError(
            f"No feature varies: {named(constant)} {'is' if len(constant) == 1 else 'are'} "
            "constant, the same on every usable row, so there is no slope to estimate."
        )
    return constant


def _completed(
    choices: Choices, table: Table, cells: dict[str, pd.Series], response: str
) -> Choices:
    """For the columns in use, with the groups guessed if that was left open."""
    features = [name for name in cells if name not in (response, choices.exposure)]
    groups = choices.groups
    if groups is None:
        guessed = guess_groups(table.frame, response, features)
        groups = tuple(name for name in guessed if name not in (choices.log or ()))
    many = (n for n in features if not holds_numbers(cells[n]) and cells[n].dtype.kind not in "mM")
    groups += tuple(name for name in many if cells[name].nunique() > MAX_LEVELS)
    if choices.exposure and not holds_numbers(cells[choices.exposure]):
        raise InputError(f"The exposure “{choices.exposure}” must be a numeric column.")
    for name in choices.log or ():
        if not holds_numbers(table.frame[name]) or name in groups:
            raise InputError(f"“{name}” cannot go on a log scale, because it is not numeric.")
        if (table.frame[name] <= 0).sum() > (table.frame[name] > 0).sum():
            raise InputError(
                f"“{name}” cannot go on a log scale: most of its values are zero or negative."
            )
    pairs = choices.interactions
    if any(choices.exposure in pair for pair in pairs or ()):
        raise InputError(
            f"“{choices.exposure}” is the exposure, so it cannot be in an interaction."
        )
    return choices._replace(
        log=choices.log and tuple(n for n in (response, *features) if n in choices.log),
        groups=tuple(name for name in features if name in groups),
        interactions=pairs and tuple(pair for pair in pairs if set(pair) <= set(features)),
    )


def _encoding(name: str, cells: pd.Series, choices: Choices) -> Encoding:
    if name in (choices.log or ()):
        return Number(name, Log.fit(as_floats(cells)))
    return encoding_for(name, cells, group=name in (choices.groups or ()))


def _target(name: str, cells: pd.Series, choices: Choices) -> Number:
    """The response's encoding, if its values suit the family that was asked for."""
    logged = name in (choices.log or ())
    target = _encoding(name, cells, choices) if holds_numbers(cells) else Outcome.of(name, cells)
    assert isinstance(target, Number)
    y, family = target.numbers(cells), "count" if choices.exposure else choices.family
    suits, needs = {
        "binary": (np.isin(y, [0, 1]), "0 or 1, or text of two levels"),
        "count": ((y >= 0) & (y % 1 == 0), "whole numbers from 0"),
        "proportion": ((y >= 0) & (y <= 1), "shares from 0 to 1"),
    }.get(family or "", (None, ""))
    if suits is not None and suits.mean() < MOST:
        found = shown(float(y[~suits][0]))
        raise InputError(f"The {family} family needs {needs}, but “{name}” holds such as {found}.")
    if suits is not None and logged:
        raise InputError(f"The {family} family has a scale of its own: take “{name}” off the log.")
    return target


def _fill_blanks(numbers: dict[str, Array], encodings: dict[str, Encoding]) -> dict[str, Array]:
    """Fills them in place, and gives the share of the variance that is unknown in each cell."""
    blank = {n: np.isnan(numbers[n]) for n in encodings if np.isnan(numbers[n]).any()}
    ordered = [name for name, each in encodings.items() if not isinstance(each, Category)]
    imputed = {name: _UNKNOWN_LEVEL * rows for name, rows in blank.items()}
    if blank.keys() & ordered:
        values, unknown = filled(np.column_stack([numbers[name] for name in ordered]))
        for place, name in enumerate(ordered):
            if name in blank:
                numbers[name], imputed[name] = values[:, place], unknown[:, place]
    numbers |= {name: np.nan_to_num(numbers[name]) for name in blank}
    return imputed


def _check_size(usable: int, rows: int, encodings: dict[str, Encoding], automatic: bool) -> None:
    widths = {name: len(encoding.names) for name, encoding in encodings.items()}
    for name, encoding in encodings.items():
        if isinstance(encoding, Category) and len(encoding.levels) == usable:
            raise InputError(
                f"“{name}” cannot be a feature: it is text that differs on every row. If it stands "
                "for an order or a time, write it as numbers or dates."
            )
    width, widest = sum(widths.values()), max(widths, key=widths.__getitem__)
    if not (width or automatic):
        check_limit(len(encodings[widest].levels), MAX_LEVELS, f"categories in “{widest}”")  # type: ignore[attr-defined]
    check_limit(width, MAX_FEATURES, "features, counting one for each level of a category")
    check_limit(usable * width, MAX_CELLS, "cells, counting a column for each level of a category")
    if usable < (needed := width + 1 + SPARE_ROWS):
        left_out = f" ({counted(rows - usable)} left out)" if usable < rows else ""
        advice = f"“{widest}” alone takes {widths[widest]}" if widths[widest] > 1 else ""
        raise InputError(
            f"Too few rows: {width + 1} coefficients need at least {needed} rows, and there are "
            f"{usable}{left_out}. Choose fewer features than {named(list(widths))}"
            f"{advice and '; '}{advice}."
        )
