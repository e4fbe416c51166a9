"""A study gives the same results wherever it runs, and stopping one disturbs no other."""

import os
import socket
import sys
import threading
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from robust_core import InputError
from robust_core.cli import main
from robust_core.figures.studies import errors_figure
from robust_core.studies import Run, custom_study, dask_cluster, running, table1_study
from robust_core.studies.summary import summary_table
from robust_core.studies.trial import Fit

SMALL = custom_study(["automatic", "huber", "clipped_l2"], ["clump"], sizes=[30, 60], repeats=3)


class Cancelled(BaseException):
    """Like Streamlit's own signals, no `Exception`."""


def results(study, jobs):
    run = Run(study)
    run.advance(jobs=jobs)
    return run.results()


def cancelled_after(fits, study, jobs):
    run = Run(study)

    def progress():
        if run.done == fits:
            raise Cancelled

    with pytest.raises(Cancelled):
        run.advance(progress, jobs)
    return run


def dawdling(seconds=0.0):
    """A study whose fits record their process. A closure travels to the workers by value."""

    def method(trial):
        time.sleep(seconds)
        return Fit(lambda X: np.zeros(len(X)), {"process": os.getpid()})

    return replace(SMALL, methods={"Zero": method}, repeats=10)


@pytest.fixture(scope="module")
def expected():
    return results(SMALL, jobs=1)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        yield cluster


def test_worker_processes_give_identical_results(expected):
    assert len(expected) == SMALL.fits == 18
    pd.testing.assert_frame_equal(results(SMALL, jobs=2), expected, check_exact=True)


def test_a_dask_cluster_gives_identical_results(expected, cluster):
    with dask_cluster(cluster.scheduler_address):
        pd.testing.assert_frame_equal(results(SMALL, jobs=-1), expected, check_exact=True)
        processes = set(results(dawdling(), jobs=-1)["process"])
    assert processes == {worker.pid for worker in cluster.workers.values()}


def test_the_command_takes_a_scheduler(expected, cluster, tmp_path):
    line = "custom --methods automatic huber clipped_l2 --contaminations clump --sizes 30 60"
    where = ["--scheduler", cluster.scheduler_address, "--out", str(tmp_path / "results.csv")]
    assert main(["study", *line.split(), "--repeats", "3", *where]) == 0
    assert (tmp_path / "results.csv").read_text() == expected.to_csv(index=False)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(running, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach .* {address}"), dask_cluster(address):
            pass


def test_a_cluster_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="dask extra"), dask_cluster("unused"):
        pass


def test_a_cancelled_run_keeps_its_fits_and_continues_to_the_same_results(expected):
    run = cancelled_after(5, SMALL, jobs=2)
    assert len(run.results()) == 5 and not run.finished
    calls = []
    run.advance(lambda: calls.append(run.done), jobs=2)
    assert calls == list(range(6, 19))
    pd.testing.assert_frame_equal(run.results(), expected, check_exact=True)


def test_cancelling_starts_no_further_fits(tmp_path):
    def method(trial):
        (tmp_path / str(trial.y.sum())).touch()
        time.sleep(0.1)
        return Fit(lambda X: X[:, 0])

    cancelled_after(1, replace(SMALL, methods={"Counted": method}, repeats=100), jobs=2)
    assert len(list(tmp_path.iterdir())) < 20


def test_one_run_stopping_or_failing_leaves_another_running():
    other = Run(dawdling(0.2))
    thread = threading.Thread(target=other.advance, kwargs={"jobs": 2})
    thread.start()
    cancelled_after(1, dawdling(0.2), jobs=2)
    with pytest.raises(InputError, match=r"Broken could not be fitted to A tight clump.*by zero"):
        results(replace(SMALL, methods={"Broken": lambda trial: 1 / 0}), jobs=2)
    assert not other.finished
    thread.join()
    assert other.finished and os.getpid() not in set(other.results()["process"])


def test_a_dead_worker_is_reported():
    with pytest.raises(InputError, match="worker process died"):
        results(replace(SMALL, methods={"Fatal": lambda trial: os._exit(1)}), jobs=2)


def test_the_chart_and_the_table_show_the_means_and_their_spread(expected):
    run = Run(SMALL)
    run.advance(jobs=1)
    errors = expected.query("method == 'Huber' and rows == 60")["rmse"].to_numpy()
    mean, sd = errors.mean(), errors.std(ddof=1)
    trace = next(errors_figure(run).select_traces({"name": "Huber"})).to_plotly_json()
    assert trace["y"][1] == pytest.approx(mean)
    assert trace["error_y"]["array"][1] == pytest.approx(sd / np.sqrt(3))
    cell = summary_table(run).loc["A tight clump, 20% of 60 rows", "Huber"]
    assert cell == f"{mean:.3f} ({sd:.3f})"


def test_a_run_can_be_shown_from_its_first_fit():
    run = cancelled_after(1, table1_study(), jobs=1)
    table = summary_table(run)["40% outliers"]
    assert table.loc["L2", "Published"] == "43.5 (13)"
    assert (table["Ours"] != "").tolist() == [True] + [False] * 10
    assert [trace.name for trace in errors_figure(run).data].count("Ours") == 1
    assert summary_table(cancelled_after(1, SMALL, jobs=1)).shape == (1, 3)
