"""Which character separates a text file's cells."""

import csv
import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from robust_core.errors import InputError
from robust_core.limits import MAX_COLUMNS
from robust_core.tables.options import SEPARATORS, WHITESPACE
from robust_core.tables.values.cells import VALUES, kind_of

MAX_JUDGED_CELLS = 300
WEIGHED_CELLS = 30
# A wrong separator can cut lines evenly too (1,5;2,5 at its commas), but it leaves digits
# stranded in cells that are no number or date. So those weigh more than evenness.
VALUE_WEIGHT = 2
HEADER_BONUS = 0.3  # for cutting a line of words into as many cells as the data has
SPACE_HANDICAP = 0.2  # most lines have spaces in them for other reasons
_TOKEN = re.compile(r'"(?:[^"]|"")*"(?!\S)|\S+')


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line."""
    if separator == WHITESPACE:
        return [unquoted(token[0]) for token in tokens(line)]
    if '"' not in line:
        return line.split(separator)
    csv.field_size_limit(max(csv.field_size_limit(), len(line)))
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"A line with quotation marks cannot be read: {error}.") from error


def tokens(line: str) -> list[re.Match[str]]:
    """The words and quoted texts of a line, up to one more than a table may have."""
    return list(islice(_TOKEN.finditer(line), MAX_COLUMNS + 1))


def unquoted(token: str) -> str:
    """A token without the quotation marks around it."""
    quoted = len(token) > 1 and token[0] == token[-1] == '"'
    return token[1:-1].replace('""', '"') if quoted else token


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The width of the rows that hold most of the numbers. Titles, however many, hold few."""
    numbers, uses = Counter[int](), Counter(map(len, rows))
    for row in rows:
        numbers[len(row)] += sum(cell.lstrip(" +-.$")[:1].isdigit() for cell in row[:WEIGHED_CELLS])
    return max(uses, key=lambda width: (numbers[width], uses[width], width), default=1)


def choose_separator(lines: Sequence[str]) -> str | None:
    """The separator that cuts these lines best; None if they are a single column."""
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    if not lines or _one_column(lines):
        return None
    scores = {separator: _score(lines, separator) for separator in SEPARATORS.values()}
    best = max(scores, key=scores.__getitem__)  # on a tie, the one least likely to be mere text
    return best if scores[best] > 0 else None


def _one_column(lines: Sequence[str]) -> bool:
    """A name above whole values, such as 12,5 or 5 March 2024, that only look like two cells."""
    name, *rest = (line.strip(" ") for line in lines)
    if re.search(r"[,;\t|]", name) or kind_of(name) in VALUES:
        return False
    values = [line for line in rest if re.search(r"[\d,;\t|]", line)]
    two_names = " " in name and all(" " in value for value in values)
    return bool(values) and not two_names and all(kind_of(value) in VALUES for value in values)


def _score(lines: Sequence[str], separator: str) -> float:
    rows = [split_line(line, separator) for line in lines]
    width = usual_width(rows)
    if width == 1:
        return 0.0
    usual = [row for row in rows if len(row) == width]
    judged = usual[:: -1 - len(usual) * width // MAX_JUDGED_CELLS]
    cells = [cell.strip() for row in judged for cell in row][:MAX_JUDGED_CELLS]
    in_values = _digits(cell for cell in cells if kind_of(cell) in VALUES) / max(_digits(cells), 1)
    in_usual = _digits(line for line, row in zip(lines, rows, strict=True) if len(row) == width)
    explained = in_values * in_usual / max(_digits(lines), 1)
    named = any(not _digits(row) for row in usual)
    score = len(usual) / len(rows) + VALUE_WEIGHT * explained + HEADER_BONUS * named
    return score if separator != WHITESPACE else (score - SPACE_HANDICAP) * bool(explained)


def _digits(texts: Iterable[str]) -> int:
    return sum(map("".join(texts).count, string.digits))
