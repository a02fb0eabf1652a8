"""Excel workbooks, read as the CSV that their one table would be saved as."""

import csv
import io
from itertools import islice
from pathlib import Path
from typing import Any

from pmbelm.exceptions import InputError, listing
from pmbelm.extras import require
from pmbelm.io.delimited import read_table
from pmbelm.io.limits import check_expansion, check_zip, parsing
from pmbelm.io.records import Dataset, Request
from pmbelm.io.text import TextFile, first_bytes

_LAST_ROW = 2**20


def is_excel(path: Path) -> bool:
    """Tell whether a file is a zip archive that is named or starts like a workbook."""
    head = first_bytes(path)
    named = path.suffix.lower() in (".xlsx", ".xlsm")
    return head.startswith(b"PK") and (named or b"[Content_Types].xml" in head)


def read_excel(path: Path, request: Request) -> Dataset:
    """Read the sheet that holds a table. A message's line is the sheet's row."""
    return read_table(sheet_as_text(path), request, "excel")


def sheet_as_text(path: Path) -> TextFile:
    """Return the one visible sheet that holds a table, with formulas' stored values."""
    openpyxl = require("openpyxl", "excel", "Reading a workbook")
    with parsing(path, "an Excel workbook"), path.open("rb") as stream:
        check_zip(path)
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        texts = {sheet.title: _as_text(path, sheet) for sheet in visible}
    tables = [title for title, (_, is_table) in texts.items() if is_table] or list(texts)[:1]
    if len(tables) != 1:
        raise InputError(
            f"{path} should have one sheet with a table, but has {len(tables)}: {listing(tables)}. "
            "Hide the others, or save the one that you want by itself."
        )
    remarks = (f"Read the sheet {tables[0]!r}, the only one with a table.",) * (len(texts) > 1)
    return TextFile(path, "utf-8", texts[tables[0]][0].encode(errors="replace"), remarks)


def _as_text(path: Path, sheet: Any) -> tuple[str, bool]:
    sheet.reset_dimensions()  # The stated ones count cells that have only a format.
    rows, width, n_full, packed = [], 0, 0, path.stat().st_size
    for row in islice(sheet.iter_rows(values_only=True), _LAST_ROW):
        rows.append(row)
        width = max(width, len(row))
        check_expansion(path, packed, 8 * width * len(rows))
        filled = [cell for cell in row if cell is not None]
        n_full += len(filled) > 1 and any(isinstance(cell, int | float) for cell in filled)
    text = io.StringIO()
    csv.writer(text).writerows([*row, *[None] * (width - len(row))] for row in rows)
    return text.getvalue(), n_full > 1
