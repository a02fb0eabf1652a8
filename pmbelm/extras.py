"""Import what only an extra installs."""

from importlib import import_module
from typing import Any

from pmbelm.exceptions import MissingExtraError


def require(module: str, extra: str, purpose: str) -> Any:
    """Return the module, or say which extra provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs {module.partition('.')[0]}, which comes with pmbelm's {extra!r} "
            f'extra. From a copy of the source, run: pip install ".[{extra}]"'
        ) from error
