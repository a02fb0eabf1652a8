"""Random forests on each bag's mean, minimum and maximum."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from pmbelm.bags import Bags, BagsLike, check_real_targets, chunks, encode_labels
from pmbelm.bags.container import offsets_of
from pmbelm.checks import check_scalar
from pmbelm.estimators.base import BagEstimator, RandomState, all_or_nothing, seed_from


def bag_summaries(bags: Bags) -> np.ndarray:
    """Return each bag's means, minima and maxima, in shape (n_bags, 3 * n_features)."""
    shape = len(bags), bags.n_features
    total, low, high = np.zeros(shape), np.full(shape, np.inf), np.full(shape, -np.inf)
    for chunk in chunks(bags):
        rows, starts = chunk.dense().astype(float), chunk.offsets[:-1]
        for running, combine in ((total, np.add), (low, np.minimum), (high, np.maximum)):
            running[chunk.bags] = combine(running[chunk.bags], combine.reduceat(rows, starts))
    return np.hstack([total / bags.sizes[:, None], low, high], dtype=np.float32)


@dataclass(frozen=True)
class Trees:
    """A fitted forest as plain arrays, which a model file can hold without a pickle.

    Attributes
    ----------
    roots : array of shape (n_trees,)
    children : array of shape (n_nodes, 2)
        Left and right. A leaf is its own child.
    features, thresholds : arrays of shape (n_nodes,)
    values : array of shape (n_nodes, n_outputs)
    """

    roots: np.ndarray
    children: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    values: np.ndarray

    def mean(self, rows: np.ndarray) -> np.ndarray:
        """Average the leaves that `rows` reach, giving (n_rows, n_outputs)."""
        nodes, index = np.tile(self.roots, (len(rows), 1)), np.arange(len(rows))[:, None]
        for _ in range(len(self.children)):
            right = rows[index, self.features[nodes]] > self.thresholds[nodes]
            previous, nodes = nodes, self.children[nodes, right.astype(int)]
            if np.array_equal(nodes, previous):
                break
        return self.values[nodes].mean(axis=1)


def _as_arrays(forest: Any) -> Trees:
    trees = [each.tree_ for each in forest.estimators_]
    counts = [tree.node_count for tree in trees]
    roots = offsets_of(counts)[:-1]
    left, right, features, thresholds, values = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("children_left", "children_right", "feature", "threshold", "value")
    )
    children = np.where(
        left < 0, np.arange(len(left)), np.repeat(roots, counts) + np.array([left, right])
    )
    return Trees(roots, children.T, np.maximum(features, 0), thresholds, values[:, 0])


class _Forest(BagEstimator):
    def __init__(
        self, *, n_estimators: int = 300, missing: str = "error", random_state: RandomState = None
    ) -> None:
        self.n_estimators = n_estimators
        self.missing = missing
        self.random_state = random_state

    def _votes(self, X: BagsLike) -> np.ndarray:
        summaries = bag_summaries(self._read(X))
        return self.trees_.mean(summaries)

    def _grow(self, kind: Any, bags: Bags, y: np.ndarray) -> Self:
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=1)
        forest = kind(self.n_estimators, random_state=seed_from(self.random_state))
        self.trees_ = _as_arrays(forest.fit(bag_summaries(bags), y))
        return self


class SummaryForest(ClassifierMixin, _Forest):
    """A random forest on each bag's mean, minimum and maximum of every feature.

    Parameters
    ----------
    n_estimators : int, default=300
    missing, random_state
        As in `pmbelm.BELMMIL`.
    """

    @all_or_nothing
    def fit(self, X: BagsLike, y: ArrayLike) -> Self:
        """Fit to the bags `X` and their labels `y`, of shape (n_bags,)."""
        bags = self._read(X, reset=True)
        self.classes_, codes = encode_labels(y, bags)
        return self._grow(RandomForestClassifier, bags, codes)

    def predict(self, X: BagsLike) -> np.ndarray:
        """Return the labels with the most votes, of shape (n_bags,)."""
        codes = self._votes(X).argmax(axis=1)
        return self.classes_[codes]

    def predict_proba(self, X: BagsLike) -> np.ndarray:
        """Return the trees' mean vote, in shape (n_bags, n_classes)."""
        return self._votes(X)


class SummaryForestRegressor(RegressorMixin, _Forest):
    """`SummaryForest` for a real target, with the same parameters."""

    @all_or_nothing
    def fit(self, X: BagsLike, y: ArrayLike) -> Self:
        """Fit to the bags `X` and their targets `y`, of shape (n_bags,)."""
        bags = self._read(X, reset=True)
        return self._grow(RandomForestRegressor, bags, check_real_targets(y, bags))

    def predict(self, X: BagsLike) -> np.ndarray:
        """Return the trees' mean, of shape (n_bags,)."""
        return self._votes(X)[:, 0]
