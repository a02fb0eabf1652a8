"""What the default classifier and regressor share."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from pmbelm.bags import Bags, BagsLike
from pmbelm.bags.container import check_groups
from pmbelm.checks import check_scalar
from pmbelm.core.attribution import attribute, baselines, witness_sign
from pmbelm.core.blocks import Block, check_blocks
from pmbelm.core.cross_fitting import N_DEVIATIONS
from pmbelm.core.ensemble import evaluate, fit_ensemble, member_targets
from pmbelm.core.outcomes import TargetScale
from pmbelm.core.predictive import held_out_predictions, latent_moments
from pmbelm.estimators.base import BagEstimator, RandomState, seed_from
from pmbelm.estimators.bayesian import BayesianMixin
from pmbelm.estimators.explanation import explanation_frame, target_column
from pmbelm.estimators.inner_folds import inner_folds
from pmbelm.estimators.summary import FitSummary, summarise
from pmbelm.exceptions import ExtrapolationWarning, InputError, check_choice, listing, warn

_LEAST_BAGS = 4
_FAR = 1.5  # Times the farthest training bag's squared distance from the training instances.


class DefaultModel(BayesianMixin, BagEstimator):
    """Several linear-Gaussian members, weighed by a Bayesian stack on their held-out scores."""

    _layer_names = ("stack", "pooled")
    assumption: str
    blocks: Sequence[Block] | None
    cv: Any
    random_state: RandomState

    def member_scores(self, X: BagsLike) -> np.ndarray:
        """Return the members' scores, in the layout of `oof_scores_`."""
        return _without_single_target(self._evaluate(X, spread=False)[0])

    def predict_latent(
        self, X: BagsLike, include_noise: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the linear predictor's mean and standard deviation.

        It is a logit, or a standardised target, to which `include_noise` adds a new target's
        noise. Both have the shape (n_bags,), or (n_bags, n_classes) for more than two classes.
        """
        scores, spread = self._evaluate(X, spread=True)
        mean, variance = latent_moments(self.ensemble_.draws, scores, spread)
        std = np.sqrt(variance + include_noise * self.ensemble_.noise(spread))
        return _without_single_target(mean), _without_single_target(std)

    def explain(self, X: BagsLike, *, target_class: object = None) -> pd.DataFrame:
        """Show what each instance did for its bag's prediction.

        Parameters
        ----------
        X : bags
        target_class : label, optional
            With more than two classes, the one to explain; by default each bag's likeliest.

        Returns
        -------
        DataFrame
            A row an instance, in order, indexed by its row in the source, with the columns:

            - ``bag`` and ``instance``: the bag's id, and the position within it.
            - ``score`` and ``score_std``: the witness members' evidence that this instance is a
              witness, and its posterior spread. It is not a probability. With two classes it
              points to `witness_class_`, so it does not depend on how they are named.
            - ``contribution``: its share of the linear predictor, which is the logit of
              ``classes_[1]`` or of ``class``, or a regressor's prediction. A bag's shares and
              ``frame.attrs["baseline"]`` add up to it.
            - ``selected``: whether it has its bag's highest score.
            - ``class``: the class explained, if there are more than two.
        """
        bags = self._read(X)
        classes, scale = getattr(self, "classes_", None), self._target_scale()
        task = partial(attribute, self.ensemble_, target_column(classes, target_class))
        parts = map(astuple, self._runner().map(task, bags, "Explaining"))
        shares, score, score_std, target, reach = map(np.concatenate, zip(*parts, strict=True))
        self._warn_if_far(bags, reach)
        return explanation_frame(
            bags,
            score=self.witness_sign_ * score,
            score_std=score_std,
            contribution=scale.scale * shares,
            baseline=scale.restore(baselines(self.ensemble_)),
            classes=classes,
            target=target,
        )

    def summary(self) -> FitSummary:
        """Return the held-out scores beside no skill, and the members' and blocks' shares."""
        self._require_training_data()
        return summarise(type(self).__name__, self.ensemble_, self.training_, self._target_scale())

    @property
    def oof_scores_(self) -> np.ndarray:
        """The training bags' cross-fitted scores: (n_bags, n_members[, n_classes])."""
        self._require_training_data()
        return _without_single_target(self.training_.stack.scores)

    def _fit(
        self, bags: Bags, observed: np.ndarray, groups: ArrayLike | None, bag_weights: np.ndarray
    ) -> None:
        check_choice("assumption", self.assumption, ["auto", "witness"])
        if self.assumption == "witness" and self.blocks is not None:
            raise InputError(
                "assumption='witness' has no pooled member to take blocks. Drop one of them."
            )
        if len(bags) < _LEAST_BAGS:
            raise InputError(
                f"{type(self).__name__} needs at least {_LEAST_BAGS} bags, to hold some out; got "
                f"n_samples={len(bags)}."
            )
        self.seed_ = seed_from(self.random_state)
        self.ensemble_, self.training_ = ensemble, training = fit_ensemble(
            bags,
            observed,
            groups=bags.groups if groups is None else check_groups(groups, bags.ids),
            bag_weights=bag_weights,
            blocks=check_blocks(self.blocks) if self.assumption == "auto" else None,
            folder=partial(inner_folds, self.cv, observed),
            rng=np.random.default_rng(self.seed_),
            runner=self._runner(),
        )
        self.member_names_ = list(ensemble.members.names)
        self.member_weights_ = ensemble.weights
        pooled = training.pooled
        self.block_names_ = [] if pooled is None else list(pooled.names)
        self.block_variances_ = np.empty(0) if pooled is None else pooled.variances[:-1]
        self.witness_sign_ = witness_sign(ensemble, training)

    def _target_scale(self) -> TargetScale:
        return getattr(self, "target_scale_", TargetScale())

    def _evaluate(self, X: BagsLike, *, spread: bool) -> tuple[np.ndarray, np.ndarray]:
        bags = self._read(X)
        scores, deviations, reach = evaluate(self.ensemble_, bags, self._runner(), spread=spread)
        self._warn_if_far(bags, reach)
        return scores, deviations

    def _warn_if_far(self, bags: Bags, reach: np.ndarray) -> None:
        if (far := reach > _FAR * self.ensemble_.members.reach).any():
            warn(
                f"Bag {listing(bags.ids[far])} has instances far outside the training data, so its "
                "prediction may be confident and wrong. Check its units, or train on bags like it.",
                ExtrapolationWarning,
            )

    def _random_draws(
        self, draws: int, random_state: RandomState, at_least: int = 1
    ) -> tuple[np.ndarray, np.ndarray, np.random.Generator]:
        """Return rows of the stack's draws, shocks for the members, and the generator."""
        draws = max(check_scalar(draws, "draws", Integral, min_val=1), at_least)
        seed = self.seed_ if random_state is None else seed_from(random_state)
        rng = np.random.default_rng([seed, 1])
        stack = self.ensemble_.draws
        rows = np.resize(rng.permutation(len(stack)), draws)
        shocks = rng.standard_normal((draws, self.ensemble_.members.n_targets, N_DEVIATIONS))
        return stack[rows], shocks, rng

    def _bayes_layer(self, name: str) -> Any:
        from pmbelm.bayes.observations import Observations
        from pmbelm.bayes.pooled import PooledLayer
        from pmbelm.bayes.stack import StackLayer

        training, scale = self.training_, self._target_scale()
        classes = getattr(self, "classes_", None)
        if name == "stack":
            observed = Observations(training.stack.observed, training.ids, classes, scale)
            return StackLayer(
                training.stack, self.ensemble_.draws, self.ensemble_.members.names, observed
            )
        if training.pooled is None:
            raise InputError("assumption='witness' has no pooled layer. Use layer='stack'.")
        targets = _without_single_target(member_targets(training.stack.observed)[training.tuning])
        observed = Observations(targets, training.ids[training.tuning], classes, scale)
        return PooledLayer(training.pooled, observed, training.fitted_scores[:, 0])

    def _pointwise_log_predictive(self) -> tuple[np.ndarray, np.ndarray]:
        training, draws = self.training_, self.ensemble_.draws
        held_out = held_out_predictions(training.stack, draws)[1]
        # Only the tuning bags' in-sample scores are kept, so the others add nothing to `p`.
        in_sample = held_out.copy()
        seen = replace(
            training.stack,
            scores=training.fitted_scores,
            observed=training.stack.observed[training.tuning],
        )
        in_sample[training.tuning] = logsumexp(seen.pointwise(draws), axis=0, b=1 / len(draws))
        log_scale = np.log(self._target_scale().scale)
        return held_out - log_scale, in_sample - log_scale


def _without_single_target(values: np.ndarray) -> np.ndarray:
    return values[..., 0] if values.shape[-1] == 1 else values
