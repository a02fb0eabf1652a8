"""The errors and warnings of pmbelm, and the wording that their messages share."""

import sys
import warnings
from collections.abc import Collection, Iterable
from itertools import islice
from types import FrameType

__all__ = ["BoundaryWarning", "ExtrapolationWarning", "InputError", "SamplingWarning"]


class InputError(ValueError):
    """Data, a file or an option cannot be used. The message says where, and what to do."""


class InputTypeError(InputError, TypeError):
    """An input has the wrong type altogether."""


class MissingExtraError(ImportError):
    """A feature needs a package that one of pmbelm's extras installs."""


class BoundaryWarning(UserWarning):
    """The evidence is highest with no signal or with no noise."""


class ExtrapolationWarning(UserWarning):
    """Some bags lie far outside the training data."""


class SamplingWarning(UserWarning):
    """A sampler's diagnostics say that its draws should not be trusted yet."""


def listing(items: Collection[object], limit: int = 5) -> str:
    """Quote the first few items for a message, and count the rest."""
    shown = ", ".join(repr(str(item)) for item in islice(items, limit))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit} more"


def check_choice(name: str, value: object, choices: Iterable[str]) -> None:
    """Raise an `InputError` that lists the choices, unless `value` is one of them."""
    choices = list(choices)
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {listing(choices, len(choices))}; got {value!r}.")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the caller's own line, however deep in pmbelm the cause was found."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("pmbelm."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
