"""Predictions in the user's units from a Gaussian latent mean and spread."""

from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.base import RegressorMixin

from pmbelm.core.outcomes import TargetScale, equal_tails, includes_noise


class GaussianRegressorMixin(RegressorMixin):
    """`predict` and `predict_interval`, for a regressor that has ``predict_latent``."""

    target_scale_: TargetScale

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Return the predictive mean and, on request, a new target's standard deviation: (n,)."""
        mean, std = self.predict_latent(X, include_noise=True)
        mean, std = self.target_scale_.restore(mean), self.target_scale_.scale * std
        return (mean, std) if return_std else mean

    def predict_interval(self, X: Any, prob: float = 0.9, kind: str = "observation") -> np.ndarray:
        """Return equal-tailed bounds with the mass `prob`, in shape (n, 2).

        They are on a new target or, with ``kind="mean"``, on its expected value.
        """
        deviates = ndtri(equal_tails(prob))
        mean, std = self.predict_latent(X, include_noise=includes_noise(kind))
        return self.target_scale_.restore(mean[:, None] + std[:, None] * deviates)
