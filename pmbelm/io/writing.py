"""Write bags to a file that `read_bags` reads back."""

import gzip
import io
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pmbelm.bags import Bags, BagsLike, as_bags, chunks
from pmbelm.bags.targets import one_target_each
from pmbelm.exceptions import InputError, listing
from pmbelm.io.atomic import atomic_writer
from pmbelm.io.cells import is_missing, parse_labels, tidy
from pmbelm.io.npz import write_npz
from pmbelm.io.results import write_results
from pmbelm.io.table import clean_name, suggests_id_or_label

_ENDINGS = (".csv", ".csv.gz", ".npz")


def write_bags(path: str | os.PathLike[str], X: BagsLike, y: ArrayLike | None = None) -> None:
    """Write bags and their labels, atomically.

    Parameters
    ----------
    path : str or path-like
        Its ending picks the format. ``.csv`` and ``.csv.gz`` have a row for each instance, with
        the columns ``bag``, ``label``, ``group`` (read it with ``group="group"``) and the
        features, which are called ``x0``, ``x1``, ... if they have no names. ``.npz`` is faster,
        keeps sparse bags sparse, and holds any text.
    X : bags
    y : array of shape (n_bags,), optional

    Raises
    ------
    InputError
        If a CSV file would not give back what was written.
    """
    name, bags = Path(path).name.lower(), as_bags(X)
    if not name.endswith(_ENDINGS):
        raise InputError(f"Cannot tell the format of {path}. End it in {listing(_ENDINGS)}.")
    if (repeated := pd.Index(map(str, bags.ids)).duplicated()).any():
        raise InputError(
            f"Bag {listing(bags.ids[repeated])} appears twice, and would be read back as one. "
            "Give the copies ids of their own, as Bags(bags.instances, bags.offsets) does."
        )
    labels = None if y is None else one_target_each(y, bags)
    if labels is not None and labels.dtype == object:
        labels = pd.Series(labels).infer_objects().to_numpy()
    with atomic_writer(path) as stream, ExitStack() as stack:
        if name.endswith(".npz"):
            write_npz(stream, bags, labels)
        elif name.endswith(".gz"):
            packed: Any = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
            _write_csv(packed, bags, labels)
        else:
            _write_csv(stream, bags, labels)


def _write_csv(stream: BinaryIO, bags: Bags, y: np.ndarray | None) -> None:
    given = {"bag": bags.ids, "label": y, "group": bags.groups}
    keys = pd.DataFrame({name: values for name, values in given.items() if values is not None})
    names = bags.feature_names
    names = np.array([f"x{at}" for at in range(bags.n_features)]) if names is None else names
    _check_spelling(keys, names)
    text = io.TextIOWrapper(stream, "utf-8", newline="")
    try:
        for index, chunk in enumerate(chunks(bags, allow_missing=True)):
            owners = np.repeat(np.arange(len(bags))[chunk.bags], np.diff(chunk.offsets))
            features = pd.DataFrame(chunk.dense().astype(float), owners, names)
            rows = [frame.reset_index(drop=True) for frame in (keys.iloc[owners], features)]
            write_results(pd.concat(rows, axis=1), text, header=index == 0)
    finally:
        text.detach()


def _check_spelling(keys: pd.DataFrame, names: np.ndarray) -> None:
    """Refuse the text that a reader, forgiving as it is of untidy tables, would change."""
    faults = {
        "feature name": [n for n in names if clean_name(n) != n or not n or suggests_id_or_label(n)]
    }
    for column in keys:
        texts = [str(value) for value in keys[column].unique()]
        faults[column] = [
            text for text in texts if tidy(text) != text or not text.isprintable() or not text
        ]
    if "label" in keys and keys["label"].dtype.kind not in "biuf":
        labels = pd.Series(keys["label"].unique()).astype(str)
        changed = labels.map(is_missing) | labels.str.casefold().duplicated(keep=False)
        changed |= parse_labels(labels.tolist(), ".").dtype != object
        faults["label"] += labels[changed].tolist()
    for role, found in faults.items():
        if found:
            raise InputError(
                f"The {role} {listing(found)} would not be read back from CSV as it is. Change "
                "it, or write .npz."
            )
