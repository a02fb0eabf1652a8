"""A study's data sets, and the folds that all methods share."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import model_selection

from pmbelm.bags import Bags, as_bags, check_real_targets, encode_labels, fingerprints
from pmbelm.bags.container import check_groups
from pmbelm.exceptions import InputError, InputTypeError


class Fold(NamedTuple):
    """The positions of the bags to `train` on and to `test`. No repeat tests a bag twice."""

    repeat: int
    number: int
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Problem:
    """A checked data set.

    Attributes
    ----------
    bags : Bags
    as_list : bool
        Whether the user gave a list of matrices, which their estimators then get too.
    observed : array of shape (n_bags,)
        Positions in `classes`, or real targets if that is None.
    classes : array of shape (n_classes,) or None
    groups : array of shape (n_bags,) or None
    instance_labels : array of shape (n_instances,) or None
        0, 1, or NaN where unknown.
    """

    bags: Bags
    as_list: bool
    observed: np.ndarray
    classes: np.ndarray | None
    groups: np.ndarray | None
    instance_labels: np.ndarray | None

    @property
    def y(self) -> np.ndarray:
        """The labels as the user gave them."""
        return self.observed if self.classes is None else self.classes[self.observed]

    def take(self, positions: np.ndarray) -> Any:
        """Return some bags, in the form that an estimator gets."""
        return list(self.bags[positions]) if self.as_list else self.bags[positions]

    def n_copies(self) -> int:
        """Count the bags that repeat an earlier one of another group."""
        groups = np.arange(len(self.bags)) if self.groups is None else self.groups
        table = pd.DataFrame({"content": fingerprints(self.bags.filled(0)), "group": groups})
        return int(table.drop_duplicates()["content"].duplicated().sum())


def make_problem(data: Any, regression: bool | None, groups: Any, instance_labels: Any) -> Problem:
    """Check a pair of bags and labels. Fractional labels decide `regression` if it is None."""
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise InputTypeError("expected a pair (bags, y), as read_bags returns.")
    X, y = data
    bags = as_bags(X)
    if regression is None:
        regression = np.asarray(y).dtype.kind == "f" and bool(np.any(np.asarray(y) % 1))
    classes, observed = (
        (None, check_real_targets(y, bags)) if regression else encode_labels(y, bags)
    )
    if instance_labels is not None:
        instance_labels = np.asarray(instance_labels, dtype=float)
        known = instance_labels[~np.isnan(instance_labels)]
        if instance_labels.shape != (bags.n_instances,) or not np.isin(known, [0, 1]).all():
            raise InputError(
                f"instance_labels needs 0, 1 or NaN for each of the {bags.n_instances} instances."
            )
    groups = bags.groups if groups is None else check_groups(groups, bags.ids)
    as_list = isinstance(X, list) and bags.feature_names is None
    return Problem(bags, as_list, observed, classes, groups, instance_labels)


def make_folds(problem: Problem, cv: Any, n_splits: int, n_repeats: int, seed: int) -> list[Fold]:
    """Split by the user's `cv`, or else by shuffled folds with the seeds `seed`, `seed` + 1, ..."""
    stratified, grouped = problem.classes is not None, problem.groups is not None
    kind = getattr(model_selection, f"{'Stratified' * stratified}{'Group' * grouped}KFold")
    splitters = [kind(n_splits, shuffle=True, random_state=seed + at) for at in range(n_repeats)]
    if cv is not None:
        splitters = [model_selection.check_cv(cv, problem.observed, classifier=stratified)]
    units = None if problem.groups is None else pd.factorize(problem.groups)[0]
    try:
        pairs = [
            pair
            for each in splitters
            for pair in each.split(problem.observed, problem.observed, units)
        ]
    except ValueError as error:
        raise InputError(f"the bags cannot be split ({error}) Ask for fewer folds.") from error

    folds: list[Fold] = []
    positions = np.arange(len(problem.bags))
    units = positions if units is None else units
    tested, repeat, number = np.zeros(len(positions), dtype=bool), 0, 0
    for train, test in ((positions[train], positions[test]) for train, test in pairs):
        if not len(train) or not len(test):
            raise InputError("a fold has no bags to train on or to test. Ask for fewer folds.")
        if np.intersect1d(units[train], units[test]).size:
            raise InputError(
                "cv trains on a test bag or on its group. Leave cv out, or pass a splitter that "
                "uses groups, such as StratifiedGroupKFold."
            )
        if tested[test].any():
            tested[:], repeat, number = False, repeat + 1, 0
        folds.append(Fold(repeat, number, train, test))
        tested[test], number = True, number + 1
    return folds
