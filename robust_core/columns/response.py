"""Which columns can be the response, and which of them most likely is."""

import pandas as pd

from robust_core.columns.names import Hint, called_response
from robust_core.columns.profile import FEW_LEVELS, Profile, profiles
from robust_core.errors import InputError
from robust_core.tables import Table, as_table

_WELL_FILLED = 0.7  # of the fullest candidate: a sparser response would cost too many rows
_FEWEST_MEASURED = 5  # fewer whole values than this are codes, unless they thin out from 0


def usable_responses(table: Table | pd.DataFrame) -> list[str]:
    """The columns of numbers that vary, and those of two levels, such as Yes and No."""
    columns = profiles(as_table(table).frame)
    return [name for name, column in columns.items() if _can_be_response(column)]


def guess_response(table: Table, columns: dict[str, Profile]) -> str:
    """By custom it is called so, is a sum of money, or else is the last measurement."""
    candidates = [column for column in columns.values() if _can_be_response(column)]
    if not candidates:
        table.explain_blank(*columns)
        raise InputError("The table has no column of numbers that vary, so nothing can be fitted.")
    called = called_response(list(columns))
    fullest = max(len(column.present) for column in candidates)

    def suitability(column: Profile) -> tuple[bool, ...]:
        indexes_rows = column.is_identifier or column.is_counter or column.hint is Hint.TIME
        observed = not (indexes_rows or column.is_design_variable)
        return (
            observed and column.name in called,
            observed and not _is_code(column),
            not indexes_rows,
            len(column.present) >= _WELL_FILLED * fullest,
            not column.is_binary,
            column.hint is not Hint.UNCERTAINTY,
            column.hint is Hint.MONEY,
        )

    return max(reversed(candidates), key=suitability).name


def _can_be_response(column: Profile) -> bool:
    return column.varies if column.numeric else column.is_binary


def _is_code(column: Profile) -> bool:
    """Whether the numbers label something: subject 308, region 1 to 4, a zip code."""
    if not column.is_whole or column.hint in (Hint.QUANTITY, Hint.MONEY) or column.is_binary:
        return False
    if column.hint in (Hint.IDENTIFIER, Hint.UNIT, Hint.CATEGORY) or column.is_numbering:
        return True
    if not 1 < len(column.counts) <= FEW_LEVELS or not column.repeats:
        return False
    lowest = column.present.min()
    is_count = lowest == 0 and column.counts[-1] < column.counts[0] / 2
    return bool(lowest < 0 or (len(column.counts) < _FEWEST_MEASURED and not is_count))
