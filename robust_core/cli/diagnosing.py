"""The work of `robust-core diagnose`: its arguments, as those of `diagnose`."""

import argparse
from functools import partial
from pathlib import Path

from robust_core.cli.auditing import Judge, audit_file, named_columns
from robust_core.diagnosis import diagnose, guess_columns
from robust_core.errors import InputError
from robust_core.tables import Table


def diagnose_file(arguments: argparse.Namespace, outputs: dict[Path, str]) -> None:
    audit_file(arguments.file, outputs, arguments, _judge).show()


def _judge(table: Table, arguments: argparse.Namespace) -> Judge:
    response, _, _ = guess_columns(table, arguments.response)
    features = named_columns(arguments.features, table) if arguments.features else None
    log, groups, pairs = (
        None if names is None else named_columns(names, table)
        for names in (arguments.log, arguments.groups, arguments.interactions)
    )
    return partial(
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


def _pair(text: str, table: Table) -> tuple[str, str]:
    """The two columns of "A:B", whose own names may hold colons too."""
    pairs = [(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == ":"]
    if not pairs:
        raise InputError(f"--interactions takes pairs of columns such as A:B, not “{text}”.")
    return max(pairs, key=lambda pair: sum(name in table.frame for name in pair))
