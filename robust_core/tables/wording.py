"""Small pieces of the sentences in a table's notes."""

from collections.abc import Sequence

from robust_core.tables.grid import Positions

MOST_LISTED = 4
LONGEST_QUOTE = 40


def quoted(text: str) -> str:
    """`text` in quotation marks, on one line and cut short if it is long."""
    line = " ".join(text.split())
    return f"“{line if len(line) <= LONGEST_QUOTE else line[:LONGEST_QUOTE] + '…'}”"


def listed(items: Sequence[object]) -> str:
    """The items in words: "a, b and c", or the first few and a count of the rest."""
    words = [str(item) for item in items[:MOST_LISTED]]
    if len(items) > MOST_LISTED:
        words.append(f"{len(items) - MOST_LISTED:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def rows_named(rows: Sequence[int] | Positions) -> str:
    """Ascending row numbers in words: "row 3", "rows 3 to 9" or "rows 3, 5 and 8"."""
    if len(rows) == 1:
        return f"row {rows[0]}"
    if len(rows) > 2 and rows[-1] - rows[0] == len(rows) - 1:
        return f"rows {rows[0]} to {rows[-1]}"
    return f"rows {listed(list(rows))}"
