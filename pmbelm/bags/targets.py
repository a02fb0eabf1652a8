"""Validate the labels or real values that belong to bags."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import column_or_1d

from pmbelm.bags.container import Bags, check_order
from pmbelm.exceptions import InputError, listing


def encode_labels(y: ArrayLike | None, bags: Bags) -> tuple[np.ndarray, np.ndarray]:
    """Find the classes among the bags' labels.

    Returns
    -------
    classes : array of shape (n_classes,)
        The distinct labels, sorted, in the type that they were given in.
    codes : array of int of shape (n_bags,)
        Each bag's position in `classes`.
    """
    labels = one_target_each(y, bags)
    if labels.dtype == object and not all(isinstance(label, str) for label in labels):
        labels = pd.Series(labels).infer_objects().to_numpy()
        if labels.dtype == object:
            raise InputError(
                f"Unknown label type: y mixes types ({listing(pd.unique(labels))}). Make all "
                "labels strings, or all numbers."
            )
    if labels.dtype.kind == "f" and (fractional := labels != np.round(labels)).any():
        raise InputError(
            f"Unknown label type: y is continuous (bag {str(bags.ids[fractional][0])!r} has "
            f"{labels[fractional][0]}). Use a regressor, or turn y into classes."
        )
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError(
            f"y has only one class, {listing(classes)}. A classifier needs at least two."
        )
    return classes, codes


def check_real_targets(y: ArrayLike | None, bags: Bags) -> np.ndarray:
    """Return the bags' targets as finite floats of shape (n_bags,)."""
    given = one_target_each(y, bags)
    values = np.asarray(pd.to_numeric(given, errors="coerce"), dtype=float)
    if (unusable := ~np.isfinite(values)).any():
        raise InputError(
            f"The target of bag {str(bags.ids[unusable][0])!r} is {str(given[unusable][0])!r}, "
            "not a finite number. Correct it or, for classes, use a classifier."
        )
    return values


def one_target_each(y: ArrayLike | None, bags: Bags) -> np.ndarray:
    """Return `y` as a vector of any type, with a value for each bag."""
    if y is None:
        raise InputError(
            "This estimator requires y to be passed, but the target y is None. If the bags came "
            "from a table, name its label column with label=."
        )
    check_order(y, bags.ids, "y")
    values = np.asarray(y)
    if values.dtype.kind == "U" and not isinstance(y, np.ndarray):
        values = np.asarray(y, dtype=object)  # NumPy would spell a NaN among strings as "nan".
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported: y must hold labels or real numbers.")
    if values.ndim == 2 and values.shape[1] == 1:
        values = column_or_1d(values, warn=True)
    if values.ndim != 1:
        raise InputError(f"y should be a 1d array, one value a bag; got shape {values.shape}.")
    if len(values) != len(bags):
        advice = (
            "That is one for each instance: reduce them to one for each bag, such as their maximum."
            if len(values) == bags.n_instances
            else "Pass one for each bag, in the bags' order."
        )
        raise InputError(f"y has {len(values)} labels for {len(bags)} bags. {advice}")
    unusable = ~np.isfinite(values) if values.dtype.kind == "f" else pd.isna(values)
    if unusable.any():
        raise InputError(
            f"y is NaN, infinity or missing for bag {listing(bags.ids[unusable])}. Label or "
            "remove those bags."
        )
    return values
