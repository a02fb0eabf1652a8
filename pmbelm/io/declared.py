"""Long tables whose format says what the columns are: C4.5, KEEL and dense MILL."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pmbelm.exceptions import InputError
from pmbelm.io.assemble import assemble
from pmbelm.io.cells import is_number
from pmbelm.io.delimited import parse_table
from pmbelm.io.layout import Layout, first_records
from pmbelm.io.records import Dataset, Request
from pmbelm.io.roles import assign_roles
from pmbelm.io.table import Header
from pmbelm.io.text import TextFile, first_lines, open_text


def is_c45(path: Path) -> bool:
    """Tell whether a file is half of a .names and .data pair."""
    return path.suffix == ".names" or (
        path.suffix in (".data", ".test") and path.with_suffix(".names").is_file()
    )


def read_c45(path: Path, request: Request) -> Dataset:
    """Read UCI's layout: bag, perhaps an instance's name, features, class."""
    names_file = path.with_suffix(".names")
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


def is_dense_mill(path: Path) -> bool:
    """Tell whether lines go: a name of their own, a bag's name, a label of 0 or ±1, values."""
    rows = [line.split(",", 3) for line in first_lines(path)] if path.suffix == ".data" else []
    return (
        bool(rows)
        and all(len(row) == 4 and row[2].strip() in ("0", "1", "-1", "+1") for row in rows)
        and not any(is_number(row[0]) for row in rows)
        and len({row[0] for row in rows}) == len(rows)
    )


def read_dense_mill(path: Path, request: Request) -> Dataset:
    """Read the MILL toolkit's layout: instance name, bag name, the instance's label, values."""
    return read_declared(open_text(path), "mill", None, 0, request, bag=1, label=2, unused=[0])


def read_declared(
    file: TextFile,
    format: str,
    names: Sequence[str] | None,
    skip: int,
    request: Request,
    *,
    bag: int = 0,
    label: int = -1,
    unused: Sequence[int] = (),
) -> Dataset:
    """Read comma-separated rows after `skip` lines, with the format's columns as defaults."""
    sample = first_records(file, ",", skip)
    if not sample:
        raise InputError(f"{file.path} has no rows of data.")
    width = len(sample[0].cells if names is None else names)
    header = Header(str(file.path), width, None if names is None else tuple(names))
    given = {"bag": request.bag, "label": request.label, "group": request.group}
    claimed = {
        header.find(at, role) for role, at in given.items() if at is not None and at is not False
    }
    defaults = {
        role: at % width
        for role, at in {"bag": bag, "label": label}.items()
        if given[role] is None and at % width not in claimed
    }
    # A column that the user's choice displaced is still an id or a label, and so no feature.
    spare = sorted({bag % width, label % width, *unused} - claimed - set(defaults.values()))
    notes = [
        f"The {role} is {header.describe(at)}, as the format has it."
        for role, at in defaults.items()
    ]
    notes += [
        f"Left out {header.describe(at)}, which is no feature in this format." for at in spare
    ]
    request = replace(
        request,
        bag=defaults.get("bag", request.bag),
        label=defaults.get("label", request.label),
        drop=(*request.drop, *spare),
    )
    roles = assign_roles(header, request)
    table, notes = parse_table(file, Layout(header, ",", skip, sample, notes), roles)
    if format == "c45" and roles.label == width - 1:
        table.frame[roles.label] = table.frame[roles.label].str.strip().str.removesuffix(".")
    return assemble(
        replace(table, labels_instances=format == "mill"), roles, request, format, notes
    )
