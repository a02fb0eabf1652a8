"""`Bags`: a matrix of instances, cut into bags."""

import copy
import operator
from collections.abc import Iterator, Sequence
from typing import Any, Self, TypeAlias, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from pmbelm.bags.stores import PartStore
from pmbelm.exceptions import InputError, InputTypeError, listing


class Bags:
    """Bags of instances, stored as one matrix and the row at which each bag starts.

    A numeric matrix is not copied, so a `numpy.memmap` stays on disk, and a subset such as
    ``bags[[0, 2]]`` is a view that keeps its ids and names. Values are checked as a model
    reads them.

    Parameters
    ----------
    instances : array or sparse matrix of shape (n_instances, n_features)
        The instances, with each bag's rows next to each other.
    offsets : array of int of shape (n_bags + 1,)
        Bag ``i`` is ``instances[offsets[i]:offsets[i + 1]]``.
    ids : array of shape (n_bags,), optional
        A distinct name for each bag. The default is its position.
    feature_names : array of str of shape (n_features,), optional
        By default a DataFrame's columns. A model matches named features by name.
    groups : array of shape (n_bags,), optional
        Bags of one group, such as a patient's slides, are never split across folds.
    rows : array of shape (n_instances,), optional
        Where each instance stood in its source, such as a table's index. `explain` reports it.

    Examples
    --------
    >>> bags = Bags(np.zeros((5, 3)), [0, 2, 5], ids=["a", "b"])
    >>> len(bags), bags[1].shape, bags[[1]].ids.tolist()
    (2, (3, 3), ['b'])
    """

    def __init__(
        self,
        instances: Any,
        offsets: ArrayLike,
        ids: ArrayLike | None = None,
        feature_names: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        rows: ArrayLike | None = None,
    ) -> None:
        self._store = (
            instances if isinstance(instances, PartStore) else as_matrix(instances, "instances")
        )
        n_instances, n_features = self._store.shape
        edges = _check_offsets(offsets, n_instances)
        n_bags = len(edges) - 1
        self._starts, self._sizes = edges[:-1], np.diff(edges)
        self._columns: np.ndarray | None = None
        self._fill: np.ndarray | None = None
        self._ids = np.arange(n_bags) if ids is None else _distinct(ids, n_bags, "ids", "bag")
        self._groups = None if groups is None else check_groups(groups, self._ids)
        self._rows = None if rows is None else _vector(rows, n_instances, "rows", "instance")
        self._feature_names = None
        feature_names = column_names(instances) if feature_names is None else feature_names
        if feature_names is not None:
            names = [str(name) for name in np.asarray(feature_names, dtype=object).ravel()]
            self._feature_names = _distinct(names, n_features, "feature_names", "feature")
        if not self._sizes.all():
            raise InputError(
                f"Bag {listing(self._ids[self._sizes == 0])} is empty. A bag needs at least one "
                "instance: remove it, and its label."
            )

    @property
    def instances(self) -> Any:
        """Matrix of shape (n_instances, n_features); a copy only if the bags are scattered."""
        return self.read(self._starts, self._sizes)

    @property
    def offsets(self) -> np.ndarray:
        """Row of `instances` at which each bag starts, and the end: shape (n_bags + 1,)."""
        return offsets_of(self._sizes)

    @property
    def sizes(self) -> np.ndarray:
        """Number of instances in each bag, of shape (n_bags,)."""
        return self._sizes

    @property
    def starts(self) -> np.ndarray:
        """Row at which each bag starts in the matrix that views share: shape (n_bags,)."""
        return self._starts

    @property
    def ids(self) -> np.ndarray:
        """Name of each bag, of shape (n_bags,)."""
        return self._ids

    @property
    def feature_names(self) -> np.ndarray | None:
        """Name of each feature, of shape (n_features,), or None."""
        return self._feature_names

    @property
    def groups(self) -> np.ndarray | None:
        """Group of each bag, of shape (n_bags,), or None."""
        return self._groups

    @property
    def rows(self) -> np.ndarray:
        """Where each instance stood in its source, of shape (n_instances,)."""
        index = row_index(self._starts, self._sizes)
        return index if self._rows is None else self._rows[index]

    @property
    def n_instances(self) -> int:
        """Number of instances in all bags."""
        return int(self._sizes.sum())

    @property
    def n_features(self) -> int:
        """Number of features of an instance."""
        return self._store.shape[1] if self._columns is None else len(self._columns)

    @property
    def is_sparse(self) -> bool:
        """Whether the instances are a sparse matrix."""
        return sparse.issparse(self._store)

    @property
    def shape(self) -> tuple[int]:
        """``(n_bags,)``. Without it, scikit-learn's splitters would hand back plain lists."""
        return (len(self),)

    def read(self, starts: np.ndarray, sizes: np.ndarray) -> Any:
        """Stack runs of rows of the shared matrix into shape (sum(sizes), n_features)."""
        if len(starts) and np.array_equal(starts[1:], (starts + sizes)[:-1]):
            rows = self._store[starts[0] : starts[-1] + sizes[-1]]
        else:
            rows = self._store[row_index(starts, sizes)]
        rows = rows if self._columns is None else rows[:, self._columns]
        return rows if self._fill is None else _with_gaps_filled(rows, self._fill)

    def take_features(self, columns: np.ndarray) -> Self:
        """Return a view of the features at the positions `columns`, of shape (n_kept,)."""
        view = copy.copy(self)
        view._columns = columns if self._columns is None else self._columns[columns]
        if self._feature_names is not None:
            view._feature_names = self._feature_names[columns]
        if self._fill is not None:
            view._fill = self._fill[columns]
        return view

    def filled(self, values: ArrayLike) -> Self:
        """Return a view that reads `values`, one or (n_features,), in place of missing values."""
        view = copy.copy(self)
        if self._fill is None:
            view._fill = np.broadcast_to(np.asarray(values, dtype=float), self.n_features)
        return view

    def detached(self) -> Self:
        """Return these bags without the rest of the matrix that they view, ready to send."""
        view = copy.copy(self)
        if isinstance(self._store, PartStore):
            view._store, view._rows = self._store.covering(self._starts, self._sizes), None
        else:
            view._store, view._starts, view._rows = self.instances, self.offsets[:-1], self.rows
            view._store = view._store if self.is_sparse else np.asarray(view._store)
            view._columns = view._fill = None
        return view

    def __len__(self) -> int:
        return len(self._sizes)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, key: int | np.integer) -> Any: ...
    @overload
    def __getitem__(self, key: slice | np.ndarray | Sequence[Any]) -> Self: ...
    def __getitem__(self, key: Any) -> Any:
        """Return one bag's matrix, or a view of the bags that a slice, mask or array picks."""
        if isinstance(key, tuple):
            if len(key) != 2 or key[1] is not Ellipsis:  # scikit-learn asks for bags[key, ...].
                raise IndexError("Bags has one axis. For part of a bag, use bags[i][rows].")
            key = key[0]
        if not isinstance(key, slice):
            if np.ndim(key) == 0:
                one = [operator.index(key)]
                return self.read(self._starts[one], self._sizes[one])
            key = np.asarray(key) if len(key) else np.empty(0, dtype=np.intp)
        view = copy.copy(self)
        view._starts, view._sizes, view._ids = self._starts[key], self._sizes[key], self._ids[key]
        view._groups = None if self._groups is None else self._groups[key]
        return view

    def __repr__(self) -> str:
        return f"Bags({len(self)} bags, {self.n_instances} instances, {self.n_features} features)"


