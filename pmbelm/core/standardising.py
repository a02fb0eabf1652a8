"""Standardise instances in a way that neither outliers nor extreme units can upset."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from pmbelm.bags import Bags, Chunk, chunks
from pmbelm.core.scaling import summarise_columns
from pmbelm.passes import Runner

_CLIP = 10.0  # Standard deviations.
_TAIL = 0.01
_FENCE = 3.0  # Widths of the range between the tails.
# The nodes of a chunk should stay in cache, and a chunk of very wide rows in a few megabytes.
_CHUNK_ROWS = 1024
_CHUNK_CELLS = 2**21


@dataclass(frozen=True)
class Instances:
    """Instances as hidden nodes see them.

    Attributes
    ----------
    scaled : float32 array of shape (n_instances, n_inputs)
        The features that vary in training, standardised and clipped at 10.
    energy : array of shape (n_instances,)
        The squared length of the row as it was given, on one scale for all features.
    """

    scaled: np.ndarray
    energy: np.ndarray


@dataclass(frozen=True)
class Standardiser:
    """The map from rows to `Instances`.

    Attributes
    ----------
    columns, mean, std : arrays of shape (n_inputs,)
        The features that vary, and their moments.
    origin : array of shape (n_features,)
        The value of each constant feature, and 0 for the others.
    """

    columns: np.ndarray
    mean: np.ndarray
    std: np.ndarray
    origin: np.ndarray

    def __call__(self, rows: Any) -> Instances:
        """Standardise `rows`, dense or sparse, of shape (n_instances, n_features)."""
        with np.errstate(over="ignore"):  # What overflows is clipped.
            centred = _dense_columns(rows, self.columns).astype(float)
            centred -= self.mean
            scaled = np.multiply(centred, 1 / self.std, out=centred).astype(np.float32)
            energy = np.clip(self._energy(rows), 1e-12, 1e30)
        return Instances(np.clip(scaled, -_CLIP, _CLIP, out=scaled), energy)

    def read(self, bags: Bags) -> Iterator[tuple[Chunk, Instances]]:
        """Yield every chunk of `bags` with its standardised instances."""
        for chunk in chunks(bags, _chunk_rows(len(self.columns))):
            yield chunk, self(chunk.rows)

    def _energy(self, rows: Any) -> np.ndarray:
        if sparse.issparse(rows):
            if not self.origin.any():
                return (rows.astype(float) / self.std.max()).power(2).sum(axis=1)
            rows = rows.toarray()
        values = np.array(rows, dtype=float)
        if self.origin.any():
            values -= self.origin
        values *= 1 / self.std.max()
        return np.einsum("ij,ij->i", values, values)


def fit_standardiser(bags: Bags, sample: Any, runner: Runner) -> Standardiser:
    """Find each feature's mean and standard deviation, after pulling far outliers in.

    `sample` holds some of the rows, from which the fences for outliers are set.
    """
    summary = summarise_columns(bags, runner)
    varies = summary.high > summary.low
    columns = np.flatnonzero(varies) if varies.any() else np.zeros(1, dtype=np.intp)
    ordered = np.sort(_dense_columns(sample, columns), axis=0)
    tail = int(_TAIL * len(ordered))
    lower, upper = ordered[tail].astype(float), ordered[-1 - tail].astype(float)
    # A feature that is rarely anything but one value is all outliers, and must keep them.
    fence = np.where(upper > lower, _FENCE * (upper - lower), np.inf)
    low = np.maximum(lower - fence, summary.low[columns])
    span = np.minimum(upper + fence, summary.high[columns]) - low
    span[span == 0] = 1

    sums = sum(runner.map(partial(_power_sums, columns, low, span), bags, "Scaling"))
    mean, mean_square = np.divide(sums, bags.n_instances)
    std = np.sqrt(np.maximum(mean_square - mean**2, 0))
    origin = np.where(varies, 0, summary.low)
    return Standardiser(columns, low + span * mean, span * np.where(std > 0, std, 1), origin)


def sample_rows(bags: Bags, n_rows: int, rng: np.random.Generator) -> Any:
    """Draw up to `n_rows` distinct instances, in random order, with each bag weighing the same."""
    waiting_times = rng.exponential(size=bags.n_instances) * np.repeat(bags.sizes, bags.sizes)
    n_rows = min(n_rows, bags.n_instances)
    picked = np.sort(np.argpartition(waiting_times, n_rows - 1)[:n_rows])
    owner = np.searchsorted(bags.offsets, picked, side="right") - 1
    rows = bags.read(bags.starts[owner] + picked - bags.offsets[owner], np.ones_like(picked))
    return rows[np.argsort(waiting_times[picked])]


def _power_sums(
    columns: np.ndarray, low: np.ndarray, span: np.ndarray, bags: Bags, _: slice
) -> np.ndarray:
    """Sum the features and their squares on [0, 1], where nothing can overflow."""
    sums = np.zeros((2, len(columns)))
    for chunk in chunks(bags, _chunk_rows(len(columns))):
        values = _dense_columns(chunk.rows, columns).astype(float)
        values -= low
        values *= 1 / span
        np.clip(values, 0, 1, out=values)
        sums += np.ones(len(values)) @ values, np.einsum("ij,ij->j", values, values)
    return sums


def _dense_columns(rows: Any, columns: np.ndarray) -> np.ndarray:
    kept = rows if len(columns) == rows.shape[1] else rows[:, columns]
    return kept.toarray() if sparse.issparse(kept) else np.asarray(kept)


def _chunk_rows(n_inputs: int) -> int:
    return max(1, min(_CHUNK_ROWS, _CHUNK_CELLS // n_inputs))
