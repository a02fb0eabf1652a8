"""The file formats, and the functions that pick one and read it."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pmbelm.bags import Bags
from pmbelm.exceptions import InputError, InputTypeError, check_choice
from pmbelm.io.delimited import read_delimited
from pmbelm.io.records import Column, Columns, Dataset, Label, Request, make_request


class Format(NamedTuple):
    """How to tell a format's files, and how to read them."""

    recognises: Callable[[Path], bool]
    read: Callable[[Path, Request], Dataset]


# The first to recognise a file reads it. Delimited text has no mark of its own, so it comes last.
FORMATS = {
    "csv": Format(lambda path: True, read_delimited),
}


def read_bags(
    path: str | os.PathLike[str],
    *,
    bag: Column | None = None,
    label: Label = None,
    group: Column | None = None,
    drop: Column | Iterable[Column] = (),
    format: str | None = None,
    missing: str = "error",
) -> tuple[Bags, np.ndarray | None]:
    """Read bags and their labels from a table with a row for each instance.

    A column is given by its name or its position from 0. Every column that no option claims is
    a feature. A file without a header is read as label, bag, features.

    Parameters
    ----------
    path : str or path-like
        A file of delimited text. Its encoding, separator and decimal mark are detected.
    bag : str or int, optional
        The column of bag ids. The default is the one called ``bag``, ``bag_id`` or ``bag_name``.
    label : str, int or False, optional
        The column of labels, or False if there is none. The default is the one called
        ``label``, ``bag_label``, ``class`` or ``target``, or else ``y``.
    group : str or int, optional
        The column that says which bags must share a fold, such as a patient's slides.
    drop : str, int or a sequence of them, default=()
        Columns to leave out.
    format : {"csv"}, optional
        The default is to detect it. ``"csv"`` stands for text with any separator.
    missing : {"error", "keep"}, default="error"
        Whether a missing feature value is refused or read as NaN.

    Returns
    -------
    bags : Bags
        In the order of their first rows. Ids and groups are text, and ``bags.rows`` counts the
        file's data rows from 0.
    y : array of shape (n_bags,) or None
        Integers, floats, booleans or text, as the labels are written.

    Raises
    ------
    InputError
        If the file cannot be read, or could be read in more than one way.

    See Also
    --------
    read_dataset : Also says what was inferred.
    bags_from_frame : The same for a DataFrame.
    """
    dataset = read_dataset(
        path, bag=bag, label=label, group=group, drop=drop, format=format, missing=missing
    )
    return dataset.bags, dataset.y


def read_dataset(
    path: str | os.PathLike[str],
    *,
    bag: Column | None = None,
    label: Label = None,
    group: Column | None = None,
    drop: Column | Iterable[Column] = (),
    format: str | None = None,
    missing: str = "error",
    like: Columns | None = None,
) -> Dataset:
    """Read a file as `read_bags` does, and say how it was read.

    Parameters
    ----------
    path, bag, label, group, drop, format, missing
        As for `read_bags`.
    like : Columns, optional
        The columns of a model's training file, when reading bags to predict. They become the
        defaults. The label, group and dropped columns may be absent, and labels may be empty.

    Returns
    -------
    Dataset
    """
    request = make_request(bag, label, group, drop, missing, like)
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(
            f"path must name a file; got {type(path).__name__}. For a DataFrame, use "
            "pmbelm.bags_from_frame."
        )
    if format is not None:
        check_choice("format", format, FORMATS)
    file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on "~draft.csv".)
    try:
        name = format or next(name for name, kind in FORMATS.items() if kind.recognises(file))
        return FORMATS[name].read(file, request)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror or error}.") from error
