"""The pairs of .names and .data files in the UCI repository."""

import re
from pathlib import Path

from pmbelm.exceptions import InputError
from pmbelm.io.declared import read_declared
from pmbelm.io.layout import first_records
from pmbelm.io.records import Dataset, Request
from pmbelm.io.text import open_text, unpacked_name


def is_c45(path: Path) -> bool:
    """Tell whether a file is half of a .names and .data pair."""
    name = unpacked_name(path)
    return path.suffix == ".names" or (
        name.suffix in (".data", ".test") and name.with_suffix(".names").is_file()
    )


def read_c45(path: Path, request: Request) -> Dataset:
    """Read UCI's layout: bag, perhaps an instance's name, features, class."""
    names_file = unpacked_name(path).with_suffix(".names")
    with open_text(names_file).open() as stream:
        text = re.sub(r"\|.*", "", stream.read())
    entries = [entry.strip() for entry in re.split(r"\.(?:\s*\n|\s*$)", text) if entry.strip()]
    attributes = [entry.partition(":") for entry in entries[1:]]
    if len(attributes) < 2 or not all(colon for _, colon, _ in attributes):
        raise InputError(
            f"{names_file} should list the classes, and then 'name: values.' for each column. "
            "Correct it, or pass format='csv' (--format csv) and the columns' positions."
        )
    names = [name.strip() for name, _, _ in attributes]
    kinds = [kind.strip() for _, _, kind in attributes]
    unused = [at for at, kind in enumerate(kinds) if at and kind in ("ignore", "label")]
    file = open_text(path.with_suffix(".data") if path == names_file else path)
    second = [row.cells[1] for row in first_records(file, ",", 0) if len(row.cells) > 1]
    if kinds[1] != "continuous" and len(set(second)) == len(second):
        unused.append(1)  # A value for each instance is its name.
    return read_declared(file, "c45", [*names, "class"], 0, request, unused=unused)
