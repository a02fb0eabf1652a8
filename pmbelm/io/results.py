"""Write result tables as CSV that is safe to open in a spreadsheet."""

import re
from typing import Any, TextIO

import pandas as pd

# Apostrophes that are already there count too, so that taking one off again is never wrong.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def spreadsheet_text(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def plain_text(text: str) -> str:
    """Undo `spreadsheet_text`."""
    return text[1:] if text.startswith("'") and spreadsheet_text(text[1:]) == text else text


def rounded(value: float) -> str:
    """Write a number for people to read: to three digits, or whole."""
    return f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{value:#.3g}"


def write_results(frame: pd.DataFrame, stream: TextIO, *, header: bool = True) -> None:
    """Write `frame`, without its index, as CSV in which all text stays text."""
    safe = frame.rename(columns=spreadsheet_text)
    for name, kind in safe.dtypes.items():
        if not pd.api.types.is_numeric_dtype(kind):
            safe[name] = safe[name].map(spreadsheet_text)
    safe.to_csv(stream, header=header, index=False, lineterminator="\n")
