"""`robust-core study`: the papers' experiments, and one's own."""

import argparse
import shutil
import sys
import textwrap
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robust_core.cli.outputs import check_writable
from robust_core.cli.terminal import one_line
from robust_core.cli.writing import write_all
from robust_core.errors import InputError

if TYPE_CHECKING:
    from robust_core.diagnosis import Design
    from robust_core.studies import Run, Study

_CUSTOM_OPTIONS = ("methods", "contaminations", "rates", "sizes", "shape")
_LOGGED_STEPS = 10  # lines of progress, where that is not shown on a terminal


def register(subcommands: Any) -> None:
    """Add the subcommand to the parser."""
    parser = subcommands.add_parser(
        "study",
        help="rerun the papers' experiments, or run your own",
        description="Run a seeded experiment, and print each method's mean error.",
        epilog="Each study has its own --help. Ctrl-C stops a study and keeps the finished fits.",
    )
    studies = parser.add_subparsers(title="studies", metavar="STUDY", dest="study", required=True)

    def add_study(name: str, summary: str) -> Any:
        study = studies.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        _running_arguments(study.add_argument_group("running").add_argument)
        return study.add_argument

    add_study("table1", "Table 1 of Yu et al. (2012): ten methods on generated data")
    add = add_study("table2", "the protocol of their Table 2, on your files")
    add("files", metavar="FILE", nargs="+", type=Path, help="any table that `diagnose` reads")
    add("--response", metavar="COLUMN", help="the numbers to explain (default: the last column)")
    add("--features", metavar="COLUMN", nargs="+", help="what explains them (default: a guess)")
    add_study("kernel-gm", "the kernel GM-estimator against LS-SVR, weighted LS-SVR and SVR")
    _custom_arguments(add_study("custom", "your own methods, contaminations and sizes"))
    parser.set_defaults(run=run, files=[])


def _running_arguments(add: Any) -> None:
    count = {"metavar": "N", "type": int}
    add("--repeats", **count, default=10, help="data sets per condition (default: %(default)s)")
    add("--seed", **count, default=0, help="fixes every result (default: %(default)s)")
    add("--out", metavar="PATH", type=Path, help="write a CSV file with one row per fit")
    add("--jobs", **count, help="worker processes (default: one per core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster (needs the dask extra)")


def _custom_arguments(add: Any) -> None:
    names = {"metavar": "NAME", "nargs": "+"}
    add("--methods", **names, help="automatic, gm, alternate, or losses such as l2, huber, tukey")
    add("--contaminations", **names, help="such as vertical, bad_leverage, clump, heavy_tails")
    add("--rates", metavar="SHARE", nargs="+", type=float, help="of rows spoilt, such as 0 0.2")
    add("--sizes", metavar="ROWS", nargs="+", type=int, help="rows in a data set, such as 50 200")
    add("--shape", metavar="NAME", help="line, plane, curve, surface or table1")


def run(arguments: argparse.Namespace) -> None:
    """Whatever ends the study, the fits that are finished are written and shown."""
    if arguments.jobs is not None and arguments.jobs < 1:
        raise InputError("--jobs must be at least 1.")
    if arguments.out:
        check_writable(arguments.out, arguments.files)

    from robust_core.studies import Run, dask_cluster

    run = Run(_study(arguments))
    try:
        with dask_cluster(arguments.scheduler) if arguments.scheduler else nullcontext():
            run.advance(lambda: _show_progress(run), arguments.jobs or -1)
    finally:
        if run.done:
            _report(run, arguments.out)


def _study(arguments: argparse.Namespace) -> "Study":
    from robust_core import studies

    settings = {"repeats": arguments.repeats, "seed": arguments.seed}
    if arguments.study == "table1":
        return studies.table1_study(**settings)
    if arguments.study == "table2":
        return studies.table2_study(_designs(arguments), **settings)
    if arguments.study == "kernel-gm":
        return studies.kernel_gm_study(**settings)
    given = {name: value for name in _CUSTOM_OPTIONS if (value := getattr(arguments, name))}
    return studies.custom_study(**given, **settings)


def _designs(arguments: argparse.Namespace) -> dict[str, "Design"]:
    """Each file's columns, under its name, or under its path where names repeat."""
    from robust_core.diagnosis import build_design
    from robust_core.tables import read_table

    names, designs = [path.name for path in arguments.files], {}
    for path in arguments.files:
        name = one_line(path.name if names.count(path.name) == 1 else str(path))
        try:
            table = read_table(path)
            response = arguments.response or table.frame.columns[-1]
            designs[name] = build_design(table, response, arguments.features)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
    return designs


def _show_progress(run: "Run") -> None:
    done, fits = run.done, run.study.fits
    if sys.stderr.isatty():
        print(f"\r{done:,} of {fits:,} fits", end="", file=sys.stderr, flush=True)
    elif done * _LOGGED_STEPS // fits > (done - 1) * _LOGGED_STEPS // fits:
        print(f"{done:,} of {fits:,} fits", file=sys.stderr, flush=True)


def _report(run: "Run", out: Path | None) -> None:
    from robust_core.studies.summary import legend, results_csv, summary_table

    if out:
        write_all({out: results_csv(run)})
    if sys.stderr.isatty():
        print("\n", file=sys.stderr)
    width = shutil.get_terminal_size((120, 0)).columns
    sections = [
        textwrap.fill(one_line(run.study.description), width),
        summary_table(run).to_string(line_width=width),
        textwrap.fill(legend(run), width),
    ]
    if not run.finished:
        sections.append(f"Stopped after {run.done:,} of {run.study.fits:,} fits.")
    if out:
        sections.append(f"Written: {one_line(str(out))}")
    print(*sections, sep="\n\n")
