"""What a reader is asked, and what it answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from pmbelm.bags import Bags
from pmbelm.exceptions import InputTypeError, check_choice

Column: TypeAlias = str | int
Label: TypeAlias = Column | Literal[False] | None


@dataclass(frozen=True)
class Columns:
    """The part that each column of a table played.

    A column is given by its name or, if it has none of its own, by its position from 0.
    ``Columns(**json.loads(json.dumps(dataclasses.asdict(columns))))`` equals ``columns``.

    Attributes
    ----------
    bag : str or int
        The column of bag ids.
    label, group : str, int or None
        The columns of labels and of groups.
    drop : tuple of str or int
        The columns that were left out on request.
    n_features : int
        The number of feature columns.
    drop_features : tuple of int
        In a format that keeps unnamed features apart from the rest: those that were left out.
    """

    bag: Column
    label: Column | None
    group: Column | None
    drop: tuple[Column, ...]
    n_features: int
    drop_features: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        for name in ("drop", "drop_features"):  # JSON brings them back as lists.
            object.__setattr__(self, name, tuple(getattr(self, name)))


@dataclass(frozen=True, eq=False)
class Dataset:
    """The bags and labels of a file, and how they were read.

    Attributes
    ----------
    bags : Bags
        The bags, in the order of their first rows.
    y : array of shape (n_bags,) or None
        Each bag's label.
    format : str
        The name of the file's format.
    columns : Columns
        Pass it as ``like=`` to read another file in the same way.
    notes : tuple of str
        A sentence for each thing that was inferred or left out.
    instance_labels : array of shape (n_instances,) or None
        In the bags' order, if a .npz file has them; NaN where unknown. No model sees them.
    """

    bags: Bags
    y: np.ndarray | None
    format: str
    columns: Columns
    notes: tuple[str, ...]
    instance_labels: np.ndarray | None = None


@dataclass(frozen=True)
class Request:
    """The checked options of `read_dataset`, which every reader takes."""

    bag: Column | None
    label: Label
    group: Column | None
    drop: tuple[Column, ...]
    keep_missing: bool
    like: Columns | None
    label_file: Path | None = None

    @property
    def names(self) -> list[str]:
        """The names that a header is expected to hold."""
        columns = [self.bag, self.label, self.group, *self.drop]
        if self.like is not None:
            columns.append(self.like.bag)
        return [name for name in columns if isinstance(name, str) and not name.isdecimal()]


def make_request(
    bag: Any, label: Any, group: Any, drop: Any, missing: str, like: Columns | None = None
) -> Request:
    """Check the options that all readers share."""
    check_choice("missing", missing, ["error", "keep"])
    if like is not None and not isinstance(like, Columns):
        raise InputTypeError(f"like must be the .columns of a Dataset; got {type(like).__name__}.")
    if isinstance(drop, str) or not isinstance(drop, Iterable):
        drop = [] if drop is None else [drop]
    return Request(
        bag=None if bag is None else _column(bag, "bag"),
        label=label if label is None or label is False else _column(label, "label"),
        group=None if group is None else _column(group, "group"),
        drop=tuple(_column(column, "drop") for column in drop),
        keep_missing=missing == "keep",
        like=like,
    )


def _column(value: object, option: str) -> Column:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return int(value)
    raise InputTypeError(
        f"{option} must be a column's name, or its position from 0; got {type(value).__name__}."
    )
