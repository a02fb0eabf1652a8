"""Bags dealt from the data sets that scikit-learn ships, so nothing is downloaded."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits

from pmbelm.bags import Bags
from pmbelm.checks import check_scalar
from pmbelm.estimators.base import RandomState, seed_from
from pmbelm.exceptions import InputError


def load_tumour_bags(
    n_bags: int = 100,
    *,
    bag_size: int = 4,
    return_instance_labels: bool = False,
    random_state: RandomState = 0,
) -> tuple[Any, ...]:
    """Deal bags of breast-mass samples, in which one malignant sample makes a bag positive.

    The samples are real: the Wisconsin diagnostic data of Wolberg, Street and Mangasarian, with
    30 measurements of cell nuclei each. The bags are random. Malignant samples measure larger,
    so this is a task that the paper's label-free selection can do.

    Parameters
    ----------
    n_bags, bag_size, return_instance_labels, random_state
        As in `load_digit_bags`.

    Returns
    -------
    bags, y, instance_labels
        As from `load_digit_bags`.
    """
    data = load_breast_cancer()
    malignant = data.target_names[data.target] == "malignant"
    dealt = _deal(data, malignant, n_bags, bag_size, 1, random_state)
    return dealt if return_instance_labels else dealt[:2]


def load_digit_bags(
    n_bags: int = 160,
    *,
    bag_size: int = 10,
    digit: int = 9,
    return_instance_labels: bool = False,
    random_state: RandomState = 0,
) -> tuple[Any, ...]:
    """Deal bags of handwritten digits, in which one or two of `digit` make a bag positive.

    The 8 x 8 images are those of Alpaydin and Kaynak. None is used twice, so no fold of a
    cross-validation has seen another's images.

    Parameters
    ----------
    n_bags : int
        Half of them are positive.
    bag_size : int
    digit : int, default=9
    return_instance_labels : bool, default=False
    random_state : int, RandomState, Generator or None, default=0

    Returns
    -------
    bags : Bags
    y : array of shape (n_bags,)
        1 for a positive bag, else 0.
    instance_labels : array of shape (n_instances,)
        1 for the instances that make a bag positive. Only if `return_instance_labels`.
    """
    check_scalar(digit, "digit", Integral, min_val=0, max_val=9)
    data = load_digits()
    dealt = _deal(data, data.target == digit, n_bags, bag_size, 2, random_state)
    return dealt if return_instance_labels else dealt[:2]


def _deal(
    data: Any, is_witness: np.ndarray, n_bags: int, size: int, most: int, random_state: RandomState
) -> tuple[Bags, np.ndarray, np.ndarray]:
    check_scalar(n_bags, "n_bags", Integral, min_val=2)
    check_scalar(size, "bag_size", Integral, min_val=1)
    rng = np.random.default_rng(seed_from(random_state))
    y = rng.permutation(np.arange(n_bags) % 2)
    counts = y * rng.integers(1, most + 1, n_bags)
    labels = rng.permuted(np.arange(size) < counts[:, None], axis=1).ravel()
    source = np.empty(len(labels), dtype=np.intp)
    for kind in (False, True):
        pool, needed = np.flatnonzero(is_witness == kind), np.sum(labels == kind)
        if needed > len(pool):
            raise InputError(
                f"These bags need {needed} {'positive' if kind else 'negative'} instances, and the "
                f"data have {len(pool)}. Lower n_bags or bag_size."
            )
        source[labels == kind] = rng.choice(pool, needed, replace=False)
    bags = Bags(data.data[source], size * np.arange(n_bags + 1), feature_names=data.feature_names)
    return bags, y, labels.astype(int)
