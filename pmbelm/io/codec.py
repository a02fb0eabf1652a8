"""Take a fitted estimator apart into JSON and numeric arrays, and put it together again.

Only the classes that the caller lists are ever built, and none of their code runs beyond a
record's own checks. docs/model-files.md describes the result.
"""

import dataclasses
import math
from collections.abc import Callable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from pmbelm.exceptions import InputError

# Ids and labels of these types are stored as their text.
_NAMES = (bytes, date, time, timedelta, Decimal, PurePath, UUID, pd.Period, pd.Interval)


class Encoder:
    """Turns values into JSON-ready nodes, and gathers their numeric arrays in `arrays`."""

    def __init__(self, names: Mapping[type, str]) -> None:
        self.arrays: list[np.ndarray] = []
        self._names = names
        self._positions: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        """Return the node for `value`."""
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, _NAMES):
            return str(value)
        if isinstance(value, np.ndarray):
            return self._array(value)
        if sparse.issparse(value):
            rows = sparse.csr_array(value)
            return {"csr": self._all([rows.data, rows.indices, rows.indptr, rows.shape])}
        if isinstance(value, list | tuple):
            return {"list" if isinstance(value, list) else "tuple": self._all(value)}
        if isinstance(value, dict):
            return {"dict": [self._all(pair) for pair in value.items()]}
        return self._record(value)

    def _all(self, values: Any) -> list[Any]:
        return [self.encode(value) for value in values]

    def _array(self, value: np.ndarray) -> Any:
        if value.dtype.kind in "OT":
            return {"objects": self._all(value)}
        if id(value) not in self._positions:
            self._positions[id(value)] = len(self.arrays)
            self.arrays.append(value)
        return {"array": self._positions[id(value)]}

    def _record(self, value: Any) -> Any:
        if type(value) not in self._names:
            raise InputError(
                f"A {type(value).__name__} cannot be saved. If it is a dataclass of your own, "
                "list it in trusted=; otherwise use numbers or text in its place."
            )
        if dataclasses.is_dataclass(value):
            state = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        else:
            state = vars(value)
        fields = {name: self.encode(item) for name, item in state.items()}
        return {"record": [self._names[type(value)], fields]}


def decode(node: Any, array: Callable[[int], np.ndarray], classes: Mapping[str, type]) -> Any:
    """Rebuild the value that `node` stands for, fetching numeric arrays by position."""
    if not isinstance(node, dict):
        return node

    def each(nodes: Any) -> list[Any]:
        return [decode(item, array, classes) for item in nodes]

    [(kind, content)] = node.items()
    match kind:
        case "float":
            return float(content)
        case "array":
            return array(content)
        case "objects":
            return np.fromiter(each(content), dtype=object, count=len(content))
        case "csr":
            *parts, shape = each(content)
            rows = sparse.csr_array(tuple(parts), shape=shape)
            rows.check_format(full_check=True)  # Compiled code trusts these indices.
            return rows
        case "list":
            return each(content)
        case "tuple":
            return tuple(each(content))
        case "dict":
            return dict(each(pair) for pair in content)
        case "record":
            name, fields = content
            return _build(name, dict(zip(fields, each(fields.values()), strict=True)), classes)
    raise ValueError(f"unknown kind of value {kind!r}")


def _build(name: str, state: dict[str, Any], classes: Mapping[str, type]) -> Any:
    if name not in classes:
        raise InputError(
            f"The file holds a {name!r}, which is not part of pmbelm. If the class is your own, "
            "pass it to load in trusted=."
        )
    kind = classes[name]
    if dataclasses.is_dataclass(kind):
        return kind(**state)
    # Starting from the defaults lets a file from before a parameter was added still load.
    value = kind() if issubclass(kind, BaseEstimator) else object.__new__(kind)
    vars(value).update(state)
    return value