BagsLike: TypeAlias = Bags | Sequence[Any] | np.ndarray


def offsets_of(sizes: ArrayLike) -> np.ndarray:
    """Turn the sizes of n runs of rows into their n + 1 edges."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.intp)])


def row_index(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """List every row of the runs that begin at `starts`, in shape (sum(sizes),)."""
    offsets = offsets_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


def stack_rows(matrices: Sequence[Any]) -> Any:
    """Stack matrices of one width. The result is sparse if any of them is."""
    if any(sparse.issparse(matrix) for matrix in matrices):
        return sparse.vstack([sparse.csr_array(matrix) for matrix in matrices], format="csr")
    return np.concatenate(matrices)


def as_matrix(values: Any, what: str) -> Any:
    """Return `values` as a real 2-D array or CSR matrix, copying only to convert."""
    if isinstance(values, pd.DataFrame):
        matrix = _frame_values(values, what)
    elif sparse.issparse(values):
        matrix = sparse.csr_array(values)
    else:
        try:
            matrix = np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else values
            matrix = np.asanyarray(matrix) if isinstance(matrix, np.memmap) else np.asarray(matrix)
            if matrix.dtype.kind in "OSU":
                matrix = matrix.astype(float)
        except (TypeError, ValueError) as error:
            raise InputTypeError(f"{what} must be a matrix of numbers: {error}") from error
    if matrix.dtype.kind == "c":
        raise InputError(f"Complex data not supported: split {what} into real and imaginary parts.")
    if matrix.dtype.kind not in "biuf":
        raise InputTypeError(f"{what} must be a matrix of numbers; got {matrix.dtype}.")
    if matrix.ndim != 2:
        raise InputError(
            f"{what} must have the shape (n_instances, n_features); got {matrix.shape}. Reshape "
            "your data with .reshape(1, -1) for one instance, or .reshape(-1, 1) for one feature."
        )
    if matrix.shape[1] == 0:
        raise InputError(
            f"{what} has 0 feature(s) (shape={matrix.shape}) while a minimum of 1 is required."
        )
    return matrix


def column_names(matrix: Any) -> np.ndarray | None:
    """Return a DataFrame's column names if, as scikit-learn requires, all are strings."""
    if isinstance(matrix, pd.DataFrame) and all(isinstance(name, str) for name in matrix.columns):
        return matrix.columns.to_numpy(dtype=object)
    return None


