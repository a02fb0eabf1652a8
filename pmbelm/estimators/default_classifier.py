"""The default classifier."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight

from pmbelm.bags import BagsLike, encode_labels
from pmbelm.core.blocks import Block
from pmbelm.core.outcomes import best_class, equal_tails, reported_probabilities
from pmbelm.core.predictive import centring_shift, latent_samples, log_probabilities
from pmbelm.core.stacking import bag_blocks, stack_log_probabilities
from pmbelm.estimators.base import RandomState, all_or_nothing
from pmbelm.estimators.default_model import DefaultModel
from pmbelm.exceptions import InputError, listing

_REFERENCE_DRAWS = 1000


class BayesianMILClassifier(ClassifierMixin, DefaultModel):
    """The classifier to point at any bags, with two classes or more. It needs no tuning.

    Some members read the whole bag and some look for a single deciding instance. Each is a
    linear-Gaussian layer on random features, and a Bayesian logistic regression on their
    cross-fitted scores decides how far to trust each.

    Parameters
    ----------
    assumption : {"auto", "witness"}, default="auto"
        ``"auto"`` learns whatever separates the classes, an absence or the bag's size included.
        ``"witness"`` keeps to the standard rule: only an instance's presence can speak for
        ``classes_[1]``, or with more classes for each class.
    blocks : list of pmbelm.blocks.Block, optional
        The pooled member's features, in place of `pmbelm.blocks.DEFAULT_BLOCKS`.
    cv : int, splitter or list of (train, test), default=5
        The inner folds. A number keeps groups and identical bags together, and is lowered if
        there are too few bags. A splitter is given them as its ``groups``.
    class_weight : "balanced" or dict, optional
        Weights of the classes in the stack. Probabilities then describe the reweighted classes.
    missing : {"error", "median"}, default="error"
        Whether NaN is refused, or read as its feature's median in the training data.
    n_jobs : int, optional
        Threads for the passes over large data; -1 for all cores. Results do not depend on it.
    progressbar : bool, optional
        By default, a long pass shows one in a terminal or a notebook.
    random_state : int, RandomState, Generator or None
        Draws the nodes, the folds and the stack's posterior sample.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    witness_class_ : label
        With two classes, the one that single instances speak for. `explain` scores point to it.
    member_names_, member_weights_ : list and array of shape (n_members,)
        The members, and their posterior mean weights in the stack.
    block_names_, block_variances_ : list and array of shape (n_blocks,)
        The pooled member's blocks, and their prior variances as the evidence tuned them.
    oof_scores_ : array of shape (n_bags, n_members), or (n_bags, n_members, n_classes)
        Each training bag's scores from members that did not see it.

    Notes
    -----
    The posterior has two stages: the stack takes the members' scores as data, and does not
    inform them in return. `loo` uses `oof_scores_`, and removes each bag from the stack by
    importance weights. Those members saw only the other folds, so it is slightly pessimistic.
    """

    def __init__(
        self,
        *,
        assumption: str = "auto",
        blocks: Sequence[Block] | None = None,
        cv: Any = 5,
        class_weight: Mapping[Any, float] | str | None = None,
        missing: str = "error",
        n_jobs: int | None = None,
        progressbar: bool | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.assumption = assumption
        self.blocks = blocks
        self.cv = cv
        self.class_weight = class_weight
        self.missing = missing
        self.n_jobs = n_jobs
        self.progressbar = progressbar
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: BagsLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit to the bags `X` and their labels `y`, of shape (n_bags,).

        Bags that share one of `groups`, by default ``X.groups``, share an inner fold.
        """
        bags = self._read(X, reset=True)
        self.classes_, codes = encode_labels(y, bags)
        self._fit(bags, codes, groups, self._bag_weights(codes))
        if len(self.classes_) == 2:
            self.witness_class_ = self.classes_[int(self.witness_sign_ > 0)]
        return self

    def predict_log_proba(self, X: BagsLike) -> np.ndarray:
        """Return the log of `predict_proba`, which stays finite where that rounds to zero."""
        scores, _ = self._evaluate(X, spread=False)
        return log_probabilities(self.ensemble_.draws, scores)

    def predict_proba(self, X: BagsLike) -> np.ndarray:
        """Return the mean of `predict_draws`, in shape (n_bags, n_classes)."""
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: BagsLike) -> np.ndarray:
        """Return the log odds of ``classes_[1]``, (n_bags,), or each class's log probability."""
        logs = self.predict_log_proba(X)
        return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs

    def predict(self, X: BagsLike) -> np.ndarray:
        """Return the likeliest labels, of shape (n_bags,)."""
        codes = best_class(self.decision_function(X))
        return self.classes_[codes]

    def predict_draws(
        self, X: BagsLike, draws: int = 1000, *, random_state: RandomState = None
    ) -> np.ndarray:
        """Draw the probability of ``classes_[1]``, with the stack's and the members' uncertainty.

        The shape is (draws, n_bags), or (draws, n_bags, n_classes) for more than two classes.
        Without a `random_state`, the fit's seed is used, so calls repeat.
        """
        return np.hstack(list(self._probability_draws(X, draws, random_state)))

    def predict_interval(self, X: BagsLike, prob: float = 0.9) -> np.ndarray:
        """Return equal-tailed bounds on `predict_draws` that hold the mass `prob`.

        The shape is (n_bags, 2), or (n_bags, n_classes, 2) for more than two classes.
        """
        levels = equal_tails(prob)
        parts = self._probability_draws(X, _REFERENCE_DRAWS, None)
        return np.moveaxis(np.hstack([np.quantile(part, levels, axis=0) for part in parts]), 0, -1)

    def _probability_draws(
        self, X: BagsLike, draws: int, random_state: RandomState
    ) -> Iterator[np.ndarray]:
        scores, spread = self._evaluate(X, spread=True)
        # A handful of draws could not be centred without losing their spread, so more are made.
        stack, shocks, _ = self._random_draws(draws, random_state, at_least=_REFERENCE_DRAWS)
        for bags in bag_blocks(len(scores), len(stack) * scores.shape[2]):
            latent = latent_samples(stack, shocks, scores[bags], spread[bags])
            latent += centring_shift(latent, log_probabilities(self.ensemble_.draws, scores[bags]))
            yield reported_probabilities(stack_log_probabilities(latent[:draws]))

    def _bag_weights(self, codes: np.ndarray) -> np.ndarray:
        given = self.class_weight
        if isinstance(given, Mapping):
            if unknown := [label for label in given if label not in self.classes_.tolist()]:
                raise InputError(
                    f"class_weight names {listing(unknown)}; y has {listing(self.classes_)}."
                )
            given = {code: given.get(label, 1) for code, label in enumerate(self.classes_.tolist())}
        weights = compute_class_weight(given, classes=np.arange(len(self.classes_)), y=codes)
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise InputError(f"class_weight must be positive and finite; got {self.class_weight}.")
        return weights[codes] / weights[codes].mean()  # The data count for as much as before.
