"""A diagnosis as text for a terminal."""

import shutil
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from robust_core.cli.terminal import one_line
from robust_core.diagnosis import Diagnosis
from robust_core.diagnosis.listing import list_rows
from robust_core.errors import InputError
from robust_core.exports.readable import readable_coefficients, row_groups
from robust_core.exports.summary import still_flagged
from robust_core.figures.captions import coefficients_caption
from robust_core.tables.notes import reworded
from robust_core.wording import counted, rows_named, shown

MOST_ROWS = 30
MOST_EFFECTS = 12
WIDEST = 100
NARROWEST_LAST_COLUMN = 30


def summarise(diagnosis: Diagnosis) -> str:
    """The verdict, the model, the rows to look at, the effects, and how the file was read."""
    table = diagnosis.table
    title = f"{table.name}, {counted(len(table.frame))}: {diagnosis.design.formula}"
    description, *notes = diagnosis.notes
    sections = [
        _wrapped(title),
        _wrapped(diagnosis.verdict) + _wrapped(description) + _bullets(diagnosis.findings + notes),
        _section("Rows to look at", _rows(diagnosis)),
        _section("Corrections made", _corrections(diagnosis.changes())),
        _section("Effects", _effects(diagnosis.effects())),
        _section("Coefficients", _coefficients(diagnosis)),
        _section("How the file was read", _bullets(map(with_flags, table.notes))),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def written(diagnosis: Diagnosis, outputs: Mapping[Path, str]) -> list[str]:
    """The lines that list the files, and say what is still wrong in those that hold the table."""
    lines = [f"  {one_line(str(path))}" for path in outputs]
    tables = {"corrected_file", "cleaned_csv", "cleaned_xlsx"} & set(outputs.values())
    if tables and diagnosis.rows["outlier"].any():
        lines += _wrapped(f"{still_flagged(diagnosis)} --exclude-flagged takes flagged rows out.")
    return ["", "Written", *lines] if lines else []


def with_flags(message: str | InputError) -> str:
    """Turn the reader's "set header_row" into "set --header-row"."""
    return reworded(message, lambda name: "--" + name.replace("_", "-"))


def _rows(diagnosis: Diagnosis) -> list[str]:
    """A group takes one line, so that it cannot crowd out the rows that are wrong on their own."""
    groups, file_rows = row_groups(diagnosis), diagnosis.table.file_rows
    members = [position for group in groups for position in group.positions]
    listing = list_rows(diagnosis, MOST_ROWS + len(members))
    rows = listing.verdicts.drop(diagnosis.row_names.index[members], errors="ignore")
    rows = rows[rows["status"] != "Corrected"]
    together = [(rows_named(file_rows[each.positions]), "Group", each.reason) for each in groups]
    lines = _aligned(together + rows[["name", "status", "reason"]].to_numpy().tolist())
    if (more := listing.total - len(listing.verdicts)) > 0:
        lines.append(f"  and {more:,} more; --annotated lists them all")
    return lines


def _corrections(changes: pd.DataFrame) -> list[str]:
    made = changes[changes["action"] == "correct"]
    cells = made.head(MOST_ROWS).fillna("nothing").itertuples()
    lines = _aligned([(c.name, c.column, f"{shown(c.old)} -> {shown(c.new)}") for c in cells])
    if len(made) > MOST_ROWS:
        lines.append(f"  and {len(made) - MOST_ROWS:,} more; --changes lists them all")
    return lines


def _effects(effects: pd.DataFrame) -> list[str]:
    lines = _bullets(effects["sentence"].head(MOST_EFFECTS))
    if len(effects) > MOST_EFFECTS:
        lines.append(f"  and {len(effects) - MOST_EFFECTS:,} more; --json lists them all")
    return lines


def _coefficients(diagnosis: Diagnosis) -> list[str]:
    if (table := readable_coefficients(diagnosis)).empty:
        return []
    lines = _aligned([("", *table.columns), *table.itertuples()])
    return lines + _wrapped(coefficients_caption(diagnosis), "  ")


def _section(heading: str, lines: list[str]) -> list[str]:
    return [heading, *lines] if lines else []


def _bullets(sentences: Iterable[str]) -> list[str]:
    return [line for sentence in sentences for line in _wrapped(sentence, "  - ")]


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows in columns, of which only the last wraps."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for *leading, last in cells:
        start = "".join(f"  {cell:<{width}}" for cell, width in zip(leading, widths, strict=False))
        lines += _wrapped(last, start + "  ") or [start.rstrip()]
    return lines


def _wrapped(text: str, start: str = "") -> list[str]:
    width = min(shutil.get_terminal_size((WIDEST, 0)).columns, WIDEST)
    return textwrap.wrap(
        one_line(text),
        max(width, len(start) + NARROWEST_LAST_COLUMN),
        initial_indent=start,
        subsequent_indent=" " * len(start),
        break_on_hyphens=False,
        break_long_words=False,
    )
