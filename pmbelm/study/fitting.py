"""Fit one method on one fold."""

import time
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from pmbelm.study.problems import Fold, Problem

INTERVAL_MASS = 0.9


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a method said of a fold's test bags.

    Attributes
    ----------
    arrays : dict of arrays
        ``prediction`` (class positions, or real values) and whichever it offers of
        ``probability`` and ``score``, (n_test, n_classes); ``interval``, (n_test, 2); and
        ``instance_score``, (n_test_instances,). It is empty if there was an `error`.
    fit_time, predict_time : float
        Seconds, on one thread. The second is that of one call to ``predict``.
    error, warning : str
        Empty if there was none.
    """

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    fit_time: float = np.nan
    predict_time: float = np.nan
    error: str = ""
    warning: str = ""


def seeded(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy in which `seed` fills every ``random_state`` that is None."""
    copy = clone(estimator, safe=False)
    unset = {name: seed for name, value in _settings(copy, "random_state").items() if value is None}
    return copy.set_params(**unset) if unset else copy


def run_fold(estimator: Any, problem: Problem, fold: Fold) -> Outcome:
    """Fit a copy on one thread, so that the result does not depend on what runs beside it."""
    with warnings.catch_warnings(record=True) as caught, ThreadpoolController().limit(limits=1):
        warnings.simplefilter("always", UserWarning)
        try:
            model, test = clone(estimator, safe=False), problem.take(fold.test)
            for name, jobs in _settings(model, "n_jobs").items():
                if jobs is not None:
                    model.set_params(**{name: 1})
            grouped = problem.groups is not None and has_fit_parameter(model, "groups")
            options = {"groups": np.asarray(problem.groups)[fold.train]} if grouped else {}
            start = time.perf_counter()
            model.fit(problem.take(fold.train), problem.y[fold.train], **options)
            fitted = time.perf_counter()
            predicted = np.asarray(model.predict(test))
            times = fitted - start, time.perf_counter() - fitted
            arrays = _arrays(model, problem, fold, test, predicted)
        except Exception as error:  # Whatever one fit does, the study goes on and reports it.
            return Outcome(error=_one_line(error))
    return Outcome(arrays, *times, warning=_one_line(caught[0].message) if caught else "")


def _arrays(
    model: Any, problem: Problem, fold: Fold, test: Any, predicted: np.ndarray
) -> dict[str, np.ndarray]:
    n_test, classes = len(fold.test), problem.classes
    if classes is None:
        arrays = {"prediction": _checked(predicted, (n_test,), "predict")}
        if hasattr(model, "predict_interval"):
            bounds = model.predict_interval(test, INTERVAL_MASS)
            arrays["interval"] = _checked(bounds, (n_test, 2), "predict_interval")
    else:
        codes = pd.Index(classes).get_indexer(
            pd.Index(predicted.astype(object).ravel()).infer_objects()
        )
        if codes.shape != (n_test,) or (codes < 0).any():
            raise ValueError("predict did not return one of the classes for each bag")
        seen = getattr(model, "classes_", np.unique(problem.y[fold.train]))
        arrays = {"prediction": codes} | _class_scores(model, test, pd.Index(classes), seen)
    if problem.instance_labels is not None and hasattr(model, "explain"):
        shape = (problem.bags.sizes[fold.test].sum(),)
        arrays["instance_score"] = _checked(model.explain(test)["score"], shape, "explain")
    return arrays


def _class_scores(model: Any, test: Any, classes: pd.Index, seen: Any) -> dict[str, np.ndarray]:
    """Return scores with a column for every class, though the fold may have lacked some."""
    if hasattr(model, "predict_proba"):
        name, method, unseen = "probability", "predict_proba", 0.0
    elif hasattr(model, "decision_function"):
        name, method, unseen = "score", "decision_function", -np.inf
    else:
        return {}
    values = np.asarray(getattr(model, method)(test), dtype=float)
    if name == "score" and values.ndim == 1:
        values = np.column_stack([-values, values])
    table = np.full((len(test), len(classes)), unseen)
    table[:, classes.get_indexer(seen)] = _checked(values, (len(test), len(seen)), method)
    return {name: table}


def _checked(values: Any, shape: tuple[int, ...], method: str) -> np.ndarray:
    values = np.asarray(values, dtype=float)
    if values.shape != shape or np.isnan(values).any():
        raise ValueError(f"{method} returned NaN, or the shape {values.shape} in place of {shape}")
    return values


def _settings(estimator: Any, name: str) -> dict[str, Any]:
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return {key: value for key, value in parameters.items() if key.rpartition("__")[2] == name}


def _one_line(problem: object) -> str:
    return f"{type(problem).__name__}: {' '.join(str(problem).split())}"
