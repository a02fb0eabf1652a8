"""NumPy archives: the one format that holds everything about `Bags`, sparse or dense."""

from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from scipy import sparse

from pmbelm.bags import Bags
from pmbelm.exceptions import InputError, listing
from pmbelm.io.keyed import Features, join, key_table
from pmbelm.io.limits import check_zip, parsing
from pmbelm.io.records import Dataset, Request
from pmbelm.io.text import first_bytes

_SPARSE_PARTS = ("X_data", "X_indices", "X_indptr")
_ARRAYS = {
    "X",
    *_SPARSE_PARTS,
    "X_shape",
    "bag",
    "y",
    "ids",
    "group",
    "groups",
    "feature_names",
    "yi",
    "yi_known",
}


def is_npz(path: Path) -> bool:
    """Tell whether a file is a zip archive whose first member is an array."""
    head = first_bytes(path)
    return head.startswith(b"PK") and (b".npy" in head or path.suffix == ".npz")


def read_npz(path: Path, request: Request) -> Dataset:
    """Read ``X`` and ``bag``, and whichever of the optional arrays are there."""
    with parsing(path, "a NumPy archive without pickles"):
        check_zip(path)
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
            arrays = dict(archive)
        if "group" in arrays:  # As a table's column is called.
            arrays.setdefault("groups", arrays["group"])
        if "X_data" in arrays:
            parts = tuple(arrays[name] for name in _SPARSE_PARTS)
            arrays["X"] = sparse.csr_array(parts, shape=tuple(arrays["X_shape"]))
            arrays["X"].check_format(full_check=True)
        X, bag = arrays.get("X"), arrays.get("bag")
        if X is None or bag is None or X.ndim != 2 or X.dtype.kind not in "biuf" or bag.ndim != 1:
            raise InputError(
                f"{path} should hold a matrix of numbers X, a vector bag with each row's bag, "
                f"and the labels y. It holds {listing(arrays, 12)}."
            )
        bags, codes = np.unique(bag, return_inverse=True)
        is_numbered = bag.dtype.kind in "iu" and np.array_equal(bags, np.arange(len(bags)))
        is_ambiguous = not is_numbered and not np.array_equal(bags, pd.unique(bag))

        def by_row(name: str) -> np.ndarray | None:
            values = arrays.get(name)
            if values is not None and values.shape not in (bags.shape, bag.shape):
                raise InputError(
                    f"{path}: {name} has the shape {values.shape}, but there are {len(bags)} bags "
                    f"and {len(bag)} instances. Give it a value for each of either."
                )
            if values is not None and len(values) != len(bag) and is_ambiguous:
                raise InputError(
                    f"{path}: {name} could follow the bags' sorted order or that of their first "
                    "rows. Give it a value for each instance, or number the bags from 0."
                )
            # If every bag has one row, both lengths fit, and the values are taken by row.
            return values if values is None or len(values) == len(bag) else values[codes]

        ids, labels, groups = map(by_row, ("ids", "y", "groups"))
        columns = {"bag": bag if ids is None else ids, "label": labels, "group": groups}
        keys = key_table(path, columns, lambda row: f"row {row}", verbatim=True)
        features = Features(X, arrays.get("feature_names"))
        unused = [name for name in arrays if name not in _ARRAYS]
        notes = [f"Left out the array {listing(unused)}."] * bool(unused)
        dataset = join(replace(keys, labels_instances=True), features, request, "npz", notes)
        if "yi" not in arrays:
            return dataset
        if arrays["yi"].shape != bag.shape:
            raise InputError(f"{path}: yi needs a label for each of the {len(bag)} instances.")
        known = np.where(arrays.get("yi_known", True), arrays["yi"], np.nan)
        return replace(dataset, instance_labels=known[dataset.bags.rows])


def write_npz(stream: BinaryIO, bags: Bags, y: np.ndarray | None) -> None:
    """Write what `read_npz` reads."""
    X = bags.instances
    arrays: dict[str, Any] = {"X": X}
    if bags.is_sparse:
        arrays = dict(zip(_SPARSE_PARTS, (X.data, X.indices, X.indptr), strict=True))
        arrays["X_shape"] = X.shape
    arrays["bag"] = np.repeat(np.arange(len(bags)), bags.sizes)
    optional = {"y": y, "ids": bags.ids, "groups": bags.groups, "feature_names": bags.feature_names}
    for name, values in optional.items():
        if values is not None:
            arrays[name] = np.array(list(map(str, values))) if values.dtype == object else values
    np.savez(stream, **arrays)
