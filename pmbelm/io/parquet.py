"""Parquet: one file, read whole, or a folder of them, read a row group at a time."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pmbelm.bags.stores import PartStore
from pmbelm.exceptions import InputError, listing
from pmbelm.extras import require
from pmbelm.io.assemble import assemble
from pmbelm.io.bag_files import SUFFIXES, files_in
from pmbelm.io.frames import frame_dataset
from pmbelm.io.limits import check_expansion, parsing
from pmbelm.io.records import Dataset, Request
from pmbelm.io.roles import assign_roles
from pmbelm.io.table import BAG_NAMES, LABEL_NAMES, Header, Table, clean_name, fold
from pmbelm.io.text import first_bytes

# Chunks are far smaller than row groups, so each thread keeps the group that it is working through.
_recent = threading.local()


@dataclass(frozen=True, eq=False)
class _RowGroup:
    fragment: Any
    columns: list[str]
    dtype: np.dtype

    def __call__(self, rows: slice | np.ndarray) -> np.ndarray:
        if getattr(_recent, "group", None) is not self:
            _recent.group = _recent.values = None
            with parsing(self.fragment.path, "Parquet"):
                table = self.fragment.to_table(columns=self.columns, use_threads=False)
                _recent.values = np.array([each.to_numpy() for each in table], self.dtype).T
            _recent.group = self
        return _recent.values[rows]


def is_parquet(path: Path) -> bool:
    """Tell whether a path is a Parquet file, or a folder with some and with no bag files."""
    if not path.is_dir():
        return first_bytes(path).startswith(b"PAR1")
    return bool(files_in(path, (".parquet",))) and not files_in(path, SUFFIXES)


def read_parquet(path: Path, request: Request) -> Dataset:
    """Read a table with a row for each instance."""
    arrow = require("pyarrow", "parquet", "Reading Parquet")
    with parsing(path, "Parquet"):
        dataset = _open(path, arrow)
        first = next(dataset.get_fragments())
        for fragment in dataset.get_fragments():
            if odd := set(fragment.physical_schema.names) ^ set(first.physical_schema.names):
                raise InputError(
                    f"Only one of {first.path} and {fragment.path} has the column "
                    f"{listing(sorted(odd))}. Give every file the same columns."
                )
            cells = fragment.metadata.num_rows * fragment.metadata.num_columns
            check_expansion(fragment.path, Path(fragment.path).stat().st_size, 4 * cells)
        names = _without_index(dataset.schema, request)
        if path.is_dir():
            return _read_lazily(path, dataset, names, request, arrow)
        frame = dataset.to_table(columns=names).to_pandas(ignore_metadata=True)
        return frame_dataset(frame, request, str(path), "parquet")


def _without_index(schema: Any, request: Request) -> list[str]:
    """List the columns, less those of a saved pandas index that are no bag, label or group."""
    keys = BAG_NAMES | LABEL_NAMES | set(map(fold, request.names))
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    return [name for name in schema.names if name not in index or fold(name) in keys]


def _open(path: Path, arrow: Any) -> Any:
    datasets = require("pyarrow.dataset", "parquet", "Reading Parquet")
    if not path.is_dir():
        return datasets.dataset(path)
    # In natural order, so that a bag that runs from part.9 into part.10 stays together.
    files = sorted(map(str, files_in(path, (".parquet",))), key=lambda name: (len(name), name))
    folders = Path(files[0]).relative_to(path).parent.parts
    # Left to infer the type of a folder such as bag=007, Arrow would make it a number.
    keys = arrow.schema([(name.split("=")[0], "string") for name in folders if "=" in name])
    partitioning = datasets.partitioning(keys, flavor="hive")
    return datasets.dataset(files, partitioning=partitioning, partition_base_dir=str(path))


def _read_lazily(
    path: Path, dataset: Any, names: list[str], request: Request, arrow: Any
) -> Dataset:
    header = Header(str(path), len(names), tuple(map(clean_name, names)))
    roles = assign_roles(header, request)
    types = {names[at]: dataset.schema.field(names[at]).type for at in roles.features}
    numeric = (arrow.types.is_floating, arrow.types.is_integer, arrow.types.is_boolean)
    if text := [name for name, kind in types.items() if not any(test(kind) for test in numeric)]:
        raise header.error(
            f"column {listing(text)} is not numeric. Pass it as {header.option('drop')}."
        )
    dtype = np.dtype(np.float32 if set(types.values()) == {arrow.float32()} else np.float64)
    groups = [each for file in dataset.get_fragments() for each in file.split_by_row_group()]
    if not groups:
        raise InputError(f"{path} has no rows.")
    parts = [_RowGroup(group, list(types), dtype) for group in groups]
    store = PartStore(parts, [group.row_groups[0].num_rows for group in groups], len(types), dtype)

    keys = [at for at in (roles.bag, roles.label, roles.group) if at is not None]
    cells = dataset.to_table(columns=[names[at] for at in keys])
    frame = cells.to_pandas(ignore_metadata=True, strings_to_categorical=True).set_axis(
        keys, axis=1
    )
    table = Table(header, frame, np.arange(len(frame)), lambda row: f"row {row}", None)
    return assemble(table, roles, request, "parquet", instances=store)
