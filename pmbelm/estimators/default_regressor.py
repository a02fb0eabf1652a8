"""The default regressor."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from pmbelm.bags import BagsLike, check_real_targets
from pmbelm.core.blocks import Block
from pmbelm.core.outcomes import includes_noise, target_scale
from pmbelm.core.predictive import latent_samples
from pmbelm.estimators.base import RandomState, all_or_nothing
from pmbelm.estimators.default_model import DefaultModel
from pmbelm.estimators.regression import GaussianRegressorMixin


class BayesianMILRegressor(GaussianRegressorMixin, DefaultModel):
    """The regressor to point at any bags: `BayesianMILClassifier` with a Gaussian stack.

    Parameters
    ----------
    assumption, blocks, cv, missing, n_jobs, progressbar, random_state
        As in `BayesianMILClassifier`. Under ``"witness"``, an instance can only raise the target.

    Attributes
    ----------
    member_names_, member_weights_, block_names_, block_variances_, oof_scores_
        As in `BayesianMILClassifier`, in the units of the standardised target.
    target_scale_ : TargetScale
        The ``offset`` and ``scale`` that lead back to the user's units.
    """

    def __init__(
        self,
        *,
        assumption: str = "auto",
        blocks: Sequence[Block] | None = None,
        cv: Any = 5,
        missing: str = "error",
        n_jobs: int | None = None,
        progressbar: bool | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.assumption = assumption
        self.blocks = blocks
        self.cv = cv
        self.missing = missing
        self.n_jobs = n_jobs
        self.progressbar = progressbar
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: BagsLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit to the bags `X` and their targets `y`, of shape (n_bags,).

        Bags that share one of `groups`, by default ``X.groups``, share an inner fold.
        """
        bags = self._read(X, reset=True)
        values = check_real_targets(y, bags)
        self.target_scale_ = target_scale(values)
        self._fit(bags, self.target_scale_.standardise(values), groups, np.ones(len(bags)))
        return self

    def predict_draws(
        self,
        X: BagsLike,
        draws: int = 1000,
        *,
        kind: str = "observation",
        random_state: RandomState = None,
    ) -> np.ndarray:
        """Draw new targets or, with ``kind="mean"``, their mean, in shape (draws, n_bags).

        Without a `random_state`, the fit's seed is used, so calls repeat.
        """
        noisy, (scores, spread) = includes_noise(kind), self._evaluate(X, spread=True)
        stack, shocks, rng = self._random_draws(draws, random_state)
        values = latent_samples(stack, shocks, scores, spread)[..., 0]
        if noisy:
            values += rng.normal(0, np.sqrt(self.ensemble_.noise(spread)[:, 0]), values.shape)
        return self.target_scale_.restore(values)
