"""Make a data set from a matrix of features and a separate table of ids, labels and groups."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pmbelm.bags import Bags, chunks
from pmbelm.bags.container import offsets_of
from pmbelm.bags.stores import PartStore
from pmbelm.exceptions import InputError, listing
from pmbelm.io.assemble import in_bag_order
from pmbelm.io.cells import quote
from pmbelm.io.keys import read_ids, read_keys
from pmbelm.io.limits import check_width
from pmbelm.io.records import Column, Columns, Dataset, Request
from pmbelm.io.roles import Roles
from pmbelm.io.table import LABEL_NAMES, Header, Table, fold

_ID = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$")


@dataclass(frozen=True)
class Features:
    """The instances of a file.

    Attributes
    ----------
    values : matrix of shape (n_instances, n_features)
    names : sequence of str, optional
    sizes : array of shape (n_bags,), optional
        Given if the keys have a row for each bag, and not for each instance.
    """

    values: Any
    names: Sequence[str] | None = None
    sizes: np.ndarray | None = None


def key_table(
    source: object,
    columns: Mapping[str, Any],
    locate: Callable[[int], str],
    *,
    is_text: bool = False,
    verbatim: bool = False,
) -> Table:
    """Tabulate the columns that are not None. With `is_text`, labels are yet to be parsed."""
    present = {name: values for name, values in columns.items() if values is not None}
    if len({len(values) for values in present.values()}) > 1:
        counts = ", ".join(f"{len(values)} for {name}" for name, values in present.items())
        raise InputError(f"{source} should have as many values for each, but has {counts}.")
    frame = pd.DataFrame(dict(enumerate(present.values())))
    header = Header(str(source), frame.shape[1], tuple(present))
    return Table(header, frame, np.arange(len(frame)), locate, "." if is_text else None, verbatim)


def join(
    keys: Table,
    features: Features,
    request: Request,
    format: str,
    notes: Sequence[str] = (),
    *,
    bag: int = 0,
) -> Dataset:
    """Return the bags whose ids, unless the user says otherwise, are in the column `bag`."""
    header, values, notes = keys.header, features.values, list(notes)
    n_rows = values.shape[0] if features.sizes is None else len(features.sizes)
    if not 0 < n_rows == len(keys.frame) or not values.shape[1]:
        raise header.error(
            f"there are {len(keys.frame)} bag ids for {n_rows} rows of {values.shape[1]} features."
        )
    check_width(header.source, values.shape[1])
    roles = _key_roles(header, request, bag, notes)
    if features.sizes is not None:
        _refuse_repeats(keys, roles)
    ids, y, groups = read_keys(keys, roles, request, notes)
    if features.sizes is None:
        (values, rows), sizes = in_bag_order(values, keys.rows, ids, notes), np.bincount(ids.codes)
    else:
        rows, sizes = None, features.sizes
    is_lazy = isinstance(values, PartStore)  # Then a model checks the values as it reads them.
    if not is_lazy:
        values = values.astype(np.result_type(np.float32, values.dtype), copy=False)
    try:
        bags = Bags(values, offsets_of(sizes), ids.values, features.names, groups, rows=rows)
        bags, dropped = _without_dropped(bags, header, request)
        if not is_lazy:
            _check_values(bags, request.keep_missing)
    except InputError as error:
        raise InputError(f"{header.source}: {error}") from error
    label, group = (None if at is None else header.key(at) for at in (roles.label, roles.group))
    names = tuple(each for each in dropped if isinstance(each, str))
    positions = tuple(each for each in dropped if isinstance(each, int))
    columns = Columns(header.key(roles.bag), label, group, names, bags.n_features, positions)
    return Dataset(bags, y, format, columns, tuple(notes))


def trained_width(like: Columns) -> int:
    """Return how many unnamed features the training file had, before any were dropped."""
    return like.n_features + len(like.drop_features)


def _refuse_repeats(keys: Table, roles: Roles) -> None:
    ids = read_ids(keys, roles)
    if (repeated := pd.Index(ids.codes).duplicated()).any():
        row = repeated.argmax()
        name = quote(ids.values[ids.codes[row]])
        raise keys.error(f"bag {name} appears twice. Give each its own id.", row, roles.bag)


def _key_roles(header: Header, request: Request, bag: int, notes: list[str]) -> Roles:
    def chosen(role: str) -> int | None:
        asked, trained = getattr(request, role), getattr(request.like, role, None)
        if asked is not None:
            return None if asked is False else header.find(asked, role)
        return (
            header.find(trained, role)
            if isinstance(trained, str) and header.matches(trained)
            else None
        )

    asked_bag, label, group = chosen("bag"), chosen("label"), chosen("group")
    bag = bag if asked_bag is None else asked_bag
    if group is None and header.names in (("bag", "label", "group"), ("bag", "group")):
        group = header.width - 1
    dropped = [
        at for name in request.drop if isinstance(name, str) for at in header.called({fold(name)})
    ]
    others = [at for at in range(header.width) if at not in (bag, label, group, *dropped)]
    if label is None and request.label is None and others:
        found = [at for at in header.called(LABEL_NAMES) if at in others]
        found = found or [at for at in others if not _ID.search(str(header.key(at)))]
        if len(found) == 1:
            label = found[0]
            if header.key(label) != "label":
                notes.append(f"The label is {header.describe(label)}.")
        elif found and request.like is None:
            raise header.error(
                f"any of {listing([header.key(at) for at in found], 12)} could be the label. "
                f"Pass one as {header.option('label')}."
            )
    if unused := [header.key(at) for at in others if at != label]:
        notes.append(f"Left out {listing(unused)}, which describes bags and not instances.")
    return Roles(bag, label, group, [], [], False, [])


def _without_dropped(bags: Bags, keys: Header, request: Request) -> tuple[Bags, tuple[Column, ...]]:
    names = None if bags.feature_names is None else tuple(bags.feature_names)
    header = Header("among the features", bags.n_features, names)
    wanted = [name for name in request.drop if not keys.called({fold(str(name))})]
    if (like := request.like) is not None and bags.n_features > like.n_features:
        wanted += [name for name in like.drop if isinstance(name, str) and header.matches(name)]
        wanted += like.drop_features if bags.n_features == trained_width(like) else ()
    dropped = sorted({header.find(name, "drop") for name in wanted})
    if len(dropped) == bags.n_features:
        raise InputError("no column is left to be a feature.")
    if dropped:
        bags = bags.take_features(np.delete(np.arange(bags.n_features), dropped))
    return bags, tuple(map(header.key, dropped))


def _check_values(bags: Bags, keep_missing: bool) -> None:
    # The default chunk is sized to be made dense, which very wide sparse rows need not be here.
    for _ in chunks(bags, bags.n_instances if bags.is_sparse else None, allow_missing=keep_missing):
        pass