def check_order(values: object, ids: np.ndarray, what: str) -> None:
    """Refuse a Series that is indexed by the bags' ids in another order, as groupby gives."""
    if not isinstance(values, pd.Series) or np.array_equal(ids, np.arange(len(ids))):
        return
    if set(values.index) == set(ids) and not np.array_equal(values.index, ids):
        raise InputError(
            f"{what} is indexed by the bags' ids, but in another order. Pass "
            f"{what}.loc[bags.ids] or, to go by position, {what}.to_numpy()."
        )


def check_groups(groups: ArrayLike, ids: np.ndarray) -> np.ndarray:
    """Return one group for each of the bags that `ids` names."""
    check_order(groups, ids, "groups")
    values = _vector(groups, len(ids), "groups", "bag")
    if (missing := pd.isna(values)).any():
        raise InputError(f"Bag {listing(ids[missing])} has no group. Give it one of its own.")
    return values


def _with_gaps_filled(rows: Any, fill: np.ndarray) -> Any:
    if not sparse.issparse(rows):
        gaps = np.isnan(rows)
        return np.where(gaps, fill, rows) if gaps.any() else rows
    values = np.where(np.isnan(rows.data), fill[rows.indices], rows.data)
    return sparse.csr_array((values, rows.indices, rows.indptr), shape=rows.shape)


def _frame_values(frame: pd.DataFrame, what: str) -> np.ndarray:
    text = [name for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
    if text and len(frame):
        raise InputTypeError(f"Column {listing(text)} of {what} is not numeric. Encode or drop it.")
    values = frame.to_numpy()
    return frame.to_numpy(dtype=float, na_value=np.nan) if values.dtype == object else values


def _check_offsets(offsets: ArrayLike, n_instances: int) -> np.ndarray:
    edges = np.asarray(offsets)
    if edges.ndim != 1 or len(edges) < 2 or edges.dtype.kind not in "iu":
        raise InputError(
            "offsets must be n_bags + 1 integers, for at least one bag; got shape "
            f"{edges.shape} of {edges.dtype}."
        )
    edges = edges.astype(np.intp)
    if edges[0] != 0 or edges[-1] != n_instances or (np.diff(edges) < 0).any():
        raise InputError(
            f"offsets must rise from 0 to the number of instances, {n_instances}; got "
            f"{listing(edges)}, ending at {edges[-1]}. From sizes, use np.r_[0, sizes.cumsum()]."
        )
    return edges


def _vector(values: ArrayLike, length: int, what: str, unit: str) -> np.ndarray:
    if isinstance(values, list | tuple):  # NumPy would turn [1, "a"] into text, and unpack tuples.
        values = pd.Index(list(values), tupleize_cols=False)
    vector = np.array(values)
    if vector.shape != (length,):
        raise InputError(
            f"{what} needs one value for each {unit}, {length} in all; got shape {vector.shape}."
        )
    return vector.astype(object) if vector.dtype.kind == "U" else vector


def _distinct(values: ArrayLike, length: int, what: str, unit: str) -> np.ndarray:
    vector = _vector(values, length, what, unit)
    if (repeated := pd.Index(vector).duplicated()).any():
        raise InputError(f"{what} repeats {listing(vector[repeated])}. Name each {unit} once.")
    return vector
