"""Lists, quotations and row numbers as they read in a sentence."""

from collections.abc import Sequence

from robust_core.arrays import Indices

MOST_LISTED = 4
LONGEST_QUOTE = 40


def quoted(text: str) -> str:
    """`text` in quotation marks, on one line and cut short if it is long."""
    line = " ".join(text.split())
    return f"“{line if len(line) <= LONGEST_QUOTE else line[:LONGEST_QUOTE] + '…'}”"


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    """The items in words: "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def some_of(items: Sequence[object], most: int = MOST_LISTED) -> str:
    """The first `most` items in words, and a count of the rest."""
    rest = [f"{len(items) - most:,} more"] if len(items) > most else []
    return listed([*map(str, items[:most]), *rest])


def rows_named(rows: Sequence[int] | Indices) -> str:
    """Ascending row numbers in words: "row 3", "rows 3 to 9" or "rows 3, 5 and 8"."""
    if len(rows) == 1:
        return f"row {rows[0]}"
    if len(rows) > 2 and rows[-1] - rows[0] == len(rows) - 1:
        return f"rows {rows[0]} to {rows[-1]}"
    return f"rows {some_of(list(rows))}"
