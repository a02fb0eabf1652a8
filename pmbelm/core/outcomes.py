"""Between a user's labels or targets and the real numbers that a Gaussian layer is fitted to."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, log_softmax

from pmbelm.exceptions import InputError, check_choice


def log_sigmoid(values: np.ndarray) -> np.ndarray:
    """Return ``log(1 / (1 + exp(-values)))``, several times faster than SciPy's `log_expit`."""
    return np.minimum(values, 0) - np.log1p(np.exp(-np.abs(values)))


# Each is the log of a distribution function that is symmetric about 0.
LOG_LINKS = {"sigmoid": log_sigmoid, "probit": log_ndtr}


@dataclass(frozen=True)
class TargetScale:
    """A regressor's targets are ``offset + scale * t``, and its layers are fitted to ``t``."""

    offset: float = 0.0
    scale: float = 1.0

    def standardise(self, values: np.ndarray) -> np.ndarray:
        """Go from the user's units to the layer's."""
        return (values - self.offset) / self.scale

    def restore(self, values: np.ndarray) -> np.ndarray:
        """Go from the layer's units to the user's."""
        return self.offset + self.scale * values


def target_scale(values: np.ndarray) -> TargetScale:
    """Find the mean and standard deviation of `values`, of shape (n_bags,)."""
    span = float(np.ptp(values))
    if span == 0:
        return TargetScale(float(values[0]))
    return TargetScale(float(values.mean()), span * float(np.std(values / span)))


def signed_targets(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Code classes as -1 and +1: (n_bags,) for two, else one against the rest in each column."""
    targets = np.where(codes[:, None] == np.arange(n_classes), 1.0, -1.0)
    return targets[:, 1] if n_classes == 2 else targets


def class_log_probabilities(scores: np.ndarray, link: str) -> np.ndarray:
    """Turn `scores` (..., n_targets) into log probabilities (..., n_classes).

    One column of scores stands for two classes. More are normalised to sum to one.
    """
    if scores.shape[-1] == 1:
        return LOG_LINKS[link](scores * [-1, 1])
    return log_softmax(LOG_LINKS[link](scores), axis=-1)


def normal_log_density(values: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Return ``log N(values | mean, variance)``, for arguments that broadcast together."""
    return -0.5 * (np.log(2 * np.pi * variance) + (values - mean) ** 2 / variance)


def best_class(scores: np.ndarray) -> np.ndarray:
    """Return the position of each bag's winning class. One score a bag stands for two classes."""
    binary = scores.size == len(scores)
    return (scores.ravel() > 0).astype(np.intp) if binary else scores.argmax(axis=1)


def reported_probabilities(log_probabilities: np.ndarray) -> np.ndarray:
    """Exponentiate (..., n_classes), keeping only the second class if there are two."""
    binary = log_probabilities.shape[-1] == 2
    return np.exp(log_probabilities[..., 1] if binary else log_probabilities)


def equal_tails(prob: float) -> np.ndarray:
    """Return the two quantile levels between which the central mass `prob` lies."""
    if not 0 < prob < 1:
        raise InputError(f"prob must lie strictly between 0 and 1, such as 0.9; got {prob!r}.")
    return np.array([1 - prob, 1 + prob]) / 2


def includes_noise(kind: str) -> bool:
    """Tell whether a regressor is asked about a new observation, rather than about its mean."""
    check_choice("kind", kind, ["observation", "mean"])
    return kind == "observation"
