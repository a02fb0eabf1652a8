"""Read the columns that describe a whole bag: its id, its label and its group."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pmbelm.exceptions import listing
from pmbelm.io.cells import is_missing, is_number, parse_labels, quote, tidy
from pmbelm.io.records import Request
from pmbelm.io.results import plain_text
from pmbelm.io.roles import Roles
from pmbelm.io.table import Table


@dataclass(frozen=True)
class Coded:
    """A column as its distinct values, and each row's position among them: -1 if empty."""

    column: int
    codes: np.ndarray
    values: np.ndarray

    def merged(self, values: np.ndarray) -> "Coded":
        """Replace each distinct value, joining those that become equal. None empties a cell."""
        codes, distinct = pd.factorize(values)
        return Coded(self.column, np.append(codes, -1)[self.codes], distinct)

    def mapped(self, function: Callable[[str], str | None]) -> "Coded":
        """Apply a function to the values that are text."""
        if self.values.dtype != object:
            return self
        values = (function(value) if isinstance(value, str) else value for value in self.values)
        return self.merged(np.fromiter(values, dtype=object))


def encode(table: Table, column: int) -> Coded:
    """Code a column, with its values in the order of their first rows."""
    try:
        codes, distinct = pd.factorize(table.frame[column])
    except TypeError as error:
        raise table.header.error(
            f"expected a single value in each cell ({error}).", table.header.describe(column)
        ) from error
    coded = Coded(column, codes, np.asarray(distinct))
    return coded if table.verbatim else coded.mapped(lambda text: plain_text(tidy(text)) or None)


def read_keys(
    table: Table, roles: Roles, request: Request, notes: list[str]
) -> tuple[Coded, np.ndarray | None, np.ndarray | None]:
    """Return each row's bag, and each bag's label and group, adding to `notes` if need be."""
    ids = read_ids(table, roles)
    y = groups = None
    if roles.label is not None:
        labels = read_labels(table, roles.label, notes)
        if table.header.names is None and request.like is None:
            refuse_hidden_header(table, ids, labels)
        if table.labels_instances:
            labels = _positive_if_any(ids, labels, notes)
        y = one_for_each_bag(table, ids, labels, "label", optional=request.like is not None)
        if y is None:
            notes.append("Not every bag has a label, so the labels were left out.")
    if roles.group is not None:
        groups = one_for_each_bag(table, ids, _named(table, encode(table, roles.group)), "group")
    return _named(table, ids), y, groups


def _named(table: Table, cells: Coded) -> Coded:
    """Spell a file's ids as text whatever their type, so that all formats agree."""
    if not table.header.is_file:
        return cells
    whole = cells.values.dtype.kind == "f" and np.array_equal(cells.values, cells.values.round())
    names = [f"{value:.0f}" if whole else str(value) for value in cells.values]
    return cells.merged(np.array(names, dtype=object))


def _positive_if_any(ids: Coded, labels: Coded, notes: list[str]) -> Coded:
    values = labels.values.tolist()
    if set(values) not in ({0, 1}, {-1, 1}, {"negative", "positive"}):
        return labels
    positive = values.index(max(values))
    codes = np.where(
        np.isin(ids.codes, ids.codes[labels.codes == positive]), positive, labels.codes
    )
    if (codes != labels.codes).any():
        notes.append("The labels are instances', so a bag is positive if any of its rows is.")
    return Coded(labels.column, codes, labels.values)


def read_ids(table: Table, roles: Roles) -> Coded:
    """Code the bag of each row."""
    ids, header = encode(table, roles.bag), table.header
    if (empty := ids.codes < 0).any():
        raise table.error("the bag id is empty. Every row needs one.", empty.argmax(), roles.bag)
    last = len(ids.codes) - 1
    is_total = str(ids.values[-1]).casefold() in {"total", "totals", "grand total"}
    if is_total and not table.verbatim and ids.codes.argmax() == last:
        raise table.error("this is a row of totals, not a bag. Remove it.", last, roles.bag)
    if roles.assumed:
        # In another layout, the second column would be a feature or the name of an instance.
        texts = (str(value).replace(",", ".") for value in ids.values)
        if len(ids.values) > last or any(is_number(text) and float(text) % 1 for text in texts):
            raise header.error(
                "without a header the columns should be label, bag, features, but "
                f"{header.describe(roles.bag)} does not look like bag ids. Pass the positions as "
                f"{header.option('bag')} and {header.option('label')}."
            )
    return ids


def read_labels(table: Table, column: int, notes: list[str]) -> Coded:
    """Code the labels, spelling each in its commonest case, and adding to `notes` if need be."""
    if table.verbatim:
        return encode(table, column)
    written = encode(table, column).mapped(lambda text: None if is_missing(text) else text)
    spellings: dict[str, str] = {}
    counts = np.bincount(written.codes + 1, minlength=1)[1:]
    for value in written.values[np.argsort(-counts, kind="stable")]:
        if isinstance(value, str):
            spellings.setdefault(value.casefold(), value)
    labels = written.mapped(lambda text: spellings[text.casefold()])
    if len(labels.values) < len(written.values):
        notes.append(f"Labels that differ only in case were joined: {listing(labels.values)}.")
    if table.decimal is None:
        return labels
    return labels.merged(parse_labels(labels.values.tolist(), table.decimal))


def refuse_hidden_header(table: Table, ids: Coded, labels: Coded) -> None:
    """Catch a header that passed for data because its features are named by numbers."""
    if labels.codes[0] < 0 or any((cells.codes == 0).sum() > 1 for cells in (ids, labels)):
        return
    first, *others = map(str, labels.values)
    is_odd = len(others) > 1 or any(map(is_number, others))
    if is_odd and labels.values.dtype == object and not is_number(first):
        raise table.error(
            f"no other row has the label {quote(first)}, so this may be a header. If it is, pass "
            f"{table.header.option('bag')} by name. If not, add a header.",
            0,
            labels.column,
        )


def one_for_each_bag(
    table: Table, ids: Coded, cells: Coded, role: str, *, optional: bool = False
) -> np.ndarray | None:
    """Return the value that each bag has on one or more of its rows."""
    filled = np.flatnonzero(cells.codes >= 0)
    owners = ids.codes[filled]
    present, where = np.unique(owners, return_index=True)
    first = np.full(len(ids.values), -1)
    first[present] = filled[where]
    if (differs := cells.codes[filled] != cells.codes[first[owners]]).any():
        row, bag = filled[differs.argmax()], owners[differs.argmax()]
        here, there = cells.values[cells.codes[[row, first[bag]]]]
        raise table.error(
            f"bag {quote(ids.values[bag])} has the {role} {quote(here)}, but {quote(there)} on "
            f"{table.locate(int(first[bag]))}. A bag has one {role}: correct it, or choose other "
            f"columns with {table.header.option('bag')} and {table.header.option(role)}.",
            row,
            cells.column,
        )
    if not (lacking := first < 0).any():
        return cells.values[cells.codes[first]]
    if optional:
        return None
    raise table.error(
        f"bag {listing(ids.values[lacking])} has no {role}. Write it on at least one of its rows.",
        lacking[ids.codes].argmax(),
        cells.column,
    )
