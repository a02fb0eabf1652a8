"""Weka's ARFF, with a relational attribute or a row for each instance, and KEEL's dialect."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pmbelm.exceptions import InputError, listing
from pmbelm.io.cells import parse_number, quote
from pmbelm.io.declared import read_declared
from pmbelm.io.keyed import Features, join, key_table
from pmbelm.io.records import Dataset, Request
from pmbelm.io.table import suggests_id_or_label
from pmbelm.io.text import TextFile, first_lines, open_text

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(.*)")
_CELL = re.compile(rf"""\s*+({_QUOTED}|[^,'"]*+)\s*+(,|$)""")
_WEIGHT = re.compile(r"\{[^{}]*\}")


@dataclass
class _Declarations:
    """A header: the attributes of a row, and those within its relational attribute, `nested`."""

    outer: list[str] = field(default_factory=list)
    inner: list[str] = field(default_factory=list)
    nested: int | None = None
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    n_lines: int = 0


def is_arff(path: Path) -> bool:
    """Tell whether a file opens with ``@relation``."""
    opening = next((line for line in first_lines(path) if not line.startswith("%")), "")
    return opening.lower().startswith("@relation") or ".arff" in path.suffixes


def read_arff(path: Path, request: Request) -> Dataset:
    """Read either dialect."""
    file = open_text(path)
    with file.open() as stream:
        lines = enumerate(map(str.strip, stream), 1)
        header = _read_header(path, lines)
        if header.nested is not None:
            return _read_relational(path, header, lines, request, file.notes)
    with file.open() as stream:  # Comments become blank lines, which keeps the lines' numbers.
        text = re.sub(r"(?m)^[ \t]*%.*", "", stream.read())
    file = TextFile(path, "utf-8", text.encode(), tuple(file.notes))
    if len(header.outputs) > 1 and request.label is None:
        raise InputError(
            f"{path}: any of {listing(header.outputs)} could be the label. Pass one as label= "
            "(--label)."
        )
    names = header.outer
    outputs = [at for at, name in enumerate(names) if name in header.outputs] or [-1]
    unused = [at for at, name in enumerate(names) if header.inputs and name not in header.inputs]
    format = "keel" if header.outputs else "arff"
    return read_declared(
        file, format, names, header.n_lines, request, label=outputs[0], unused=unused
    )


def _read_header(path: Path, lines: Iterator[tuple[int, str]]) -> _Declarations:
    header, within = _Declarations(), False
    for header.n_lines, line in lines:
        keyword, rest = [*line.split(maxsplit=1), "", ""][:2]
        keyword = keyword.lower()
        if keyword == "@data" and header.outer and not within:
            return header
        if keyword == "@attribute" and (match := _ATTRIBUTE.match(rest)):
            (header.inner if within else header.outer).append(_unquoted(match[1]))
            if match[2].lower().startswith("relational"):
                if header.nested is not None:
                    raise InputError(
                        f"{path}, line {header.n_lines}: this is a second relational attribute. "
                        "Keep one."
                    )
                header.nested, within = len(header.outer) - 1, True
        elif keyword == "@end":
            within = False
        elif keyword.removesuffix("s") in ("@input", "@output"):
            names = header.inputs if "in" in keyword else header.outputs
            # KEEL's own files sometimes repeat an attribute's type here.
            found = [_ATTRIBUTE.match(name.strip()) for name in rest.split(",")]
            names += [_unquoted(match[1]) for match in found if match]
        elif line and keyword != "@relation" and not line.startswith("%"):
            raise InputError(
                f"{path}, line {header.n_lines}: {quote(line)} does not belong here. An ARFF "
                "header has @relation, @attribute lines, @end after a relational one, and @data."
            )
    raise InputError(f"{path} has no @data line, so it may be cut short.")


def _read_relational(
    path: Path,
    header: _Declarations,
    lines: Iterator[tuple[int, str]],
    request: Request,
    notes: list[str],
) -> Dataset:
    assert header.nested is not None
    if len(set(header.outer)) < len(header.outer) or len(header.outer) < 2:
        raise InputError(f"{path} needs a bag id beside its relational attribute, each named once.")
    suspects = [n for n in header.inner if suggests_id_or_label(n) and n not in request.drop]
    if suspects and request.like is None:
        raise InputError(
            f"{path}: going by its name, {listing(suspects)} is an id or a label, not a feature. "
            "Pass it as drop= (--drop), or rename it to keep it."
        )
    numbers, rows, bags, weighted = [], [], [], False
    for number, line in lines:
        if not line or line.startswith("%"):
            continue
        place = f"{path}, line {number}"
        cells = _split(line, place)
        if len(cells) == len(header.outer) + 1 and _WEIGHT.fullmatch(cells[-1]):
            cells, weighted = cells[:-1], True
        if len(cells) != len(header.outer):
            raise InputError(
                f"{place}: expected {len(header.outer)} values ({listing(header.outer)}), but "
                f"there are {len(cells)}. Complete or remove the line."
            )
        bags.append(_instances(cells.pop(header.nested)[1:-1], header.inner, place))
        rows.append([_unquoted(cell) for cell in cells])
        numbers.append(number)
    if not rows:
        raise InputError(f"{path} has no rows of data.")
    names = [name for at, name in enumerate(header.outer) if at != header.nested]
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    keys = key_table(path, columns, lambda row: f"line {numbers[row]}", is_text=True)
    features = Features(np.concatenate(bags), header.inner, np.array([len(bag) for bag in bags]))
    notes = [*notes, *["The bags' weights, in braces, were not used."] * weighted]
    return join(keys, features, request, "arff", notes)


def _split(line: str, place: str) -> list[str]:
    cells, position = [], 0
    while match := _CELL.match(line, position):
        cells.append(match[1].strip())
        if not match[2]:
            return cells
        position = match.end()
    raise InputError(f"{place}: a quote is not closed, so the file may be cut short.")


def _instances(text: str, names: list[str], place: str) -> np.ndarray:
    rows = [row.strip().removesuffix(",").split(",") for row in text.split(r"\n") if row.strip()]
    if not rows:
        raise InputError(f"{place}: the bag has no instances. Remove the line.")
    values = np.empty((len(rows), len(names)))
    for index, cells in enumerate(rows):
        if len(cells) != len(names):
            raise InputError(
                f"{place}: instance {index} has {len(cells)} values, but {len(names)} are declared."
            )
        for column, cell in enumerate(cells):
            try:
                values[index, column] = parse_number(cell)
            except ValueError:
                raise InputError(
                    f"{place}, instance {index}, column {quote(names[column])}: {quote(cell)} is "
                    "not a number. Encode nominal attributes, as Weka's NominalToBinary does."
                ) from None
    return values


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[:1] in ("'", '"') else text
