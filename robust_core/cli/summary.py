"""A check or a diagnosis as text for a terminal."""

import shutil
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from robust_core.audit.result import Audit
from robust_core.checking import Check
from robust_core.checking.listing import list_suspects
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


def summarise(audit: Audit) -> str:
    """The verdict, what to look at, the corrections made, and how the file was read."""
    corrections = _section("Corrections made", _corrections(audit.changes()))
    if isinstance(audit, Check):
        sections = [*_of_check(audit), corrections]
    else:
        assert isinstance(audit, Diagnosis)
        sections = _of_diagnosis(audit, corrections)
    sections.append(_section("How the file was read", _bullets(map(with_flags, audit.table.notes))))
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _of_check(check: Check) -> list[list[str]]:
    size = f"{counted(len(check.rows))}, {counted(len(check.columns), 'column')}"
    cells = list_suspects(check, check.to_review[:MOST_ROWS])
    lines = _aligned(cells[["name", "chance", "reason"]].to_numpy().tolist())
    if (more := len(check.to_review) - len(cells)) > 0:
        lines.append(f"  and {more:,} more; --annotated lists them all")
    return [
        _wrapped(f"{check.table.name}, {size}"),
        _wrapped(check.verdict) + _bullets(check.findings + check.notes),
        _section("Cells to look at, with the chance that each is wrong", lines),
    ]


def _of_diagnosis(diagnosis: Diagnosis, corrections: list[str]) -> list[list[str]]:
    table = diagnosis.table
    title = f"{table.name}, {counted(len(table.frame))}: {diagnosis.design.formula}"
    description, *notes = diagnosis.notes
    return [
        _wrapped(title),
        _wrapped(diagnosis.verdict) + _wrapped(description) + _bullets(diagnosis.findings + notes),
        _section("Rows to look at", _rows(diagnosis)),
        corrections,
        _section("Effects", _effects(diagnosis.effects())),
        _section("Coefficients", _coefficients(diagnosis)),
    ]


def written(audit: Audit, outputs: Mapping[Path, str]) -> list[str]:
    """The lines that list the files, and say what is still wrong in those that hold the table."""
    lines = [f"  {one_line(str(path))}" for path in outputs]
    tables = {"corrected_file", "cleaned_csv", "cleaned_xlsx"} & set(outputs.values())
    if tables and audit.rows["outlier"].any():
        lines += _wrapped(f"{still_flagged(audit)} --exclude-flagged takes flagged rows out.")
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
