"""The decisions made while reading a file, each of which the user can override."""

from dataclasses import dataclass, fields
from typing import Any

from robust_core.errors import InputError
from robust_core.tables.notes import Note

WHITESPACE = " "
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": WHITESPACE}
NO_HEADER = 0


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file; `None` leaves the choice to the reader.

    Rows are numbered from 1, as an editor or a spreadsheet shows them.
    """

    sheet: str | None = None  # or one of several tables stacked in a file or a sheet
    encoding: str | None = None
    separator: str | None = None  # one character; a space stands for any run of blanks
    decimal: str | None = None  # settles numbers that read both ways, such as 1,234
    day_first: bool | None = None  # settles dates that read both ways, such as 01/02/2024
    header_row: int | None = None  # NO_HEADER when the file has none
    first_row: int | None = None
    last_row: int | None = None
    row_names: bool | None = None  # settles a header that is one name short
    keep_totals: bool = False
    text_columns: tuple[str, ...] = ()  # kept exactly as written
    number_columns: tuple[str, ...] = ()

    @classmethod
    def from_overrides(cls, overrides: dict[str, Any]) -> "ReadOptions":
        """Check what the user passed, and accept a separator's name for the separator."""
        known = [field.name for field in fields(cls)]
        if unknown := sorted(set(overrides) - set(known)):
            raise InputError(f"{unknown[0]} is not a reading option. They are: {', '.join(known)}.")
        given = {name: value for name, value in overrides.items() if value is not None}
        if "separator" in given:
            given["separator"] = SEPARATORS.get(given["separator"], given["separator"])
        for name in given.keys() & {"text_columns", "number_columns"}:
            given[name] = (given[name],) if isinstance(given[name], str) else tuple(given[name])
        return cls(**given)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f'The decimal mark is "." or ",", not "{self.decimal}".')
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError(
                f"The separator is one plain character or one of {', '.join(SEPARATORS)}; "
                f"{mark!r} is neither."
            )
        for name, least in (("header_row", NO_HEADER), ("first_row", 1), ("last_row", 1)):
            row = getattr(self, name)
            if row is not None and (not isinstance(row, int) or row < least):
                advice = f"to a whole number from {least} up"
                raise InputError(Note(f"There is no row {row!r}", name, advice))

    def chosen(self) -> dict[str, Any]:
        """The options that are set, as keyword arguments of `read_table`."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value != field.default}
