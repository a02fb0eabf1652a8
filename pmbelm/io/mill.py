"""The MILL toolkit's layouts: instance name, bag name, the instance's label, then values."""

from pathlib import Path

from pmbelm.io.cells import is_number
from pmbelm.io.declared import read_declared
from pmbelm.io.records import Dataset, Request
from pmbelm.io.sparse_text import is_sparse, read_sparse
from pmbelm.io.text import first_lines, open_text, unpacked_name


def is_mill(path: Path) -> bool:
    """Tell whether a file is in the sparse layout or the dense one."""
    return is_sparse(path, "mill") or _is_dense(path)


def read_mill(path: Path, request: Request) -> Dataset:
    """Read whichever of them it is."""
    if is_sparse(path, "mill"):
        return read_sparse(path, request, "mill")
    return read_declared(open_text(path), "mill", None, 0, request, bag=1, label=2, unused=[0])


def _is_dense(path: Path) -> bool:
    rows = [line.split(",", 3) for line in first_lines(path)]
    return (
        unpacked_name(path).suffix == ".data"
        and bool(rows)
        and all(len(row) == 4 and row[2].strip() in ("0", "1", "-1", "+1") for row in rows)
        and not any(is_number(row[0]) for row in rows)
        and len({row[0] for row in rows}) == len(rows)
    )
