"""The models by the names that the command line knows them by."""

from typing import Any

from pmbelm.estimators import BELMMIL
from pmbelm.exceptions import check_choice

CLASSIFIERS = {"belm-mil": BELMMIL}


def make_model(name: str, seed: int) -> Any:
    """Return the named estimator, unfitted and with its defaults."""
    check_choice("--model", name, CLASSIFIERS)
    return CLASSIFIERS[name](random_state=seed)
