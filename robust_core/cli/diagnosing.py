"""The work of `robust-core diagnose`: read, diagnose, apply the decisions, write."""

import argparse
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path

import numpy as np

from robust_core import exports
from robust_core.cli.outputs import STANDARD_OUTPUT
from robust_core.cli.summary import summarise, with_flags
from robust_core.cli.terminal import one_line
from robust_core.diagnosis import Decision, Diagnosis, diagnose, guess_columns, guess_log
from robust_core.errors import InputError
from robust_core.tables import ReadOptions, Table, read_table


def diagnose_file(arguments: argparse.Namespace, outputs: dict[Path, str]) -> None:
    """Do the whole job. Nothing is written until every output has been made."""
    diagnosis = _diagnose(_read(arguments), arguments)
    contents = {path: _export(name, diagnosis, arguments.file) for path, name in outputs.items()}
    printed = contents.pop(STANDARD_OUTPUT, None)
    if arguments.out:
        arguments.out.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        path.write_bytes(content)
    if printed is not None:
        sys.stdout.buffer.write(printed)
        return
    print(summarise(diagnosis))
    if contents:
        print("\nWritten", *(f"  {one_line(str(path))}" for path in contents), sep="\n")


def _read(arguments: argparse.Namespace) -> Table:
    overrides = {field.name: getattr(arguments, field.name) for field in fields(ReadOptions)}
    try:
        return read_table(arguments.file, **overrides)
    except InputError as error:
        raise InputError(with_flags(str(error))) from error


def _diagnose(table: Table, arguments: argparse.Namespace) -> Diagnosis:
    response, guessed, _ = guess_columns(table, arguments.response)
    features = _columns(arguments.features, table) if arguments.features else None
    log = (
        guess_log(table, response, features or guessed)
        if arguments.log is None
        else _columns(arguments.log, table)
    )
    fit = partial(
        diagnose,
        table,
        response,
        features,
        arguments.kernel,
        log=log,
        false_alarm=arguments.false_alarm,
    )
    row = partial(_row, table)
    own = [Decision(row(at), "correct", column, value) for at, column, value in arguments.correct]
    own += [Decision(row(at), "keep") for at in arguments.keep]
    own += [Decision(row(at), "exclude") for at in arguments.exclude]
    diagnosis = fit(decisions=own)
    if not arguments.accept_suggestions:
        return diagnosis
    decided = {decision.row for decision in own}
    suggested = [decision for decision in diagnosis.suggested() if decision.row not in decided]
    return fit(decisions=suggested + own) if suggested else diagnosis


def _columns(names: list[str], table: Table) -> list[str]:
    """Take "kg,km" for two columns, unless one is called that."""
    return [part for name in names for part in ([name] if name in table.frame else name.split(","))]


def _row(table: Table, file_row: int | str) -> int:
    """The table's row that has this number in the file."""
    found = np.flatnonzero(table.file_rows == (int(file_row) if str(file_row).isdecimal() else 0))
    if not len(found):
        first, last = table.file_rows[[0, -1]]
        raise InputError(f"Row {file_row} holds no data. The data is in rows {first} to {last}.")
    return int(found[0])


def _export(name: str, diagnosis: Diagnosis, source: Path) -> bytes:
    if name == "python_script":
        return exports.python_script(diagnosis, str(source.resolve()))
    return getattr(exports, name)(diagnosis)
