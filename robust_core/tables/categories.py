"""Columns of labels: one spelling for each category."""

import re
import unicodedata
from collections import Counter, defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from robust_core.tables.cells import MISSING_LABELS

# With more distinct labels than this a column names its rows, and there "aB3" is not "Ab3".
MAX_DISTINCT_SHARE = 0.8
MAX_DISTINCT = 20_000
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")


def read_labels(
    cells: pa.ChunkedArray, sample: list[str]
) -> tuple[pa.ChunkedArray, dict[str, str]]:
    """The labels, null where missing, and which spellings were merged into which."""
    cells = pc.utf8_trim_whitespace(cells)
    missing = pc.is_in(cells, pa.array(_missing_labels(sample), cells.type))
    if pc.any(missing).as_py():
        cells = pc.if_else(missing, None, cells)
    if len(set(sample)) == len(sample) and len(cells) > MAX_DISTINCT:
        return cells, {}
    counts = pc.value_counts(cells.drop_null())
    if len(counts) > MAX_DISTINCT:
        return cells, {}
    uses = zip(counts.field("values").tolist(), counts.field("counts").tolist(), strict=True)
    merged = _merge_spellings(Counter(dict(uses)))
    if merged:
        rare = pc.index_in(cells, pa.array(merged, cells.type))
        cells = pc.coalesce(pc.take(pa.array(merged.values(), cells.type), rare), cells)
    return cells, merged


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
