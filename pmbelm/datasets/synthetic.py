"""Generated bags whose rule is known."""

from numbers import Integral
from typing import Any

import numpy as np

from pmbelm.bags import Bags
from pmbelm.bags.container import offsets_of, row_index
from pmbelm.checks import check_scalar
from pmbelm.estimators.base import RandomState, seed_from
from pmbelm.exceptions import InputError, check_choice

_LEAST_SIZE = {"witness": 1, "count": 4, "proportion": 2, "regression": 1}


def make_bags(
    n_bags: int = 100,
    *,
    task: str = "witness",
    bag_size: int | tuple[int, int] = (5, 15),
    n_features: int = 10,
    n_classes: int = 2,
    separation: float = 5.0,
    noise: float = 0.1,
    return_instance_labels: bool = False,
    random_state: RandomState = None,
) -> tuple[Any, ...]:
    """Generate bags of standard normal instances, some of which are shifted: the witnesses.

    Witnesses of class ``k`` are shifted along feature ``k - 1`` whatever the seed, so two calls
    give a training and a test set for the same task.

    Parameters
    ----------
    n_bags : int, default=100
    task : {"witness", "count", "proportion", "regression"}, default="witness"
        ``"witness"``: a positive bag has one witness, a negative bag none. ``"count"``: three or
        four against at most two. ``"proportion"``: more than half of the bag against at most
        half. ``"regression"``: the target is the witnesses' share of the bag, plus noise.
    bag_size : int or (int, int), default=(5, 15)
        One size, or the least and the greatest. Size says nothing about the label.
    n_features : int, default=10
    n_classes : int, default=2
        For ``"witness"`` only. Class 0 has no witness, and each other class has its own kind.
    separation : float, default=5.0
        The shift, in standard deviations.
    noise : float, default=0.1
        The standard deviation of the regression target's noise.
    return_instance_labels : bool, default=False
    random_state : int, RandomState, Generator or None

    Returns
    -------
    bags : Bags
    y : array of shape (n_bags,)
    instance_labels : array of shape (n_instances,)
        A witness's class, and 0 for other instances. Only if `return_instance_labels`.
    """
    check_choice("task", task, _LEAST_SIZE)
    least, greatest = np.broadcast_to(bag_size, 2).tolist()
    check_scalar(n_bags, "n_bags", Integral, min_val=1)
    check_scalar(least, "bag_size", Integral, min_val=_LEAST_SIZE[task], max_val=greatest)
    check_scalar(n_classes, "n_classes", Integral, min_val=2)
    check_scalar(n_features, "n_features", Integral, min_val=n_classes - 1)
    if n_classes > 2 and task != "witness":
        raise InputError(f"task={task!r} has no classes beyond two. Use task='witness'.")

    rng = np.random.default_rng(seed_from(random_state))
    sizes = rng.integers(least, greatest + 1, n_bags)
    y: np.ndarray = rng.permutation(np.arange(n_bags) % n_classes)
    counts = _witness_counts(task, y > 0, sizes, rng)
    owner = np.repeat(np.arange(n_bags), sizes)
    labels = (row_index(np.zeros_like(sizes), sizes) < counts[owner]) * np.maximum(y, 1)[owner]
    labels = labels[np.lexsort([rng.random(len(owner)), owner])]

    instances = rng.standard_normal((len(owner), n_features))
    instances[labels > 0, labels[labels > 0] - 1] += separation
    if task == "regression":
        y = counts / sizes + rng.normal(0, noise, n_bags)
    bags = Bags(instances, offsets_of(sizes))
    return (bags, y, labels) if return_instance_labels else (bags, y)


def _witness_counts(
    task: str, positive: np.ndarray, sizes: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    if task == "regression":
        return rng.integers(0, sizes + 1)
    majority = sizes // 2 + 1
    ranges: dict[str, Any] = {"witness": (1, 1), "count": (3, 4), "proportion": (majority, sizes)}
    threshold, most = ranges[task]
    return np.where(
        positive,
        rng.integers(threshold, most + 1, len(sizes)),
        rng.integers(0, threshold, len(sizes)),
    )
