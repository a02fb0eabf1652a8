"""Turn folds' outcomes into tidy rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pmbelm.bags.container import row_index
from pmbelm.core import metrics
from pmbelm.study.fitting import Outcome
from pmbelm.study.problems import Fold, Problem

# Each metric's sign: whether more is better. Coverage is best at the intervals' stated mass.
_CLASSIFICATION = {
    "accuracy": 1,
    "balanced_accuracy": 1,
    "auc": 1,
    "log_loss": -1,
    "brier": -1,
    "calibration_error": -1,
}
_REGRESSION = {"rmse": -1, "mae": -1, "coverage": 0}
_SHARED = {"instance_auc": 1, "fit_time": -1, "predict_time": -1}
DIRECTIONS = _CLASSIFICATION | _REGRESSION | _SHARED


def comparable_metrics(regression: bool) -> list[str]:
    """List the metrics in which either more or less is better."""
    own = (_REGRESSION if regression else _CLASSIFICATION) | _SHARED
    return [name for name, sign in own.items() if sign]


def score(problem: Problem, runs: Sequence[tuple[Fold, Outcome]]) -> dict[str, float]:
    """Score the pooled predictions of some folds. All is blank if any of them failed."""
    regression = problem.classes is None
    scores = dict.fromkeys((_REGRESSION if regression else _CLASSIFICATION) | _SHARED, np.nan)
    folds, outcomes = zip(*runs, strict=True)
    if any(outcome.error for outcome in outcomes):
        return scores
    test = np.concatenate([fold.test for fold in folds])
    names = set.intersection(*(set(outcome.arrays) for outcome in outcomes))
    arrays = {name: np.concatenate([each.arrays[name] for each in outcomes]) for name in names}
    observed = problem.observed[test]

    label_scores = metrics.regression_scores if regression else metrics.label_scores
    scores |= label_scores(observed, arrays["prediction"])
    if "interval" in arrays:
        lower, upper = arrays["interval"].T
        scores["coverage"] = np.mean((lower <= observed) & (observed <= upper))
    if "probability" in arrays:
        scores |= metrics.probability_scores(observed, arrays["probability"])
    if (ranking := arrays.get("probability", arrays.get("score"))) is not None:
        scores["auc"] = metrics.mean_auc(observed, ranking)
    if problem.instance_labels is not None and "instance_score" in arrays:
        bags = problem.bags
        truth = problem.instance_labels[row_index(bags.offsets[test], bags.sizes[test])]
        known = ~np.isnan(truth)
        scores["instance_auc"] = metrics.auc(truth[known] == 1, arrays["instance_score"][known])
    for name in ("fit_time", "predict_time"):
        scores[name] = float(np.mean([getattr(outcome, name) for outcome in outcomes]))
    return scores


def prediction_rows(problem: Problem, fold: Fold, outcome: Outcome) -> pd.DataFrame:
    """Return a row for each test bag of a fold that did not fail."""
    arrays, classes = outcome.arrays, problem.classes
    columns: dict[str, Any] = {
        "repeat": fold.repeat,
        "fold": fold.number,
        "bag": problem.bags.ids[fold.test],
        "label": problem.y[fold.test],
        "prediction": arrays["prediction"] if classes is None else classes[arrays["prediction"]],
    }
    if "interval" in arrays:
        columns["lower"], columns["upper"] = arrays["interval"].T
    for name in ("probability", "score"):
        if name in arrays and classes is not None:
            each = dict(zip((f"{name}_{label}" for label in classes), arrays[name].T, strict=True))
            columns |= {name: arrays[name][:, 1]} if len(classes) == 2 else each
    return pd.DataFrame(columns)
