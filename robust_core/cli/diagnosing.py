"""The work of `robust-core diagnose`: read, diagnose, apply the decisions, write."""

import argparse
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path

import numpy as np

from robust_core import exports
from robust_core.cli.outputs import STANDARD_OUTPUT, is_named
from robust_core.cli.summary import summarise, with_flags, written
from robust_core.cli.terminal import one_line
from robust_core.cli.writing import write_all
from robust_core.diagnosis import Decision, Diagnosis, diagnose, guess_columns
from robust_core.errors import InputError
from robust_core.tables import ReadOptions, Table, read_table


def diagnose_file(arguments: argparse.Namespace, outputs: dict[Path, str]) -> None:
    """Do the whole job. Nothing is written until every output has been made or refused."""
    overrides = {field.name: getattr(arguments, field.name) for field in fields(ReadOptions)}
    try:
        diagnosis = _diagnose(read_table(arguments.file, **overrides), arguments)
    except InputError as error:
        raise InputError(with_flags(error)) from error
    contents, refusals = {}, {}
    for path, name in outputs.items():
        try:
            contents[path] = _export(name, diagnosis, arguments.file)
        except InputError as error:
            refusals[path] = f"{path} is not written. {error}"
    printed = contents.pop(STANDARD_OUTPUT, None)
    if arguments.out:
        arguments.out.mkdir(parents=True, exist_ok=True)
    write_all(contents)
    if printed is None:
        made = {path: outputs[path] for path in contents}
        print(summarise(diagnosis), *written(diagnosis, made), sep="\n")
    else:
        sys.stdout.buffer.write(printed)
    if any(is_named(path, arguments) for path in refusals):
        raise InputError(" ".join(refusals.values()))
    for refusal in refusals.values():
        print(f"robust-core: {one_line(refusal)}", file=sys.stderr)


def _diagnose(table: Table, arguments: argparse.Namespace) -> Diagnosis:
    response, _, _ = guess_columns(table, arguments.response)
    features = _columns(arguments.features, table) if arguments.features else None
    log, groups, pairs = (
        None if names is None else _columns(names, table)
        for names in (arguments.log, arguments.groups, arguments.interactions)
    )
    fit = partial(
        diagnose,
        table,
        response,
        features,
        arguments.kernel,
        log=log,
        family=arguments.family,
        groups=groups,
        exposure=arguments.exposure,
        interactions=None if pairs is None else [_pair(text, table) for text in pairs],
        seasons=not arguments.no_seasons,
        spread=not arguments.even_spread,
        false_alarm=arguments.false_alarm,
    )
    row = partial(_row, table)
    own = [Decision(row(at), "correct", column, value) for at, column, value in arguments.correct]
    own += [Decision(row(at), "keep") for at in arguments.keep]
    own += [Decision(row(at), "exclude") for at in arguments.exclude]
    diagnosis = fit(decisions=own)
    if arguments.accept_suggestions:
        decided = {decision.row for decision in own}
        suggested = [decision for decision in diagnosis.suggested() if decision.row not in decided]
        diagnosis = fit(decisions=suggested + own) if suggested else diagnosis
    if arguments.exclude_flagged and (flagged := diagnosis.exclude_flagged()):
        diagnosis = fit(decisions=diagnosis.decisions + flagged)
    return diagnosis


def _columns(names: list[str], table: Table) -> list[str]:
    """Take "kg,km" for two columns, unless one is called that."""
    return [part for name in names for part in ([name] if name in table.frame else name.split(","))]


def _pair(text: str, table: Table) -> tuple[str, str]:
    """The two columns of "A:B", whose own names may hold colons too."""
    pairs = [(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == ":"]
    if not pairs:
        raise InputError(f"--interactions takes pairs of columns such as A:B, not “{text}”.")
    return max(pairs, key=lambda pair: sum(name in table.frame for name in pair))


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
