"""Carrying out a study through joblib: in worker processes, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from itertools import product, takewhile
from typing import Any, NamedTuple

import pandas as pd
from joblib import Parallel, delayed, parallel_config

from robust_core.errors import InputError
from robust_core.objective.threads import one_thread
from robust_core.studies.study import Study
from robust_core.studies.trial import Method, Trial

_CONNECT_SECONDS = 10
_BACKGROUND_NICENESS = 10


class _Cell(NamedTuple):
    """Where a fit belongs in the results."""

    condition: str
    method: str
    repeat: int


class Run:
    """The fits of a study that are finished. They do not depend on where or in what order."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._scores: dict[_Cell, dict[str, float]] = {}

    @property
    def done(self) -> int:
        return len(self._scores)

    @property
    def finished(self) -> bool:
        return self.done == self.study.fits

    def advance(
        self, progress: Callable[[], object] = lambda: None, jobs: int = -1, polite: bool = False
    ) -> None:
        """Do the remaining fits on `jobs` workers (-1: all cores), calling `progress` after each.

        An exception raised there stops the run, which a later call continues. `polite` workers
        give way to the machine's other processes.
        """
        stopped = False
        tasks = takewhile(lambda _: not stopped, self._tasks())
        outcomes = Parallel(
            jobs,
            return_as="generator_unordered",
            batch_size=1,
            pre_dispatch="n_jobs",
            max_nbytes=None,
            initializer=_prepare_worker,
            initargs=(os.getpid(), polite),
        )(tasks)
        try:
            for cell, outcome in outcomes:
                if isinstance(outcome, Exception):
                    where = f"{cell.method} could not be fitted to {cell.condition}"
                    raise InputError(f"{where}: {outcome}") from outcome
                self._scores[cell] = outcome
                progress()
        except BrokenExecutor as error:
            raise InputError("A worker process died, perhaps for lack of memory.") from error
        finally:
            # All the runs of a process share joblib's workers, and joblib kills those if a run is
            # abandoned or a task raises. So the few tasks already handed out are left to finish.
            stopped = True
            deque(outcomes, maxlen=0)

    def results(self) -> pd.DataFrame:
        """One row per finished fit."""
        study, scores = self.study, self._scores
        cells = map(_Cell._make, product(study.conditions, study.methods, range(study.repeats)))
        return pd.DataFrame(
            {"condition": cell.condition}
            | study.conditions[cell.condition].labels
            | {"method": cell.method, "repeat": cell.repeat}
            | scores[cell]
            for cell in cells
            if cell in scores
        )

    def _tasks(self) -> Iterator[Any]:
        """Repeat by repeat, so that a run which stops early has compared everything."""
        study = self.study
        for repeat, condition in product(range(study.repeats), study.conditions):
            cells = [_Cell(condition, method, repeat) for method in study.methods]
            if left := [cell for cell in cells if cell not in self._scores]:
                trial = study.trial(condition, repeat)
                yield from (delayed(_score)(c, study.methods[c.method], trial) for c in left)


@one_thread()
def _score(cell: _Cell, method: Method, trial: Trial) -> tuple[_Cell, dict[str, float] | Exception]:
    try:
        fit = method(trial)
        scores = {"rmse": fit.rmse(*trial.test)}
    except Exception as error:
        return cell, error
    if trial.reference_rmse:
        scores["relative_rmse"] = scores["rmse"] / trial.reference_rmse
    return cell, scores | fit.details


def _prepare_worker(parent: int, polite: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    if polite and hasattr(os, "nice"):
        os.nice(_BACKGROUND_NICENESS)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is ended by a signal, as a server is, has no chance to dismiss its workers."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


@contextmanager
def dask_cluster(address: str) -> Iterator[None]:
    """Runs that advance in this context do so on the workers of the scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            'Running on a cluster needs the dask extra: pip install "dask[distributed]".'
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The Dask scheduler at {address} has no workers.") from error
        with parallel_config("dask"):
            yield
