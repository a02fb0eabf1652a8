"""The models by the names that the command line knows them by."""

import ast
import re
from typing import Any

import numpy as np

from pmbelm import baselines
from pmbelm.estimators import BELMMIL, BayesianMILClassifier, BayesianMILRegressor
from pmbelm.exceptions import InputError, check_choice, listing

CLASSIFIERS: dict[str, Any] = {
    "auto": BayesianMILClassifier,
    "belm-mil": BELMMIL,
    "forest": baselines.SummaryForest,
    "miles": baselines.MILES,
    "mi-svm": baselines.MISVM,
    "mkelm": baselines.MKELM,
    "elm-mil": baselines.ELMMIL,
    "apr": baselines.APR,
}
REGRESSORS: dict[str, Any] = {
    "auto": BayesianMILRegressor,
    "forest": baselines.SummaryForestRegressor,
}
_MOST_CODES = 20
_LEAST_CLASS_SIZE = 3


def make_model(
    wanted: str, seed: int | None, regression: bool = False, missing: str = "error"
) -> Any:
    """Return an unfitted estimator for a name, or for ``name:setting=value,...``."""
    name, _, settings = wanted.partition(":")
    check_choice("--model", name, CLASSIFIERS)
    if regression and name not in REGRESSORS:
        raise InputError(
            f"{name} only classifies, and these labels are real values. "
            f"Use --model {listing(REGRESSORS)}."
        )
    model = (REGRESSORS if regression else CLASSIFIERS)[name](missing=missing)
    known = model.get_params()
    chosen = {"random_state": seed} if "random_state" in known else {}
    for setting in filter(None, re.split(r",(?=\w+=)", settings)):
        key, _, value = setting.partition("=")
        check_choice(f"A setting of {name}", key, known)
        chosen[key] = _literal(value)
    return model.set_params(**chosen)


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return text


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
