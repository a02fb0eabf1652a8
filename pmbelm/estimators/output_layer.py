"""The Bayesian output layer's side of an estimator, for classes and for real targets."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning

from pmbelm.bags import Bags, check_real_targets, encode_labels, fingerprints
from pmbelm.checks import check_scalar
from pmbelm.core import outcomes
from pmbelm.core.hidden import HiddenDesign
from pmbelm.core.posterior import draw_weights, fit_output_layer, latent_draws, leave_one_out
from pmbelm.core.spectrum import as_columns, decompose, row_blocks
from pmbelm.estimators.base import RandomState, all_or_nothing, check_positive, seed_from
from pmbelm.estimators.bayesian import BayesianMixin
from pmbelm.estimators.hidden import HiddenLayerMixin
from pmbelm.estimators.regression import GaussianRegressorMixin
from pmbelm.exceptions import BoundaryWarning, InputError, check_choice, warn

_INTERVAL_DRAWS = 4000
_BOUNDARIES = {
    "no signal": "The evidence is highest with every output weight at zero: this layer finds no "
    "signal in the data, and its predictions mean little.",
    "no noise": "The evidence is highest with no noise: the layer passes through every training "
    "target, as happens when the data are noise-free or repeat themselves.",
}


@dataclass(frozen=True)
class TrainingRows:
    """Each training sample's scaled row (n, p), its targets (n,) or (n, n_classes), its id (n,)."""

    rows: Any
    targets: np.ndarray
    ids: np.ndarray


