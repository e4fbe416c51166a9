"""Text whose cells are separated by blanks.

A line with one word for each column needs no thought. The others have an empty cell, a name with
a space in it or a remark, and where the columns line up, each word's position tells its column.
"""

import re
from bisect import bisect_right
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from robust_core.tables.formats.separators import tokens, unquoted, usual_width
from robust_core.tables.grid import Grid, check_shape, pick_cells, spread, where

Spans = list[tuple[int, int]]

GUTTER_SHARE = 0.02  # of lines may run across the gap between two columns
ALIGNED_SHARE = 0.9
_NUMBER_START = re.compile(r"(?<!\S)[-+.$(]*\d")
_PROSE = re.compile(r"^\s*(?:#\s|\*+\s+[a-zA-Z]|(?i:notes?|sources?):)")
_HEADER_MARK = re.compile(r"[#%!]+|//|(?i:#?(?:data|columns|fields):)")  # as NumPy and others write
_ALIGNED_COMMENT = re.compile(r"# {2,}(?:\S+(?: \S+)* {2,}){2}\S")  # names set over their columns
_NAME = re.compile(r"[^\W\d]\S*(?: (?!NA\b)[^\W\d]\S*)*|\S+")  # a run of words, or anything else


def split_aligned(text: str) -> Grid:
    """The grid of a text separated by blanks."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten().cast(pa.string())
    sample = pick_cells(pa.chunked_array([lines]), spread(len(lines))).to_pylist()
    data = [s.expandtabs() for s in sample if _NUMBER_START.search(s) and not _PROSE.match(s)]
    padded = [line for line in data if "  " in line.strip()]  # a title would blot out the gaps
    spans = _column_spans(padded) if 2 * len(padded) > len(data) else []
    width = len(spans) or _free_width(data)
    check_shape(len(lines) - 2, width)

    words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    regular = pc.list_value_length(words).to_numpy() == width
    regular[where(pc.match_substring_regex(lines, f'"|{_PROSE.pattern}'))] = False
    if spans and any(" " in cell for line in padded for cell in _split_by_position(line, spans)):
        regular[:] = False  # a name of two words and an empty cell would cancel out
    words = words.filter(regular)
    columns = [pc.list_element(words, column) for column in range(width)]
    others = zip(np.flatnonzero(~regular).tolist(), lines.filter(~regular).tolist(), strict=True)
    ragged = {position + 1: _split_ragged(line, spans, width) for position, line in others}
    return Grid.of_columns(columns, np.flatnonzero(regular) + 1).insert(ragged)


def _column_spans(lines: list[str]) -> Spans:
    """The ranges of characters that the columns occupy; none if the lines do not line up."""
    inked = np.zeros(max(map(len, lines), default=0) + 2)
    for line in lines:
        for token in tokens(line):
            inked[token.start() + 1 : token.end() + 1] += 1
    edges = np.flatnonzero(np.diff(inked > GUTTER_SHARE * len(lines))).tolist()
    spans = list(zip(edges[::2], edges[1::2], strict=True))
    placed = [_split_by_position(line, spans) for line in lines] if spans else []
    # The second words of a few names, or a rare remark, do not make a column.
    usual = [2 * sum(bool(cells[i]) for cells in placed) >= len(lines) for i in range(len(spans))]
    spans = [
        span
        for i, span in enumerate(spans)
        if usual[i] or any(_NUMBER_START.match(cells[i]) for cells in placed)
    ]
    tidy = sum(not any(re.search(r"\d\S* [-+.]*\d", cell) for cell in cells) for cells in placed)
    return spans if len(spans) > 1 and tidy >= ALIGNED_SHARE * len(lines) else []


def _free_width(lines: list[str]) -> int:
    """The number of words in a line, or of words and names if that varies less."""
    splits = [[token[0] for token in tokens(line)] for line in lines], [*map(_NAME.findall, lines)]
    return usual_width(
        min(splits, key=lambda rows: -max(Counter(map(len, rows)).values(), default=0))
    )


def _split_ragged(line: str, spans: Spans, width: int) -> list[str]:
    """The first way of splitting that gives `width` cells, or else the most literal one."""
    words = [unquoted(token[0]) for token in tokens(line)]
    if (
        spans
        and _ALIGNED_COMMENT.match(line)
        and len(re.split(r" {2,}", line[1:].strip())) != width
    ):
        return _split_by_position(f" {line[1:]}".expandtabs(), spans)
    if len(words) == width + 1 and _HEADER_MARK.fullmatch(words[0]):
        return [f"# {words[1]}", *words[2:]]
    if _PROSE.match(line):
        return words if words[0] == "#" and len(words) == width else [line]
    ways = [] if '"' in line else [re.split(r"\s{2,}|\t", line.strip())]
    if not spans or not _NUMBER_START.search(line):
        ways = [words, *ways, _NAME.findall(line)]
    fitting = next((cells for cells in ways if len(cells) == width), None)
    return fitting or (_split_by_position(line.expandtabs(), spans) if spans else words)


def _split_by_position(line: str, spans: Spans) -> list[str]:
    """Put each word in the column that it overlaps most; one more cell takes what lies beyond."""
    cells: list[list[str]] = [[] for _ in range(len(spans) + 1)]
    starts = [start for start, _ in spans]
    for token in tokens(line):
        start, end = token.span()
        left = max(bisect_right(starts, start) - 1, 0)
        near = range(left, min(left + 2, len(spans)))
        overlaps = {i: min(end, spans[i][1]) - max(start, spans[i][0]) for i in near}
        column = max(overlaps, key=overlaps.__getitem__)
        if overlaps[column] <= 0 and cells[left] and not line[start - 2].isspace():
            column = left  # the next word of a long name
        elif start > spans[-1][1] and (cells[-2] or cells[-1]):
            column = len(spans)
        cells[column].append(unquoted(token[0]))
    return [" ".join(words) for words in cells]
