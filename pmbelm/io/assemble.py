"""Gather the rows of a parsed table into bags."""

from collections.abc import Sequence

import numpy as np

from pmbelm.bags import Bags
from pmbelm.bags.container import offsets_of
from pmbelm.exceptions import listing
from pmbelm.io.keys import encode, one_for_each_bag, read_ids, read_labels, refuse_hidden_header
from pmbelm.io.records import Columns, Dataset, Request
from pmbelm.io.roles import Roles
from pmbelm.io.table import Header, Table

_BLOCK_ROWS = 2**13  # Transposing a block at a time spares a whole copy of the table.


def assemble(
    table: Table, roles: Roles, request: Request, format: str, notes: Sequence[str] = ()
) -> Dataset:
    """Return the bags and labels of a table, adding to its reader's `notes`."""
    header, notes = table.header, [*notes, *roles.notes]
    ids = read_ids(table, roles)
    y = groups = None
    if roles.label is not None:
        labels = read_labels(table, roles.label, notes)
        if header.names is None and request.like is None:
            refuse_hidden_header(table, ids, labels)
        y = one_for_each_bag(table, ids, labels, "label", optional=request.like is not None)
        if y is None:
            notes.append("Not every bag has a label, so the labels were left out.")
    if roles.group is not None:
        groups = one_for_each_bag(table, ids, encode(table, roles.group), "group")

    instances, rows = _read_features(table, roles.features, request.keep_missing), table.rows
    if (np.diff(ids.codes) < 0).any():
        order = np.argsort(ids.codes, kind="stable")
        instances, rows = instances[order], rows[order]
        notes.append("The rows of some bags were apart, and were brought together.")
    names = None if header.names is None else [header.names[index] for index in roles.features]
    bags = Bags(instances, offsets_of(np.bincount(ids.codes)), ids.values, names, groups, rows=rows)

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


def _read_features(table: Table, columns: list[int], keep_missing: bool) -> np.ndarray:
    features = table.frame.iloc[:, columns]
    dtype = np.float32 if (features.dtypes == np.float32).all() else np.float64
    # Models read runs of rows, whereas a frame stores columns.
    values = np.empty(features.shape, dtype=dtype)
    for start in range(0, len(values), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        values[block] = features.iloc[block].to_numpy(dtype=dtype, na_value=np.nan)
    refused = np.isinf(values) if keep_missing else ~np.isfinite(values)
    if refused.any():
        row, index = divmod(int(refused.argmax()), len(columns))
        message = "the value is infinite. Correct it, or remove the row."
        if np.isnan(values[row, index]):
            message = (
                f"the value is missing. Fill it in, pass the column as "
                f"{table.header.option('drop')}, or read it as NaN with missing='keep'."
            )
        raise table.error(message, row, columns[index])
    return values


def _bag_level_columns(bags: Bags, header: Header, roles: Roles) -> list[str | int]:
    """Find the features that, like a label, vary between bags but within none."""
    # One bag rules out nearly every column, which saves two passes over the table.
    largest = bags[bags.sizes.argmax()]
    candidates = np.flatnonzero(~(np.fmin.reduce(largest) < np.fmax.reduce(largest)))
    values = bags.instances[:, candidates]
    low, high = np.fmin.reduceat(values, bags.starts), np.fmax.reduceat(values, bags.starts)
    found = ~(low < high).any(axis=0) & (np.fmin.reduce(low) < np.fmax.reduce(high))
    return [header.key(roles.features[index]) for index in candidates[found]]
