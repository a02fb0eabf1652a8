"""Make bags from a DataFrame."""

from collections.abc import Callable, Iterable
from numbers import Real

import numpy as np
import pandas as pd
from pandas.api import types

from pmbelm.bags import Bags
from pmbelm.exceptions import InputError, InputTypeError
from pmbelm.io.assemble import assemble
from pmbelm.io.cells import parse_number, quote
from pmbelm.io.records import Column, Dataset, Label, Request, make_request
from pmbelm.io.roles import assign_roles
from pmbelm.io.table import Header, Table, clean_name


def bags_from_frame(
    frame: pd.DataFrame,
    *,
    bag: Column | None = None,
    label: Label = None,
    group: Column | None = None,
    drop: Column | Iterable[Column] = (),
    missing: str = "error",
) -> tuple[Bags, np.ndarray | None]:
    """Gather the rows of a DataFrame into bags.

    Parameters
    ----------
    frame : DataFrame of shape (n_instances, n_columns)
        A row for each instance, in any order. It is not modified.
    bag, label, group, drop, missing
        As for `read_bags`. `bag`, `label` and `group` may also name a level of the index.

    Returns
    -------
    bags : Bags
        In the order of their first rows. ``bags.rows`` holds the frame's index.
    y : array of shape (n_bags,) or None
        The labels. Like the ids and groups, they keep the type of their column.

    Examples
    --------
    >>> frame = pd.DataFrame({"slide": ["a", "b", "a"], "tumour": [1, 0, 1], "area": [2, 3, 5]})
    >>> bags, y = bags_from_frame(frame, bag="slide", label="tumour")
    >>> bags.ids.tolist(), bags.sizes.tolist(), y.tolist()
    (['a', 'b'], [2, 1], [1, 0])
    """
    request = make_request(bag, label, group, drop, missing)
    if not isinstance(frame, pd.DataFrame):
        raise InputTypeError(
            f"frame must be a pandas DataFrame; got {type(frame).__name__}. To read a file, use "
            "pmbelm.read_bags."
        )
    _check_positions(frame, request)
    dataset = frame_dataset(frame, request)
    return dataset.bags, dataset.y


def frame_dataset(
    frame: pd.DataFrame, request: Request, source: str = "The DataFrame", format: str = ""
) -> Dataset:
    """Read a DataFrame, which came from the file `source` if a `format` is given."""
    if frame.empty:
        raise InputError(f"{source} is empty: its shape is {frame.shape}.")
    index, keys = frame.index, (request.bag, request.label, request.group)
    cells = frame.reset_index(drop=True)
    for level in index.names:
        if isinstance(level, str) and level in keys and level not in cells.columns:
            cells = pd.concat([cells, index.get_level_values(level).to_frame(index=False)], axis=1)

    is_named = list(cells.columns) != list(range(cells.shape[1]))
    names = tuple(clean_name(str(name)) for name in cells.columns) if is_named else None
    cells.columns = pd.RangeIndex(cells.shape[1])
    header = Header(source, cells.shape[1], names, is_file=bool(format))
    roles = assign_roles(header, request)

    def locate(row: int) -> str:
        return f"row {quote(index[row])}"

    dtypes = cells.dtypes.tolist()
    for column in roles.features:
        if not types.is_numeric_dtype(dtypes[column]) or types.is_complex_dtype(dtypes[column]):
            cells.isetitem(column, _as_numbers(cells, column, header, locate))
    return assemble(Table(header, cells, index.to_numpy(), locate, None), roles, request, format)


def _check_positions(frame: pd.DataFrame, request: Request) -> None:
    """Refuse an integer that is one column's position and another's name."""
    names = list(frame.columns)
    for column in (request.bag, request.label, request.group, *request.drop):
        if type(column) is int and column in names and names.index(column) != column:
            raise InputError(
                f"The DataFrame has a column called {column} at position {names.index(column)}, "
                f"so {column} could mean either. Pass names as text, such as '{column}'."
            )


def _as_numbers(
    cells: pd.DataFrame, column: int, header: Header, locate: Callable[[int], str]
) -> np.ndarray:
    """Convert a column of objects, which often holds nothing but numbers."""
    series = cells.iloc[:, column]
    numbers = np.full(len(series), np.nan)
    for row, (cell, is_absent) in enumerate(zip(series, series.isna(), strict=True)):
        if is_absent:
            continue
        try:
            numbers[row] = float(cell) if isinstance(cell, Real) else parse_number(str(cell))
        except (ValueError, OverflowError):
            raise header.not_a_number(cell, locate(row), column) from None
    return numbers
