"""Instance selection: the instance with the largest expectation stands for its bag."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from pmbelm.bags import Bags, Chunk, chunks
from pmbelm.bags.container import stack_rows
from pmbelm.core.scaling import MinMaxScaling
from pmbelm.passes import Runner

# Expectations lie near [0, 1]. Closer ones than this differ by rounding, which depends on where
# a row stands in the matrix, so they count as tied.
_TIE = 1e-9


@dataclass(frozen=True)
class Selection:
    """Each bag's chosen row within the bag, (n_bags,), and its scaled values, (n_bags, p)."""

    index: np.ndarray
    instances: Any


@dataclass(frozen=True)
class SelectionRule:
    """A scaling, and the weights ``w`` (n_features,) of the expectation ``w . x``."""

    scaling: MinMaxScaling
    weights: np.ndarray

    def expectations(self, bags: Bags, runner: Runner) -> np.ndarray:
        """Return every instance's expectation, in shape (n_instances,)."""
        return np.concatenate(list(runner.map(self._expect, bags, "Scoring")))

    def select(self, bags: Bags, runner: Runner) -> Selection:
        """Choose one instance of each bag."""
        parts = list(runner.map(self.select_batch, bags, "Selecting"))
        index = np.concatenate([part.index for part in parts])
        return Selection(index, stack_rows([part.instances for part in parts]))

    def _expect(self, bags: Bags, _: slice) -> np.ndarray:
        return np.concatenate([self.scaling(chunk.rows) @ self.weights for chunk in chunks(bags)])

    def select_batch(self, bags: Bags, _: slice) -> Selection:
        """Do so for one batch of a pass."""
        owners, index, finalists = zip(*map(self._select_in, chunks(bags)), strict=True)
        rows = stack_rows(finalists)
        chosen = np.concatenate(index)
        if len(chosen) > len(bags):  # A bag that was read in pieces has a finalist from each.
            edges = np.searchsorted(np.concatenate(owners), np.arange(len(bags) + 1))
            winners = best_rows(rows, self.weights, edges)
            chosen, rows = chosen[winners], rows[winners]
        return Selection(chosen, rows)

    def _select_in(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray, Any]:
        rows = self.scaling(chunk.rows)
        best = best_rows(rows, self.weights, chunk.offsets)
        owners = np.arange(chunk.bags.start, chunk.bags.stop)
        return owners, best - chunk.offsets[:-1] + chunk.skipped, rows[best]


def best_rows(rows: Any, weights: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Find the row with the largest ``rows @ weights`` between each pair of `offsets`.

    Of tied rows, the one that is largest in the first feature where they differ wins, so that
    the choice does not depend on their order.
    """
    sizes = np.diff(offsets)
    scores = rows @ weights
    top = np.repeat(np.maximum.reduceat(scores, offsets[:-1]), sizes)
    tied = np.flatnonzero(scores >= top - _TIE * np.maximum(1, np.abs(top)))
    if len(tied) == len(sizes):
        return tied
    owner = np.searchsorted(offsets, tied, side="right") - 1
    contested = np.flatnonzero(np.bincount(owner)[owner] > 1)
    values = rows[tied[contested]]
    if sparse.issparse(values):
        values = values[:, np.unique(values.indices)].toarray()
    tied[contested] = tied[contested[np.lexsort([*-values.T[::-1], owner[contested]])]]
    return tied[np.searchsorted(owner, np.arange(len(sizes)))]
