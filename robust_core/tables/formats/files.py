"""From a path or an open file to its bytes, unpacked and within the limits."""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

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


def open_binary(source: Source) -> IO[bytes]:
    """The content of `source` as a file to seek in, unpacked if it is gzipped.

    An ordinary file on disk is left there; anything else is brought into memory.
    """
    if not isinstance(source, str | os.PathLike):
        return _in_memory(source)
    try:
        file = Path(source).open("rb")  # noqa: SIM115 - the caller closes it
    except OSError as error:
        raise InputError(f"Cannot open {source}: {error.strerror}.") from error
    if 0 < os.fstat(file.fileno()).st_size <= MAX_FILE_BYTES and not file.peek().startswith(
        GZIP_MAGIC
    ):
        return file
    with file:
        return _in_memory(file)


def reopener(file: IO[bytes]) -> Callable[[], bytes]:
    """A way to get the content of a file from `open_binary` later, without holding it twice."""
    if isinstance(file, io.BytesIO):
        return partial(bytes, file.getvalue())
    path = Path(file.name).resolve()
    return partial(_read_unchanged, path, _stamp(path))


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None


def _read_unchanged(path: Path, stamp: tuple[int, int] | None) -> bytes:
    if _stamp(path) != stamp:
        raise InputError(f"{path.name} has changed or moved since it was read. Read it again.")
    return path.read_bytes()


def _in_memory(file: IO[Any]) -> io.BytesIO:
    if file.seekable():
        check_limit(file.seek(0, os.SEEK_END), MAX_FILE_BYTES, "bytes in the file")
        file.seek(0)
    content = file.read(-1 if file.seekable() else MAX_FILE_BYTES + 1)
    check_limit(len(content), MAX_FILE_BYTES, "bytes in the file")
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return _gunzip(data) if data.startswith(GZIP_MAGIC) else io.BytesIO(data)


def refuse_other_formats(data: bytes) -> None:
    """Say what the file is, when it is a well-known format that holds no table we read."""
    for magic, description in OTHER_FORMATS.items():
        if data.startswith(magic):
            raise InputError(f"This file is {description}. Save the table as CSV or xlsx.")


def check_unpacked(size: int) -> None:
    """Refuse a compressed file that would grow past the limit."""
    check_limit(size, MAX_UNPACKED_BYTES, "bytes in the file once it is unpacked")


@contextmanager
def damaged(kind: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's `errors` into a refusal that says which `kind` of file is at fault."""
    try:
        yield
    except errors as error:
        raise InputError(f"This {kind} is damaged or incomplete: {error}") from error


def _gunzip(data: bytes) -> io.BytesIO:
    """Unpack, holding no more than the file declares until the whole has been measured."""
    declared = int.from_bytes(data[-4:], "little")  # of its last member only, and modulo 4 GB
    content, lines = io.BytesIO(), 0
    with damaged("gzip file", OSError, EOFError, zlib.error), gzip.open(io.BytesIO(data)) as file:
        while block := file.read(MEGABYTE):
            lines += block.count(b"\n")
            check_limit(lines - 1, MAX_ROWS, "rows")
            check_unpacked(file.tell())
            if file.tell() <= declared <= MAX_UNPACKED_BYTES:
                content.write(block)
        if content.tell() < file.tell():
            return io.BytesIO(gzip.decompress(data))
    content.seek(0)
    return content
