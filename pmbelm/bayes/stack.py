"""The default model's stack, as the estimators' Bayesian methods see it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from pmbelm.bayes.compat import inference_data
from pmbelm.bayes.direct import PROPOSALS_PER_DRAW, resample
from pmbelm.bayes.nuts import Draws, in_chains, run_nuts, warn_of_faults
from pmbelm.bayes.observations import Observations, join_bags
from pmbelm.bayes.options import SampleOptions
from pmbelm.bayes.priors import (
    add_variable,
    draw_prior,
    log_density,
    noise_prior,
    resolve_priors,
)
from pmbelm.bayes.stack_checks import check_stack
from pmbelm.bayes.verdicts import CrossCheck
from pmbelm.core.importance import WeightedDraws
from pmbelm.core.stacking import (
    INTERCEPT_STD,
    LEAST_SQUARED_ERROR,
    StackData,
    bag_blocks,
    stack_latent,
    stack_log_probabilities,
    weigh_stack,
)


@dataclass(frozen=True)
class StackLayer:
    """The stack's data, the fit's own `draws` (n_draws, n_parameters) and the members' names."""

    data: StackData
    draws: np.ndarray
    members: tuple[str, ...]
    observed: Observations

    def model(self, form: str, fixed: bool, priors: Mapping[str, Any] | None) -> Any:
        """Build the PyMC model. With no weights to integrate out, the forms differ little."""
        data, class_dims = self.data, self.observed.class_dims
        with pm.Model(coords=self._coords(), model=None) as model:
            dims = self._dims()
            weight, intercept, *noise = (
                add_variable(name, prior, *dims.get(name, ()))
                for name, prior in self._priors(priors, fixed).items()
            )
            values = np.moveaxis(data.scores, 1, 2) if class_dims else data.scores[..., 0]
            latent = (
                pm.Data("scores", values, dims=("bag", *class_dims, "member")) @ weight + intercept
            )
            if form == "weights":
                latent = pm.Deterministic("latent", latent, dims=("bag", *class_dims))
            targets = pm.Data("targets", data.observed, dims="bag")
            shared = {"observed": targets, "shape": latent.shape[0], "dims": "bag"}
            if data.regression:
                y = pm.Normal("y", latent, pt.sqrt(noise[0]), **shared)
                pm.Potential(
                    "least_error", -len(data.scores) * LEAST_SQUARED_ERROR / (2 * noise[0])
                )
            else:
                y = (pm.Categorical if class_dims else pm.Bernoulli)("y", logit_p=latent, **shared)
            if np.ptp(data.bag_weights):
                pm.Potential("class_weight", (data.bag_weights - 1) * pm.logp(y, targets))
        return model

    def sample(self, options: SampleOptions) -> Any:
        """Draw from the posterior, and return ArviZ's container."""
        rng, groups = np.random.default_rng(options.seed), {}
        if options.method == "nuts":
            run, chains = self.run_nuts(options)
            warn_of_faults(run)
            draws, groups["sample_stats"] = chains.reshape(options.total, -1), run.stats
        else:
            weighted = self.weigh(options, PROPOSALS_PER_DRAW * options.total, rng)
            draws = resample(weighted, options.total, rng)
        groups["posterior"] = in_chains(self._variables(draws), options.chains)
        groups["observed_data"] = {"y": self._in_users_units(self.data.observed)}
        if options.log_likelihood:
            terms = self._by_bag(
                draws,
                lambda bags: self.data.pointwise(draws, bags) - np.log(self.observed.scale.scale),
            )
            groups["log_likelihood"] = in_chains({"y": terms}, options.chains)
        if options.posterior_predictive:
            groups["posterior_predictive"] = in_chains(
                {"y": self._replicate(draws, rng)}, options.chains
            )
        if options.prior_predictive:
            prior = self._prior_draws(options, rng)
            groups["prior"] = in_chains(self._variables(prior), 1)
            groups["prior_predictive"] = in_chains({"y": self._replicate(prior, rng)}, 1)
        return inference_data(groups, self._coords(), self._dims())

    def cross_check(self, nuts: SampleOptions | None) -> CrossCheck:
        """Compare the fit with independent routes to it."""
        result, run = check_stack(self, nuts)
        if run is None:
            return result
        groups = {"posterior": run.values, "sample_stats": run.stats}
        return CrossCheck(result.rows, inference_data(groups, self._coords(), self._dims()))

    def run_nuts(self, options: SampleOptions) -> tuple[Draws, np.ndarray]:
        """Run NUTS; return its draws, and the same as (chains, draws, n_parameters)."""
        run = run_nuts(self.model("marginal", options.fixed, options.priors), options)
        parts = [np.atleast_3d(values) for values in run.values.values()]
        if options.fixed and self.data.regression:
            parts.append(np.full((options.chains, options.draws, 1), self._fitted_noise()))
        return run, np.concatenate(parts, axis=2)

    def weigh(
        self, options: SampleOptions, n_draws: int, rng: np.random.Generator
    ) -> WeightedDraws:
        """Importance-sample the posterior that `options` ask for."""
        noise = self._fitted_noise() if options.fixed and self.data.regression else None
        if not options.priors:
            return weigh_stack(self.data, n_draws, rng, fixed_noise=noise)
        densities = [log_density(prior) for prior in self._priors(options.priors, False).values()]

        def log_prior(draws: np.ndarray) -> np.ndarray:
            pairs = zip(densities, self.data.split(draws), strict=False)
            return np.sum([density(part).sum(axis=1) for density, part in pairs], axis=0)

        return weigh_stack(self.data, n_draws, rng, log_prior)

    def _priors(self, given: Mapping[str, Any] | None, fixed: bool) -> dict[str, Any]:
        defaults = {
            "member_weight": pm.Gamma.dist(self.data.shapes, self.data.rates),
            "intercept": pm.Normal.dist(0, INTERCEPT_STD),
        }
        if self.data.regression:
            defaults["noise_variance"] = self._fitted_noise() if fixed else noise_prior()
        return resolve_priors(defaults, given, signed=["intercept"])

    def _fitted_noise(self) -> float:
        return float(self.draws[:, -1].mean())

    def _prior_draws(self, options: SampleOptions, rng: np.random.Generator) -> np.ndarray:
        pairs = zip(
            self._priors(options.priors, options.fixed).values(),
            self.data.split(self.draws),
            strict=False,
        )
        return np.hstack(
            [draw_prior(prior, (options.draws, part.shape[1]), rng) for prior, part in pairs]
        )

    def _coords(self) -> dict[str, Any]:
        return {**self.observed.coords, "member": list(self.members)}

    def _dims(self) -> dict[str, tuple[str, ...]]:
        return {"member_weight": ("member",), "intercept": self.observed.class_dims, "y": ("bag",)}

    def _variables(self, draws: np.ndarray) -> dict[str, np.ndarray]:
        weights, intercepts, noise = self.data.split(draws)
        variables = {
            "member_weight": weights,
            "intercept": intercepts if self.observed.class_dims else intercepts[:, 0],
        }
        return variables | ({"noise_variance": noise[:, 0]} if self.data.regression else {})

    def _in_users_units(self, values: np.ndarray) -> np.ndarray:
        return self.observed.scale.restore(values) if self.data.regression else values

    def _replicate(self, draws: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        def replicate(bags: slice) -> np.ndarray:
            latent = stack_latent(draws, self.data.scores[bags])
            if self.data.regression:
                return self._in_users_units(rng.normal(latent[..., 0], np.sqrt(draws[:, -1:])))
            thresholds = np.exp(stack_log_probabilities(latent)).cumsum(axis=2)[..., :-1]
            return np.sum(rng.random((*latent.shape[:2], 1)) > thresholds, axis=2, dtype=np.int16)

        return self._by_bag(draws, replicate)

    def _by_bag(self, draws: np.ndarray, compute: Callable[[slice], np.ndarray]) -> np.ndarray:
        n_bags, _, n_targets = self.data.scores.shape
        return join_bags(map(compute, bag_blocks(n_bags, len(draws) * n_targets)), n_bags)
