"""The work on one file, for `check` and `diagnose` alike: read, judge, decide, write."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robust_core import exports
from robust_core.audit.decisions import Decision
from robust_core.audit.result import Audit
from robust_core.cli.outputs import STANDARD_OUTPUT, is_named
from robust_core.cli.summary import summarise, with_flags, written
from robust_core.cli.terminal import one_line
from robust_core.cli.writing import write_all
from robust_core.errors import InputError
from robust_core.tables import ReadOptions, Table, read_table

Judge = Callable[..., Audit]  # takes `decisions`


class Outcome(NamedTuple):
    """What there is to print of one file.

    Attributes:
        summary, export: The text for people, or else the export for standard output.
        refusals: Why some outputs are not written; `failed` if one was asked for by name.
    """

    summary: str
    export: bytes | None
    refusals: list[str]
    failed: bool
    flagged: bool

    def show(self) -> None:
        if self.export is None:
            print(self.summary)
        else:
            sys.stdout.buffer.write(self.export)
        if self.failed:
            raise InputError(" ".join(self.refusals))
        for refusal in self.refusals:
            print(f"robust-core: {one_line(refusal)}", file=sys.stderr)


def audit_file(
    source: Path,
    outputs: dict[Path, str],
    arguments: argparse.Namespace,
    judge_of: Callable[[Table, argparse.Namespace], Judge],
) -> Outcome:
    """Do the whole job. Nothing is written until every output has been made or refused."""
    overrides = {field.name: getattr(arguments, field.name) for field in fields(ReadOptions)}
    try:
        table = read_table(source, **overrides)
        audit = _decided(table, judge_of(table, arguments), arguments)
    except InputError as error:
        raise InputError(with_flags(error)) from error
    contents, refusals = {}, {}
    for path, name in outputs.items():
        try:
            contents[path] = _export(name, audit, source)
        except InputError as error:
            refusals[path] = f"{path} is not written. {error}"
    printed = contents.pop(STANDARD_OUTPUT, None)
    if arguments.out:
        arguments.out.mkdir(parents=True, exist_ok=True)
    write_all(contents)
    made = {path: outputs[path] for path in contents}
    return Outcome(
        "\n".join([summarise(audit), *written(audit, made)]) if printed is None else "",
        printed,
        list(refusals.values()),
        any(is_named(path, arguments) for path in refusals),
        bool(audit.rows["outlier"].any()),
    )


def _decided(table: Table, judge: Judge, arguments: argparse.Namespace) -> Audit:
    row = partial(_row, table)
    own = [Decision(row(at), "correct", column, value) for at, column, value in arguments.correct]
    own += [Decision(row(at), "keep") for at in arguments.keep]
    own += [Decision(row(at), "exclude") for at in arguments.exclude]
    audit = judge(decisions=own)
    if arguments.accept_suggestions:
        decided = {decision.row for decision in own}
        suggested = [decision for decision in audit.suggested() if decision.row not in decided]
        audit = judge(decisions=suggested + own) if suggested else audit
    if arguments.exclude_flagged and (flagged := audit.exclude_flagged()):
        audit = judge(decisions=audit.decisions + flagged)
    return audit


def named_columns(names: list[str], table: Table) -> list[str]:
    """Take "kg,km" for two columns, unless one is called that."""
    return [part for name in names for part in ([name] if name in table.frame else name.split(","))]


def _row(table: Table, file_row: int | str) -> int:
    """The table's row that has this number in the file."""
    found = np.flatnonzero(table.file_rows == (int(file_row) if str(file_row).isdecimal() else 0))
    if not len(found):
        first, last = table.file_rows[[0, -1]]
        raise InputError(f"Row {file_row} holds no data. The data is in rows {first} to {last}.")
    return int(found[0])


def _export(name: str, audit: Audit, source: Path) -> bytes:
    if name == "python_script":
        return exports.python_script(audit, str(source.resolve()))
    return getattr(exports, name)(audit)
