"""Which files `robust-core diagnose` writes, and the checks that protect the user's own."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from robust_core.errors import InputError
from robust_core.file_names import stem_of, suffix_of

STANDARD_OUTPUT = Path("-")

# Each function of robust_core.exports, with its flag and the end of its name in --out.
_EXPORTS = {
    "corrected_file": ("corrected", "corrected{suffix}"),
    "cleaned_csv": ("cleaned", "cleaned.csv"),
    "cleaned_xlsx": ("cleaned", "cleaned.xlsx"),
    "annotated_csv": ("annotated", "annotated.csv"),
    "change_log_csv": ("changes", "changes.csv"),
    "html_report": ("report", "report.html"),
    "python_script": ("script", "analysis.py"),
    "summary_json": ("json", "summary.json"),
}
_BINARY_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".gz")
_TABLE_SUFFIXES = (".csv", ".tsv", *_BINARY_SUFFIXES)


def plan_outputs(arguments: argparse.Namespace) -> dict[Path, str]:
    """The export that goes to each path."""
    planned = []
    for flag in dict.fromkeys(flag for flag, _ in _EXPORTS.values()):
        if path := getattr(arguments, flag):
            planned.append((path, _export_for(flag, path, arguments.file)))
    if arguments.out:
        stem, suffix = stem_of(arguments.file.name, arguments.sheet), suffix_of(arguments.file.name)
        planned += [
            (arguments.out / f"{stem}-{end.format(suffix=suffix)}", name)
            for name, (_, end) in _EXPORTS.items()
        ]
    for at, (path, _) in enumerate(planned):
        if path.parent != arguments.out or path.exists():  # that folder is made if need be
            check_writable(path, [arguments.file])
        if any(_same_file(path, other) for other, _ in planned[:at]):
            raise InputError(f"Two outputs would both be written to {path}.")
    return dict(planned)


def check_writable(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if any(_same_file(path, source) for source in inputs):
        raise InputError(f"{path} is an input, which is never overwritten.")


def is_named(path: Path, arguments: argparse.Namespace) -> bool:
    """Whether a flag of its own asks for this output, and not just --out."""
    return any(path == getattr(arguments, flag) for flag, _ in _EXPORTS.values())


def _export_for(flag: str, path: Path, source: Path) -> str:
    """The flag's export, told apart by the path's suffix where it has several."""
    if flag == "corrected":
        suffixes = {each.suffix.lower() for each in (path, source)}
        if len(suffixes) > 1 and suffixes & set(_BINARY_SUFFIXES) and path.suffix and source.suffix:
            raise InputError(f"--corrected keeps the file's format, so end it in {source.suffix}.")
        return "corrected_file"
    formats = {Path(end).suffix: name for name, (own, end) in _EXPORTS.items() if own == flag}
    suffix = path.suffix.lower()
    if suffix in _TABLE_SUFFIXES and suffix not in formats:
        raise InputError(f"--{flag} writes {' or '.join(formats)}, not {suffix}.")
    return formats.get(suffix) or next(iter(formats.values()))


def _same_file(one: Path, other: Path) -> bool:
    return (
        one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
    )
