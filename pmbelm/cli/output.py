"""Results go to standard output; all else goes to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from pmbelm.exceptions import InputError


def say(message: str) -> None:
    """Tell the user something that is not a result."""
    print(message, file=sys.stderr)


@contextmanager
def working(description: str) -> Iterator[None]:
    """Announce a slow step, with a spinner on a terminal, and keep its chatter off the results."""
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    if not console.is_terminal:
        say(f"{description} ...")
    with redirect_stdout(sys.stderr), console.status(Text(description)):
        yield


def check_writable(output: Path, data: str) -> None:
    """Refuse, before any long work, an output that cannot or should not be written."""
    if output.resolve() == Path(data).resolve():
        raise InputError(f"{output} would overwrite its data, {data}. Give -o another name.")
    if not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: its folder does not exist. Create it first.")


def print_csv(frame: Any) -> None:
    """Print a table of results as CSV."""
    from pmbelm.io.results import write_results

    write_results(frame, sys.stdout)


def print_cross_check(result: Any) -> None:
    """Print a cross-check and, if NUTS ran, ArviZ's summary of its draws."""
    from pmbelm.bayes import summary
    from pmbelm.io.results import rounded

    print(result)
    if result.draws is not None:
        print("\nArviZ summary of the NUTS draws")
        print(summary(result.draws).to_string(float_format=rounded))
