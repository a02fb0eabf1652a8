"""Lines of ``index:value`` pairs: the SVMlight form for bags, and sparse MILL."""

import re
from array import array
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from pmbelm.exceptions import InputError
from pmbelm.io.cells import parse_number, quote
from pmbelm.io.keyed import Features, join, key_table, trained_width
from pmbelm.io.limits import check_width
from pmbelm.io.records import Dataset, Request
from pmbelm.io.text import first_lines, open_text

_LINES = {
    "svmlight": re.compile(r"[^\s:,]+:(?P<bag>[^\s:,]+):(?P<label>[^\s:,]+)(?P<pairs>\s.*|)"),
    "mill": re.compile(r"[^,]+,(?P<bag>[^,]+),(?P<label>[^,:]+)(?P<pairs>,.*|)"),
}
_SHAPES = {
    "svmlight": "instance:bag:label index:value ...",
    "mill": "instance,bag,label,index:value,...",
}
_PAIR = re.compile(r"[\s,]+\d+:[-+.\de]+([\s,]|$)", re.IGNORECASE)


def is_svmlight(path: Path) -> bool:
    """Tell whether lines start with ``instance:bag:label``."""
    return is_sparse(path, "svmlight")


def read_svmlight(path: Path, request: Request) -> Dataset:
    """Read the form of Andrews, Tsochantaridis and Hofmann's data sets."""
    return read_sparse(path, request, "svmlight")


def is_sparse(path: Path, format: str) -> bool:
    """Tell whether the first lines have a format's keys, and then nothing but pairs."""
    lines = [_LINES[format].fullmatch(line) for line in first_lines(path) if line[0] != "#"]
    rest = next((line["pairs"] for line in lines if line and line["pairs"]), "")
    return bool(lines and lines[0] and _PAIR.match(rest))


def read_sparse(path: Path, request: Request, format: str) -> Dataset:
    """Read a line for each instance. Indices count from 1, and absent values are zero."""
    file = open_text(path)
    numbers, bags, labels = [], [], []
    indices, values, ends = array("q"), array("d"), [0]
    with file.open() as stream:
        for number, line in enumerate(stream, 1):
            if not (line := re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip()):
                continue
            place = f"{path}, line {number}"
            if not (match := _LINES[format].fullmatch(line)):
                raise InputError(f"{place}: expected {_SHAPES[format]}, but got {quote(line)}.")
            row = _pairs(match["pairs"], place)
            indices.extend(row)
            values.extend(row.values())
            ends.append(len(values))
            numbers.append(number)
            bags.append(match["bag"])
            labels.append(match["label"])
    if not values:
        raise InputError(f"{path} has no index:value pairs.")

    matrix, notes = sparse.csr_array((values, np.asarray(indices) - 1, ends)), file.notes
    matrix.sort_indices()
    if request.like is not None:  # Such a file does not say how wide it is.
        width = trained_width(request.like)
        if unseen := np.count_nonzero(matrix.indices >= width):
            notes.append(f"Left out {unseen:,} values past index {width}, the last in training.")
        matrix.resize(matrix.shape[0], width)
    keys = key_table(
        path, {"bag": bags, "label": labels}, lambda row: f"line {numbers[row]}", is_text=True
    )
    return join(replace(keys, labels_instances=True), Features(matrix), request, format, notes)


def _pairs(text: str, place: str) -> dict[int, float]:
    row: dict[int, float] = {}
    for pair in text.replace(",", " ").split():
        index, _, value = pair.partition(":")
        try:
            position, number = int(index), parse_number(value or "nothing")
        except ValueError:
            raise InputError(
                f"{place}: {quote(pair)} is not index:value. It may be cut short: correct it."
            ) from None
        if position < 1 or position in row:
            raise InputError(f"{place}: index {position} is below 1 or repeated. Correct it.")
        row[position] = number
    check_width(place, max(row, default=0))
    return row
