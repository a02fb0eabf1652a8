"""The file formats, and the functions that pick one and read it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pmbelm.bags import Bags
from pmbelm.exceptions import InputError, InputTypeError, check_choice
from pmbelm.io.arff import is_arff, read_arff
from pmbelm.io.bag_folder import read_bag_folder
from pmbelm.io.c45 import is_c45, read_c45
from pmbelm.io.delimited import read_delimited
from pmbelm.io.excel import is_excel, read_excel
from pmbelm.io.matlab import is_matlab, read_matlab
from pmbelm.io.mill import is_mill, read_mill
from pmbelm.io.miproblems import is_miproblems, read_miproblems
from pmbelm.io.npz import is_npz, read_npz
from pmbelm.io.parquet import is_parquet, read_parquet
from pmbelm.io.records import Column, Columns, Dataset, Label, Request, make_request
from pmbelm.io.sparse_text import is_svmlight, read_svmlight


class Format(NamedTuple):
    """How to tell a format's files, and how to read them."""

    recognises: Callable[[Path], bool]
    read: Callable[[Path, Request], Dataset]


# The first to recognise a file reads it. Delimited text has no mark of its own, so it comes last.
FORMATS = {
    "miproblems": Format(is_miproblems, read_miproblems),
    "parquet": Format(is_parquet, read_parquet),
    "folder": Format(Path.is_dir, read_bag_folder),
    "npz": Format(is_npz, read_npz),
    "excel": Format(is_excel, read_excel),
    "mat": Format(is_matlab, read_matlab),
    "arff": Format(is_arff, read_arff),
    "keel": Format(is_arff, read_arff),
    "c45": Format(is_c45, read_c45),
    "svmlight": Format(is_svmlight, read_svmlight),
    "mill": Format(is_mill, read_mill),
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
    label_file: str | os.PathLike[str] | None = None,
) -> tuple[Bags, np.ndarray | None]:
    """Read bags and their labels from a file or a folder.

    A column is given by its name or its position from 0. In a table with a row for each
    instance, every column that no option claims is a feature, and without a header the order is
    label, bag, features. The other formats say themselves which column is which.

    Parameters
    ----------
    path : str or path-like
        Its format is detected, and so are a text file's encoding, separator and decimal mark.
    bag : str or int, optional
        The column of bag ids. The default is the one called ``bag``, ``bag_id`` or ``bag_name``.
    label : str, int or False, optional
        The column of labels, or False if there is none. The default is the one called
        ``label``, ``bag_label``, ``class`` or ``target``, or else ``y``.
    group : str or int, optional
        The column that says which bags must share a fold, such as a patient's slides.
    drop : str, int or a sequence of them, default=()
        Columns to leave out.
    format : str, optional
        One of ``csv`` (text with any separator), ``excel``, ``parquet``, ``npz``, ``folder``,
        ``arff``, ``keel``, ``c45``, ``svmlight``, ``mill``, ``mat`` and ``miproblems``.
    missing : {"error", "keep"}, default="error"
        Whether a missing feature value is refused or read as NaN.
    label_file : str or path-like, optional
        For a folder with a file for each bag: the table of labels, if it is not in the folder.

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
        path,
        bag=bag,
        label=label,
        group=group,
        drop=drop,
        format=format,
        missing=missing,
        label_file=label_file,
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
    label_file: str | os.PathLike[str] | None = None,
    like: Columns | None = None,
) -> Dataset:
    """Read a file as `read_bags` does, and say how it was read.

    Parameters
    ----------
    path, bag, label, group, drop, format, missing, label_file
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
        if label_file is not None:
            if name != "folder":
                raise InputError(f"label_file is for a folder of bags, which {file} is not.")
            request = replace(request, label_file=Path(label_file))
        return FORMATS[name].read(file, request)
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename or file}: {error.strerror or error}."
        ) from error
