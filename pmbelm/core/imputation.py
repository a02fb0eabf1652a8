"""The medians that stand in for missing values."""

import numpy as np
from scipy import sparse

from pmbelm.bags import Bags, chunks
from pmbelm.bags.container import stack_rows
from pmbelm.exceptions import InputError, listing

# Past this many values, the medians are those of evenly spaced instances.
_MOST_CELLS = 2**24


def feature_medians(bags: Bags) -> np.ndarray:
    """Return each feature's median over the instances that have it, in shape (n_features,)."""
    step = 1 if bags.is_sparse else -(-bags.n_instances * bags.n_features // _MOST_CELLS)
    parts, seen = [], 0
    for chunk in chunks(bags, bags.n_instances if bags.is_sparse else None, allow_missing=True):
        parts.append(chunk.rows[-seen % step :: step].copy())
        seen += chunk.offsets[-1]
    rows, medians = stack_rows(parts), np.zeros(bags.n_features)
    columns = np.arange(bags.n_features)
    if sparse.issparse(rows):  # A column that is mostly zeros has the median zero.
        stored = np.bincount(rows.indices, minlength=bags.n_features)
        columns = columns[2 * stored >= rows.shape[0]]
        rows = rows[:, columns].toarray()
    if (empty := np.isnan(rows).all(axis=0)).any():
        names = columns if bags.feature_names is None else bags.feature_names[columns]
        raise InputError(
            f"Feature {listing(names[empty])} has no values in the training data, and so no "
            "median. Drop it."
        )
    medians[columns] = np.nanmedian(rows.astype(float), axis=0) if len(columns) else 0
    return medians
