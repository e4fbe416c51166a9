"""From a path or an open file to its bytes, unpacked and within the limits."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from robust_core.errors import InputError
from robust_core.limits import MAX_FILE_BYTES, MAX_ROWS, MAX_UNPACKED_BYTES, MEGABYTE, check_limit

Source = str | os.PathLike[str] | IO[Any]

MAGIC_BYTES = 16
GZIP_MAGIC = b"\x1f\x8b"
# What people upload by mistake, by its first bytes.
OTHER_FORMATS = {
    (b"%PDF",): "a PDF",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF89a"): "a picture",
    (b"BZh91AY", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!\x1a", GZIP_MAGIC): "an archive",
    (b"$FL2", b"<stata_dta>", b"RDX3\n", b"SQLite format 3"): "another program's data file",
    (b"<!DOCTYPE", b"<!doctype", b"<html", b"<table", b"<?xml"): "a web page or XML",
    (b'{"', b"{\n", b"{\r", b"[{", b"[\n", b"[\r"): "JSON",
}


def name_of(source: Source) -> str | None:
    """The file's name without its folder."""
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "")
    return Path(str(path)).name or None


def read_bytes(source: Source) -> pa.Buffer:
    """The file as it is stored. Arrow's memory fills several times faster than Python's."""
    if not isinstance(source, str | os.PathLike):
        return pa.py_buffer(_read_whole(source))
    try:
        with Path(source).open("rb") as file:
            if not (size := os.fstat(file.fileno()).st_size):  # as a pipe has it
                return pa.py_buffer(_read_whole(file))
            check_limit(size, MAX_FILE_BYTES, "bytes in the file")
            content = pa.allocate_buffer(size)
            return content[: file.readinto(content)]
    except OSError as error:
        raise InputError(f"Cannot open {source}: {error.strerror}.") from error


def starts_with(data: pa.Buffer, magic: bytes | tuple[bytes, ...]) -> bool:
    """Whether the file's first bytes are these."""
    return data[:MAGIC_BYTES].to_pybytes().startswith(magic)


def _read_whole(file: IO[Any]) -> bytes:
    if file.seekable():
        check_limit(file.seek(0, os.SEEK_END), MAX_FILE_BYTES, "bytes in the file")
        file.seek(0)
    try:
        content = file.read(-1 if file.seekable() else MAX_FILE_BYTES + 1)
    except UnicodeError as error:
        raise InputError(f"Open the file in binary mode, or give its path: {error}.") from error
    check_limit(len(content), MAX_FILE_BYTES, "bytes in the file")
    return content.encode(errors="replace") if isinstance(content, str) else content


def refuse_other_formats(data: pa.Buffer) -> None:
    """Say what the file is, when it is a well-known format that holds no table we read."""
    for magic, description in OTHER_FORMATS.items():
        if starts_with(data, magic):
            raise InputError(f"This file is {description}. Save the table as CSV or xlsx.")


def check_unpacked(size: int) -> None:
    """Refuse a compressed file that would grow past the limit."""
    check_limit(size, MAX_UNPACKED_BYTES, "bytes in the file once it is unpacked")


@contextmanager
def damaged(kind: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's `errors` into a refusal that says which `kind` of file is at fault."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(f"This {kind} is damaged or incomplete: {error}") from error


def unpacked(data: pa.Buffer) -> pa.Buffer:
    """Undo gzip, holding no more than the file declares until the whole has been measured."""
    if not starts_with(data, GZIP_MAGIC):
        return data
    declared = int.from_bytes(data[-4:], "little")  # of its last member only, and modulo 4 GB
    content, lines = io.BytesIO(), 0
    with damaged("gzip file", OSError, EOFError, zlib.error), gzip.open(io.BytesIO(data)) as file:
        while block := file.read(MEGABYTE):
            lines += block.count(b"\n")
            check_limit(lines - 1, MAX_ROWS, "rows")
            check_unpacked(file.tell())
            if file.tell() <= declared <= MAX_UNPACKED_BYTES:
                content.write(block)
        whole = content.tell() == file.tell()
        return pa.py_buffer(content.getvalue() if whole else gzip.decompress(data))
