"""Quotation marks that do not follow the CSV standard, rewritten so that they do."""

import re

import pyarrow as pa

from robust_core.tables.values.numbers import spelling_of


def standardise_quotes(data: pa.Buffer, head: str, separator: str) -> pa.Buffer:
    """Rewrite 'single quotes', and quotes that follow a space, if the file's `head` has them."""
    mark = re.escape(separator)
    single = re.findall(f"(?m)(?:^|{mark} ?)'[^'\\n]*'(?={mark}|$)", head)
    if single and 2 * len(single) == head.count("'") and not re.search(b'"', data):
        data, head = _replaced(data, "'", '"'), head.replace("'", '"')
    if f'{separator} "' in head and f'{separator}"' not in head:
        data = _replaced(data, f'{separator} "', f'{separator}"')
    return data


def _replaced(data: pa.Buffer, old: str, new: str) -> pa.Buffer:
    return pa.py_buffer(data.to_pybytes().replace(old.encode(), new.encode()))


def tame_open_quotes(data: bytes, separator: bytes, width: int) -> bytes | None:
    """Make plain text of each quotation mark that would swallow rows; None if there is none."""
    mark = re.escape(separator)
    quotations = re.compile(
        rb'(?<![^\r\n%b])"((?:[^"]++|"")*+)("\s*?(?=$|[\r\n%b]))?' % (mark, mark)
    )
    cell = re.compile(rb"[^\r\n%b]*" % mark)
    pieces, copied, position = list[bytes](), 0, 0
    while quotation := quotations.search(data, position):
        position = quotation.end()
        if _swallows_rows(quotation[1], bool(quotation[2]), separator, width):
            text = cell.findall(data, quotation.start(), position)[0]
            pieces += [data[copied : quotation.start()], b'"%b"' % text.replace(b'"', b'""')]
            position = copied = quotation.start() + len(text)
    return b"".join([*pieces, data[copied:]]) if pieces else None


def _swallows_rows(quoted: bytes, closed: bool, separator: bytes, width: int) -> bool:
    """Whether a quotation runs over a line's end, and is left open or holds whole rows."""
    breaks = quoted.count(b"\n") or quoted.count(b"\r")
    if not breaks or not closed:
        return breaks > 0
    if quoted.count(separator) != (width - 1) * breaks:
        return False
    cells = (cell for line in quoted.splitlines() for cell in line.split(separator))
    return any(spelling_of(cell.decode()) for cell in cells)
