"""Replacing cells within one row's text, whatever its quoting or padding.

The reader has split the row already. Its cells are found again in the text, one after the other,
so that nothing here has to parse a dialect.
"""

import re
from collections.abc import Mapping, Sequence

from robust_core.exports.own_file.refusal import refusal
from robust_core.tables.options import WHITESPACE

Span = tuple[int, int]

LOST_CELL = "A corrected cell cannot be placed in its line"


def replace_cells(record: str, cells: Sequence[str], new: Mapping[int, str], separator: str) -> str:
    """The `record`, which holds the `cells` and has no line end, with `new` text by column."""
    cells = cells[: max(new) + 1]
    if separator == WHITESPACE:
        for column, span in reversed(list(enumerate(_words(record, cells)))):
            record = _aligned(record, span, new[column]) if column in new else record
        return record
    record, spans = _fields(record, cells, separator)
    for column in sorted(new, reverse=True):
        start, end = spans[column]
        field = _like(record[start:end], cells[column], new[column], separator)
        record = record[:start] + field + record[end:]
    return record


def _find(record: str, cell: str, start: int) -> Span:
    """Quotation marks may be doubled or single there, and a bad byte is a surrogate."""
    special = {'"': "[\"']{1,2}", "\ufffd": "[\ufffd\udc80-\udcff]+", " ": r"\s+?"}
    if not set(cell) & special.keys() and (at := record.find(cell, start)) >= 0:
        return at, at + len(cell)
    found = re.compile("".join(special.get(c) or re.escape(c) for c in cell)).search(record, start)
    if found is None:
        raise refusal(LOST_CELL)
    return found.span()


def _fields(record: str, cells: Sequence[str], separator: str) -> tuple[str, list[Span]]:
    """The record, lengthened if it stops short, and where each cell lies between separators."""
    spans, start = [], 0
    for cell in cells:
        record += separator * (start > len(record))
        end = record.find(separator, _find(record, cell, start)[1])
        spans.append((start, len(record) if end < 0 else end))
        start = spans[-1][1] + 1
    return record, spans


def _like(field: str, cell: str, new: str, separator: str) -> str:
    """The new text with the field's padding, and in its quotation marks."""
    old = field.strip()
    quote = old[0] if old != cell.strip() and old[:1] in ("'", '"') else ""
    if re.search(f'["\r\n{re.escape(separator)}]', new) and not quote:
        return _in_quotes(new)  # a quotation must open its field
    text = quote + (new.replace(quote, 2 * quote) if quote else new) + quote
    return field.replace(old, text, 1) if old else field + text


def _in_quotes(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))


def _words(record: str, cells: Sequence[str]) -> list[Span]:
    """Where each cell lies between blanks, with its quotation marks. An empty one has no width."""
    spans = [(0, 0)]
    for cell in cells:
        start, end = _find(record, cell, spans[-1][1])
        quoted = bool(cell) and record[start - 1 : start] == '"' == record[end : end + 1]
        spans.append((start - quoted, end + quoted))
    return spans[1:]


def _aligned(record: str, span: Span, new: str) -> str:
    """Put in the new text so that the cells after it stay in their columns, where there is room."""
    before, old, after = record[: span[0]], record[slice(*span)], record[span[1] :]
    text = new or "NA"  # a gap would let the next cell slide into it
    if old.startswith('"') or re.search(r'[\s"]', text):
        text = _in_quotes(text)
    if not old:
        text = f" {text}" if before else f"{text} "
    spare = len(old) - len(text)
    if "  " not in record.strip():
        return before + text + after
    if old[-1:].isdigit() and before[-1:] == " ":  # numbers end in line, and words start in line
        stem = before.rstrip(" ")
        return stem + " " * max(len(before) - len(stem) + spare, 1) + text + after
    rest = after.lstrip(" ")
    return before + text + " " * max(len(after) - len(rest) + spare, 1) * bool(rest) + rest
