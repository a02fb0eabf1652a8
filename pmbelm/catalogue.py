"""The models by the names that the command line knows them by."""

from typing import Any

import numpy as np

from pmbelm.estimators import BELMMIL, BayesianMILClassifier, BayesianMILRegressor
from pmbelm.exceptions import InputError, check_choice, listing

CLASSIFIERS: dict[str, Any] = {"auto": BayesianMILClassifier, "belm-mil": BELMMIL}
REGRESSORS: dict[str, Any] = {"auto": BayesianMILRegressor}
_MOST_CODES = 20
_LEAST_CLASS_SIZE = 3


def make_model(name: str, seed: int, regression: bool = False, missing: str = "error") -> Any:
    """Return the named estimator, unfitted and with its defaults."""
    check_choice("--model", name, CLASSIFIERS)
    if regression and name not in REGRESSORS:
        raise InputError(
            f"{name} only classifies, and these labels are real values. "
            f"Use --model {listing(REGRESSORS)}."
        )
    model = (REGRESSORS if regression else CLASSIFIERS)[name](missing=missing)
    return model.set_params(random_state=seed) if "random_state" in model.get_params() else model


def is_regression(y: Any, task: str = "auto") -> bool:
    """Tell real targets from classes, or refuse if whole numbers could be either."""
    check_choice("--task", task, ["auto", "classification", "regression"])
    if task != "auto" or y.dtype.kind not in "iuf":
        return task == "regression"
    if np.any(y != np.round(y)):
        return True
    distinct = len(np.unique(y))
    if distinct > 2 and distinct > min(_MOST_CODES, len(y) / _LEAST_CLASS_SIZE):
        raise InputError(
            f"The labels are {distinct} different whole numbers, which could be classes or "
            "amounts. Pass --task classification or --task regression."
        )
    return False
