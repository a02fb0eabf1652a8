"""Turn the default model's ``cv`` into the folds on which its members are cross-fitted."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from pmbelm.checks import check_scalar
from pmbelm.exceptions import InputError


def inner_folds(
    cv: Any, observed: np.ndarray, tuning: np.ndarray, units: np.ndarray, places: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Split the bags at the positions `tuning`, keeping each of their `units` in one fold."""
    if not units.any():
        raise InputError(
            "All bags are in one group, so none can be held out. Pass at least two groups."
        )
    if isinstance(cv, Integral):
        fold = places % check_scalar(cv, "cv", Integral, min_val=2)
        return [
            (np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in np.unique(fold)
        ]

    if not hasattr(cv, "split") and len(tuning) < len(observed):
        raise InputError(
            f"With {len(observed)} bags, cv must be a number or a splitter, not a list."
        )
    with warnings.catch_warnings():
        # Whether a splitter kept the units together is checked below, with a clearer message.
        warnings.filterwarnings("ignore", "The groups parameter is ignored", UserWarning)
        pairs = check_cv(cv).split(tuning, observed[tuning], units)
        folds = [(np.asarray(train), np.asarray(test)) for train, test in pairs]
    if not np.array_equal(
        np.sort(np.concatenate([test for _, test in folds])), np.arange(len(tuning))
    ):
        raise InputError("cv must hold every bag out exactly once, as KFold and GroupKFold do.")
    if any(
        not len(train) or np.intersect1d(units[train], units[test]).size for train, test in folds
    ):
        raise InputError(
            "cv trains on a held-out bag's group or on its identical twin. Pass a number of "
            "folds, or a splitter that uses groups, such as StratifiedGroupKFold."
        )
    return folds
