"""Work out from its first lines how a file of delimited text is laid out."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from pmbelm.exceptions import InputError
from pmbelm.io.cells import is_missing, is_number, quote
from pmbelm.io.table import BAG_NAMES, LABEL_NAMES, Header, clean_name, fold
from pmbelm.io.text import TextFile

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars", " ": "spaces"}
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 2**18


class Record(NamedTuple):
    """A row that is not blank. A quoted cell may take it over several lines."""

    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        """The cells that are not empty."""
        return [cell for cell in self.cells if cell.strip()]


@dataclass(frozen=True)
class Layout:
    """How to parse a file.

    Attributes
    ----------
    header : Header
        The columns, without the empty ones that separators at the end of each line make.
    separator : str
        The character between cells.
    skip : int
        The number of lines above the data.
    sample : list of Record
        The first data rows.
    notes : list of str
        What was inferred.
    """

    header: Header
    separator: str
    skip: int
    sample: list[Record]
    notes: list[str]


def split_records(
    lines: Iterable[str], separator: str, source: str, *, skipped: int = 0, strict: bool = False
) -> Iterator[Record]:
    """Yield the rows that are not blank, with their line numbers from 1."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = skipped + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Record(line, skipped + reader.line_num, cells)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: the row cannot be split into cells ({error}). Look for a "
            "quote that is not closed, or a file that was cut short."
        ) from error


def first_records(file: TextFile, separator: str, skip: int) -> list[Record]:
    """Return the first rows after `skip` lines."""
    with file.open(skip) as stream:
        records = split_records(stream, separator, str(file.path), skipped=skip)
        return list(islice(records, _SAMPLE_LINES))


def find_layout(
    file: TextFile, expected: Iterable[str], is_id: Callable[[str], bool] | None = None
) -> Layout:
    """Find the separator, the title and the header, which may hold the `expected` names.

    A table with no numbers shows where its data start by the first cell that `is_id`.
    """
    source = str(file.path)
    lines = _first_lines(file)
    if not lines:
        raise InputError(f"{source} is empty.")
    separator = max(_SEPARATORS, key=lambda separator: _score(lines, separator))
    records = list(split_records(lines, separator, source))
    width = _usual_width(records)
    if width < 2:
        raise InputError(
            f"{source} is not a table of a bag column and features, separated by "
            f"{', '.join(_SEPARATORS.values())}. It begins with {quote(lines[0].strip())}."
        )
    known = BAG_NAMES | LABEL_NAMES | {fold(name) for name in expected}
    start, has_header = _find_start(records, width, known)
    marked = [at for at, row in enumerate(records) if is_id and any(map(is_id, row.cells))]
    if marked and marked[0] <= start:
        start, has_header = marked[0], False
    elif marked == list(range(start + 1, len(records))):
        has_header = has_header or bool(marked and not any(map(is_number, records[start].cells)))
    first, sample = records[start], records[start + has_header :]
    if not sample:
        raise InputError(f"{source} has a header, on line {first.line}, but no rows below it.")

    notes = [] if separator == "," else [f"Cells are separated by {_SEPARATORS[separator]}."]
    if start:
        notes.append(f"The table starts on line {first.line}; the text above it was skipped.")
    if has_header:
        names = _names(first, sample, width, source)
        return Layout(Header(source, len(names), names), separator, first.last_line, sample, notes)
    notes.append("There is no header.")
    used = width
    while used > 1 and _is_empty(sample, used - 1):
        used -= 1
    if used < width:
        notes.append(f"Left out the empty cells after column {used - 1} (from 0).")
    return Layout(Header(source, used, None), separator, first.line - 1, sample, notes)


def _is_empty(records: list[Record], column: int) -> bool:
    return not any(row.cells[column].strip() for row in records if column < len(row.cells))


def _first_lines(file: TextFile) -> list[str]:
    """Return the top of the file, or nothing if all of it is blank."""
    lines: list[str] = []
    count = size = 0
    with file.open() as stream:
        for line in stream:
            lines.append(line)
            count, size = count + (not line.isspace()), size + len(line)
            if count >= _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and count >= 20):
                break
    return lines if count else []


