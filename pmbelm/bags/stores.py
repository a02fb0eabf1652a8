"""A matrix whose rows stay in their files until they are read."""

import copy
from collections.abc import Callable, Sequence
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

Part: TypeAlias = Callable[[slice | np.ndarray], np.ndarray]


class PartStore:
    """The rows of several parts, one after another.

    It holds no open file, so threads can share it and a worker process can receive it.

    Parameters
    ----------
    parts : sequence of callables
        Each takes a slice or an array of its own rows, and returns them as a matrix.
    sizes : array of int of shape (n_parts,)
        The number of rows in each.
    n_features : int
    dtype : dtype
    """

    def __init__(
        self, parts: Sequence[Part], sizes: ArrayLike, n_features: int, dtype: DTypeLike
    ) -> None:
        self._parts, self._edges = dict(enumerate(parts)), np.cumsum(np.append(0, sizes))
        self.shape, self.dtype = (int(self._edges[-1]), n_features), np.dtype(dtype)

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        return (
            self._run(*rows.indices(self.shape[0])[:2])
            if isinstance(rows, slice)
            else self._take(rows)
        )

    def covering(self, starts: np.ndarray, sizes: np.ndarray) -> Self:
        """Return a store with the same row numbers, that can read only these runs of rows."""
        firsts, lasts = np.searchsorted(self._edges, [starts, starts + sizes - 1], side="right") - 1
        runs = set(zip(firsts.tolist(), lasts.tolist(), strict=True))
        store = copy.copy(self)
        store._parts = {
            at: self._parts[at] for first, last in runs for at in range(first, last + 1)
        }
        return store

    def _run(self, start: int, stop: int) -> np.ndarray:
        found = np.empty((stop - start, self.shape[1]), self.dtype)
        first, last = np.searchsorted(self._edges, [start, stop - 1], side="right") - 1
        for index in range(first, last + 1):
            base = self._edges[index]
            low, high = max(start, base), min(stop, self._edges[index + 1])
            found[low - start : high - start] = self._parts[index](slice(low - base, high - base))
        return found

    def _take(self, rows: np.ndarray) -> np.ndarray:
        found = np.empty((len(rows), self.shape[1]), self.dtype)
        order = np.argsort(rows, kind="stable")
        cuts = np.searchsorted(rows[order], self._edges)
        for index in np.flatnonzero(np.diff(cuts)).tolist():
            places = order[cuts[index] : cuts[index + 1]]
            found[places] = self._parts[index](rows[places] - self._edges[index])
        return found
