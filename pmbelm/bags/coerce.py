"""Turn what users pass as bags into `Bags`, and line their features up with a model's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from pmbelm.bags.container import Bags, BagsLike, as_matrix, column_names, offsets_of, stack_rows
from pmbelm.exceptions import InputError, InputTypeError, listing


def as_bags(bags: BagsLike) -> Bags:
    """Return the input as `Bags`.

    Parameters
    ----------
    bags : Bags, sequence of matrices, or array of shape (n_bags, bag_size, n_features)
        A matrix is a 2-D array, a sparse matrix or a DataFrame. DataFrames are lined up by
        their column names. The keys of a mapping, or the index of a Series, become the ids.

    Returns
    -------
    Bags
    """
    converted = bags if isinstance(bags, Bags) else _convert(bags)
    if not len(converted):
        raise InputError("There are no bags. Pass at least one.")
    return converted


def match_features(bags: Bags, n_features: int, names: np.ndarray | None, owner: str) -> Bags:
    """Return a view of `bags` with the features, in the order, that `owner` was fitted on."""
    if names is not None and bags.feature_names is not None:
        order = _order_by_name(bags.feature_names, names, "The data", f"{owner}'s training data")
        return bags if order is None else bags.take_features(order)
    if bags.n_features != n_features:
        raise InputError(
            f"X has {bags.n_features} features, but {owner} is expecting {n_features} features "
            "as input. Pass the columns that it was fitted on."
        )
    return bags


def _convert(bags: Any) -> Bags:
    if isinstance(bags, np.ndarray) and bags.ndim == 3 and len(bags):
        n_bags, size, width = bags.shape
        return Bags(bags.reshape(n_bags * size, width), size * np.arange(n_bags + 1))
    if isinstance(bags, DataFrameGroupBy):
        bags = dict(iter(bags))
    if getattr(bags, "ndim", None) == 2:
        raise InputError(
            f"Expected bags, but got one matrix of shape {bags.shape}. Pass a list with a matrix "
            "for each bag ([X] for one bag), or pmbelm.bags_from_frame(table, bag=...). For "
            "ordinary data with a label for each row, use BELMClassifier or BELMRegressor."
        )
    if isinstance(bags, str | bytes) or not hasattr(bags, "__len__"):
        raise InputTypeError(
            f"Expected Bags or a list of matrices; got {type(bags).__name__}. To read a file, "
            "use pmbelm.read_bags."
        )
    if isinstance(bags, Mapping | pd.Series):
        return _stack([bag for _, bag in bags.items()], [key for key, _ in bags.items()])
    return _stack(list(bags), list(range(len(bags))))


def _stack(items: list[Any], ids: list[Any]) -> Bags:
    if not items:
        raise InputError("There are no bags. Pass at least one.")
    names = next((own for own in map(column_names, items) if own is not None), None)
    matrices: list[Any] = []
    for name, item in zip(ids, items, strict=True):
        what = f"Bag {str(name)!r}"
        if isinstance(item, list | tuple | np.ndarray) and not _has_rows(item):
            raise InputError(f"{what} is empty. Remove it, and its label.")
        matrix = as_matrix(item, what)
        if names is not None and (own := column_names(item)) is not None:
            order = _order_by_name(own, names, what, "the first bag")
            matrix = matrix if order is None else matrix[:, order]
        if matrices and matrix.shape[1] != matrices[0].shape[1]:
            raise InputError(
                f"{what} has {matrix.shape[1]} features, but the first bag has "
                f"{matrices[0].shape[1]}. Give every bag the same columns."
            )
        matrices.append(matrix)
    rows = None
    if all(isinstance(item, pd.DataFrame) for item in items):
        rows = np.concatenate([item.index.to_numpy() for item in items])
    offsets = offsets_of([matrix.shape[0] for matrix in matrices])
    return Bags(stack_rows(matrices), offsets, ids, names, rows=rows)


def _has_rows(item: Any) -> bool:
    return item.shape[:1] != (0,) if isinstance(item, np.ndarray) else bool(item)


def _order_by_name(
    given: np.ndarray, wanted: np.ndarray, subject: str, reference: str
) -> np.ndarray | None:
    if np.array_equal(given, wanted):
        return None
    have, need = pd.Index(given), pd.Index(wanted)
    faults = [
        f"{kind} {listing(names)}"
        for kind, names in [
            ("missing", need.difference(have, sort=False)),
            ("unexpected", have.difference(need, sort=False)),
            ("repeated", have[have.duplicated()]),
        ]
        if len(names)
    ]
    if faults:
        raise InputError(
            f"{subject} and {reference} differ in their features ({len(have)} against "
            f"{len(need)}): {'; '.join(faults)}. Rename, add or drop those columns."
        )
    return have.get_indexer(need)
