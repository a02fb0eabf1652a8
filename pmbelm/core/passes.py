"""Passes over the data: maps over batches of whole bags."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from pmbelm.bags import Bags, batches

_Result = TypeVar("_Result")

# A batch's results, a few thousand numbers a bag, must fit in memory with room to spare.
_BATCH_BAGS = 2048
_BATCH_ROWS = 2**18


@dataclass(frozen=True)
class Runner:
    """Runs a function on one batch of bags after another."""

    def map(
        self, function: Callable[[Bags, slice], _Result], bags: Bags, task: str
    ) -> Iterator[_Result]:
        """Yield ``function(batch, positions)`` for each batch, in order. `task` names the pass."""
        for part in batches(bags, _BATCH_ROWS, _BATCH_BAGS):
            yield function(bags[part], part)
