"""Gather the rows of a parsed table into bags."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from joblib import cpu_count

from pmbelm.bags import Bags, chunks
from pmbelm.bags.container import offsets_of
from pmbelm.bags.reading import CHUNK_CELLS, IMPUTE
from pmbelm.bags.stores import PartStore
from pmbelm.exceptions import listing
from pmbelm.io.keys import Coded, read_keys
from pmbelm.io.records import Columns, Dataset, Request
from pmbelm.io.roles import Roles
from pmbelm.io.table import Header, Table

_MOST_THREADS = 4  # The copy is bound by memory, so more would not help.
_BLOCK_ROWS = 2**12  # Transposing a block at a time spares a whole copy of the table.


def assemble(
    table: Table,
    roles: Roles,
    request: Request,
    format: str,
    notes: Sequence[str] = (),
    *,
    instances: PartStore | None = None,
) -> Dataset:
    """Return a table's bags and labels, adding to `notes`. Its features may be `instances`."""
    header, notes = table.header, [*notes, *roles.notes]
    ids, y, groups = read_keys(table, roles, request, notes)
    values = instances or _read_features(table, roles.features, request.keep_missing)
    values, rows = in_bag_order(values, table.rows, ids, notes)
    names = None if header.names is None else [header.names[index] for index in roles.features]
    bags = Bags(values, offsets_of(np.bincount(ids.codes)), ids.values, names, groups, rows=rows)

    if request.like is None and (suspects := _bag_level_columns(bags, header, roles)):
        if roles.label is None and request.label is None:
            raise header.error(
                f"column {listing(suspects)} has one value in each bag, so it may be the label. "
                f"Pass it as {header.option('label')}, or label=False if there is none."
            )
        if bags.n_instances > len(bags):
            notes.append(
                f"Column {listing(suspects)} has one value in each bag and was kept as a feature. "
                "Drop it if it is an id or a label."
            )
    if roles.label is None:
        notes.append("There is no label column.")
    label, group = (None if at is None else header.key(at) for at in (roles.label, roles.group))
    drop = tuple(map(header.key, roles.drop))
    columns = Columns(header.key(roles.bag), label, group, drop, bags.n_features)
    return Dataset(bags, y, format, columns, tuple(notes))


def in_bag_order(
    values: Any, rows: np.ndarray, ids: Coded, notes: list[str]
) -> tuple[Any, np.ndarray]:
    """Bring each bag's `values` and `rows` together, in their own order."""
    if not (np.diff(ids.codes) < 0).any():
        return values, rows
    notes.append("The rows of some bags were apart, and were brought together.")
    order = np.argsort(ids.codes, kind="stable")
    return values[order], rows[order]


def _read_features(table: Table, columns: list[int], keep_missing: bool) -> np.ndarray:
    features = table.frame.iloc[:, columns]
    dtype = np.float32 if (features.dtypes == np.float32).all() else np.float64
    vectors = [
        cells.to_numpy()
        if isinstance(cells.dtype, np.dtype)
        else cells.to_numpy(dtype, na_value=np.nan)
        for _, cells in features.items()
    ]
    # Models read runs of rows, whereas a frame stores columns.
    values = np.empty(features.shape, dtype=dtype)

    def copy(start: int) -> None:
        block = np.array([cells[start : start + _BLOCK_ROWS] for cells in vectors], dtype=dtype)
        values[start : start + _BLOCK_ROWS] = block.T
        if (refused := np.isinf(block) if keep_missing else ~np.isfinite(block)).any():
            row, index = np.argwhere(refused.T)[0]
            message = "the value is infinite. Correct it, or remove the row."
            if np.isnan(block[index, row]):
                drop = table.header.option("drop")
                message = (
                    f"the value is missing. Fill it in, pass the column as {drop}, or {IMPUTE}."
                )
            raise table.error(message, start + row, columns[index])

    with ThreadPoolExecutor(min(_MOST_THREADS, cpu_count())) as pool:
        list(pool.map(copy, range(0, len(values), _BLOCK_ROWS)))
    return values


def _bag_level_columns(bags: Bags, header: Header, roles: Roles) -> list[str | int]:
    """Find the features that, like a label, vary between bags but within none."""
    # One bag rules out nearly every column, which saves two passes over the table.
    largest = bags[bags.sizes.argmax()]
    candidates = np.flatnonzero(~(np.fmin.reduce(largest) < np.fmax.reduce(largest)))
    if not len(candidates):
        return []
    narrow = chunks(
        bags.take_features(candidates), CHUNK_CELLS // bags.n_features + 1, allow_missing=True
    )
    values = np.concatenate([chunk.rows for chunk in narrow])
    low, high = np.fmin.reduceat(values, bags.starts), np.fmax.reduceat(values, bags.starts)
    found = ~(low < high).any(axis=0) & (np.fmin.reduce(low) < np.fmax.reduce(high))
    return [header.key(roles.features[index]) for index in candidates[found]]
