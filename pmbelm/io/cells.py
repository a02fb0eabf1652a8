"""What the text of a cell means."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

# "None" is not among them, because it is a likely name for a class.
_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"})
MISSING_SPELLINGS = sorted({"NaN", *_MISSING, *map(str.upper, _MISSING)})

_BOOLEANS = {"false": False, "true": True}
_NUMBER = re.compile(r"[-+\u2212]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+\u2212]?[1-9]\d{0,2}([.,'\s]\d{3})+([.,]\d+)?")


def tidy(text: str) -> str:
    """Remove the differences that cannot be seen: outer spaces, and how accents are stored."""
    return unicodedata.normalize("NFC", text.strip())


def is_missing(text: str) -> bool:
    """Tell whether a cell is empty or says that it has no value."""
    return text.strip().lower() in _MISSING


def is_number(text: str) -> bool:
    """Tell whether a cell is a number, with either decimal mark."""
    return _NUMBER.fullmatch(text.strip()) is not None


def find_decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the mark of the first number that settles it, which ``1,234`` does not."""
    for cell in cells:
        for mark in ".,":
            if mark in cell and is_number(cell) and not _MAYBE_THOUSANDS.fullmatch(cell.strip()):
                return mark
    return None


def parse_number(text: str, decimal: str = ".") -> float:
    """Return the value of a feature's cell: NaN if missing, and 0 or 1 for a boolean.

    Raises
    ------
    ValueError
        If the cell holds anything else.
    """
    word = text.strip().lower()
    if word in _MISSING:
        return np.nan
    if word in _BOOLEANS:
        return float(_BOOLEANS[word])
    # float() would read the id 12_3 as 123, and 1.234 among decimal commas as a fraction.
    if "_" in word or (decimal == "," and "." in word):
        raise ValueError(text)
    return float(word.replace(decimal, ".").replace("\N{MINUS SIGN}", "-"))


def number_fault(text: str) -> str | None:
    """Say what is wrong with a cell that `parse_number` refused, if it looks like a number."""
    if _GROUPED.fullmatch(text.strip()):
        return f"{quote(text)} may have a thousands separator. Save the numbers without one."
    if is_number(text):
        return f"{quote(text)} has another decimal mark than the table. Use points throughout."
    return None


def parse_labels(texts: Sequence[str], decimal: str) -> np.ndarray:
    """Return labels as booleans, integers or floats if they all are, and otherwise as text."""
    words = [text.lower() for text in texts]
    if all(word in _BOOLEANS for word in words):
        return np.array([_BOOLEANS[word] for word in words], dtype=bool)
    try:
        values = np.array([parse_number(text, decimal) for text in texts])
    except ValueError:
        return np.array(texts, dtype=object)
    if not np.isfinite(values).all() or (values != np.round(values)).any():
        return values
    if (np.abs(values) < 2**53).all():
        return values.astype(np.int64)
    # As floats, distinct codes of this length could become one class.
    return np.array(texts, dtype=object) if all(map(str.isdecimal, texts)) else values


def quote(value: object, limit: int = 40) -> str:
    """Quote a cell for a message, on one short line."""
    text = str(value)
    return repr(text if len(text) <= limit else f"{text[:limit]}...")
