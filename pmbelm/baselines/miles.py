"""MILES: bags embedded by their similarity to instances, and a 1-norm SVM."""

from dataclasses import dataclass

import numpy as np
from sklearn.svm import LinearSVC

from pmbelm.bags import Bags
from pmbelm.baselines.base import Baseline
from pmbelm.baselines.kernels import nearest_distances
from pmbelm.estimators.base import RandomState, check_positive, seed_from


@dataclass(frozen=True)
class Concepts:
    """The instances that the SVM kept, (n_kept, n_features), with their `weights` (n_kept,)."""

    centres: np.ndarray
    weights: np.ndarray
    intercept: float
    gamma: float

    def score(self, bags: Bags) -> np.ndarray:
        """Return the bags' margins."""
        if not len(self.weights):
            return np.full(len(bags), self.intercept)
        return _embed(bags, self.centres, self.gamma) @ self.weights + self.intercept


class MILES(Baseline):
    """Multiple-instance learning via embedded instance selection (Chen, Bi and Wang 2006).

    A bag becomes its greatest radial similarity to each training instance, and a 1-norm SVM
    keeps the few instances that separate the classes. Unlike the paper's linear programme,
    liblinear's SVM squares the hinge loss, which is many times faster.

    Parameters
    ----------
    gamma : float, default=1
        The similarity is ``exp(-gamma * d)``, for a mean squared difference ``d`` of the
        standardised features.
    C : float, default=10
        The weight of the loss against the 1-norm.
    missing, random_state
        As in `pmbelm.BELMMIL`.
    """

    def __init__(
        self,
        *,
        gamma: float = 1.0,
        C: float = 10.0,
        missing: str = "error",
        random_state: RandomState = None,
    ) -> None:
        self.gamma = gamma
        self.C = C
        self.missing = missing
        self.random_state = random_state

    def _fit_binary(self, bags: Bags, positive: np.ndarray) -> Concepts:
        check_positive(self.gamma, "gamma")
        check_positive(self.C, "C")
        svm = LinearSVC(
            penalty="l1",
            dual=False,
            C=self.C,
            tol=1e-3,
            max_iter=10_000,
            intercept_scaling=10,  # Liblinear penalises the intercept, which the paper does not.
            random_state=seed_from(self.random_state),
        ).fit(_embed(bags, bags.instances, self.gamma), positive)
        kept = np.flatnonzero(svm.coef_[0])
        return Concepts(bags.instances[kept], svm.coef_[0, kept], svm.intercept_[0], self.gamma)


def _embed(bags: Bags, centres: np.ndarray, gamma: float) -> np.ndarray:
    return np.exp(-gamma * nearest_distances(bags, centres))
