"""From the bytes of a text file to its grid."""

import codecs
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.csv

from robust_core.errors import InputError
from robust_core.limits import MEGABYTE
from robust_core.tables.formats.aligned import split_aligned
from robust_core.tables.formats.decoding import as_utf8
from robust_core.tables.formats.quotes import standardise_quotes, tame_open_quotes
from robust_core.tables.formats.separators import choose_separator, split_line, usual_width
from robust_core.tables.grid import Grid, check_shape, in_parallel
from robust_core.tables.notes import Note
from robust_core.tables.options import SEPARATORS, WHITESPACE, ReadOptions

HEAD_LINES = 100
BLOCK_BYTES = 2 * MEGABYTE  # Arrow's unit of work, and so the longest line
PIECE_BYTES = 2 * BLOCK_BYTES
_LINE_END = re.compile(b"\n")
_SEPARATOR_LINE = re.compile(r'"?sep=([\t ;|,:])"?')  # Excel's hint


def read_text(data: pa.Buffer, options: ReadOptions, notes: list[Note]) -> tuple[Grid, ReadOptions]:
    """The file's grid, and the `options` completed with its encoding and separator."""
    if not len(data):
        raise InputError("The file is empty.")
    data, encoding = as_utf8(data, options.encoding, notes)
    head = _head(data)
    hint = _SEPARATOR_LINE.match(head[0]) if head else None
    separator = options.separator or (hint[1] if hint else choose_separator(head))
    if separator not in (None, ","):
        name = {mark: name for name, mark in SEPARATORS.items()}.get(separator, f"“{separator}”")
        notes.append(Note(f"The separator is the {name}"))
    grid = _split(data, head, separator or "\t", notes)
    return grid, replace(options, encoding=encoding, separator=separator)


def _head(data: pa.Buffer) -> list[str]:
    """The first lines that are not empty, and some from further on, past any preamble."""
    start = (
        data[:BLOCK_BYTES].to_pybytes().removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n").splitlines()
    )
    later = start[HEAD_LINES : -1 : 1 + len(start) // HEAD_LINES]
    return [line.decode(errors="ignore") for line in start[:HEAD_LINES] + later if line]


def _split(data: pa.Buffer, head: list[str], separator: str, notes: list[Note]) -> Grid:
    width = usual_width([split_line(line, separator) for line in head])
    height = sum(_count(b"\n", _pieces(data))) or sum(_count(b"\r", [data]))
    check_shape(height - 1, width)
    if separator == WHITESPACE:
        return split_aligned(str(data, "utf-8-sig"))
    data = standardise_quotes(data, "\n".join(head), separator)
    grid = None
    with suppress(InputError):  # a row that is too long may be the work of an open quotation
        grid = _split_delimited(data, separator, width)
    # Fewer rows than lines: some quotation runs over a line's end, rightly or not.
    fewer = grid is None or len(grid) < height + (data[-1] not in b"\r\n")
    if fewer and (tamed := tame_open_quotes(data.to_pybytes(), separator.encode(), width)):
        notes.append(Note("A quotation mark that is not closed in its row is read as plain text"))
        return _split_delimited(pa.py_buffer(tamed), separator, width)
    return _split_delimited(data, separator, width) if grid is None else grid


def _pieces(data: pa.Buffer) -> list[pa.Buffer]:
    """The file cut at line ends, for threads to share."""
    ends = (
        _LINE_END.search(data, at, at + BLOCK_BYTES)
        for at in range(PIECE_BYTES, len(data), PIECE_BYTES)
    )
    cuts = {0, *(end.end() for end in ends if end), len(data)}
    return [data[start:stop] for start, stop in pairwise(sorted(cuts))]


def _count(byte: bytes, pieces: list[pa.Buffer]) -> list[int]:
    def count(piece: pa.Buffer) -> int:
        return int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord(byte)))

    return in_parallel(count, pieces, sum(map(len, pieces)))


def _split_delimited(data: pa.Buffer, separator: str, width: int) -> Grid:
    pieces = _pieces(data)
    if any(marks % 2 for marks in _count(b'"', pieces)):
        pieces = [data]  # a cut may lie within a quotation
    split = partial(_split_piece, separator=separator, width=width)
    tables, lines, height = [], dict[int, list[str]](), 0
    for cells, ragged in in_parallel(split, pieces, len(data)):
        tables.append(cells)
        lines |= {height + row: split_line(text, separator) for row, text in ragged.items()}
        height += len(cells) + len(ragged)
    rows = np.arange(1, height + 1)
    regular = np.delete(rows, [row - 1 for row in lines]) if lines else rows
    return Grid(pa.concat_tables(tables), regular, width).insert(lines)


def _split_piece(piece: pa.Buffer, separator: str, width: int) -> tuple[pa.Table, dict[int, str]]:
    """Arrow splits the rows of the usual width, and hands over the ragged ones by number."""
    ragged: dict[int, str] = {}

    def set_aside(row: pa.csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip"

    names = [str(i) for i in range(width)]
    try:
        cells = pa.csv.read_csv(
            pa.BufferReader(piece),
            # With its own threads, Arrow would not know the numbers of the rows that it hands over.
            pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
            pa.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowException as error:
        raise InputError(f"A row is too long: over {BLOCK_BYTES:,} bytes.") from error
    return cells, ragged
