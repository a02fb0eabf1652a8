"""The folders of the MIProblems collection."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pmbelm.io.keyed import Features, join, key_table
from pmbelm.io.limits import parsing
from pmbelm.io.records import Dataset, Request
from pmbelm.io.text import open_text

FILES = ("data.csv", "bagids.csv", "labels.csv")


def is_miproblems(path: Path) -> bool:
    """Tell whether a path is such a folder, or one of its three files."""
    folder = path.parent if path.name in FILES else path
    return all((folder / name).is_file() for name in FILES[:2])


def read_miproblems(path: Path, request: Request) -> Dataset:
    """Read data.csv, which has a line for each feature, and a line of the others for each row."""
    folder = path if path.is_dir() else path.parent
    data, ids, labels = (folder / name for name in FILES)
    with open_text(data).open() as stream, parsing(data, "lines of equally many numbers"):
        values = np.ascontiguousarray(np.loadtxt(stream, ndmin=2).T)
    columns = {"bag": _lines(ids), "label": _lines(labels) if labels.exists() else None}
    keys = key_table(folder, columns, lambda row: f"line {row + 1}", is_text=True)
    return join(replace(keys, labels_instances=True), Features(values), request, "miproblems")


def _lines(path: Path) -> list[str]:
    with open_text(path).open() as stream:
        return stream.read().rstrip().split("\n")
