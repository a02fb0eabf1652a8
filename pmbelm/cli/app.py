"""Register the commands, and turn errors and warnings into single lines."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from pmbelm._version import __version__
from pmbelm.cli.check import check
from pmbelm.cli.compare import compare
from pmbelm.cli.demo import demo
from pmbelm.cli.modelling import explain, fit, predict
from pmbelm.cli.output import say
from pmbelm.cli.report import info, report
from pmbelm.exceptions import InputError, MissingExtraError

# Plain help, because drawing it with Rich would take longer than all the rest of the start-up.
app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (demo, info, fit, predict, explain, check, report, compare):
    app.command()(command)

# Typer exports no name for the parent of its usage errors, and has moved it between releases.
_UsageError: Any = typer.BadParameter.__base__


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"pmbelm {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Bayesian multiple-instance learning: labels belong to bags, not to their instances."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for a user's mistake, 1 for a failed check."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Ids may be in any script, whatever the locale.
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
        try:
            return app(arguments, prog_name="pmbelm", standalone_mode=False) or 0
        except _UsageError as error:
            command_path = error.ctx.command_path if error.ctx else "pmbelm"
            return _mistake(f"{error.format_message()} See '{command_path} --help'.")
        except BrokenPipeError:  # The reader, such as `head`, has all that it wanted.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        except (InputError, MissingExtraError, OSError) as error:
            return _mistake(str(error))
        except typer.Abort:
            return 130


def _mistake(message: str) -> int:
    say(f"Error: {' '.join(message.splitlines())}")
    return 2
