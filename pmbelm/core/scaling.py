"""Min-max scaling, which lets the paper read feature values as probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from pmbelm.bags import Bags, chunks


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


def summarise_columns(bags: Bags) -> ColumnSummary:
    """Summarise every feature in one pass over the instances."""
    low, high = np.full(bags.n_features, np.inf), np.full(bags.n_features, -np.inf)
    total = np.zeros(bags.n_features)
    for chunk in chunks(bags):
        low = np.minimum(low, _flat(chunk.rows.min(axis=0)))
        high = np.maximum(high, _flat(chunk.rows.max(axis=0)))
        total += chunk.rows.sum(axis=0, dtype=float)
    return ColumnSummary(low, high, total / bags.n_instances)


def min_max_scaling(columns: ColumnSummary) -> MinMaxScaling:
    """Build the scaling. A column is constant only if its ends are equal, whatever its units."""
    span = columns.high - columns.low
    return MinMaxScaling(columns.low, np.divide(1, span, out=np.zeros_like(span), where=span > 0))


def _flat(values: Any) -> np.ndarray:
    return values.toarray().ravel() if sparse.issparse(values) else values
