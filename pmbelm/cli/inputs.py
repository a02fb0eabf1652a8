"""Read what a command was pointed at, and say how it was read."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pmbelm.cli.output import say
from pmbelm.exceptions import InputError, check_choice

if TYPE_CHECKING:
    from pmbelm.io import Dataset


def read(source: str, *, labelled: bool, missing: str, **options: Any) -> "Dataset":
    """Read a file, a folder or a public set, and print its size and whatever was inferred."""
    from pmbelm.datasets.public import locate
    from pmbelm.datasets.registry import PUBLIC_SETS
    from pmbelm.io import read_dataset

    check_choice("--missing", missing, ["error", "median"])
    is_public = source in PUBLIC_SETS and not Path(source).exists()
    if options.get("label") == "":
        options["label"] = False
    options["missing"] = "error" if missing == "error" else "keep"
    data = read_dataset(locate(source) if is_public else source, **options)
    bags = data.bags
    say(f"{source}: {len(bags)} bags, {bags.n_instances} instances, {bags.n_features} features.")
    for note in [f"By {PUBLIC_SETS[source].credit}."] if is_public else data.notes:
        say(f"  {note}")
    if labelled and data.y is None:
        raise InputError(f"{source} has no labels to learn from. Name their column with --label.")
    return data
