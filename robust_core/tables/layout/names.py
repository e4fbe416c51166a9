"""Giving each column a name of its own."""

import re
import unicodedata
from collections import Counter

import pandas as pd

from robust_core.tables.grid import Grid
from robust_core.tables.layout.shapes import Line
from robust_core.tables.notes import Note
from robust_core.wording import some_of


def labels_from(above: list[Line], names: list[Line], below: list[Line]) -> list[str]:
    """The `names`, with the blank and repeated ones completed from the header's other rows."""
    labels = [
        " ".join(filter(None, cells)) for cells in zip(*(n.written for n in names), strict=True)
    ]
    if not any("#" in label for label in labels[1:]):  # a comment's mark, and not "number of"
        labels[0] = re.sub(r"^#\s*+(?!of )(?=\w)", "", labels[0])
    for line in below:
        # A name over several columns, as a merged cell is, is written in the first of them.
        for i in sorted(line.filled - {0}):
            labels[i] = labels[i] if labels[i].strip() else labels[i - 1]
        labels = _told_apart(labels, line.cells, "{label} {other}")
    for line in above:
        groups = pd.Series(line.cells).replace("", None).ffill().fillna("").tolist()
        own = [groups[i] if label.strip() else line.cells[i] for i, label in enumerate(labels)]
        labels = _told_apart(labels, own, "{other} {label}")
    return labels


def _told_apart(labels: list[str], others: list[str], template: str) -> list[str]:
    """Add the `others` to the labels that are blank, or that repeat where the others differ."""
    readings = Counter(label for label, _ in set(zip(labels, others, strict=True)))
    return [
        template.format(label=label, other=other).strip()
        if readings[label] > 1 or not label.strip()
        else label
        for label, other in zip(labels, others, strict=True)
    ]


def name_columns(body: Grid, labels: list[str], notes: list[Note]) -> dict[str, int]:
    """Each name's column in the grid. Columns with neither a name nor a cell are left out."""
    kept = [i for i, label in enumerate(labels) if label.strip() or body.has_text(i)]
    labels = [tidy_name(labels[i]) for i in kept]
    names = distinct_names(labels)
    if dropped := max(kept) + 1 - len(kept):
        notes.append(Note(f"Empty columns without a name are skipped: {dropped}"))
    if unnamed := [name for name, label in zip(names, labels, strict=True) if not label]:
        notes.append(
            Note(f"Columns without a name go by their position from 0: {some_of(unnamed)}")
        )
    if renamed := [
        name for name, label in zip(names, labels, strict=True) if label not in ("", name)
    ]:
        notes.append(Note(f"Repeated names are numbered: {some_of(renamed)}"))
    return dict(zip(names, kept, strict=True))


def distinct_names(labels: list[str]) -> list[str]:
    """A name for each column: its position from 0 if it has none, numbered if it is taken."""
    given, names = set(labels), dict[str, None]()
    copies = Counter[str]()
    for position, label in enumerate(labels):
        stem = name = label or str(position)
        while name in names or (name != label and name in given):
            copies[stem] += 1
            name = f"{stem} ({copies[stem] + 1})"
        names[name] = None
    return list(names)


def tidy_name(label: str) -> str:
    """A header cell on one line, its accents composed so that a typed name matches it."""
    return unicodedata.normalize("NFC", " ".join(label.replace("\ufeff", "").split()))
