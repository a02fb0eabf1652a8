"""The command line: it parses and prints. Commands import the library when they run."""

from pmbelm.cli.app import main

__all__ = ["main"]
