"""MI-SVM: an SVM on one witness from each positive bag."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from sklearn.svm import SVC

from pmbelm.bags import Bags
from pmbelm.baselines.base import WitnessBaseline, bag_maxima, top_instances
from pmbelm.baselines.kernels import distance_blocks
from pmbelm.checks import check_scalar
from pmbelm.estimators.base import check_positive


@dataclass(frozen=True)
class SupportVectors:
    """A radial SVM on instances: `centres` (n_vectors, n_features) and `weights` (n_vectors,)."""

    centres: np.ndarray
    weights: np.ndarray
    intercept: float
    gamma: float

    def margins(self, bags: Bags) -> np.ndarray:
        """Return each instance's margin."""
        blocks = distance_blocks(bags, self.centres)
        sums = [np.exp(-self.gamma * block) @ self.weights for _, block in blocks]
        return np.concatenate(sums) + self.intercept

    def score(self, bags: Bags) -> np.ndarray:
        """Return each bag's largest margin."""
        return bag_maxima(self.margins(bags), bags)


class MISVM(WitnessBaseline):
    """The bag-margin SVM of Andrews, Tsochantaridis and Hofmann (2002).

    It alternates between fitting an SVM to the negative instances and one witness from each
    positive bag, and choosing each witness as its bag's highest margin. The first witnesses are
    the bags' centroids.

    Parameters
    ----------
    gamma : float, default=1
        As in `MILES`.
    C : float, default=10
        The cost of a margin violation.
    max_iter : int, default=20
        The most rounds. It stops sooner if the witnesses stay the same.
    pos_label : label, optional
        Of two classes, the one whose bags have a witness. The default is the one that sorts last.
    missing
        As in `pmbelm.BELMMIL`.
    """

    def __init__(
        self,
        *,
        gamma: float = 1.0,
        C: float = 10.0,
        max_iter: int = 20,
        pos_label: object = None,
        missing: str = "error",
    ) -> None:
        self.gamma = gamma
        self.C = C
        self.max_iter = max_iter
        self.pos_label = pos_label
        self.missing = missing

    def _fit_binary(self, bags: Bags, positive: np.ndarray) -> SupportVectors:
        check_positive(self.gamma, "gamma")
        check_positive(self.C, "C")
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        candidates, negatives = bags[positive], bags[~positive].instances
        witnesses = np.array([bag.mean(axis=0) for bag in candidates])
        labels = np.repeat([False, True], [len(negatives), len(witnesses)])
        for _ in range(self.max_iter):
            svm = SVC(C=self.C, gamma=self.gamma / bags.n_features)
            svm.fit(np.vstack([negatives, witnesses]), labels)
            found = SupportVectors(
                svm.support_vectors_, svm.dual_coef_[0], svm.intercept_[0], self.gamma
            )
            previous = witnesses
            witnesses = candidates.instances[top_instances(found.margins(candidates), candidates)]
            if np.array_equal(witnesses, previous):
                break
        return found
