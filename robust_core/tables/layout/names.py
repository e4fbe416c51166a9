"""Giving each column a name of its own."""

import unicodedata
from collections import Counter

from robust_core.tables.grid import Grid
from robust_core.wording import some_of


def name_columns(body: Grid, labels: list[str], notes: list[str]) -> dict[str, int]:
    """Each name's column in the grid. Columns with neither a name nor a cell are left out."""
    kept = [i for i, label in enumerate(labels) if label or body.has_text(i)]
    labels = [_tidy(labels[i]) for i in kept]
    names = distinct_names(labels)
    if dropped := max(kept) + 1 - len(kept):
        notes.append(f"Empty columns without a name are skipped: {dropped}.")
    if unnamed := [name for name, label in zip(names, labels, strict=True) if not label]:
        notes.append(f"Columns without a name go by their position from 0: {some_of(unnamed)}.")
    if renamed := [
        name for name, label in zip(names, labels, strict=True) if label not in ("", name)
    ]:
        notes.append(f"Repeated names are numbered: {some_of(renamed)}.")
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


def _tidy(label: str) -> str:
    """A header cell on one line, its accents composed so that a typed name matches it."""
    return unicodedata.normalize("NFC", " ".join(label.replace("\ufeff", "").split()))
