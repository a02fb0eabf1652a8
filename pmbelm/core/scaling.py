"""Min-max scaling, which lets the paper read feature values as probabilities."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from pmbelm.bags import Bags, chunks
from pmbelm.exceptions import InputError, listing
from pmbelm.passes import Runner


@dataclass(frozen=True)
class ColumnSummary:
    """Minimum, maximum and mean of each feature over all instances, each (n_features,)."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray


@dataclass(frozen=True)
class MinMaxScaling:
    """The map ``(x - low) * factor``, which takes the training instances onto [0, 1].

    Both fields have the shape (n_features,). The factor of a constant column is 0.
    """

    low: np.ndarray
    factor: np.ndarray

    def __call__(self, rows: Any) -> Any:
        """Scale `rows` (n_rows, n_features). They stay sparse if zero maps to zero."""
        if sparse.issparse(rows):
            if not (self.low * self.factor).any():
                return sparse.csr_array(rows @ sparse.diags_array(self.factor))
            rows = rows.toarray()
        scaled = np.subtract(rows, self.low)
        scaled *= self.factor
        return scaled


def summarise_columns(bags: Bags, runner: Runner) -> ColumnSummary:
    """Summarise every feature in one pass over the instances."""
    low, high, total = reduce(_combine, runner.map(_extent, bags, "Reading"))
    size = np.maximum(np.abs(low), np.abs(high))
    if (extreme := (size > 1e290) | ((size < 1e-290) & (high > low))).any():
        names = np.arange(len(size)) if bags.feature_names is None else bags.feature_names
        raise InputError(
            f"Feature {listing(names[extreme])} is too large or small to compute with. Rescale it."
        )
    return ColumnSummary(low, high, total / bags.n_instances)


def min_max_scaling(columns: ColumnSummary) -> MinMaxScaling:
    """Build the scaling. A column is constant only if its ends are equal, whatever its units."""
    span = columns.high - columns.low
    return MinMaxScaling(columns.low, np.divide(1, span, out=np.zeros_like(span), where=span > 0))


def _extent(bags: Bags, _: slice) -> np.ndarray:
    def of_rows(rows: Any) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):  # Such features are refused.
            parts = _flat(rows.min(axis=0)), _flat(rows.max(axis=0)), rows.sum(axis=0, dtype=float)
        return np.array(parts, dtype=float)

    return reduce(_combine, (of_rows(chunk.rows) for chunk in chunks(bags)))


def _combine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Merge two arrays whose rows are minima, maxima and sums."""
    return np.array(
        [np.minimum(first[0], second[0]), np.maximum(first[1], second[1]), first[2] + second[2]]
    )


def _flat(values: Any) -> np.ndarray:
    return values.toarray().ravel() if sparse.issparse(values) else values
