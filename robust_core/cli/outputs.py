"""Which files `check` and `diagnose` write, and the checks that protect the user's own."""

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


def plan_outputs(arguments: argparse.Namespace, sources: Sequence[Path]) -> list[dict[Path, str]]:
    """For each of the sources, the export that goes to each path."""
    plans, taken = [_planned(arguments, source) for source in sources], set()
    for path in (path for plan in plans for path, _ in plan):
        if path.parent != arguments.out or path.exists():  # that folder is made if need be
            check_writable(path, sources)
        identity = (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
        if identity in taken and path != STANDARD_OUTPUT:
            hint = " For several files, use --out, and give them different names." * (
                len(plans) > 1
            )
            raise InputError(f"Two outputs would both be written to {path}.{hint}")
        taken.add(identity)
    if any(sum(path == STANDARD_OUTPUT for path, _ in plan) > 1 for plan in plans):
        raise InputError(f"Two outputs would both be written to {STANDARD_OUTPUT}.")
    return list(map(dict, plans))


def _planned(arguments: argparse.Namespace, source: Path) -> list[tuple[Path, str]]:
    flags = dict.fromkeys(flag for flag, _ in _EXPORTS.values())
    planned = [
        (path, _export_for(f, path, source)) for f in flags if (path := getattr(arguments, f))
    ]
    if arguments.out:
        stem, suffix = stem_of(source.name, arguments.sheet), suffix_of(source.name)
        planned += [
            (arguments.out / f"{stem}-{end.format(suffix=suffix)}", name)
            for name, (_, end) in _EXPORTS.items()
        ]
    return planned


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
