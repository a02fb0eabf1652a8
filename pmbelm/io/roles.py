"""Decide which columns hold the bag, the label, the group and the features."""

from collections import Counter
from dataclasses import dataclass, field

from pmbelm.exceptions import listing
from pmbelm.io.records import Column, Columns, Request
from pmbelm.io.table import BAG_NAMES, LABEL_NAMES, Header, suggests_id_or_label


@dataclass(frozen=True)
class Roles:
    """The positions of the columns that play each part.

    Attributes
    ----------
    bag, label, group, drop, features
        Positions from 0. A saved row index is in none of them.
    assumed : bool
        Whether the bag column rests only on the convention label, bag, features.
    notes : list of str
        What was inferred.
    """

    bag: int
    label: int | None
    group: int | None
    drop: list[int]
    features: list[int]
    assumed: bool
    notes: list[str]


@dataclass
class _Claims:
    """The role of each column so far."""

    header: Header
    roles: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def all(self, role: str) -> list[int]:
        return sorted(position for position, own in self.roles.items() if own == role)

    def one(self, role: str) -> int | None:
        return next(iter(self.all(role)), None)

    def free(self, positions: list[int]) -> list[int]:
        return [position for position in positions if position not in self.roles]

    def infer(self, role: str, position: int, reason: str) -> None:
        self.roles[position] = role
        self.notes.append(f"The {role} is {self.header.describe(position)}, {reason}.")


def assign_roles(header: Header, request: Request) -> Roles:
    """Apply the user's options, then the training file's columns, then the conventions."""
    claims = _Claims(header)
    _claim_requested(claims, request)
    if request.like is not None:
        _claim_like(claims, request, request.like)
    assumed = header.names is None and claims.one("bag") is None
    if header.names is None:
        _claim_by_position(claims, request)
    else:
        _claim_by_name(claims, request, header.names)

    bag = claims.one("bag")
    if bag is None:
        raise header.error(
            f"cannot tell which column holds the bag ids. Pass it as {header.option('bag')}. "
            f"{header.contents()}"
        )
    features = claims.free(list(range(header.width)))
    _check_features(header, features, request.like)
    label, group, drop = claims.one("label"), claims.one("group"), claims.all("drop")
    return Roles(bag, label, group, drop, features, assumed, claims.notes)


def _claim_requested(claims: _Claims, request: Request) -> None:
    header = claims.header
    asked = [("bag", request.bag), ("label", request.label), ("group", request.group)]
    for role, column in [*asked, *(("drop", column) for column in request.drop)]:
        if column is None or column is False:
            continue
        position = header.find(column, role)
        if (other := claims.roles.setdefault(position, role)) != role:
            raise header.error(
                f"{header.describe(position)} was passed as both {header.option(other)} and "
                f"{header.option(role)}. A column can play one part."
            )


def _claim_like(claims: _Claims, request: Request, like: Columns) -> None:
    header = claims.header
    parts = [("bag", like.bag), ("label", like.label), ("group", like.group)]
    parts += [("drop", column) for column in like.drop]
    trained = {column: role for role, column in parts if column is not None}
    for position, role in _positions_like(header, trained, like, request).items():
        if position in claims.roles:
            continue
        # A column that an option has replaced was no feature in training, and is none now.
        replaced = claims.one(role) is not None or (role == "label" and request.label is False)
        if role == "drop" or replaced:
            claims.roles[position] = "drop"
        else:
            claims.infer(role, position, "going by the training file")


def _positions_like(
    header: Header, trained: dict[Column, str], like: Columns, request: Request
) -> dict[int, str]:
    """Find the training file's columns in this table."""
    if header.names is not None:
        return {
            header.find(column, role): role
            for column, role in trained.items()
            # A position carries over only to a column that, again, has no name of its own.
            if header.matches(column) and (isinstance(column, str) or header.key(column) == column)
        }
    if any(isinstance(column, str) for column in trained):
        return {}
    full = like.n_features + len(trained)
    if header.width == full:
        return {int(column): role for column, role in trained.items()}
    if request.bag is not None:
        return {}
    if header.width == like.n_features + 1:
        return {int(like.bag) - sum(int(column) < int(like.bag) for column in trained): "bag"}
    raise header.error(
        f"there are {header.width} columns, but the training file had {full}, of which "
        f"{like.n_features} were features. Give the same columns, or only the bag and the "
        f"features, or pass {header.option('bag')} and the other columns' parts."
    )


def _claim_by_position(claims: _Claims, request: Request) -> None:
    header, like = claims.header, request.like
    if request.label is False:
        return
    if claims.one("label") is None:
        if like is not None and header.width - len(claims.roles) == like.n_features:
            return
        if claims.free([0]) and claims.one("bag") in (None, 1):
            claims.infer("label", 0, "as usual without a header")
        elif claims.one("bag") is not None:
            raise header.error(
                f"cannot tell which column holds the labels. Pass {header.option('label')}, or "
                f"label=False if there are none. {header.contents()}"
            )
    if claims.one("bag") is None and claims.one("label") == 0 and claims.free([1]):
        claims.infer("bag", 1, "as usual without a header")


def _claim_by_name(claims: _Claims, request: Request, names: tuple[str, ...]) -> None:
    header = claims.header
    candidates = {"bag": header.called(BAG_NAMES)}
    if request.label is not False:
        candidates["label"] = header.called(LABEL_NAMES)
        # Beside an x, a y is a coordinate. At prediction, it may have been a feature in training.
        if not candidates["label"] and not header.called({"x"}) and request.like is None:
            candidates["label"] = header.called({"y"})
    for role, positions in candidates.items():
        if claims.one(role) is not None or not (found := claims.free(positions)):
            continue
        if len(found) > 1:
            raise header.error(
                f"any of {listing([names[position] for position in found])} could be the {role}. "
                f"Pass one as {header.option(role)} and the rest as {header.option('drop')}."
            )
        claims.infer(role, found[0], "going by its name")
    # Each time a table passes through pandas, it can gain one more index in front.
    for position, name in enumerate(names):
        if name:
            break
        if position not in claims.roles:
            claims.roles[position] = "index"
            claims.notes.append(f"Left out {header.describe(position)}, a row index with no name.")


def _check_features(header: Header, features: list[int], like: Columns | None) -> None:
    if not features:
        raise header.error(f"no column is left to be a feature. {header.contents()}")
    if header.names is None:
        # Named features are left to the model, which can say which of them differ.
        if like is not None and len(features) != like.n_features:
            raise header.error(
                f"there are {len(features)} features, but the training file had "
                f"{like.n_features}. Pass any other columns as {header.option('drop')}."
            )
        return
    names = [header.names[position] for position in features]
    if "" in names:
        raise header.error(
            f"{header.describe(features[names.index('')])} has no name. Name it, or pass its "
            "position as an integer to drop=."
        )
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise header.error(f"more than one column is called {listing(repeated)}. Rename them.")
    if suspects := [name for name in names if suggests_id_or_label(name)]:
        raise header.error(
            f"going by its name, {listing(suspects)} is an id or a label, not a feature. Pass it "
            f"as {header.option('drop')} or {header.option('group')}, or rename it to keep it."
        )
