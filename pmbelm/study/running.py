"""Run folds here, in worker processes or on a Dask cluster, and hand them back as they finish."""

import pickle
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Any, NamedTuple

import cloudpickle
from joblib import Parallel, delayed, effective_n_jobs

from pmbelm.exceptions import InputError
from pmbelm.extras import require
from pmbelm.passes import check_workers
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
    if effective_n_jobs(n_jobs) == 1:
        return ((key, run_fold(*job)) for key, job in jobs.items())
    # Batches would hold finished folds back, and an interruption would lose them.
    parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    return parallel(
        delayed(_run)(key, _packed(job), job.problem, job.fold) for key, job in jobs.items()
    )


def _packed(job: Job) -> bytes:
    try:
        return cloudpickle.dumps(job.estimator)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"{type(job.estimator).__name__} cannot be sent to another process ({error}). Run "
            "the study with n_jobs=1 and no scheduler."
        ) from error


def _run(key: str, packed: bytes, problem: Problem, fold: Fold) -> tuple[str, Outcome]:
    """Unpack the estimator within the task, because a worker dies of arguments that it cannot."""
    try:
        estimator = pickle.loads(packed)
    except (ImportError, AttributeError) as error:
        return key, Outcome(error=f"The workers lack its code ({error}). Install it there.")
    return key, run_fold(estimator, problem, fold)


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
        check_workers(client)
        # As a task, unlike scattered data, a data set outlives the worker that holds it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph", UserWarning)
            problems = {job.problem for job in jobs.values()}
            sent = {each: client.submit(_same, each, pure=False) for each in problems}
        keys = {
            client.submit(_run, key, _packed(job), sent[job.problem], job.fold, pure=False): key
            for key, job in jobs.items()
        }
        for future in distributed.as_completed(keys, loop=client.loop):
            try:
                yield future.result()
            except distributed.KilledWorker:
                yield keys[future], Outcome(error="Its workers died, perhaps for lack of memory.")


def _same(problem: Problem) -> Problem:
    return problem