class OutputLayerMixin(HiddenLayerMixin, BayesianMixin):
    """Fit the layer by its evidence, and predict its latent mean and spread."""

    _layer_names = ("output",)
    start: tuple[float, float] | None
    tol: float
    max_iter: int
    _log_predictive: Any

    def predict_latent(self, X: Any, include_noise: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and standard deviation of ``h beta``, in the layer's own units.

        Both have the shape (n_samples,), or (n_samples, n_classes) for more than two classes.
        With `include_noise`, the spread is that of a new target.
        """
        design = self._design(X)
        mean, variance = self.output_layer_.predict(design)
        std = np.sqrt(variance + include_noise * self.output_layer_.noise_variance)
        return mean, std if mean.ndim == 1 else np.tile(std[:, None], mean.shape[1])

    def _fit_layer(self, samples: Bags, targets: np.ndarray) -> None:
        self._check_settings()
        if len(samples) < 2:
            raise InputError(
                "Only one sample: that cannot tell signal from noise. Pass at least two."
            )
        design = self._fit_design(samples)
        self.training_ = TrainingRows(design.rows, targets, samples.ids)
        self.output_layer_ = layer = fit_output_layer(
            decompose(design, targets), start=self.start, tol=self.tol, max_iter=self.max_iter
        )
        self.n_iter_ = len(layer.history) - 1
        self._warn_at_boundary()
        if not layer.converged:
            message = (
                f"The evidence updates still moved after {self.max_iter} steps. Raise max_iter."
            )
            warn(message, ConvergenceWarning)

    def _check_settings(self) -> None:
        check_positive(self.tol, "tol")
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        if self.start is not None:
            if np.shape(self.start) != (2,):
                raise InputError(
                    f"start must be (weight_precision, noise_variance); got {self.start!r}."
                )
            for value in self.start:
                check_positive(value, "start")

    def _warn_at_boundary(self) -> None:
        if (boundary := str(self.output_layer_.boundary)) in _BOUNDARIES:
            advice = "Intervals at this estimate can be too narrow; sample() integrates over it."
            warn(f"{_BOUNDARIES[boundary]} {advice}", BoundaryWarning)

    def _weight_draws(
        self, draws: int, random_state: RandomState
    ) -> tuple[np.ndarray, np.random.Generator]:
        check_scalar(draws, "draws", Integral, min_val=1)
        self._warn_at_boundary()
        layer = self.output_layer_
        # The second entry keeps this stream apart from the one that drew the hidden layer.
        rng = np.random.default_rng(
            [self.seed_ if random_state is None else seed_from(random_state), 1]
        )
        alpha, noise = np.full(draws, layer.weight_precision), np.full(draws, layer.noise_variance)
        return draw_weights(layer.spectrum, alpha, noise, rng), rng

    def _training_design(self) -> HiddenDesign:
        return HiddenDesign(self.hidden_layer_, self.training_.rows)

    def _bayes_layer(self, name: str) -> Any:
        from pmbelm.bayes.linear import LinearLayer
        from pmbelm.bayes.observations import Observations

        observed = Observations(
            self.training_.targets,
            self.training_.ids,
            getattr(self, "classes_", None),
            getattr(self, "target_scale_", outcomes.TargetScale()),
        )
        return LinearLayer(self.output_layer_, self._training_design(), observed)

    def _pointwise_log_predictive(self) -> tuple[np.ndarray, np.ndarray]:
        layer = self.output_layer_
        alpha, noise = np.array([layer.weight_precision]), np.array([layer.noise_variance])
        rows = self.training_.rows
        distinct = len(np.unique(fingerprints(Bags(rows, np.arange(rows.shape[0] + 1)))))
        if distinct < rows.shape[0]:
            warn(
                f"Only {distinct} of the {rows.shape[0]} training rows are distinct. A bag that is "
                "left out is still seen through its twin, so loo() is optimistic for new bags."
            )
        held_out, in_sample = [], []
        for part, hidden in row_blocks(self._training_design()):
            targets = as_columns(self.training_.targets[part])
            mean, variance = leave_one_out(layer.spectrum, hidden, targets, alpha, noise)
            held_out.append(self._log_predictive(targets, mean[0], variance[0, :, None]))
            fitted, spread = layer.predict(hidden)
            in_sample.append(
                self._log_predictive(targets, as_columns(fitted), spread[:, None] + noise)
            )
        return np.concatenate(held_out), np.concatenate(in_sample)


class OutputLayerClassifier(ClassifierMixin, OutputLayerMixin):
    """The layer fitted to classes coded as -1 and +1, one against the rest if there are more."""

    link: str

    @all_or_nothing
    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit to the samples `X` and their labels `y`, of shape (n_samples,)."""
        check_choice("link", self.link, outcomes.LOG_LINKS)
        samples = self._read(X, reset=True)
        self.classes_, codes = encode_labels(y, samples)
        self._fit_layer(samples, outcomes.signed_targets(codes, len(self.classes_)))
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return what the link is applied to: the latent mean, over its spread for the probit.

        The shape is (n_samples,), or (n_samples, n_classes) for more than two classes.
        """
        if self.link == "probit":
            return self._link_argument(*self.predict_latent(X, include_noise=True))
        # The sigmoid ignores the variance, which costs as many times the mean as there are nodes.
        return self._latent_mean(X)

    def predict(self, X: Any) -> np.ndarray:
        """Return the labels, of shape (n_samples,). They do not depend on the link."""
        codes = outcomes.best_class(self.decision_function(X))
        return self.classes_[codes]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probabilities of `classes_`, in shape (n_samples, n_classes)."""
        scores = as_columns(self.decision_function(X))
        return np.exp(outcomes.class_log_probabilities(scores, self.link))

    def predict_draws(
        self, X: Any, draws: int = 1000, *, random_state: RandomState = None
    ) -> np.ndarray:
        """Draw the probability of ``classes_[1]`` from the posterior of the weights.

        The shape is (draws, n_samples), or (draws, n_samples, n_classes) for more than two
        classes. Without a `random_state`, the fit's seed is used, so calls repeat.
        """
        design = self._design(X)
        weights, _ = self._weight_draws(draws, random_state)
        return np.hstack(
            [self._probability_draws(weights, hidden) for _, hidden in row_blocks(design)]
        )

    def predict_interval(self, X: Any, prob: float = 0.9) -> np.ndarray:
        """Return equal-tailed bounds on `predict_draws` that hold the mass `prob`.

        The shape is (n_samples, 2), or (n_samples, n_classes, 2) for more than two classes.
        """
        design, levels = self._design(X), outcomes.equal_tails(prob)
        weights, _ = self._weight_draws(_INTERVAL_DRAWS, None)
        bounds = [
            np.quantile(self._probability_draws(weights, hidden), levels, axis=0)
            for _, hidden in row_blocks(design)
        ]
        return np.moveaxis(np.hstack(bounds), 0, -1)

    def _latent_mean(self, X: Any) -> np.ndarray:
        return self._design(X).times(self.output_layer_.mean)

    def _link_argument(self, mean: np.ndarray, std: Any) -> np.ndarray:
        return mean / std if self.link == "probit" else mean

    def _probability_draws(self, weights: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        noise_std = np.sqrt(self.output_layer_.noise_variance)
        scores = self._link_argument(latent_draws(weights, hidden), noise_std)
        return outcomes.reported_probabilities(outcomes.class_log_probabilities(scores, self.link))

    def _log_predictive(
        self, targets: np.ndarray, mean: np.ndarray, variance: np.ndarray
    ) -> np.ndarray:
        logs = outcomes.class_log_probabilities(
            self._link_argument(mean, np.sqrt(variance)), self.link
        )
        return logs[np.arange(len(logs)), outcomes.best_class(targets)]


class OutputLayerRegressor(GaussianRegressorMixin, OutputLayerMixin):
    """The layer fitted to a standardised target."""

    @all_or_nothing
    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit to the samples `X` and their targets `y`, of shape (n_samples,)."""
        samples = self._read(X, reset=True)
        values = check_real_targets(y, samples)
        self.target_scale_ = outcomes.target_scale(values)
        self._fit_layer(samples, self.target_scale_.standardise(values))
        return self

    def predict_draws(
        self,
        X: Any,
        draws: int = 1000,
        *,
        kind: str = "observation",
        random_state: RandomState = None,
    ) -> np.ndarray:
        """Draw new targets or, with ``kind="mean"``, their mean, in shape (draws, n_samples).

        Without a `random_state`, the fit's seed is used, so calls repeat.
        """
        noisy, design = outcomes.includes_noise(kind), self._design(X)
        weights, rng = self._weight_draws(draws, random_state)
        values = np.hstack(
            [latent_draws(weights, hidden)[..., 0] for _, hidden in row_blocks(design)]
        )
        if noisy:
            values += rng.normal(0, np.sqrt(self.output_layer_.noise_variance), values.shape)
        return self.target_scale_.restore(values)

    def predict_interval(self, X: Any, prob: float = 0.9, kind: str = "observation") -> np.ndarray:
        """Return equal-tailed bounds on a new target or on its mean, in shape (n_samples, 2)."""
        bounds = super().predict_interval(X, prob, kind)
        self._warn_at_boundary()
        return bounds

    def _log_predictive(
        self, targets: np.ndarray, mean: np.ndarray, variance: np.ndarray
    ) -> np.ndarray:
        density = outcomes.normal_log_density(targets, mean, variance)[:, 0]
        return density - np.log(self.target_scale_.scale)
