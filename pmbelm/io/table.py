"""A table's columns and cells: finding them by name, and pointing at them in messages."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pmbelm.exceptions import InputError, listing
from pmbelm.io.cells import number_fault, quote, tidy
from pmbelm.io.records import Column
from pmbelm.io.results import plain_text

BAG_NAMES = frozenset({"bag", "bagid", "bagname"})
LABEL_NAMES = frozenset({"label", "baglabel", "class", "target"})

_OTHER_NAMES = frozenset({"group", "index", "instance", "instancename", "labels"})
_ID_ENDING = re.compile(r"(?i:(^|[\W_])(id|label))$|[a-z](Id|ID|Label)$")
_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)?")


def fold(name: str) -> str:
    """Reduce a name to what identifies it, so that ``Bag ID`` matches ``bag_id``."""
    return re.sub(r"[\s_]+", "", tidy(name)).casefold()


def clean_name(name: str) -> str:
    """Tidy a name, and blank the one that pandas invents for a column without any."""
    name = plain_text(tidy(name))
    return "" if _UNNAMED.fullmatch(name) else name


def suggests_id_or_label(name: str) -> bool:
    """Tell whether a name says that its column is not a measurement."""
    return fold(name) in BAG_NAMES | LABEL_NAMES | _OTHER_NAMES or bool(_ID_ENDING.search(name))


@dataclass(frozen=True)
class Header:
    """The columns of a table.

    Attributes
    ----------
    source : str
        What messages call the table.
    width : int
        The number of columns.
    names : tuple of str or None
        Each column's name, which may be empty; None for a table without a header.
    is_file : bool
        Whether messages should name the command line's flags too.
    """

    source: str
    width: int
    names: tuple[str, ...] | None
    is_file: bool = True

    def matches(self, column: Column) -> list[int]:
        """Return the positions that a name or position may mean; an exact name wins."""
        if isinstance(column, str) and self.names is not None:
            exact = [index for index, name in enumerate(self.names) if name == column]
            return exact or self.called({fold(column)})
        if isinstance(column, str) and not column.isdecimal():
            return []
        return [int(column)] if 0 <= int(column) < self.width else []

    def called(self, folded: Collection[str]) -> list[int]:
        """Return the positions of the columns that have one of these folded names."""
        return [index for index, name in enumerate(self.names or ()) if fold(name) in folded]

    def find(self, column: Column, option: str) -> int:
        """Return the position of the one column that the user's `option` asks for."""
        found = self.matches(column)
        if len(found) > 1:
            raise self.error(
                f"{len(found)} columns are called {column!r}. Rename them, or pass a position "
                f"({listing(found)}) as an integer to {option}=."
            )
        if not found:
            raise self.error(
                f"there is no column {column!r} for {self.option(option)}. {self.contents()}"
            )
        return found[0]

    def key(self, position: int) -> Column:
        """Return a column's name if that identifies it, and otherwise its position."""
        name = self.names[position] if self.names else ""
        return name if self.names and name and self.names.count(name) == 1 else position

    def describe(self, position: int) -> str:
        """Name a column in a message."""
        key = self.key(position)
        return f"column {quote(key)}" if isinstance(key, str) else f"column {key} (from 0)"

    def contents(self) -> str:
        """List the columns, in a sentence."""
        if self.names is None:
            return f"There is no header, so the columns go by position, 0 to {self.width - 1}."
        return f"The columns are {listing(self.names, 12)}."

    def option(self, name: str) -> str:
        """Spell an option as the user would pass it."""
        return f"{name}= (--{name})" if self.is_file else f"{name}="

    def error(self, message: str, *place: str) -> InputError:
        """Return an error that begins with the table, and the place in it."""
        return InputError(f"{', '.join([self.source, *place])}: {message}")

    def not_a_number(self, cell: object, row: str, position: int) -> InputError:
        """Return the error for text among the features."""
        message = number_fault(str(cell)) or (
            f"{quote(cell)} is not a number. Correct it or, if the column is not a feature, pass "
            f"it as {self.option('label')}, {self.option('group')} or {self.option('drop')}."
        )
        return self.error(message, row, self.describe(position))


@dataclass(frozen=True)
class Table:
    """A parsed table, from any source.

    Attributes
    ----------
    header : Header
        Its columns.
    frame : DataFrame of shape (n_instances, n_columns)
        Its cells, in columns that are labelled by position. The features are numeric.
    rows : array of shape (n_instances,)
        What `Bags.rows` should report.
    locate : callable
        Names the row at a position, such as ``"line 7"``. It may be slow.
    decimal : str or None
        The decimal mark if labels are unparsed text; None if they already have their type.
    verbatim : bool
        Whether ids and labels were written by a program, and so need no tidying.
    labels_instances : bool
        Whether the format labels instances, so that a bag is positive if any of its rows is.
    """

    header: Header
    frame: pd.DataFrame
    rows: np.ndarray
    locate: Callable[[int], str]
    decimal: str | None
    verbatim: bool = False
    labels_instances: bool = False

    def error(self, message: str, row: int | np.integer, column: int) -> InputError:
        """Return an error that points at a cell."""
        return self.header.error(message, self.locate(int(row)), self.header.describe(column))
