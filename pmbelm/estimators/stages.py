"""The paper's stages before the output layer, as scikit-learn transformers."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from pmbelm.bags import Bags, BagsLike, chunks
from pmbelm.bags.container import stack_rows
from pmbelm.checks import check_scalar
from pmbelm.core.hidden import draw_sigmoid_layer
from pmbelm.core.scaling import MinMaxScaling, min_max_scaling, summarise_columns
from pmbelm.core.selection import SelectionRule
from pmbelm.core.self_learning import learn_weights
from pmbelm.estimators.base import (
    BagEstimator,
    MatrixEstimator,
    RandomState,
    all_or_nothing,
    check_positive,
    seed_from,
)
from pmbelm.exceptions import warn


class WeightedBags(Bags):
    """Scaled bags that carry their `feature_weights` down a pipeline to the selector."""

    feature_weights: np.ndarray


class WeightSelfLearner(
    OneToOneFeatureMixin,
    TransformerMixin,
    BagEstimator,
    auto_wrap_output_keys=None,  # type: ignore[call-arg]
):
    """Scale features to [0, 1] and learn a weight for each, by the paper's iteration.

    The stage uses no labels, and its result is deterministic: the weights converge to the
    normalised square roots of the scaled columns' sums, from any start.

    Parameters
    ----------
    learning_rate : float, optional
        The step's rate. The default converges in about ten steps.
    tol : float, default=1e-10
        The relative precision of the weights.
    max_iter : int, default=100000
        Most steps to take.
    missing : {"error", "median"}, default="error"
        Whether NaN is refused, or read as its feature's median in the training data.
    random_state : int, RandomState, Generator or None, default=0
        Draws the start.

    Attributes
    ----------
    feature_weights_ : array of shape (n_features,)
        They sum to one, and are 0 for constant features.
    n_iter_ : int
    converged_ : bool
    """

    def __init__(
        self,
        *,
        learning_rate: float | None = None,
        tol: float = 1e-10,
        max_iter: int = 100_000,
        missing: str = "error",
        random_state: RandomState = 0,
    ) -> None:
        self.learning_rate = learning_rate
        self.tol = tol
        self.max_iter = max_iter
        self.missing = missing
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: BagsLike, y: object = None) -> Self:
        """Learn the scaling and the weights from the bags `X`; `y` is ignored."""
        if self.learning_rate is not None:
            check_positive(self.learning_rate, "learning_rate")
        check_positive(self.tol, "tol")
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        bags = self._read(X, reset=True)
        columns = summarise_columns(bags, self._runner())
        scaling = min_max_scaling(columns)
        learned = learn_weights(
            bags.n_instances * scaling(columns.mean),
            np.random.default_rng(seed_from(self.random_state)),
            learning_rate=self.learning_rate,
            tol=self.tol,
            max_iter=self.max_iter,
        )
        self.rule_ = SelectionRule(scaling, learned.weights)
        self.feature_weights_ = learned.weights
        self.n_iter_, self.converged_ = learned.n_iter, learned.converged
        if not learned.converged:
            warn(
                f"The feature weights still moved after {self.max_iter} steps. Leave "
                "learning_rate=None, or raise max_iter.",
                ConvergenceWarning,
            )
        return self

    def transform(self, X: BagsLike) -> Bags:
        """Return the bags `X` scaled, with the weights attached for an `InstanceSelector`."""
        bags = self._read(X)
        rows = stack_rows([self.rule_.scaling(chunk.rows) for chunk in chunks(bags)])
        # A resampled view may repeat ids, which only a new container refuses.
        ids = bags.ids if pd.Index(bags.ids).is_unique else None
        scaled = WeightedBags(
            rows, bags.offsets, ids, bags.feature_names, bags.groups, rows=bags.rows
        )
        scaled.feature_weights = self.feature_weights_
        return scaled

    def set_output(self, *, transform: str | None = None) -> Self:
        """Ignore a pipeline's choice of table: bags are not one."""
        return self


class InstanceSelector(OneToOneFeatureMixin, TransformerMixin, BagEstimator):
    """Reduce each bag to its instance with the largest expectation, ``sum_k w_k x_k``.

    After a `WeightSelfLearner` it uses that stage's weights. Given any other bags, it runs one
    with the default settings first. Ties are broken by the rows' values, never by their order.

    Attributes
    ----------
    feature_weights_ : array of shape (n_features,)
    """

    @all_or_nothing
    def fit(self, X: BagsLike, y: object = None) -> Self:
        """Take or learn the feature weights from the bags `X`; `y` is ignored."""
        bags = self._read(X, reset=True)
        if isinstance(bags, WeightedBags):
            unchanged = MinMaxScaling(np.zeros(bags.n_features), np.ones(bags.n_features))
            self.rule_ = SelectionRule(unchanged, bags.feature_weights)
        else:
            self.rule_ = WeightSelfLearner().fit(bags).rule_
        self.feature_weights_ = self.rule_.weights
        return self

    def select(self, X: BagsLike) -> np.ndarray:
        """Return each bag's chosen row, counted within the bag, in shape (n_bags,)."""
        bags = self._read(X)
        return self.rule_.select(bags, self._runner()).index

    def transform(self, X: BagsLike) -> Any:
        """Return the chosen instances, scaled, in shape (n_bags, n_features)."""
        bags = self._read(X)
        return self.rule_.select(bags, self._runner()).instances


class RandomHiddenLayer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, MatrixEstimator):
    """Sigmoid nodes whose weights and biases are drawn once, uniformly on [-1, 1].

    Parameters
    ----------
    n_hidden : int, default=1000
        Number of nodes.
    random_state : int, RandomState, Generator or None
        Draws the weights.

    Attributes
    ----------
    layer_ : SigmoidLayer
        With ``weights`` of shape (n_features, n_hidden) and ``biases`` of shape (n_hidden,).
    """

    def __init__(self, *, n_hidden: int = 1000, random_state: RandomState = None) -> None:
        self.n_hidden = n_hidden
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: Any, y: object = None) -> Self:
        """Draw the weights for `X`, of shape (n_samples, n_features); `y` is ignored."""
        check_scalar(self.n_hidden, "n_hidden", Integral, min_val=1)
        rng = np.random.default_rng(seed_from(self.random_state))
        self.layer_ = draw_sigmoid_layer(self._read(X, reset=True).instances, self.n_hidden, rng)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the hidden features H, of shape (n_samples, n_hidden). `X` is not scaled."""
        rows = self._read(X).instances
        return self.layer_(rows)

    @property
    def _n_features_out(self) -> int:
        return len(self.layer_.biases)
