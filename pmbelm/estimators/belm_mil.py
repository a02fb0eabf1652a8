"""BELM-MIL, the paper's method."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pmbelm.bags import Bags, BagsLike
from pmbelm.core.hidden import HiddenDesign, SigmoidLayer
from pmbelm.core.selection import SelectionRule
from pmbelm.core.spectrum import as_columns
from pmbelm.estimators.base import BagEstimator, RandomState
from pmbelm.estimators.explanation import explanation_frame, target_column
from pmbelm.estimators.output_layer import OutputLayerClassifier
from pmbelm.estimators.stages import WeightSelfLearner


class BELMMIL(OutputLayerClassifier, BagEstimator):
    """Multiple-instance learning by a Bayesian extreme learning machine.

    Each bag is reduced to one instance, without regard to the labels, and a Bayesian extreme
    learning machine classifies that instance. It equals the pipeline of `WeightSelfLearner`,
    `InstanceSelector` and `BELMClassifier`.

    Parameters
    ----------
    n_hidden : int, default=1000
        Number of random sigmoid nodes. More cost time, not accuracy.
    link : {"sigmoid", "probit"}, default="sigmoid"
        How the latent mean becomes a probability. The paper's sigmoid ignores the variance and
        stays between about 0.27 and 0.73; the probit, ``Phi(mean / sd)``, is better calibrated.
    start : (weight_precision, noise_variance), optional
        Where the evidence updates begin. By default they begin at the peaks of a scan, so that
        they cannot settle on a lower local maximum.
    tol : float, default=1e-9
        The relative change in the hyperparameters at which the updates stop.
    max_iter : int, default=10000
        Most updates to make.
    missing : {"error", "median"}, default="error"
        Whether NaN is refused, or read as its feature's median in the training data.
    n_jobs : int, optional
        Threads for the passes over large data; -1 for all cores. Results do not depend on it.
    progressbar : bool, optional
        By default, a long pass shows one in a terminal or a notebook.
    random_state : int, RandomState, Generator or None
        Draws the hidden layer.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    feature_weights_ : array of shape (n_features,)
        The self-learned weights that select the instances.
    output_layer_ : OutputLayer
        With ``mean``, ``covariance``, ``weight_precision``, ``noise_variance``,
        ``log_evidence``, ``history``, ``converged`` and ``boundary``.
    n_iter_ : int
        Evidence updates made.

    Notes
    -----
    `loo` is exact for the output weights. The two hyperparameters, and the scaling and
    selection, which see no labels, stay as they were fitted to all bags.

    References
    ----------
    Wang, Zheng, Ku and Wang, "Multiple-Instance Learning Approach via Bayesian Extreme Learning
    Machine", IEEE Access, 2020.
    """

    def __init__(
        self,
        *,
        n_hidden: int = 1000,
        link: str = "sigmoid",
        start: tuple[float, float] | None = None,
        tol: float = 1e-9,
        max_iter: int = 10_000,
        missing: str = "error",
        n_jobs: int | None = None,
        progressbar: bool | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.link = link
        self.start = start
        self.tol = tol
        self.max_iter = max_iter
        self.missing = missing
        self.n_jobs = n_jobs
        self.progressbar = progressbar
        self.random_state = random_state

    def select(self, X: BagsLike) -> np.ndarray:
        """Return each bag's chosen row, counted within the bag, in shape (n_bags,)."""
        bags = self._read(X)
        return self.rule_.select(bags, self._runner()).index

    def explain(self, X: BagsLike, *, target_class: object = None) -> pd.DataFrame:
        """Show which instance stood for each bag.

        Parameters
        ----------
        X : bags
        target_class : label, optional
            With more than two classes, the one to explain; by default each bag's predicted one.

        Returns
        -------
        DataFrame
            A row an instance, in order, indexed by its row in the source. ``score`` is the
            paper's expectation, which ignores the labels and has no spread. The ``selected``
            instance's ``contribution`` is the bag's whole latent mean.
        """
        bags = self._read(X)
        selection = self.rule_.select(bags, self._runner())
        design = HiddenDesign(self.hidden_layer_, selection.instances)
        latent = as_columns(self.output_layer_.predict(design)[0])
        wanted = target_column(self.classes_, target_class)
        columns = latent.argmax(axis=1) if wanted is None else np.full(len(bags), wanted)
        contribution = np.zeros(bags.n_instances)
        contribution[bags.offsets[:-1] + selection.index] = latent[np.arange(len(bags)), columns]
        return explanation_frame(
            bags,
            score=self.rule_.expectations(bags, self._runner()),
            score_std=np.zeros(bags.n_instances),
            contribution=contribution,
            baseline=np.zeros(latent.shape[1]),
            classes=self.classes_,
            target=columns,
            chosen=selection.index,
        )

    def _latent_mean(self, X: BagsLike) -> np.ndarray:
        bags = self._read(X)
        task = partial(_latent_mean, self.rule_, self.hidden_layer_, self.output_layer_.mean)
        return np.concatenate(list(self._runner().map(task, bags, "Predicting")))

    def _fit_rows(self, bags: Bags) -> Any:
        learner = WeightSelfLearner()
        learner.n_jobs, learner.progressbar = self.n_jobs, self.progressbar
        self.rule_ = learner.fit(bags).rule_
        self.feature_weights_ = self.rule_.weights
        return self._rows(bags)

    def _rows(self, bags: Bags) -> Any:
        return self.rule_.select(bags, self._runner()).instances


def _latent_mean(
    rule: SelectionRule, layer: SigmoidLayer, weights: np.ndarray, bags: Bags, part: slice
) -> np.ndarray:
    return HiddenDesign(layer, rule.select_batch(bags, part).instances).times(weights)
