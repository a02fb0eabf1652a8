"""Check a numeric setting."""

from typing import Any

from sklearn import utils

from pmbelm.exceptions import InputError, InputTypeError


def check_scalar(value: Any, name: str, kind: Any, **bounds: Any) -> Any:
    """Call scikit-learn's ``check_scalar``, and report what it finds as the user's mistake."""
    try:
        return utils.check_scalar(value, name, kind, **bounds)
    except TypeError as error:
        raise InputTypeError(str(error)) from None
    except ValueError as error:
        raise InputError(str(error)) from None
