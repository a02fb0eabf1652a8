"""The MATLAB layouts in which data sets of bags circulate."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import io, sparse

from pmbelm.bags.container import stack_rows
from pmbelm.exceptions import InputError, listing
from pmbelm.io.frames import frame_dataset
from pmbelm.io.keyed import Features, join, key_table, trained_width
from pmbelm.io.limits import check_expansion, parsing
from pmbelm.io.matlab_check import check_framing
from pmbelm.io.records import Dataset, Request
from pmbelm.io.text import first_bytes

_EXPORT = (
    "In MATLAB, put the instances in a matrix 'features', each row's bag in 'bag_ids' and its "
    "label in 'labels', and run save('bags.mat', 'features', 'bag_ids', 'labels', '-v7')."
)


def is_matlab(path: Path) -> bool:
    """Tell whether a file has the header of a MAT-file."""
    return first_bytes(path).startswith((b"MATLAB 5.0", b"MATLAB 7.3"))


def read_matlab(path: Path, request: Request) -> Dataset:
    """Read a cell array of bags, three variables, a PRTools data set, or one plain matrix."""
    if first_bytes(path).startswith(b"MATLAB 7.3"):
        raise InputError(f"{path} is a version 7.3 MAT-file, which is not supported. {_EXPORT}")
    with parsing(path, "a MATLAB file"):
        check_framing(path)
        variables = {name: each for name, each in io.loadmat(path).items() if name[:2] != "__"}
        if {"features", "bag_ids"} <= set(variables):
            labels = _vector(variables["labels"]) if "labels" in variables else None
            return _by_instance(path, variables["features"], variables["bag_ids"], labels, request)
        if any(isinstance(each, io.matlab.MatlabOpaque) for each in variables.values()):
            raise InputError(f"{path} holds a class object, which only MATLAB can open. {_EXPORT}")
        tables = [each for each in variables.values() if each.dtype.kind != "U"]
        only = variables.get("data", tables[0] if len(tables) == 1 else None)
        if isinstance(only, np.ndarray) and only.ndim == 2:
            if {"data", "nlab", "lablist", "ident"} <= set(only.dtype.names or ()):
                return _prtools(path, only.item(0), only.dtype.names, request)
            if only.dtype == object and only.shape[1] == 2:
                return _cells(path, only, request)
            if only.dtype.kind in "biuf":
                return _plain(path, only, request)
    raise InputError(f"{path} has the variables {listing(variables)} in no known layout. {_EXPORT}")


def _by_instance(path: Path, features: Any, ids: Any, labels: Any, request: Request) -> Dataset:
    columns = {"bag": _vector(ids), "label": labels}
    keys = key_table(path, columns, lambda row: f"row {row + 1}")
    return join(replace(keys, labels_instances=True), Features(_matrix(features)), request, "mat")


def _prtools(path: Path, fields: Any, names: Any, request: Request) -> Dataset:
    dataset = dict(zip(names, fields, strict=True))
    classes = dataset["lablist"]
    # Since PRTools 4.1 it is a table with a row for each labelling. The first holds the classes.
    classes = _vector(classes[0, 0] if classes.dtype == object else classes)
    codes = _vector(dataset["nlab"]).astype(int)
    labels = np.array([None, *classes.tolist()])[codes]  # Zero marks an instance without a label.
    ids = dataset["ident"]["milbag"]
    return _by_instance(path, dataset["data"], ids[0, 0] if ids.size == 1 else ids, labels, request)


def _cells(path: Path, cells: np.ndarray, request: Request) -> Dataset:
    bags = [_matrix(bag) for bag in cells[:, 0]]
    labels = _vector(cells[:, 1])
    values, notes = stack_rows(bags), []
    sizes = np.array([bag.shape[0] for bag in bags])
    last = _vector(values[:, [-1]])
    # These files end each row with the instance's label, or with a copy of the bag's.
    if request.like is None:
        is_label = _is_label(last, labels, sizes)
    else:
        is_label = values.shape[1] == trained_width(request.like) + 1
    if is_label:
        values = values[:, :-1]
        notes.append("Left out the last column of each bag, which holds labels.")
    columns = {"bag": np.arange(1, len(bags) + 1), "label": labels}
    keys = key_table(path, columns, lambda row: f"row {row + 1}")
    return join(keys, Features(values, sizes=sizes), request, "mat", notes)


def _is_label(last: np.ndarray, labels: np.ndarray, sizes: np.ndarray) -> bool:
    """Tell whether a column's largest value in nine bags of ten says their label."""
    highest = pd.Series(last).groupby(np.repeat(np.arange(len(sizes)), sizes)).max()
    if len(np.unique(last)) > len(pd.unique(labels)) + 1 or highest.nunique() < len(
        pd.unique(labels)
    ):
        return False
    pairs = pd.DataFrame({"highest": highest, "label": labels}).value_counts()
    return bool(pairs.groupby("highest").max().sum() >= 0.9 * len(sizes))


def _plain(path: Path, matrix: np.ndarray, request: Request) -> Dataset:
    if request.like is None and (request.bag is None or request.label is None):
        raise InputError(
            f"{path} is one matrix, which does not say what its {matrix.shape[1]} columns are. "
            "Pass positions from 0 as bag= (--bag) and label= (--label), such as 0 and "
            f"{matrix.shape[1] - 1}."
        )
    return frame_dataset(pd.DataFrame(matrix), request, str(path), "mat")


def _matrix(values: Any) -> Any:
    if values.dtype.kind not in "biuf" or values.ndim != 2:
        raise ValueError("the features are not a matrix of real numbers")
    if not sparse.issparse(values):
        return np.ascontiguousarray(values, dtype=np.result_type(np.float32, values.dtype))
    values.check_format(full_check=True)
    check_expansion("A sparse matrix", values.data.nbytes, 8 * values.shape[0])
    return sparse.csr_array(values)


def _vector(values: Any) -> np.ndarray:
    if sparse.issparse(values):
        check_expansion("A sparse vector", values.data.nbytes, 8 * np.prod(values.shape))
        values = _matrix(values).toarray()
    flat = np.ravel(values)
    if flat.dtype == object:
        flat = np.array([np.asarray(cell).item() for cell in flat])
    whole = flat.dtype.kind in "uf" and np.all((flat == flat.round()) & (np.abs(flat) < 2**53))
    return flat.astype(np.int64) if whole else flat  # MATLAB stores integers as doubles.
