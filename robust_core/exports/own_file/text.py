"""Corrections in a text file. Every byte outside the changed cells and rows is copied."""

import codecs
from dataclasses import replace
from functools import partial
from itertools import pairwise, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Postfix, Prefix

from robust_core.arrays import Indices
from robust_core.audit.decisions import Edits
from robust_core.exports.formulas import inert
from robust_core.exports.own_file.records import LOST_CELL, replace_cells
from robust_core.exports.own_file.refusal import refusal
from robust_core.tables import Table
from robust_core.tables.editing import spelt
from robust_core.tables.formats.text import read_text
from robust_core.tables.grid import Grid
from robust_core.tables.options import WHITESPACE
from robust_core.tables.table import Origin
from robust_core.wording import quoted

Rewrites = dict[int, tuple[list[str], dict[int, str]]]  # by row: its cells, and new text by column


def corrected_text(data: bytes, table: Table, origin: Origin, edits: Edits) -> bytes:
    """The file's bytes, with the `edits` made."""
    codec = codecs.lookup(table.options.encoding or "utf-8").name.removesuffix("-sig")
    if codec.startswith(("utf-16", "utf-32")):  # their line ends are not single bytes
        codec = codec[:6] + ("-be" if _is_big_endian(data, codec) else "-le")
        narrow = data.decode(codec, "surrogatepass").encode("utf-8", "surrogatepass")
        written = _edited(narrow, "utf-8", table, origin, edits)
        return written.decode("utf-8", "surrogatepass").encode(codec, "surrogatepass")
    return _edited(data, codec, table, origin, edits)


def rewrites(table: Table, edits: Edits) -> Rewrites:
    """The corrections in the rows that stay, as the text to write."""
    layout, excluded = table.layout, edits.excluded
    assert layout is not None
    positions = sorted(
        {at for values in edits.values.values() for at in values if not excluded[at]}
    )
    cells = dict(zip(positions, layout.body.take(np.array(positions, int)).lines(), strict=True))
    found: Rewrites = {int(table.file_rows[at]): (cells[at], {}) for at in positions}
    for name, values in edits.values.items():
        column, made = layout.columns[name], [at for at in values if at in cells]
        texts = [spelt(table, name, values[at], cells[at][column]) or "" for at in made]
        for at, text in zip(made, inert(pd.Series(texts, dtype="str")), strict=True):
            found[int(table.file_rows[at])][1][column] = text
    return found


def _is_big_endian(data: bytes, codec: str) -> bool:
    marked = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    return marked or codec.endswith("be")


def _edited(data: bytes, codec: str, table: Table, origin: Origin, edits: Edits) -> bytes:
    assert origin.grid is not None
    mark = codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8)
    records = _records(data[len(mark) :].splitlines(keepends=True), origin.grid)
    separator, changed = table.options.separator or "\t", rewrites(table, edits)
    for row, (cells, new) in changed.items():
        if origin.packed:  # the row is the text of one quoted cell
            (whole,) = origin.grid.between(row, row).lines()[0]
            cells, new = [whole], {0: replace_cells(whole, cells, new, separator)}
        old = records[row - 1].decode(codec, "surrogateescape")
        line = old.rstrip("\r\n\x1a")
        text = replace_cells(line, cells, new, "\t" if origin.packed else separator)
        records[row - 1] = _respelt(records[row - 1], old, text + old[len(line) :], codec)
    if separator == WHITESPACE and changed:
        _check_columns(b"".join(records), codec, table, changed)
    for row in table.file_rows[edits.excluded].tolist():
        records[row - 1] = b""
    return mark + b"".join(records)


def _records(lines: list[bytes], grid: Grid) -> list[bytes]:
    """Each row's bytes: its line, and one more for each line break within its cells."""
    if len(lines) <= len(grid):
        return lines
    breaks = (
        pc.count_substring_regex(cells, "\r\n|\r|\n").fill_null(0) for cells in grid.cells.columns
    )
    ends: Indices = np.cumsum(1 + sum(counts.to_numpy() for counts in breaks))
    return [b"".join(lines[start:end]) for start, end in pairwise([0, *ends[:-1].tolist(), None])]


def _respelt(record: bytes, old: str, new: str, codec: str) -> bytes:
    """Encode only what differs: some code pages have two ways to write a letter."""
    start = Prefix.similarity(old, new)
    end = Postfix.similarity(old[start:], new[start:])
    encode = partial(codecs.encode, encoding=codec, errors="surrogateescape")
    try:
        middle = encode(new[start : len(new) - end])
    except UnicodeEncodeError as error:
        letters = quoted(error.object[error.start : error.end])
        raise refusal(f"The file's encoding, {codec}, has no {letters}") from error
    before, after = len(encode(old[:start])), len(encode(old[len(old) - end :]))
    return record[:before] + middle + record[len(record) - after :]


def _check_columns(data: bytes, codec: str, table: Table, changed: Rewrites) -> None:
    """Between blanks, a cell's column may depend on where it stands: read the rows again."""
    grid, _ = read_text(pa.py_buffer(data), replace(table.options, encoding=codec), [])
    for row, (cells, new) in changed.items():
        wanted = [new[at] or "NA" if at in new else cell for at, cell in enumerate(cells)]
        (read,) = grid.between(row, row).lines()
        if any(cell != other for cell, other in zip_longest(wanted, read, fillvalue="")):
            raise refusal(LOST_CELL)
