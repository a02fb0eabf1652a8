"""Check a MAT-file's framing, which SciPy's compiled reader trusts to the point of crashing."""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from pmbelm.io.limits import check_expansion

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_NUMERIC = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})
_CELL, _SPARSE, _OPAQUE = 1, 5, 17
_PLAIN_CLASSES = range(4, 16)
_IS_COMPLEX = 0x800
_STEP = 2**15


def check_framing(path: Path) -> None:
    """Raise a `ValueError` unless every element has a known type, and fits within its parent."""
    content = memoryview(path.read_bytes())
    order = "<" if content[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">"
    for kind, body in _elements(content[_HEADER_BYTES:], order):
        inner = _elements(_inflated(path, body), order) if kind == _COMPRESSED else [(kind, body)]
        for kind, matrix in inner:
            if kind != _MATRIX:
                raise ValueError("a variable is not a matrix")
            _check_matrix(matrix, order)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    position = 0
    while position < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, position)
        start, step = position + 8, size if kind == _COMPRESSED else size + -size % 8
        if kind >> 16:  # A small element shares its eight bytes with its tag.
            kind, size, start, step = kind & 0xFFFF, kind >> 16, position + 4, 0
        if start + size > len(data):
            raise ValueError("an element runs past the end")
        yield kind, data[start : start + size]
        position += 8 + step


def _check_matrix(body: memoryview, order: str) -> None:
    parts = list(_elements(body, order))
    if not parts:
        return
    flags, _ = struct.unpack(f"{order}II", parts[0][1])
    kind, kinds = flags & 0xFF, [each for each, _ in parts]
    if not set(kinds) <= _NUMERIC | {_MATRIX} or body[:8] != struct.pack(f"{order}II", 6, 8):
        raise ValueError("an element has an unknown type")
    if kind in _PLAIN_CLASSES:
        n_parts = (6 if kind == _SPARSE else 4) + bool(flags & _IS_COMPLEX)
        if len(parts) != n_parts or _MATRIX in kinds:
            raise ValueError("a matrix has the wrong parts")
    if kind != _OPAQUE:
        shape = struct.unpack(f"{order}{len(parts[1][1]) // 4}i", parts[1][1])
        if len(shape) < 2 or min(shape) < 0 or (kind != _SPARSE and math.prod(shape) > len(body)):
            raise ValueError("a matrix is larger than its data")
        if kind == _CELL and math.prod(shape) != kinds.count(_MATRIX):
            raise ValueError("a cell array has the wrong number of cells")
    for each, part in parts:
        if each == _MATRIX:
            _check_matrix(part, order)


def _inflated(path: Path, packed: memoryview) -> memoryview:
    inflater, found = zlib.decompressobj(), bytearray()
    for start in range(0, len(packed), _STEP):
        found += inflater.decompress(packed[start : start + _STEP])
        check_expansion(path, min(len(packed), start + _STEP), len(found))
    return memoryview(found)
