"""Read what a command was pointed at, and say how it was read."""

from typing import TYPE_CHECKING, Any

from pmbelm.cli.output import say
from pmbelm.exceptions import InputError

if TYPE_CHECKING:
    from pmbelm.io import Dataset


def read(source: str, *, labelled: bool, drop: list[str] | None, **options: Any) -> "Dataset":
    """Read a data set, and print its size and whatever was inferred."""
    from pmbelm.io import read_dataset

    data = read_dataset(source, drop=drop or (), **options)
    bags = data.bags
    say(f"{source}: {len(bags)} bags, {bags.n_instances} instances, {bags.n_features} features.")
    for note in data.notes:
        say(f"  {note}")
    if labelled and data.y is None:
        raise InputError(f"{source} has no labels to learn from. Name their column with --label.")
    return data
