"""Progress bars, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_PATIENCE = 1.0  # Seconds. Work that ends sooner shows nothing, and does not even import Rich.


def tracked(items: Iterable[_Item], total: int, task: str, show: bool | None) -> Iterator[_Item]:
    """Yield `items` under a bar: always, never, or for None if it is slow and someone watches."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    due = time.monotonic() + (0 if show else _PATIENCE)
    bar = None
    try:
        for done, item in enumerate(items, 1):
            if bar is None and (watched if show is None else show) and time.monotonic() >= due:
                bar = _start(task, total, keep=bool(show))
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)
            yield item
    finally:
        if bar is not None:
            bar.stop()


def _start(task: str, total: int, keep: bool) -> Any:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    bar = Progress(
        *columns, console=Console(stderr=True), transient=not keep, redirect_stdout=False
    )
    bar.add_task(task, total=total)
    bar.start()
    return bar
