import os
import signal
import subprocess
import sys

import pandas as pd
import psutil
import pytest

from robust_core import generate
from robust_core.cli import main
from robust_core.studies import Run, custom_study

COMMAND = [sys.executable, "-m", "robust_core.cli", "study"]
LONG = "custom --methods l2 --sizes 30 --repeats 500 --jobs 2 --out results.csv"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study(line):
    return main(["study", *line.split()])


def test_table1_writes_a_row_per_fit_and_prints_the_published_figures(capsys):
    assert study("table1 --repeats 1 --seed 2 --jobs 1 --out results.csv") == 0
    results, (out, err) = pd.read_csv("results.csv"), capsys.readouterr()
    errors = results.pivot(index="method", columns=["outlier_rate", "repeat"], values="rmse")
    assert errors.shape == (11, 3) and errors.notna().all(axis=None)
    assert f"{errors.loc['CvxBndL2', (0.4, 0)]:.3f}" in out and "43.5 (13)" in out
    assert err.endswith("33 of 33 fits\n")


def test_the_command_runs_the_same_code_as_python():
    options = "--methods huber gm --contaminations clump --rates 0 0.3 --sizes 40 --shape line"
    assert study(f"custom {options} --repeats 2 --seed 7 --jobs 1 --out results.csv") == 0
    run = Run(custom_study(["huber", "gm"], ["clump"], [0, 0.3], [40], "line", 2, 7))
    run.advance(jobs=1)
    pd.testing.assert_frame_equal(pd.read_csv("results.csv"), run.results())


def test_table2_takes_any_file_and_keeps_its_name_from_running_in_a_spreadsheet(capsys):
    generate("line", 30, share=0).frame.to_csv("=SUM(A1).csv", index=False)
    assert study("table2 =SUM(A1).csv --response x --repeats 1 --jobs 1 --out results.csv") == 0
    results, out = pd.read_csv("results.csv"), capsys.readouterr().out
    assert set(results["dataset"]) == {"'=SUM(A1).csv"} and results["relative_rmse"].notna().all()
    assert "x is fitted on 20 random rows" in out and "Gap(Cvx1)" in out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("table1 --repeats 100000", "Too many fits"),
        ("table1 --jobs 0", "--jobs"),
        ("table1 --out nowhere/results.csv", "no folder"),
        ("table2 data.csv --out data.csv", "never overwritten"),
        ("table2 data.csv --response z", "data.csv: There is no column"),
        ("table2 absent.csv", "absent.csv"),
        ("custom --methods ransac", "Unknown method"),
    ],
)
def test_bad_input_gets_one_line(line, words, capsys):
    generate().frame.to_csv("data.csv", index=False)
    assert study(line) == 2
    err = capsys.readouterr().err
    assert words in err and err.count("\n") == 1


@pytest.fixture
def long_study():
    """The command in a process group of its own, once it has reported progress."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *LONG.split()], start_new_session=True, **pipes) as process:
        assert "of 1,000 fits" in process.stderr.readline()
        yield process
        process.kill()


def test_ctrl_c_keeps_what_is_finished(long_study):
    os.killpg(long_study.pid, signal.SIGINT)  # as a terminal does, to the workers too
    out, err = long_study.communicate()
    fits = len(pd.read_csv("results.csv"))
    assert long_study.returncode == 130 and 100 <= fits < 1_000
    assert f"Stopped after {fits} of 1,000 fits" in out and "Traceback" not in err


def test_workers_do_not_outlive_a_parent_that_is_killed(long_study):
    assert len(psutil.Process(long_study.pid).children()) >= 2
    long_study.kill()
    long_study.communicate(timeout=60)  # the pipes close when the last worker has gone
