"""Time and memory, as the benchmarks measure them. Memory needs Linux."""

import multiprocessing
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Cost:
    """Wall time, and the process's peak private memory, which leaves out mapped files."""

    seconds: float = 0
    gigabytes: float = 0


@contextmanager
def measured() -> Iterator[Cost]:
    """Measure a block, sampling the memory every 10 ms."""
    cost, done = Cost(), threading.Event()

    def watch() -> None:
        while True:
            kilobytes = re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]
            cost.gigabytes = max(cost.gigabytes, int(kilobytes) * 1024 / 1e9)
            if done.wait(0.01):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        done.set()
        watcher.join()


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> tuple[float, float]:
    """Return the seconds and gigabytes of a call that has a process to itself."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, function, arguments).result()


def _measure(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[float, float]:
    with measured() as cost:
        function(*arguments)
    return cost.seconds, cost.gigabytes
