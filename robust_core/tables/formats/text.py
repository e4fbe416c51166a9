"""From the bytes of a text file to its grid."""

import codecs
import re
from dataclasses import replace
from functools import partial
from itertools import pairwise

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from robust_core.errors import InputError
from robust_core.limits import MAX_ROWS, MEGABYTE, check_limit
from robust_core.tables.formats.aligned import split_aligned
from robust_core.tables.formats.quotes import standardise_quotes, tame_open_quotes
from robust_core.tables.formats.separators import choose_separator, split_line, usual_width
from robust_core.tables.grid import Grid, check_shape, in_parallel
from robust_core.tables.options import SEPARATORS, WHITESPACE, ReadOptions

# In order of preference. How natural the text looks is no guide: a table of numbers with a few
# "€" and "°" in it looks as natural garbled as it does read right.
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
ANY_MESS = 1_000.0
HEAD_LINES = 100
BLOCK_BYTES = 2 * MEGABYTE  # Arrow's unit of work, and so the longest line
PIECE_BYTES = 4 * BLOCK_BYTES
_SEPARATOR_LINE = re.compile(r'"?sep=([\t ;|,:])"?')  # Excel's hint


def read_text(data: bytes, options: ReadOptions, notes: list[str]) -> tuple[Grid, ReadOptions]:
    """The file's grid, and the `options` completed with its encoding and separator."""
    if not data:
        raise InputError("The file is empty.")
    height = data.count(b"\n") or data.count(b"\r")
    check_limit(height - 1, MAX_ROWS, "rows")
    data, encoding = _as_utf8(data, options.encoding)
    head = _head(data)
    hint = _SEPARATOR_LINE.match(head[0]) if head else None
    separator = options.separator or (hint[1] if hint else choose_separator(head))
    if encoding != "utf_8":
        notes.append(f"The text is read as {encoding}; set encoding if letters look wrong.")
    if separator not in (None, ","):
        name = {mark: name for name, mark in SEPARATORS.items()}.get(separator, f"“{separator}”")
        notes.append(f"The separator is the {name}.")
    grid = _split(data, head, separator or "\t", height, notes)
    return grid, replace(options, encoding=encoding, separator=separator)


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    if encoding is not None:
        try:
            return data.decode(encoding).encode(), encoding
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"The file cannot be read with encoding {encoding}: {error}."
            ) from error
    matches = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=ANY_MESS)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or (not match.bom and b"\0" in data[:4]):
        raise InputError(
            "This is not a workbook, Parquet, or text in UTF-8, UTF-16 or Windows-1252. "
            "If it is text, set encoding, or save it as UTF-8."
        )
    return (data if match.encoding == "utf_8" else match.output()), match.encoding


def _head(data: bytes) -> list[str]:
    """The first lines that are not empty, and some from further on, past any preamble."""
    start = data[:BLOCK_BYTES].removeprefix(codecs.BOM_UTF8).splitlines()
    later = start[HEAD_LINES : -1 : 1 + len(start) // HEAD_LINES]
    return [line.decode(errors="ignore") for line in start[:HEAD_LINES] + later if line]


def _split(data: bytes, head: list[str], separator: str, height: int, notes: list[str]) -> Grid:
    width = usual_width([split_line(line, separator) for line in head])
    check_shape(height - 1, width)
    if separator == WHITESPACE:
        return split_aligned(data.decode("utf-8-sig"))
    data = standardise_quotes(data, "\n".join(head), separator)
    grid = _split_delimited(data, separator, width)
    # Fewer rows than lines: some quotation runs over a line's end, rightly or not.
    fewer = len(grid) < height + (not data.endswith((b"\n", b"\r")))
    if fewer and (tamed := tame_open_quotes(data, separator.encode(), width)):
        notes.append("A quotation mark that is not closed in its row is read as plain text.")
        return _split_delimited(tamed, separator, width)
    return grid


def _split_delimited(data: bytes, separator: str, width: int) -> Grid:
    """Split the file in pieces, side by side, unless a quoted line break may lie at a cut."""
    quoted = b'"' in data
    cuts = {data.find(b"\n", at) + 1 for at in range(PIECE_BYTES, len(data), PIECE_BYTES)}
    edges = pairwise([0, len(data)] if quoted else sorted({0, *cuts, len(data)}))
    pieces = [pa.py_buffer(data)[start:stop] for start, stop in edges]
    split = partial(_split_piece, separator=separator, width=width, quoted=quoted)
    tables, lines, height = [], dict[int, list[str]](), 0
    for cells, ragged in in_parallel(split, pieces, len(data)):
        tables.append(cells)
        lines |= {height + row: split_line(text, separator) for row, text in ragged.items()}
        height += len(cells) + len(ragged)
    rows = np.delete(np.arange(1, height + 1), [row - 1 for row in lines])
    return Grid(pa.concat_tables(tables), rows, width).insert(lines)


def _split_piece(
    piece: pa.Buffer, separator: str, width: int, quoted: bool
) -> tuple[pa.Table, dict[int, str]]:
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
                newlines_in_values=quoted,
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
        raise InputError(
            f"A row is too long: over {BLOCK_BYTES:,} bytes, or with a quotation mark that is "
            "never closed."
        ) from error
    return cells, ragged
