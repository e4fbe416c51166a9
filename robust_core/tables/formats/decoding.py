"""From a text file's bytes to UTF-8."""

import codecs
import io
import re
from itertools import islice

import numpy as np
import pyarrow as pa

from robust_core.errors import InputError
from robust_core.tables.notes import Note

# Every further code page costs Western files some accuracy; benchmarks/decoding.py measures it.
CANDIDATES = (
    *("ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "koi8-r", "cp1253", "cp1255", "cp1256"),
    *("cp932", "euc-jp", "cp949", "gb18030", "big5"),
)
BLOCK_BYTES = 2**16
SAMPLED_BLOCKS = 4
# A "€" and two names are too little to go on, so the sample leans towards Western Europe.
WESTERN_WORDS = b" de la en el et les der und die"
BYTES_PER_LEAN = 50


def as_utf8(data: pa.Buffer, encoding: str | None, notes: list[Note]) -> tuple[pa.Buffer, str]:
    """The text in UTF-8, and the encoding that it was in."""
    if encoding is not None:
        try:
            return pa.py_buffer(str(data, encoding).encode()), encoding
        except (LookupError, UnicodeError) as error:
            fact = f"The file cannot be read as {encoding} ({error})"
            raise InputError(Note(fact, "encoding", "to another")) from error
    if np.frombuffer(data, np.int8).min(initial=0) >= 0 and not _is_wide(data):  # plain ASCII
        return data, "utf_8"
    encoding = detect_encoding(data)
    text = str(data, encoding, errors="replace")
    if encoding != "utf_8":
        notes.append(Note(f"The text is read as {encoding}", "encoding", "if letters look wrong"))
    if "\ufffd" in text:
        fact = f"Some characters are not {encoding}, and show as \ufffd"
        notes.append(Note(fact, "encoding", "if the file has another", doubt=True))
    return pa.py_buffer(text.encode()), encoding


def detect_encoding(data: pa.Buffer) -> str:
    """Python's name for the likeliest of the candidates."""
    import chardet  # slow to import, and most files are ASCII

    found = chardet.detect(
        data[:BLOCK_BYTES].to_pybytes() if _is_wide(data) else _wording(data),
        include_encodings=CANDIDATES,
        compat_names=False,
    )
    if found["encoding"] is None:
        fact = "This is not a workbook, Parquet, or text in a known encoding"
        raise InputError(Note(fact, "encoding", "if it is text"))
    return codecs.lookup(found["encoding"]).name.replace("-", "_")


def _is_wide(data: pa.Buffer) -> bool:
    """Whether the bytes come in pairs or fours, and so cannot be cut into phrases."""
    start = data[:4].to_pybytes()
    return b"\0" in start or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _wording(data: pa.Buffer) -> bytes:
    """The phrases that are not ASCII. The detector knows prose, and a table's digits mislead it.

    Without "=" and ":" among them, no cell can pass for a declaration such as charset=cp1252.
    """
    file = io.BufferedReader(pa.BufferReader(data))
    blocks = iter(lambda: file.read(BLOCK_BYTES) + file.readline(), b"")
    sample = b"".join(islice((block for block in blocks if not block.isascii()), SAMPLED_BLOCKS))
    phrases = dict.fromkeys(re.findall(rb"[ @-\xff]+", sample))
    wording = b" ".join(phrase for phrase in phrases if not phrase.isascii())
    return wording + WESTERN_WORDS * (1 + len(wording) // BYTES_PER_LEAN)
