"""Writing several files, all or none, so that a full disk never costs a good file."""

import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from robust_core.errors import InputError


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Write each file under a temporary name beside its own, and then rename them all."""
    streams = [path for path in contents if path.exists() and not path.is_file()]  # as pipes are
    path = Path()
    try:
        with ExitStack() as tidy, ExitStack() as undo:
            drafts = {}
            for path in (path for path in contents if path not in streams):
                drafts[path] = _draft(path.resolve(), contents[path], tidy)
            for path in streams:
                path.write_bytes(contents[path])
            for path, draft in drafts.items():
                _put_in_place(draft, path.resolve(), tidy, undo)
            undo.pop_all()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. No file was changed.") from error


def _draft(path: Path, content: bytes, tidy: ExitStack) -> Path:
    draft = _temporary(path, tidy)
    with draft.open("xb") as file:
        if path.exists():
            shutil.copymode(path, draft)  # a private file stays private
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # some file systems report a full disk only now
    return draft


def _put_in_place(draft: Path, path: Path, tidy: ExitStack, undo: ExitStack) -> None:
    if path.exists():
        old = path.replace(_temporary(path, tidy))
        undo.callback(old.replace, path)
    draft.replace(path)
    undo.callback(path.unlink)


def _temporary(beside: Path, tidy: ExitStack) -> Path:
    path = beside.with_name(f".robust-core-{secrets.token_hex(8)}.tmp")
    tidy.callback(path.unlink, missing_ok=True)
    return path
