"""Run folds here, in worker processes or on a Dask cluster, and hand them back as they finish."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Any, NamedTuple

from joblib import Parallel, delayed

from pmbelm.exceptions import InputError
from pmbelm.extras import require
from pmbelm.study.fitting import Outcome, run_fold
from pmbelm.study.problems import Fold, Problem


class Job(NamedTuple):
    """The arguments of `run_fold`."""

    estimator: Any
    problem: Problem
    fold: Fold


def run_jobs(
    jobs: Mapping[str, Job], n_jobs: int | None, scheduler: Any
) -> Iterator[tuple[str, Outcome]]:
    """Yield each job's key and outcome, in any order."""
    if scheduler is not None and jobs:
        return _on_cluster(jobs, scheduler)
    # Batches would hold finished folds back, and an interruption would lose them.
    parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    return parallel(delayed(_keyed)(key, job) for key, job in jobs.items())


def _keyed(key: str, job: Job) -> tuple[str, Outcome]:
    return key, run_fold(*job)


def _on_cluster(jobs: Mapping[str, Job], scheduler: Any) -> Iterator[tuple[str, Outcome]]:
    distributed = require("distributed", "dask", "A study on a cluster")
    with ExitStack() as stack:
        client = scheduler
        if isinstance(scheduler, str):
            try:
                client = stack.enter_context(distributed.Client(scheduler, set_as_default=False))
            except (OSError, ValueError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {scheduler} ({error}). Start one with "
                    "'dask scheduler', and pass the address that it prints."
                ) from error
        # As a task, unlike scattered data, a data set outlives the worker that holds it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph", UserWarning)
            problems = {job.problem for job in jobs.values()}
            sent = {each: client.submit(_same, each, pure=False) for each in problems}
        keys = {
            client.submit(run_fold, job.estimator, sent[job.problem], job.fold, pure=False): key
            for key, job in jobs.items()
        }
        for future in distributed.as_completed(keys, loop=client.loop):
            try:
                yield keys[future], future.result()
            except distributed.KilledWorker:
                yield keys[future], Outcome(error="Its workers died, perhaps for lack of memory.")


def _same(problem: Problem) -> Problem:
    return problem
