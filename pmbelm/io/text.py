"""Open a text file in whatever encoding it was saved."""

import codecs
import io
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO

from pmbelm.exceptions import InputError

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}
_BINARY_MARKS = {
    b"\x1f\x8b": "a gzip archive",
    b"PK\x03\x04": "a zip archive or a workbook",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1\x15": "a Parquet file",
    b"MATLAB 5.0": "a MATLAB file",
}
_GUESSES = {"cp1252": "Windows-1252", "latin-1": "Latin-1"}
_BLOCK = 2**20


@dataclass(frozen=True)
class TextFile:
    """A file that decodes without error and can be read more than once."""

    path: Path
    encoding: str
    content: bytes | None  # Held only for a pipe, which gives its bytes once.

    @property
    def notes(self) -> list[str]:
        """A sentence if the encoding is a guess."""
        if self.encoding not in _GUESSES:
            return []
        return [f"The file is not UTF-8, so it was read as {_GUESSES[self.encoding]}."]

    def open(self, skip: int = 0) -> TextIO:
        """Return a stream that starts after `skip` lines and has one kind of line end."""
        stream = io.TextIOWrapper(_open_bytes(self.path, self.content), self.encoding)
        for _ in range(skip):
            stream.readline()
        return stream


def open_text(path: Path) -> TextFile:
    """Find the encoding of a file, or raise an `InputError` if it is not text."""
    content = path.read_bytes() if path.is_fifo() else None
    with _open_bytes(path, content) as stream:
        head = stream.read(256)
    for mark, kind in _BINARY_MARKS.items():
        if head.startswith(mark):
            raise InputError(f"{path} is {kind}, not text. Unpack it, or export it as CSV.")
    for encoding in _possible_encodings(head):
        file = TextFile(path, encoding, content)
        try:
            _check_text(file)
        except UnicodeError:
            continue
        return file
    raise InputError(
        f"{path} begins as {encoding.removesuffix('-sig').upper()} but does not go on so: it is "
        "cut short or damaged. Save it again as UTF-8."
    )


def _open_bytes(path: Path, content: bytes | None) -> BinaryIO:
    return path.open("rb") if content is None else io.BytesIO(content)


def _possible_encodings(head: bytes) -> list[str]:
    for encoding, marks in _BYTE_ORDER_MARKS.items():
        if head.startswith(marks):
            return [encoding]
    # Without a mark, UTF-16 shows in the zero byte beside each digit and separator.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if abs(even - odd) > len(head) / 4:
        return ["utf-16-be" if even > odd else "utf-16-le"]
    return ["utf-8", *_GUESSES]


def _check_text(file: TextFile) -> None:
    """Decode the whole file, and refuse NUL, at which pandas would silently cut a cell short."""
    line = 1
    with file.open() as stream:
        while block := stream.read(_BLOCK):
            before, nul, _ = block.partition("\0")
            line += before.count("\n")
            if nul:
                raise InputError(
                    f"{file.path}, line {line}: there is a NUL character, so the file is damaged "
                    "or is not text. Remove the character, or export the table as CSV."
                )
