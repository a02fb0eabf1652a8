"""Predict and explain every bag with a model that did not see it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from pmbelm.bags import Bags, check_real_targets, encode_labels, fingerprints
from pmbelm.core.folds import deal_units, linked_units
from pmbelm.core.metrics import scores_beside_no_skill
from pmbelm.estimators.predictions import prediction_frame
from pmbelm.exceptions import InputError, listing


@dataclass(frozen=True)
class HeldOut:
    """Cross-validated results.

    Attributes
    ----------
    predictions : DataFrame
        A `prediction_frame` in the bags' order, with their ``label`` and ``fold``.
    explained : DataFrame
        What ``explain`` says of each bag's instances.
    probabilities : ndarray of shape (n_bags, n_classes), or None for a regressor
    scores : DataFrame
        A row a metric, with the columns ``held out`` and ``no skill``.
    """

    predictions: pd.DataFrame
    explained: pd.DataFrame
    probabilities: np.ndarray | None
    scores: pd.DataFrame


def hold_out(model: Any, bags: Bags, y: np.ndarray, n_splits: int, seed: int) -> HeldOut:
    """Cross-validate on stratified folds that split neither groups nor identical bags."""
    classes, observed = (
        encode_labels(y, bags) if is_classifier(model) else (None, check_real_targets(y, bags))
    )
    units = linked_units(fingerprints(bags.filled(0)), bags.groups)
    folds = deal_units(units, observed, np.random.default_rng(seed)) % n_splits
    if not folds.any():
        raise InputError("All bags are in one group, so none can be held out. Pass two or more.")
    values = np.zeros(len(bags) if classes is None else (len(bags), len(classes)))
    frames, explained = [], []
    for fold in np.unique(folds):
        test = folds == fold
        if classes is not None and (absent := set(classes) - set(y[~test])):
            raise InputError(
                f"The class {listing(absent)} is all in one bag or group, so it cannot be both "
                "learned and held out. Add bags of it, or leave it out."
            )
        fitted = clone(model).fit(bags[~test], y[~test])
        new = bags[test]
        frames.append(prediction_frame(fitted, new).set_axis(np.flatnonzero(test)))
        explained.append(fitted.explain(new))
        values[test] = frames[-1]["prediction"] if classes is None else fitted.predict_proba(new)
    return HeldOut(
        pd.concat(frames).sort_index().assign(label=y, fold=folds),
        pd.concat(explained),
        None if classes is None else values,
        pd.DataFrame(scores_beside_no_skill(observed, values)),
    )
