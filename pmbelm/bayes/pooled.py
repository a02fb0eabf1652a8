"""The default model's pooled member, as the estimators' Bayesian methods see it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import linalg

from pmbelm.bayes.compat import inference_data
from pmbelm.bayes.direct import PROPOSALS_PER_DRAW, resample
from pmbelm.bayes.linear_models import add_normal_likelihood
from pmbelm.bayes.nuts import Draws, in_chains, run_nuts, warn_of_faults
from pmbelm.bayes.observations import Observations
from pmbelm.bayes.options import SampleOptions
from pmbelm.bayes.pooled_checks import check_pooled
from pmbelm.bayes.priors import (
    add_variable,
    draw_prior,
    log_density,
    resolve_priors,
)
from pmbelm.bayes.verdicts import CrossCheck
from pmbelm.core.block_variances import PRIOR_SHAPE, BlockEvidence, log_posterior
from pmbelm.core.cross_fitting import PooledFit
from pmbelm.core.importance import WeightedDraws, importance_sample
from pmbelm.core.members import block_grams
from pmbelm.core.outcomes import normal_log_density
from pmbelm.core.spectrum import as_columns

_DIMS = {"block_variance": ("block",)}


@dataclass(frozen=True)
class PooledLayer:
    """The pooled member's fit, its bags, and its `scores` (n_bags, n_targets) for them."""

    fit: PooledFit
    observed: Observations
    scores: np.ndarray

    @cached_property
    def evidence(self) -> BlockEvidence:
        """The layer with its weights integrated out."""
        targets = as_columns(self.observed.targets)
        return BlockEvidence(block_grams(self.fit.features), targets - targets.mean(axis=0))

    def model(self, form: str, fixed: bool, priors: Mapping[str, Any] | None) -> Any:
        """Build the PyMC model."""
        with pm.Model(coords=self._coords(), model=None) as model:
            chosen = self._priors(priors, fixed)
            blocks, noise = (
                add_variable(name, prior, *_DIMS.get(name, ())) for name, prior in chosen.items()
            )
            (self._add_weights if form == "weights" else self._add_marginal)(blocks, noise)
        return model

    def sample(self, options: SampleOptions) -> Any:
        """Draw from the posterior, and return ArviZ's container."""
        rng, groups = np.random.default_rng(options.seed), {}
        if options.fixed:
            draws = np.tile(self.fit.variances, (options.total, 1))
        elif options.method == "nuts":
            run, chains = self.run_nuts(options)
            warn_of_faults(run)
            draws, groups["sample_stats"] = chains.reshape(options.total, -1), run.stats
        else:
            logs = self.weigh(options, PROPOSALS_PER_DRAW * options.total, rng)
            draws = np.exp(resample(logs, options.total, rng))
        groups["posterior"] = in_chains(_variables(draws), options.chains)
        groups["observed_data"] = {"y": self.observed.scale.restore(self.observed.targets)}
        if options.log_likelihood or options.posterior_predictive:
            terms, replicas = zip(
                *(self._given_variances(each, rng) for each in draws), strict=True
            )
            if options.log_likelihood:
                groups["log_likelihood"] = in_chains({"y": np.array(terms)}, options.chains)
            if options.posterior_predictive:
                groups["posterior_predictive"] = in_chains(
                    {"y": np.array(replicas)}, options.chains
                )
        if options.prior_predictive:
            blocks, noise = self._priors(options.priors, options.fixed).values()
            shape = options.draws, len(self.fit.names)
            prior = np.hstack(
                [draw_prior(blocks, shape, rng), draw_prior(noise, (options.draws, 1), rng)]
            )
            replicas = tuple(
                self._as_targets(np.add(*self._prior_parts(each, rng))) for each in prior
            )
            groups["prior"] = in_chains(_variables(prior), 1)
            groups["prior_predictive"] = in_chains({"y": np.array(replicas)}, 1)
        return inference_data(
            groups, self._coords(), _DIMS | {"y": ("bag", *self.observed.class_dims)}
        )

    def cross_check(self, nuts: SampleOptions | None) -> CrossCheck:
        """Compare the fit with independent routes to it."""
        result, run = check_pooled(self, nuts)
        if run is None:
            return result
        groups = {"posterior": run.values, "sample_stats": run.stats}
        return CrossCheck(result.rows, inference_data(groups, self._coords(), _DIMS))

    def run_nuts(self, options: SampleOptions) -> tuple[Draws, np.ndarray]:
        """Run NUTS; return its draws, and the same as (chains, draws, n_blocks + 1)."""
        run = run_nuts(self.model("marginal", False, options.priors), options)
        return run, np.dstack(list(run.values.values()))

    def weigh(
        self, options: SampleOptions, n_draws: int, rng: np.random.Generator
    ) -> WeightedDraws:
        """Importance-sample the logs of the variances."""
        block_prior, noise_prior = map(log_density, self._priors(options.priors, False).values())

        def density(logs: np.ndarray) -> np.ndarray:
            variances = np.exp(np.minimum(logs, 30))
            prior = block_prior(variances[:, :-1]).sum(axis=1) + noise_prior(variances[:, -1])
            return (
                prior + logs.sum(axis=1) + [self.evidence.log_evidence(each) for each in variances]
            )

        mode = np.log(self.fit.variances)
        curvature = log_posterior(self.evidence, self.fit.prior_means, mode)[2]
        return importance_sample(
            density, mode, np.linalg.inv(curvature), n_draws, rng, max_pilots=5
        )

    def _priors(self, given: Mapping[str, Any] | None, fixed: bool) -> dict[str, Any]:
        def default(part: slice | int) -> Any:
            rate = PRIOR_SHAPE / self.fit.prior_means[part]
            return self.fit.variances[part] if fixed else pm.Gamma.dist(PRIOR_SHAPE, rate)

        return resolve_priors(
            {"block_variance": default(slice(-1)), "noise_variance": default(-1)}, given
        )

    def _coords(self) -> dict[str, Any]:
        return {**self.observed.coords, "block": list(self.fit.names)}

    def _add_weights(self, blocks: Any, noise: Any) -> None:
        widths, class_dims = [part.shape[1] for part in self.fit.features], self.observed.class_dims
        pm.modelcontext(None).add_coord("node", np.arange(sum(widths)))
        H = pm.Data("H", np.hstack(self.fit.features, dtype=float), dims=("bag", "node"))
        spread = pt.sqrt(blocks)[np.repeat(np.arange(len(widths)), widths)]
        beta = pm.Normal(
            "beta", 0, spread[:, None] if class_dims else spread, dims=("node", *class_dims)
        )
        intercept = pm.Normal(
            "intercept", self.observed.targets.mean(axis=0), 1, dims=class_dims or None
        )
        add_normal_likelihood(
            H @ beta + intercept, noise, self.observed.targets, ("bag", *class_dims)
        )

    def _add_marginal(self, blocks: Any, noise: Any) -> None:
        n_bags = len(self.scores)
        grams = pm.Data("grams", self.evidence.grams.reshape(-1, n_bags**2))
        covariance = (blocks @ grams).reshape((n_bags, n_bags)) + 1 + noise * pt.eye(n_bags)
        pm.MvNormal(
            "centred_y",
            0,
            cov=covariance,
            observed=pm.Data("centred_targets", self.evidence.targets.T),
        )

    def _prior_parts(
        self, variances: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw the latent values and the noise from the prior."""
        signal = self.evidence.signal(variances)
        signal.flat[:: len(signal) + 1] += 1e-9 * np.trace(signal)  # It is singular with twins.
        latent, noise = rng.standard_normal((2, *self.scores.shape))
        root = linalg.cholesky(signal, lower=True, check_finite=False)
        return root @ latent, np.sqrt(variances[-1]) * noise

    def _given_variances(
        self, variances: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each bag's log density given the others, and a replicate of all the targets."""
        precision = self.evidence.precision(variances)
        targets, noise = self.evidence.targets, variances[-1]
        spread = 1 / np.diag(precision)[:, None]
        terms = normal_log_density(precision @ targets * spread, np.zeros(1), spread).sum(axis=1)
        # Matheron's rule, for the noise that the targets hold: what is left of them is latent.
        prior_latent, prior_noise = self._prior_parts(variances, rng)
        latent = targets - prior_noise - noise * precision @ (targets - prior_latent - prior_noise)
        replica = self._as_targets(rng.normal(latent, np.sqrt(noise)))
        return terms - np.log(self.observed.scale.scale), replica

    def _as_targets(self, centred: np.ndarray) -> np.ndarray:
        targets = self.observed.targets
        return self.observed.scale.restore(centred.reshape(targets.shape) + targets.mean(axis=0))


def _variables(draws: np.ndarray) -> dict[str, np.ndarray]:
    return {"block_variance": draws[:, :-1], "noise_variance": draws[:, -1]}
