"""Columns of labels: one spelling for each category."""

import re
import unicodedata
from collections import Counter, defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from robust_core.tables.values.cells import MISSING_LABELS

# With more distinct labels than this a column names its rows, and there "aB3" is not "Ab3".
MAX_DISTINCT_SHARE = 0.8
MAX_DISTINCT = 20_000
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")


def read_labels(
    cells: pa.ChunkedArray, sample: list[str]
) -> tuple[pa.ChunkedArray, dict[str, str]]:
    """The labels, null where missing, and which spellings were merged into which."""
    missing = pa.array(_missing_labels(sample), cells.type)
    names_rows = len(cells) > MAX_DISTINCT and len(set(sample)) == len(sample)
    written = None if names_rows else pc.value_counts(cells)
    if written is None or len(written) > MAX_DISTINCT:
        return _tidy(cells, missing), {}
    spellings = written.field("values")
    labels = _tidy(spellings, missing).to_pylist()
    counts = Counter[str]()
    for label, count in zip(labels, written.field("counts").tolist(), strict=True):
        if label is not None:
            counts[label] += count
    merged = _merge_spellings(counts)
    final = pa.array([merged.get(label, label) for label in labels], cells.type)
    unchanged = final.equals(spellings)
    return (cells if unchanged else pc.take(final, pc.index_in(cells, spellings))), merged


def _tidy(cells: pa.Array | pa.ChunkedArray, missing: pa.Array) -> pa.Array | pa.ChunkedArray:
    cells = pc.utf8_trim_whitespace(cells)
    gaps = pc.is_in(cells, missing)
    return pc.if_else(gaps, None, cells) if pc.any(gaps).as_py() else cells


def _missing_labels(sample: list[str]) -> list[str]:
    others = set(sample) - MISSING_LABELS
    meant = {"-"} if "+" in others else set()
    if len(others) > 1 and all(re.fullmatch("[A-Z]{2,4}", label) for label in others):
        meant.add("NA")  # among codes such as EU and APAC, it is North America or Namibia
    return sorted(MISSING_LABELS - meant)


def _merge_spellings(counts: Counter[str]) -> dict[str, str]:
    """Map each label to the commonest one that differs from it only in case or spacing."""
    groups = defaultdict(list)
    for label, _ in counts.most_common():
        groups[_essence(label)].append(label)
    genotypes = len(groups) == 1 and all(len(label) == 2 for label in counts)  # AA, Aa and aa
    if genotypes or len(groups) > MAX_DISTINCT_SHARE * counts.total():
        return {}
    return {rare: common for common, *others in groups.values() for rare in others}


def _essence(label: str) -> str:
    plain = unicodedata.normalize("NFKC", _INVISIBLE.sub("", label)).casefold()
    return "".join(plain.split()).rstrip(".")
