"""Read delimited text: CSV and its relatives."""

import warnings
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pmbelm.io.assemble import assemble
from pmbelm.io.cells import MISSING_SPELLINGS, find_decimal_mark, parse_number
from pmbelm.io.layout import Layout, Record, find_layout, split_records
from pmbelm.io.records import Dataset, Request
from pmbelm.io.roles import Roles, assign_roles
from pmbelm.io.table import Table
from pmbelm.io.text import TextFile, open_text

# Before 3.1, pandas lost the last digits unless asked not to. Since then, asking is deprecated.
_PANDAS_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS_VERSION < (3, 1) else {}
_PEEK = 2**20


def read_delimited(path: Path, request: Request) -> Dataset:
    """Read a file with a row for each instance."""
    return read_table(open_text(path), request, "csv")


def read_table(file: TextFile, request: Request, format: str) -> Dataset:
    """Read text with a row for each instance, wherever it came from."""
    layout = find_layout(file, request.names)
    roles = assign_roles(layout.header, request)
    table, notes = parse_table(file, layout, roles)
    return assemble(table, roles, request, format, notes)


def read_text_cells(
    file: TextFile, expected: list[str], is_id: Callable[[str], bool]
) -> tuple[Table, list[str]]:
    """Read a small table with no features. A row in which some cell `is_id` is no header."""
    layout = find_layout(file, expected, is_id)
    records, width = list(_records(file, layout, strict=True)), layout.header.width
    frame = pd.DataFrame([record.cells[:width] for record in records], dtype=object)
    decimal = _decimal_mark(records, list(range(width))) or "."
    rows = np.arange(len(frame))
    table = Table(layout.header, frame, rows, lambda row: f"line {records[row].line}", decimal)
    return table, [*file.notes, *layout.notes]


def parse_table(file: TextFile, layout: Layout, roles: Roles) -> tuple[Table, list[str]]:
    """Return the cells, with the features as numbers, and what was inferred."""
    decimal = _decimal_mark(layout.sample, roles.features)
    if decimal is None and roles.label is not None:
        decimal = _decimal_mark(layout.sample, [roles.label])
    frame = _parse_in_bulk(file, layout, roles, decimal or ".")
    if frame is None:
        decimal = decimal or _decimal_mark(_records(file, layout), roles.features)
        frame = _parse_by_cell(file, layout, roles, decimal or ".")

    def locate(row: int) -> str:
        return f"line {next(islice(_records(file, layout), row, None)).line}"

    notes = [*file.notes, *layout.notes]
    if decimal == ",":
        notes.append("Numbers have a decimal comma.")
    return Table(layout.header, frame, np.arange(len(frame)), locate, decimal or "."), notes


def _records(file: TextFile, layout: Layout, *, strict: bool = False) -> Iterator[Record]:
    """Yield the data rows, and raise at one that does not fit the columns."""
    header = layout.header
    with file.open(layout.skip) as stream:
        for record in split_records(
            stream, layout.separator, header.source, skipped=layout.skip, strict=strict
        ):
            count = len(record.cells)
            if count < header.width:
                advice = f"It ends before {header.describe(count)}: complete or remove it."
            elif any(map(str.strip, record.cells[header.width :])):
                advice = "Remove the extra ones, or put quotes around a cell with a separator."
            else:
                yield record
                continue
            raise header.error(
                f"expected {header.width} cells, but the row has {count}. {advice}",
                f"line {record.line}",
            )


def _decimal_mark(records: Iterable[Record], columns: list[int]) -> str | None:
    return find_decimal_mark(
        row.cells[column] for row in records for column in columns if column < len(row.cells)
    )


def _parse_in_bulk(
    file: TextFile, layout: Layout, roles: Roles, decimal: str
) -> pd.DataFrame | None:
    """Parse with pandas' C parser, or return None if the file needs a closer look."""
    width, features = layout.header.width, set(roles.features)
    # The parser takes the number of cells from the first row, and refuses longer rows.
    columns = range(max(width, len(layout.sample[0].cells)))
    try:
        mixed = warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning)
        with _source(file, layout.sample[0].line - 1) as source, mixed:
            frame = pd.read_csv(
                **source,
                engine="c",
                sep=layout.separator,
                decimal=decimal,
                header=None,
                skipinitialspace=True,
                # Left to infer the features' type, pandas is far faster than when it is told.
                dtype={index: object for index in columns if index not in features},
                na_values={
                    index: MISSING_SPELLINGS if index in features else [""] for index in columns
                },
                keep_default_na=False,
                **_EXACT_FLOATS,
            )
    except (ValueError, OverflowError):
        return None
    if frame.shape[1] < width or frame.iloc[:, width:].notna().any(axis=None):
        return None
    frame = frame.iloc[:, :width]
    if any(kind.kind not in "biuf" for kind in frame.dtypes.iloc[roles.features]):
        return None
    # The parser pads a short row, so an empty last cell may be a row that was cut off.
    if frame[width - 1].isna().any():
        frame = frame.dropna(how="all")
        if len(frame) != sum(1 for _ in _records(file, layout)):
            return None
    return frame


@contextmanager
def _source(file: TextFile, skip: int) -> Iterator[dict[str, Any]]:
    """Give pandas a plain file by its path, which it then parses on several threads."""
    with file.open() as stream:
        head = stream.read(_PEEK).split("\n")
        # pandas would count lines differently after a lone quote or a bare carriage return.
        is_balanced = len(head) > skip and not any(line.count('"') % 2 for line in head[:skip])
        if file.is_plain and is_balanced and stream.newlines in ("\n", "\r\n"):
            yield {"filepath_or_buffer": file.path.resolve(), "skiprows": skip, "compression": None}
            return
    with file.open(skip) as stream:
        yield {"filepath_or_buffer": stream}


def _parse_by_cell(file: TextFile, layout: Layout, roles: Roles, decimal: str) -> pd.DataFrame:
    """Find the cell that stopped the bulk parser, or read it if it is only spelled unusually."""
    numbers = {column: array("d") for column in roles.features}
    texts: dict[int, list[str]] = {
        column: [] for column in range(layout.header.width) if column not in numbers
    }
    for line, _, cells in _records(file, layout, strict=True):
        for column, words in texts.items():
            words.append(cells[column])
        for column, values in numbers.items():
            try:
                values.append(parse_number(cells[column], decimal))
            except ValueError:
                raise layout.header.not_a_number(cells[column], f"line {line}", column) from None
    columns = {column: np.asarray(values) for column, values in numbers.items()}
    columns |= {column: np.array(words, dtype=object) for column, words in texts.items()}
    return pd.DataFrame(dict(sorted(columns.items())), copy=False)
