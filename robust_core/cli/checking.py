"""The work of `robust-core check`: one file here, or several in processes of their own."""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

from joblib import Parallel, delayed

from robust_core.checking import Rule, check
from robust_core.cli.auditing import Judge, Outcome, audit_file, named_columns
from robust_core.cli.check import OPEN_END
from robust_core.cli.outputs import STANDARD_OUTPUT
from robust_core.cli.terminal import BAD_INPUT, one_line
from robust_core.errors import InputError
from robust_core.tables import Table

FLAGGED = 1  # an exit status
_LONG = 500_000  # cells, from which progress is worth showing


def check_files(arguments: argparse.Namespace, outputs: list[dict[Path, str]]) -> int:
    """Returns the exit status. One bad file does not stop the others."""
    rules = _rules(arguments)
    if len(arguments.files) == 1:
        outcome = audit_file(arguments.files[0], outputs[0], arguments, partial(_judge, rules))
        outcome.show()
        return FLAGGED * (outcome.flagged and arguments.fail_on_flags)
    jobs = (
        delayed(_attempt)(*job, arguments, rules)
        for job in zip(arguments.files, outputs, strict=True)
    )
    workers = Parallel(min(arguments.jobs, len(outputs)), return_as="generator")
    status, exported = 0, []
    for source, outcome in zip(arguments.files, workers(jobs), strict=True):
        if outcome.export:
            exported.append(json.loads(outcome.export))
        elif outcome.summary:
            print(outcome.summary, end="\n\n", flush=True)
        for refusal in outcome.refusals:
            print(f"robust-core: {one_line(f'{source}: {refusal}')}", file=sys.stderr)
        flagged = outcome.flagged and arguments.fail_on_flags
        status = max(status, BAD_INPUT * outcome.failed, FLAGGED * flagged)
    if arguments.json == STANDARD_OUTPUT:
        print(json.dumps(exported, indent=2))
    return status


def _attempt(
    source: Path, outputs: dict[Path, str], arguments: argparse.Namespace, rules: list[Rule]
) -> Outcome:
    try:
        return audit_file(source, outputs, arguments, partial(_judge, rules))
    except (InputError, OSError) as error:
        return Outcome("", None, [str(error)], failed=True, flagged=False)


def _judge(rules: list[Rule], table: Table, arguments: argparse.Namespace) -> Judge:
    columns = named_columns(arguments.columns, table) if arguments.columns else None
    watched = len(arguments.files) == 1 and sys.stderr.isatty() and table.frame.size > _LONG
    return partial(check, table, columns=columns, rules=rules, progress=_show if watched else None)


def _show(done: float) -> None:
    text = f"Checking… {done:.0%}" if done < 1 else ""
    print(f"\r{text:<15}\r", end="", file=sys.stderr, flush=True)


def _rules(arguments: argparse.Namespace) -> list[Rule]:
    def end(text: str) -> str | None:
        return None if text == OPEN_END else text

    return [
        *(Rule(name, end(low), end(high)) for name, low, high in arguments.range),
        *(Rule(name, allowed=values) for name, *values in arguments.allowed),
        *(Rule(name, unique=True) for name in arguments.unique),
        *(Rule(name, at_most=other) for name, other in arguments.at_most),
    ]
