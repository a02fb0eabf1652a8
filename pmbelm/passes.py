"""Passes over the data: maps over batches of whole bags, in threads or on a Dask cluster."""

import importlib.util
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias, TypeVar

from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits

from pmbelm.bags import Bags, batches
from pmbelm.checks import check_scalar
from pmbelm.exceptions import InputError, InputTypeError, listing
from pmbelm.progress import tracked

_Result = TypeVar("_Result")
_Task: TypeAlias = Callable[[Bags, slice], _Result]

# A batch's results, a few thousand numbers a bag, must fit in memory with room to spare. The
# batches do not depend on who runs them, and so neither do the results.
_BATCH_BAGS = 2048
_BATCH_ROWS = 2**17
_cluster: ContextVar[Any] = ContextVar("cluster", default=None)


@contextmanager
def on_cluster(client: Any) -> Iterator[None]:
    """Within the block, run the models' passes over the data on a Dask cluster.

    Workers read bags that `read_bags` left on disk (a folder of bag files or of Parquet), so they
    must see the same paths as the caller. Bags in memory are sent to them.

    Parameters
    ----------
    client : distributed.Client

    Examples
    --------
    >>> with pmbelm.on_cluster(Client(address)):  # doctest: +SKIP
    ...     model.fit(*pmbelm.read_bags("slides/"))
    """
    if not hasattr(client, "scatter"):
        raise InputTypeError(f"on_cluster takes a distributed.Client; got {type(client).__name__}.")
    check_workers(client)
    token = _cluster.set(client)
    try:
        yield
    finally:
        _cluster.reset(token)


def check_workers(client: Any) -> None:
    """Refuse workers without pmbelm, which would die of its first task and leave it waiting."""
    found = client.run(importlib.util.find_spec, "pmbelm")
    if lacking := [worker for worker, spec in found.items() if spec is None]:
        raise InputError(f"The worker {listing(lacking)} has no pmbelm. Install it there.")


@dataclass(frozen=True)
class Runner:
    """Runs a function on every batch of bags, with an estimator's options."""

    n_jobs: int | None = None
    progressbar: bool | None = None

    def map(self, function: _Task[_Result], bags: Bags, task: str) -> Iterator[_Result]:
        """Yield ``function(batch, positions)`` for each batch, in order. `task` names the pass."""
        if self.n_jobs is not None and not check_scalar(self.n_jobs, "n_jobs", Integral):
            raise InputError("n_jobs must be a number of threads, or -1 for all cores; got 0.")
        parts = list(batches(bags, _BATCH_ROWS, _BATCH_BAGS))
        n_threads = min(effective_n_jobs(self.n_jobs), len(parts))
        if (client := _cluster.get()) is not None:
            results = _on_workers(client, function, bags, parts)
        elif n_threads > 1:
            results = _in_threads(n_threads, function, bags, parts)
        else:
            results = (function(bags[part], part) for part in parts)
        return tracked(results, len(parts), task, self.progressbar)


def _in_threads(
    n_threads: int, function: _Task[_Result], bags: Bags, parts: list[slice]
) -> Iterator[_Result]:
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(n_threads) as pool:
        futures = (pool.submit(function, bags[part], part) for part in parts)
        yield from _in_order(futures, n_threads)


def _on_workers(
    client: Any, function: _Task[_Result], bags: Bags, parts: list[slice]
) -> Iterator[_Result]:
    def send(value: object, **options: bool) -> Any:
        return client.scatter([value], hash=False, **options)[0]

    shared = send(function, broadcast=True)
    futures = (
        client.submit(_call, shared, send(bags[part].detached()), part, pure=False)
        for part in parts
    )
    yield from _in_order(futures, sum(client.nthreads().values()))


def _call(function: _Task[_Result], batch: Bags, part: slice) -> _Result:
    return function(batch, part)


def _in_order(futures: Iterable[Any], n_workers: int) -> Iterator[Any]:
    """Yield the results, submitting only so far ahead that they cannot pile up in memory."""
    running: deque[Any] = deque()
    for future in futures:
        running.append(future)
        if len(running) > n_workers:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
