"""What the baselines share: dense scaled instances, and each class against the rest."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.preprocessing import StandardScaler

from pmbelm.bags import Bags, BagsLike, chunks, encode_labels
from pmbelm.core.outcomes import best_class, signed_targets
from pmbelm.core.scaling import summarise_columns
from pmbelm.core.spectrum import as_columns
from pmbelm.estimators.base import BagEstimator, all_or_nothing
from pmbelm.exceptions import InputError, warn

_MOST_CELLS = 2**28


class Baseline(ClassifierMixin, BagEstimator, ABC):
    """A two-class method with scores but no probabilities."""

    @abstractmethod
    def _fit_binary(self, bags: Bags, positive: np.ndarray) -> Any:
        """Return a record whose ``score(bags)`` is above zero for positive bags."""

    @all_or_nothing
    def fit(self, X: BagsLike, y: ArrayLike) -> Self:
        """Fit to the bags `X` and their labels `y`, of shape (n_bags,)."""
        bags = self._read(X, reset=True)
        self.classes_, codes = encode_labels(y, bags)
        columns = summarise_columns(bags, self._runner())
        self.varying_ = np.flatnonzero(columns.high > columns.low)
        if not len(self.varying_):
            raise InputError("Every feature is constant, so there is nothing to learn from.")
        rows = self._varying_rows(bags)
        self.offset_, self.scale_ = self._scaling(rows)
        scaled = Bags((rows - self.offset_) / self.scale_, bags.offsets)
        targets = as_columns(signed_targets(codes, len(self.classes_)))
        self.sign_ = self._sign() if len(self.classes_) == 2 else 1
        self.models_ = [self._fit_binary(scaled, self.sign_ * target > 0) for target in targets.T]
        return self

    def decision_function(self, X: BagsLike) -> np.ndarray:
        """Return the score of ``classes_[1]``, (n_bags,), or of each class, (n_bags, n_classes)."""
        bags = self._read(X)
        scaled = Bags((self._varying_rows(bags) - self.offset_) / self.scale_, bags.offsets)
        scores = self.sign_ * np.column_stack([model.score(scaled) for model in self.models_])
        return scores[:, 0] if len(self.models_) == 1 else scores

    def predict(self, X: BagsLike) -> np.ndarray:
        """Return the labels with the highest scores, of shape (n_bags,)."""
        codes = best_class(self.decision_function(X))
        return self.classes_[codes]

    def _sign(self) -> int:
        """Return 1 if ``classes_[1]`` is to be the positive class of two, and otherwise -1."""
        return 1

    def _scaling(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaler = StandardScaler().fit(rows)
        return scaler.mean_, scaler.scale_

    def _varying_rows(self, bags: Bags) -> np.ndarray:
        if bags.n_instances * len(self.varying_) > _MOST_CELLS:
            raise InputError(
                f"{type(self).__name__} holds all instances in memory, and {bags.n_instances:,} by "
                f"{len(self.varying_):,} is too many. Use SummaryForest, or fewer bags or features."
            )
        return np.concatenate(
            [chunk.dense()[:, self.varying_] for chunk in chunks(bags)], dtype=float
        )


class WitnessBaseline(Baseline):
    """A method that looks for witnesses in one class, and so must know which."""

    pos_label: object

    def _sign(self) -> int:
        first, second = self.classes_.tolist()
        if self.pos_label is None:
            if isinstance(second, str) and second.casefold() not in ("yes", "true", "positive"):
                warn(
                    f"{type(self).__name__} looks for witnesses in the bags labelled {second!r}, "
                    "which sorts last. Pass pos_label to confirm or change that."
                )
        elif self.pos_label not in (first, second):
            raise InputError(f"pos_label must be {first!r} or {second!r}; got {self.pos_label!r}.")
        return -1 if self.pos_label == first else 1


def bag_maxima(values: np.ndarray, bags: Bags) -> np.ndarray:
    """Reduce `values`, with a row for each instance, to each bag's largest."""
    return np.maximum.reduceat(values, bags.offsets[:-1])


def top_instances(scores: np.ndarray, bags: Bags) -> np.ndarray:
    """Return the position, among all instances, of each bag's first with the highest score."""
    is_top = scores == np.repeat(bag_maxima(scores, bags), bags.sizes)
    return -bag_maxima(np.where(is_top, -np.arange(len(scores)), -len(scores)), bags)
