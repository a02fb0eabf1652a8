"""Read a long table whose format says what its columns are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pmbelm.exceptions import InputError
from pmbelm.io.assemble import assemble
from pmbelm.io.delimited import parse_table
from pmbelm.io.layout import Layout, first_records
from pmbelm.io.records import Dataset, Request
from pmbelm.io.roles import assign_roles
from pmbelm.io.table import Header
from pmbelm.io.text import TextFile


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
    given: dict[str, Any] = {"bag": request.bag, "label": request.label, "group": request.group}
    if request.like is not None:
        trained = {role: getattr(request.like, role) for role in given if given[role] is None}
        given |= {
            role: at for role, at in trained.items() if isinstance(at, str) and header.matches(at)
        }
        if isinstance(trained.get("label"), str) and given["label"] is None and format == "arff":
            # The label is absent, so its usual column is one of the features.
            given["label"], label = False, bag
        request = replace(request, **given)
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
    if format in ("arff", "keel"):
        for at in {roles.bag, roles.label, roles.group} - {None}:
            table.frame[at] = table.frame[at].str.replace(r"^\s*'(.*)'\s*$", r"\1", regex=True)
    return assemble(
        replace(table, labels_instances=format == "mill"), roles, request, format, notes
    )
