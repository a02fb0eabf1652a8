"""Poolings: reduce the nodes of a bag's instances to one row, a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

# Two evaluations of one node can differ by about this share, through rounding alone.
_TIE = np.float32(1e-5)


def equal_runs(offsets: np.ndarray) -> Iterator[tuple[slice, slice, int]]:
    """Yield the bags, rows and size of each run of bags of one size, which a reshape can pool."""
    sizes = np.diff(offsets)
    edges = [0, *(np.flatnonzero(sizes[1:] != sizes[:-1]) + 1).tolist(), len(sizes)]
    rows, lengths = offsets.tolist(), sizes.tolist()
    for first, stop in pairwise(edges):
        yield slice(first, stop), slice(rows[first], rows[stop]), lengths[first]


def count_true(flags: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Sum the rows of `flags` (n_rows, n_nodes) between each pair of `offsets`, 64 at a time."""
    packed = np.packbits(flags.T, axis=1, bitorder="little")
    padded = np.zeros((len(packed), len(flags) // 64 + 1), "<u8")
    padded.view(np.uint8)[:, : packed.shape[1]] = packed
    words, (word, bit) = np.ascontiguousarray(padded.T), np.divmod(offsets, 64)
    whole = np.tri(len(words), k=-1, dtype=np.float32) @ np.bitwise_count(words).astype(np.float32)
    below = (np.uint64(1) << bit.astype(np.uint64)) - np.uint64(1)
    return np.diff(whole[word] + np.bitwise_count(words[word] & below[:, None]), axis=0)


class Pooling:
    """The base of poolings. A subclass is a frozen dataclass that sets `combine`.

    `combine` is an associative NumPy ufunc, so a large bag can be pooled in pieces.
    """

    combine: ClassVar[np.ufunc]

    def reduce(self, hidden: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Combine the rows of `hidden` (n_rows, n_nodes) between each pair of `offsets`."""
        hidden = hidden.astype(np.float32) if hidden.dtype == bool else hidden
        result = np.empty((len(offsets) - 1, hidden.shape[1]), hidden.dtype)
        for bags, rows, size in equal_runs(offsets):
            stacked = hidden[rows].reshape(-1, size, hidden.shape[1])
            if self.combine is np.add:  # BLAS sums faster than the ufunc.
                np.matmul(np.ones(size, hidden.dtype), stacked, out=result[bags])
            else:
                self.combine.reduce(stacked, axis=1, out=result[bags])
        return result

    def finish(self, combined: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Turn the combined rows of whole bags, (n_bags, n_nodes), into the pooled ones."""
        return combined

    def decides(self, hidden: np.ndarray, pooled: np.ndarray) -> np.ndarray | None:
        """Mark the entries of `hidden` that set `pooled`, of the same shape; None if all do."""
        return None


@dataclass(frozen=True)
class Sum(Pooling):
    """Each node's sum over the bag."""

    combine = np.add


@dataclass(frozen=True)
class Mean(Pooling):
    """Each node's mean over the bag."""

    combine = np.add

    def finish(self, combined: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Divide the sums by the bags' sizes."""
        return combined / sizes[:, None]


class _Extreme(Pooling):
    def decides(self, hidden: np.ndarray, pooled: np.ndarray) -> np.ndarray:
        """Mark the instances that reach the extreme."""
        return np.abs(hidden - pooled) <= _TIE * np.abs(pooled)


@dataclass(frozen=True)
class Max(_Extreme):
    """Each node's maximum over the bag."""

    combine = np.maximum


@dataclass(frozen=True)
class Min(_Extreme):
    """Each node's minimum over the bag."""

    combine = np.minimum


def reduce_all(
    hidden: np.ndarray, offsets: np.ndarray, poolings: Sequence[Pooling]
) -> list[np.ndarray]:
    """Return each pooling's `reduce`. Of boolean nodes, one count gives the sum and the maximum."""
    if hidden.dtype == bool and all(each.combine in (np.add, np.maximum) for each in poolings):
        counts = count_true(hidden, offsets)
        return [counts if each.combine is np.add else np.sign(counts) for each in poolings]
    return [each.reduce(hidden, offsets) for each in poolings]


@dataclass(frozen=True)
class Attended:
    """Softmax pooling so far: for each bag and attention, ``total / mass`` is the pooled row.

    Attributes
    ----------
    peak, mass : arrays of shape (n_bags, n_attentions)
        The largest logit, and the sum of ``exp(logit - peak)``.
    total : array of shape (n_bags, n_attentions, n_nodes)
        The nodes, summed with those weights.
    """

    peak: np.ndarray
    mass: np.ndarray
    total: np.ndarray

    def merge(self, other: "Attended") -> "Attended":
        """Join two pieces of the same bags."""
        peak = np.maximum(self.peak, other.peak)
        ours, theirs = (np.exp(piece.peak - peak, dtype=float) for piece in (self, other))
        total = self.total * ours[..., None] + other.total * theirs[..., None]
        return Attended(peak, self.mass * ours + other.mass * theirs, total)

    def pooled(self) -> np.ndarray:
        """Return the pooled rows, in shape (n_bags, n_attentions, n_nodes)."""
        return np.divide(self.total, self.mass[..., None], dtype=np.float32)


def attend(parts: Sequence[np.ndarray], offsets: np.ndarray, attention: np.ndarray) -> Attended:
    """Pool nodes by ``softmax(nodes @ attention)`` within each bag.

    The nodes, of shape (n_rows, n_nodes), come as `parts` that would be joined side by side.
    """
    edges = np.cumsum([0] + [part.shape[1] for part in parts])
    columns = [slice(*pair) for pair in pairwise(edges)]
    logits: Any = sum(
        _product(part, attention[own]) for part, own in zip(parts, columns, strict=True)
    )
    peak = np.maximum.reduceat(logits, offsets[:-1])
    logits -= np.repeat(peak, np.diff(offsets), axis=0)
    weights = np.exp(np.maximum(logits, -30, out=logits), out=logits)  # No subnormal numbers.
    total = np.empty((len(peak), attention.shape[1], len(attention)), dtype=np.float32)
    for bags, rows, size in equal_runs(offsets):
        stacked = weights[rows].reshape(-1, size, attention.shape[1]).swapaxes(1, 2)
        for part, own in zip(parts, columns, strict=True):
            np.matmul(stacked, part[rows].reshape(-1, size, part.shape[1]), out=total[bags, :, own])
    return Attended(peak, np.add.reduceat(weights, offsets[:-1]), total)


def _product(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if weights.shape[1] > 2:
        return rows @ weights
    # A matrix product would first copy the rows, which costs more than these.
    return np.column_stack([rows @ column for column in np.ascontiguousarray(weights.T)])
