"""The plain extreme learning machine, which the paper sets out to improve on."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin

from pmbelm.bags import check_real_targets, encode_labels
from pmbelm.core.outcomes import best_class, signed_targets, target_scale
from pmbelm.estimators.base import RandomState, all_or_nothing
from pmbelm.estimators.hidden import HiddenLayerMixin, ScaledMatrixEstimator


class _ELM(HiddenLayerMixin, ScaledMatrixEstimator):
    def __init__(
        self,
        *,
        n_hidden: int = 100,
        scale: bool | str = "auto",
        missing: str = "error",
        random_state: RandomState = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.scale = scale
        self.missing = missing
        self.random_state = random_state


class ELMClassifier(ClassifierMixin, _ELM):
    """Random sigmoid nodes, then least squares on classes coded as -1 and +1.

    Nothing restrains the output weights, so accuracy collapses when `n_hidden` is near the
    number of samples. `BELMClassifier` has no such weak spot.

    Parameters
    ----------
    n_hidden : int, default=100
        Number of nodes.
    scale : "auto" or bool, default="auto"
        Min-max scale the features. ``"auto"`` does so unless they already fill [0, 1].
    missing : {"error", "median"}, default="error"
        As in `BELMMIL`.
    random_state : int, RandomState, Generator or None
        Draws the hidden layer.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    output_weights_ : array of shape (n_hidden,), or (n_hidden, n_classes) for more than two
    """

    @all_or_nothing
    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit to `X` (n_samples, n_features) and the labels `y` (n_samples,)."""
        samples = self._read(X, reset=True)
        self.classes_, codes = encode_labels(y, samples)
        targets = signed_targets(codes, len(self.classes_))
        self.output_weights_ = np.linalg.lstsq(self._fit_design(samples)[:], targets)[0]
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return ``H beta``, of shape (n_samples,), or (n_samples, n_classes) for more than two."""
        return self.hidden_features(X) @ self.output_weights_

    def predict(self, X: Any) -> np.ndarray:
        """Return the labels, of shape (n_samples,)."""
        codes = best_class(self.decision_function(X))
        return self.classes_[codes]


class ELMRegressor(RegressorMixin, _ELM):
    """Random sigmoid nodes, then least squares on the standardised target.

    Parameters
    ----------
    n_hidden, scale, missing, random_state
        As in `ELMClassifier`.

    Attributes
    ----------
    output_weights_ : array of shape (n_hidden,)
    """

    @all_or_nothing
    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit to `X` (n_samples, n_features) and the targets `y` (n_samples,)."""
        samples = self._read(X, reset=True)
        values = check_real_targets(y, samples)
        self.target_scale_ = target_scale(values)
        targets = self.target_scale_.standardise(values)
        self.output_weights_ = np.linalg.lstsq(self._fit_design(samples)[:], targets)[0]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted targets, of shape (n_samples,)."""
        latent = self.hidden_features(X) @ self.output_weights_
        return self.target_scale_.restore(latent)
