"""Open a text file, gzipped or not, in whatever encoding it was saved."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pmbelm.exceptions import InputError
from pmbelm.io.limits import LONGEST_LINE, check_expansion

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}
_GZIP = b"\x1f\x8b"
_BINARY_MARKS = {
    _GZIP: "packed twice",
    b"PK\x03\x04": "a zip archive",
    b"BZh91AY": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"\xd0\xcf\x11\xe0": "a workbook in Excel's old format",
    b"\x93NUMPY": "one NumPy array",
    b"\x89HDF": "one HDF5 file",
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
    content: bytes | None  # Held for a pipe, which gives its bytes once, or a workbook's sheet.
    remarks: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        """The remarks, or a sentence if the encoding is a guess."""
        if self.encoding not in _GUESSES:
            return list(self.remarks)
        return [f"The file is not UTF-8, so it was read as {_GUESSES[self.encoding]}."]

    @property
    def is_plain(self) -> bool:
        """Whether it is UTF-8 on disk, just as it stands."""
        is_utf8 = self.content is None and self.encoding.startswith("utf-8")
        return is_utf8 and not first_bytes(self.path).startswith(_GZIP)

    def open(self, skip: int = 0) -> io.TextIOWrapper:
        """Return a stream that starts after `skip` lines and has one kind of line end."""
        stream = io.TextIOWrapper(_open_bytes(self.path, self.content), self.encoding)
        for _ in range(skip):
            stream.readline()
        return stream


def open_text(path: Path) -> TextFile:
    """Find the encoding of a file, or raise an `InputError` if it is not text."""
    content = path.read_bytes() if path.is_fifo() else None
    with _unpacking(path), _open_bytes(path, content) as stream:
        head = stream.read(256)
    for mark, kind in _BINARY_MARKS.items():
        if head.startswith(mark):
            raise InputError(f"{path} is {kind}, not text. Unpack it, or export it as CSV.")
    for encoding in _possible_encodings(head):
        file = TextFile(path, encoding, content)
        try:
            with _unpacking(path):
                _check_text(file)
        except UnicodeError:
            continue
        return file
    raise InputError(
        f"{path} begins as {encoding.removesuffix('-sig').upper()} but does not go on so: it is "
        "cut short or damaged. Save it again as UTF-8."
    )


def unpacked_name(path: Path) -> Path:
    """Return the path without any ``.gz``."""
    return path.with_suffix("") if path.suffix == ".gz" else path


def first_bytes(path: Path) -> bytes:
    """Return enough of a regular file to tell its kind, and nothing of a pipe or a folder."""
    if not path.is_file():
        return b""
    with path.open("rb") as stream:
        return stream.read(256)


def first_lines(path: Path) -> list[str]:
    """Return a regular file's first few lines that are not blank, perhaps the last cut short."""
    if not path.is_file():
        return []
    with _unpacking(path), _open_bytes(path, None) as stream:
        head = stream.read(_BLOCK // 16)
    text = head.decode(_possible_encodings(head[:256])[0], errors="ignore")
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return lines[:-1] if len(head) == _BLOCK // 16 and len(lines) > 1 else lines


def _open_bytes(path: Path, content: bytes | None) -> Any:
    if content is not None:
        stream = io.BytesIO(content)
        return gzip.open(stream) if content.startswith(_GZIP) else stream
    return gzip.open(path) if first_bytes(path).startswith(_GZIP) else path.open("rb")


@contextmanager
def _unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is cut short or damaged ({error}). Fetch it again.") from error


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
    size = length = 0
    with file.open() as stream:
        raw: Any = stream.buffer
        packed = getattr(raw, "fileobj", None)
        decoder = codecs.getincrementaldecoder(file.encoding)()
        while data := raw.read(_BLOCK):
            if packed is not None:
                check_expansion(file.path, packed.tell(), raw.tell())
            block = decoder.decode(data)
            end = max(block.rfind("\n"), block.rfind("\r"))
            length = length + len(block) if end < 0 else len(block) - end - 1
            if (at := block.find("\0")) >= 0:
                raise InputError(
                    f"{file.path}, line {_line_at(file, size + at)}: there is a NUL character, so "
                    "the file is damaged or is not text. Remove it, or export the table as CSV."
                )
            size += len(block)
            if length > LONGEST_LINE:
                raise InputError(
                    f"{file.path}, line {_line_at(file, size - length)}: it runs past the limit of "
                    f"{LONGEST_LINE:,} characters. Check its line ends, or save the data as .npz."
                )
        decoder.decode(b"", final=True)


def _line_at(file: TextFile, position: int) -> int:
    """Return the number of the line that has the character at `position`."""
    line = 1
    with file.open() as stream:
        stream.reconfigure(newline="", errors="replace")
        while text := stream.readline(position):
            line, position = line + text.endswith(("\n", "\r")), position - len(text)
    return line
