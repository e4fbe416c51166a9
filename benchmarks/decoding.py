"""How often a table's encoding is recognised, beside each detector given the file as it is.

A table has one column of numbers and 1, 3 or 15 names that are not ASCII, drawn from Babel's names
of countries, languages, currencies and cities in a language of that code page. Both peers are told
our candidates. A guess is right if it gives the same text.
"""

import random

import chardet
import charset_normalizer
import pandas as pd
import pyarrow as pa
from babel import Locale

from robust_core.tables.formats.decoding import CANDIDATES, detect_encoding

LANGUAGES = {
    "cp1252": "de fr es pt it sv da nb fi nl is ca",
    "cp1250": "pl cs hu sk hr",
    "cp1251": "ru uk bg",
    "cp932": "ja",
    "gb18030": "zh",
}
TABLES = 40  # for each language and number of names
ROWS = 40


def run() -> pd.DataFrame:
    """One row for each code page and number of names."""
    rng, results = random.Random(1), []
    detectors = {
        "ours": lambda data: detect_encoding(pa.py_buffer(data)),
        "chardet": lambda data: chardet.detect(data, include_encodings=CANDIDATES)["encoding"],
        "charset-normalizer": _normalizer,
    }
    for encoding, languages in LANGUAGES.items():
        for pool in (_names(language, encoding) for language in languages.split()):
            for count in [1, 3, 15] * TABLES:
                names = rng.sample(pool, count)
                rows = (f"{names[i % count]};{rng.random() * 99:.2f}\n" for i in range(ROWS))
                text = "name;x\n" + "".join(rows)
                data = text.encode(encoding)
                right = {
                    name: data.decode(detect(data) or "ascii", "replace") == text
                    for name, detect in detectors.items()
                }
                results.append({"encoding": encoding, "names": count, **right})
    return pd.DataFrame(results).groupby(["encoding", "names"], sort=False).mean().reset_index()


def _normalizer(data: bytes) -> str | None:
    best = charset_normalizer.from_bytes(
        data, cp_isolation=list(CANDIDATES), preemptive_behaviour=False
    ).best()
    return best and best.encoding


def _names(language: str, encoding: str) -> list[str]:
    locale = Locale.parse(language)
    cities = (zone.get("city", "") for zone in locale.time_zones.values())
    names = [*locale.territories.values(), *locale.languages.values(), *locale.currencies.values()]
    return [
        name
        for name in (*names, *cities)
        if not name.isascii() and name.encode(encoding, "replace").decode(encoding) == name
    ]