def _score(lines: list[str], separator: str) -> tuple[int, int]:
    """Count the numbers that a separator sets free: commas alone may be decimal marks."""
    numbers = splits = 0
    try:
        for record in split_records(lines, separator, ""):
            if len(record.cells) > 1:
                numbers += sum(map(is_number, record.cells))
                splits += 1
    except InputError:
        pass  # The separator that wins meets the fault again, and then it is reported.
    return numbers, splits


def _usual_width(records: list[Record]) -> int:
    """Return the row length that holds the most cells, so that short titles do not count."""
    counts = Counter(len(record.cells) for record in records)
    return max(counts, key=lambda width: width * counts[width], default=0)


def _find_start(records: list[Record], width: int, known: frozenset[str]) -> tuple[int, bool]:
    """Return the position of the table's first record, and whether that is a header."""
    for start, record in enumerate(records):
        below = records[start + 1 :]
        if not below or not _is_title(record, below[0], width, known):
            if _is_header(record, below, known):
                return start, True
            break
    # With no header to mark the top, a line of several cells may be a damaged row: keep it.
    titles = (len(row.filled) == 1 or row.cells[0].startswith("#") for row in records[:start])
    return next((index for index, is_title in enumerate(titles) if not is_title), start), False


def _is_title(record: Record, following: Record, width: int, known: frozenset[str]) -> bool:
    filled = record.filled
    if is_number(filled[0]):
        return False
    if len(filled) <= 2 and 2 * len(filled) <= width:  # A title, or a name and its value.
        return len(filled) == 1 or len(record.cells) < width or not _mentions(record, known)
    if any(map(is_number, filled)):
        return len(record.cells) < width and filled[0].startswith("#")
    if len(record.cells) < width - 1:
        return True
    heads_the_header = _mentions(following, known) and not any(map(is_number, following.cells))
    return heads_the_header and not _mentions(record, known)


def _mentions(record: Record, known: frozenset[str]) -> bool:
    return any(fold(cell) in known for cell in record.cells)


def _is_header(record: Record, below: list[Record], known: frozenset[str]) -> bool:
    over_numbers = []
    for position, cell in enumerate(record.cells):
        column = [row.cells[position] for row in islice(below, 20) if position < len(row.cells)]
        # "target" is also a likely label, but then it recurs, or is in the first column.
        if fold(cell) in known and cell not in column and (position or fold(cell) != "target"):
            return True
        if not is_missing(cell) and any(map(is_number, column)):
            over_numbers.append(cell)
    if _counts_up(record.cells):
        return True
    # One word among numbers is a bad cell in the first row, which must not pass for a header.
    cells = over_numbers or record.filled
    numbers = sum(map(is_number, cells))
    return 2 * numbers < len(cells) if over_numbers else not numbers


def _counts_up(cells: Sequence[str]) -> bool:
    """Tell whether a row ends in 0, 1, 2, 3, ..., which is how pandas names plain columns."""
    numbers = [cell.strip() for cell in cells if is_number(cell)]
    enough = len(numbers) >= (5 if cells[0].strip() else 3)
    return enough and numbers == [str(position) for position in range(len(numbers))]


def _names(record: Record, sample: list[Record], width: int, source: str) -> tuple[str, ...]:
    cells = [record.cells[0].removeprefix("# "), *record.cells[1:]]  # As numpy.savetxt writes.
    while len(cells) > 1 and not cells[-1].strip() and _is_empty(sample, len(cells) - 1):
        cells.pop()
    if len(cells) < width and all("".join(row.cells[len(cells) :]).strip() for row in sample):
        raise InputError(
            f"{source}, line {record.line}: the header names {len(cells)} columns, but line "
            f"{sample[0].line} has {len(sample[0].cells)} cells. Name every column, row names too."
        )
    return tuple(map(clean_name, cells))
